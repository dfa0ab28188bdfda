"""A run's noise, fitted together with its order, and the PCA that is fair under that noise.

Noise is taken to have one spectrum, and a level for each voxel. Dividing by both leaves a bulk
of eigenvalues with a known edge; what stands above it is signal, which is left out when the
spectrum and the levels are estimated again.
"""

from dataclasses import dataclass

import numpy as np

from icaneuro.core.arrays import Flags, Matrix, Vector, eigenpairs
from icaneuro.core.order import neighbours, region
from icaneuro.core.order.axes import Axes
from icaneuro.core.order.bulk import count_above, fit_bulk, settled_count
from icaneuro.core.packed import Packed
from icaneuro.core.parallel import blocks, spread, start
from icaneuro.core.preprocess import band
from icaneuro.core.products import between, gram_of, product

ROUGH_VOXELS = 30_000
TYPICAL_AUTOCORRELATION = 0.3
CLEAR = 3  # times the threshold
STRIDE_RANK = 250
MOST_ROUNDS, REGION_ROUNDS = 30, 4
RIDGE = 3e-6  # stands in for the noise where there is only float32 rounding


@dataclass(frozen=True)
class NoiseFit:
    axes: Axes
    voxel_sd: Vector  # (voxels,) of the noise
    degrees_of_freedom: float  # of those SDs
    gram: Matrix  # (volumes, volumes) of the data over `voxel_sd`
    total_power: float  # the data's sum of squares

    def scores(self, filters: Matrix, data: Matrix | Packed) -> Matrix:
        """(n, volumes) filters applied to the data, in units of each voxel's noise."""
        scores = product(filters, data)
        scores /= self.voxel_sd
        return scores


def fit_noise(data: Matrix, basis: Matrix, times: Vector, processed: bool = False) -> NoiseFit:
    """Fit cleaned (volumes, voxels) data.

    `basis` spans what the cleaning left, and `times` are the rows' volume numbers.
    `processed` says that the data are known to have come filtered, regressed or cut.
    """
    rough = _rough_fit(data, basis, times, processed)
    modes = start(
        lambda: (
            rough.modes
            if rough.model == "neighbours"
            else _ar_modes(basis, times, _autocorrelation(rough, times))
        )
    )
    signal = rough.span(rough.order)
    voxel_sd, total_power = _residual_sd(data, signal)
    gram = _gram(data, voxel_sd)

    # The noise's covariance within the signal's time courses, and what is left outside them.
    shares = signal.T @ rough.modes
    within = shares * rough.power @ shares.T
    left = rough.power * (1 - np.einsum("kw,kw->w", shares, shares))
    # Satterthwaite: coloured noise has fewer degrees of freedom than dimensions.
    degrees_of_freedom = (1 - rough.order / len(left)) * left.sum() ** 2 / (left @ left)
    # Dividing by an estimated SD inflates the directions that the estimate left out. Unless that
    # is undone, a direction that was taken for signal by chance confirms itself.
    variances, rotation = np.linalg.eigh(within / left.sum())
    courses = signal @ rotation
    excess = courses * (1 - (1 + 2 * variances) ** -0.5)
    fair = gram - excess @ (courses.T @ gram)
    fair -= fair @ courses @ excess.T

    if rough.model == "region":
        axes = _fit_region(fair, modes(), data.shape[1])
    elif rough.model == "neighbours":
        axes = _fit_level(fair, modes(), rough.power, data.shape[1])
    else:
        axes = _fit_spectrum(fair, modes(), data.shape[1], rough)
    return NoiseFit(axes, voxel_sd, float(degrees_of_freedom), gram, total_power)


