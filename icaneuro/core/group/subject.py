"""A run's own version of given maps, and the connectivity of its time courses."""

import numpy as np

from icaneuro.core.arrays import Matrix, Vector, unit_rows
from icaneuro.core.ica.gaussianity import GAUSSIAN_LOGCOSH, standardise
from icaneuro.core.ica.sweep import sweep
from icaneuro.core.ica.whitening import whiten
from icaneuro.core.packed import Packed
from icaneuro.core.products import along, correlate

GUIDED_STEPS = 60
SHORTEST_REACH = 0.002  # radians; a map that only smaller steps improve has settled


def time_courses(data: Matrix | Packed, voxel_sd: Vector, maps: Matrix) -> Matrix:
    """Stage 1 of dual regression: (volumes, components) weights of centred maps in each volume.

    The maps are in units of each voxel's SD, so noisy voxels count for less.
    """
    inverse = np.linalg.pinv((maps @ maps.T).astype(np.float64), 1e-7, hermitian=True)
    return along(data, maps / voxel_sd) @ inverse


def map_filters(courses: Matrix) -> Matrix:
    """Stage 2: (components, volumes) that give each voxel's fit by unit-variance time courses."""
    return np.linalg.pinv(standardise(courses.T).T)


def guided_unmixing(scores: Matrix, references: Matrix) -> Matrix:
    """GIG-ICA (Du and Fan 2013): unmix maps that are non-Gaussian and close to the references.

    Each maximises arctan(c J) 2/pi + r in the span of the run's (axes, voxels) scores, where J is
    negentropy, r the correlation with its reference, and c makes the two equal at the start.
    """
    from icaneuro.core.ica.tanh import tanh_and_logcosh

    white = whiten(scores, len(scores))
    samples = np.ascontiguousarray(white.scores.T)
    towards = correlate(references, white.scores)

    def measured(rows: Matrix) -> tuple[Vector, Matrix]:
        """Each row's mean log cosh less a Gaussian's, and the gradient of that."""
        gradient, mean = sweep(samples, rows, tanh_and_logcosh)
        return mean - GAUSSIAN_LOGCOSH, gradient

    rows, reach = unit_rows(towards), np.full(len(towards), 0.1)
    excess, rise = measured(rows)
    start = np.linalg.norm(towards, axis=1).clip(max=0.999)
    c = np.tan(start * np.pi / 2) / np.maximum(excess**2, 1e-12)

    def merit(rows: Matrix, excess: Vector) -> Vector:
        return np.arctan(c * excess**2) * 2 / np.pi + np.vecdot(rows, towards)

    for _ in range(GUIDED_STEPS):
        moving = reach >= SHORTEST_REACH
        if not moving.any():
            break
        gain = 4 / np.pi * c * excess / (1 + (c * excess**2) ** 2)
        gradient = gain[:, None] * rise + towards
        gradient -= np.vecdot(gradient, rows)[:, None] * rows
        trial = unit_rows(rows + reach[:, None] * unit_rows(gradient))
        trial_excess, trial_rise = excess.copy(), rise.copy()
        trial_excess[moving], trial_rise[moving] = measured(trial[moving])
        better = moving & (merit(trial, trial_excess) > merit(rows, excess))
        rows[better], excess[better], rise[better] = (
            trial[better], trial_excess[better], trial_rise[better]
        )  # fmt: skip
        reach[~better] /= 2
    return rows @ white.unmixing


def partial_correlation(correlation: Matrix) -> Matrix:
    """The correlation of each pair once all the others are regressed out; NaN if singular."""
    if np.linalg.matrix_rank(correlation, rtol=1e-9, hermitian=True) < len(correlation):
        return np.full(correlation.shape, np.nan)
    precision = np.linalg.inv(correlation)
    scale = np.sqrt(precision.diagonal())
    return 2 * np.eye(len(precision)) - precision / np.outer(scale, scale)
