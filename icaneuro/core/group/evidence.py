"""What a run's own data say of given networks, with the templates' echo taken out.

A voxel and its neighbours help to make the time course that the voxel is then regressed on, so
dual regression finds the templates even in pure noise. That echo is the noise's spatial
covariance times the spatial filter. Subtracting it equals, on average, regressing each voxel on
time courses made without its neighbourhood.
"""

from math import erfc

import numpy as np

from icaneuro.core.arrays import Indices, Matrix, Vector, centre, unit_rows
from icaneuro.core.group.lattice import Lattice
from icaneuro.core.group.pooling import NOISE_CEILING
from icaneuro.core.packed import Packed
from icaneuro.core.products import along, product

# The noise along a template is predicted from its correlation at short range, to about this.
NOISE_MARGIN = 1.15
PRESENT_P = 0.01
LEAST_SIGNAL = 0.05  # of a z map's variance, that can be told from none


def spatial_filters(templates: Matrix) -> Matrix:
    """(networks, voxels) weights that give each centred template's share of a volume."""
    templates = centre(templates)
    inverse = np.linalg.pinv((templates @ templates.T).astype(np.float64), 1e-7, hermitian=True)
    return product(inverse, templates)


def echo_on_lattice(filters: Matrix, noise: Matrix, lattice: Lattice) -> Matrix:
    """The noise's correlation times each filter. `noise` are volumes of it."""
    model = lattice.correlation_model(noise)
    echo = filters * np.float32(1 - sum(weight for weight, _ in model))
    for weight, sd_mm in model:
        echo += weight * lattice.convolve(filters, sd_mm, unit_sum=False)
    return echo


def echo_on_surface(filters: Matrix, redundancy: float) -> Matrix:
    """The most that it can be, where `redundancy` locations hold one independent sample."""
    return filters * np.float32(NOISE_CEILING * redundancy)


def weigh(
    data: Matrix | Packed,
    voxel_sd: Vector,
    whitener: Matrix,
    power: Vector,
    filters: Matrix,
    echo: Matrix,
) -> tuple[Matrix, Vector]:
    """z maps, and each network's p value.

    `whitener` (rank, volumes) makes the noise of `data / voxel_sd` white, with variance 1, and
    `power` is each voxel's sum of squares after that. `echo` is the noise's covariance times the
    (networks, voxels) `filters`.
    """
    courses = whitener @ along(data, filters / voxel_sd)
    rank, count = courses.shape
    gram, noise = courses.T @ courses, (filters @ echo.T).astype(np.float64)
    gram += np.diag(1e-10 * gram.diagonal() + 1e-30)

    def tested(contrasts: Matrix, others: Vector) -> Vector:
        """The p of each row's mixture of the time courses, from which `others` were regressed."""
        observed, expected = (np.vecdot(contrasts @ x, contrasts) for x in (gram, noise))
        return _chi_squared_tail(observed / (NOISE_MARGIN * expected.clip(1e-300)), rank - others)

    # Only what other networks leave counts, or a neighbour would stand in for a missing network.
    # That one must not take the neighbour's time course in turn, so the strongest come first.
    order = np.argsort(-gram.diagonal() / noise.diagonal().clip(1e-300), stable=True)
    root = np.linalg.cholesky(gram[np.ix_(order, order)])
    in_turn = (root.diagonal()[:, None] * np.linalg.inv(root))[:, np.argsort(order)]
    present = order[tested(in_turn, np.arange(count)) < PRESENT_P]
    contrasts = _beyond(gram, present)
    p = tested(contrasts, len(present) - np.isin(np.arange(count), present))

    products = product(courses.T @ whitener, data) / voxel_sd
    explained = np.einsum("kv,kv->v", products, product(np.linalg.inv(gram), products))
    residual_sd = np.sqrt(np.maximum((power - explained) / max(rank - count, 1), 1))
    # A time course cannot hold more noise than it has variance.
    amount = np.minimum(rank, gram.diagonal() / noise.diagonal().clip(1e-300))
    products -= amount[:, None].astype(np.float32) * echo
    contrasts /= np.sqrt(np.vecdot(contrasts @ gram, contrasts))[:, None]
    return (product(contrasts, products) / residual_sd).astype(np.float32), p


def _beyond(gram: Matrix, present: Indices) -> Matrix:
    """Weights that give what is left of each time course, once the others `present` are out."""
    inverse, contrasts = np.linalg.inv(gram[np.ix_(present, present)]), np.eye(len(gram))
    contrasts[:, present] -= gram[:, present] @ inverse
    contrasts[present] = 0
    contrasts[np.ix_(present, present)] = inverse / inverse.diagonal()[:, None]
    return contrasts


def likeness(z: Matrix, templates: Matrix) -> Vector:
    """The r of each template with its z map's signal, which is the variance above 1."""
    shared = np.vecdot(z, unit_rows(centre(templates))) / np.sqrt(z.shape[1])
    return shared / np.sqrt(np.maximum(z.var(axis=1) - 1, np.maximum(shared**2, LEAST_SIGNAL)))


def chance_presence(templates: Matrix, filters: Matrix, echo: Matrix, rank: int) -> Vector:
    """The r of each template with its dual-regression map, in a run of noise alone."""
    inverse = np.linalg.pinv((filters @ echo.T).astype(np.float64), 1e-7, hermitian=True)
    maps, templates = centre(product(inverse, echo)), centre(templates)
    scatter = inverse.diagonal() / max(rank - len(maps), 1) * maps.shape[1]
    lengths = np.sqrt((np.vecdot(maps, maps) + scatter) * np.vecdot(templates, templates))
    return np.vecdot(maps, templates) / lengths.clip(1e-30)


def _chi_squared_tail(values: Vector, degrees: Vector) -> Vector:
    """By Wilson and Hilferty's cube root."""
    degrees = degrees.clip(1)
    variance = 2 / (9 * degrees)
    z = (np.cbrt(values / degrees) - 1 + variance) / np.sqrt(variance)
    return np.array([erfc(value / np.sqrt(2)) / 2 for value in z])