def _rough_fit(data: Matrix, basis: Matrix, times: Vector, processed: bool) -> Axes:
    """A first fit, to some of the voxels, each divided by its whole SD."""
    sample = np.ascontiguousarray(data[:, :: -(-data.shape[1] // ROUGH_VOXELS)])
    voxel_sd, _ = _residual_sd(sample, basis[:, :0])
    modes = _ar_modes(basis, times, TYPICAL_AUTOCORRELATION)
    if region.independent_voxels(data) < region.FEW_INDEPENDENT_VOXELS:
        # Dividing by the whole SD flattens sources to the size of the noise's own patterns.
        voxel_sd, _ = _residual_sd(sample, modes[:, : round(region.SLOW_FRACTION * modes.shape[1])])
        return _fit_region(_gram(sample, voxel_sd), modes, sample.shape[1])
    gram = _gram(sample, voxel_sd)
    axes = _fit_spectrum(gram, modes, sample.shape[1])
    # Raw scans have weak, rough artefacts of their own, and those are to be counted.
    if neighbours.spectrum_fails(data, axes) and (
        processed or neighbours.came_filtered(_among(modes, gram))
    ):
        other = _fit_level(gram, *neighbours.noise_modes(data, basis), sample.shape[1])
        if other.order < axes.order:
            return other
    if axes.eigenvalues.mean() > 2:
        # Most variance is signal, so that scaling made the noise uneven. Only clear axes are safe.
        clear = (axes.eigenvalues > CLEAR * axes.bulk.threshold()).sum()
        voxel_sd, _ = _residual_sd(sample, axes.span(int(clear)))
        axes = _fit_spectrum(_gram(sample, voxel_sd), modes, sample.shape[1], axes)
    return axes


def slow_sources(axes: Axes, voxels: int) -> int:
    """How many more sources stand out among the slowest of the time courses left to the noise.

    BOLD signals are slow, and fewer time courses make a narrower bulk for them to rise above.
    """
    rest, eigenvalues = axes.rotation[:, axes.order :], axes.eigenvalues[axes.order :]
    if axes.order == 0 or axes.model == "region" or len(eigenvalues) < 2 * band.LEAST_RANK:
        return 0
    slow = np.linalg.eigh(gram_of(rest.T, np.sqrt(np.arange(axes.rank))))[1][
        :, : len(eigenvalues) // 2
    ]
    among_slow = np.linalg.eigvalsh(slow.T * eigenvalues @ slow)[::-1]
    return settled_count(among_slow, len(among_slow) // 4, voxels)


def like_noise(axes: Axes, unmixing: Matrix, voxels: int) -> Flags:
    """Which components could be patterns of the noise, where those are few.

    `unmixing` takes the first principal scores to maps of unit variance.
    """
    if axes.model != "region" and axes.bulk.effective_voxels >= region.DOUBTFUL_VOXELS:
        return np.zeros(len(unmixing), bool)
    courses = axes.rotation[:, : len(unmixing)] @ np.linalg.inv(unmixing)
    if axes.model == "region":
        ceiling = region.ceiling(axes.eigenvalues, voxels)
    else:
        ceiling = region.LEAD * axes.bulk.threshold()
    return ((courses**2).sum(axis=0) <= ceiling) & ~region.slower_than_noise(courses, axes.rotation)


def _root(variances: Vector) -> Vector:
    return np.sqrt(np.where(variances > 0, variances, 1))


def _gram(data: Matrix, voxel_sd: Vector) -> Matrix:
    return gram_of(data, 1 / voxel_sd) / data.shape[1]


def _ar_modes(basis: Matrix, times: Vector, coefficient: float) -> Matrix:
    """Rotate `basis` into modes, slowest first, that AR(1) noise is uncorrelated along.

    Without confounds or censoring the modes are close to the DCT, so other stationary noise is
    nearly uncorrelated along them too.
    """
    correlation = (coefficient ** np.arange(times[-1] + 1))[np.abs(np.subtract.outer(times, times))]
    return basis @ eigenpairs(between(basis, correlation))[1]


def _autocorrelation(axes: Axes, times: Vector) -> float:
    """The AR(1) coefficient whose spectrum is closest to the fitted one."""
    modes = np.zeros((times[-1] + 1, len(axes.power)))
    modes[times] = axes.modes
    lagged = np.fft.irfft(np.abs(np.fft.rfft(modes, 2 * len(modes), axis=0)) ** 2, axis=0)
    options = np.linspace(0.05, 0.9, 171)
    power = 2 * options[:, None] ** np.arange(len(modes)) @ lagged[: len(modes)] - 1
    # Giving every voxel the same variance takes a little from the strongest modes.
    power /= 1 + 2 * power / power.sum(axis=1, keepdims=True)
    return float(options[np.log(axes.power / power).var(axis=1).argmin()])


def _smoothed(power: Vector) -> Vector:
    """A narrow peak is a rhythm, so it is signal. A narrow dip would make signal out of noise.

    The ends may rise, as slow noise does, but not dip.
    """
    return np.maximum(band.running_median(power), band.running_median(power, "reflect"))


def _left_over(power: Vector, shares: Matrix, eigenvalues: Vector) -> Vector:
    """Each mode's power as the bulk sees it, given its (modes, bulk axes) shares in the bulk.

    A mode that is nearly all taken for signal would never be corrected, so it follows the others.
    """
    total = shares.sum(axis=1)
    seen = np.flatnonzero(total > 0.2 * total.mean())
    return np.interp(
        np.arange(len(power)), seen, (power * (shares @ eigenvalues))[seen] / total[seen]
    )


def _among(modes: Matrix, gram: Matrix) -> Matrix:
    covariance = between(modes, gram)
    return covariance + RIDGE * np.linalg.norm(covariance) * np.eye(len(covariance))


def _fit_region(gram: Matrix, modes: Matrix, voxels: int) -> Axes:
    """As `_fit_spectrum`, where the eigenvalues alone cannot tell what is signal."""
    covariance = _among(modes, gram)
    power, rest = _smoothed(covariance.diagonal()), slice(region.candidates(len(covariance)), None)
    for _ in range(REGION_ROUNDS):
        eigenvalues, rotation = eigenpairs(covariance / np.sqrt(np.outer(power, power)))
        used, power = power, _smoothed(_left_over(power, rotation[:, rest] ** 2, eigenvalues[rest]))
    order = region.region_order(eigenvalues, rotation, voxels)
    level = eigenvalues[order:].mean()
    bulk = fit_bulk(eigenvalues[order:] / level, voxels)
    return Axes(modes, used * level, rotation, eigenvalues / level, order, bulk, "region")


def _fit_level(gram: Matrix, modes: Matrix, power: Vector, voxels: int) -> Axes:
    """As `_fit_spectrum`, where the modes' power is known but for its level."""
    eigenvalues, rotation = eigenpairs(_among(modes, gram) / np.sqrt(np.outer(power, power)))
    order = settled_count(eigenvalues, len(power) // 2, voxels)
    level = fit_bulk(eigenvalues[order:], voxels).mean
    bulk = fit_bulk(eigenvalues[order:] / level, voxels)
    return Axes(modes, power * level, rotation, eigenvalues / level, order, bulk, "neighbours")


def _fit_spectrum(gram: Matrix, modes: Matrix, voxels: int, guess: Axes | None = None) -> Axes:
    covariance = _among(modes, gram)
    power = _smoothed(covariance.diagonal()) if guess is None else guess.power
    # Counting up from none stalls early, because strong signals widen the fitted bulk.
    order = min(len(power), voxels) // 2
    if guess is not None:
        order = min(order, 2 * guess.order + 5)
    for _ in range(MOST_ROUNDS):
        scale = np.sqrt(power)
        eigenvalues, rotation = eigenpairs(covariance / np.outer(scale, scale))
        used, previous = power, order
        # The count and the spectrum must descend together, but long runs can take longer strides.
        for _ in range(1 + len(power) // STRIDE_RANK):
            order = count_above(eigenvalues, order, voxels)
        bulk = fit_bulk(eigenvalues[order:], voxels)
        noise = slice(order, order + bulk.dimensions)
        power = _smoothed(_left_over(power, rotation[:, noise] ** 2, eigenvalues[noise]))
        change = np.abs(np.log(power / used / bulk.mean)).max()
        if order == previous and change < 0.2 * np.sqrt(bulk.ratio):
            break
    eigenvalues = eigenvalues / bulk.mean
    order = settled_count(eigenvalues, order, voxels)
    power = used * bulk.mean
    return Axes(modes, power, rotation, eigenvalues, order, fit_bulk(eigenvalues[order:], voxels))


def _residual_sd(data: Matrix, signal: Matrix) -> tuple[Vector, float]:
    """Each voxel's SD outside the orthonormal `signal` time courses, and the sum of squares."""
    weights = signal.T.astype(data.dtype)
    voxel_sd = np.empty(data.shape[1], data.dtype)

    def fill(voxels: slice) -> float:
        block = data[:, voxels]
        total, fitted = np.einsum("tv,tv->v", block, block), weights @ block
        residual = np.maximum(total - np.einsum("kv,kv->v", fitted, fitted), 1e-5 * total)
        voxel_sd[voxels] = _root(residual / (len(block) - len(weights)))
        return float(total.sum(dtype=np.float64))

    return voxel_sd, sum(spread(fill, blocks(data.shape[1], 1024)))
