"""A run's own version of given maps, and the connectivity of its time courses."""

import numpy as np

from icaneuro.core.arrays import Matrix, Vector, correlate, unit_rows
from icaneuro.core.gaussianity import logcosh_excess, standardise
from icaneuro.core.sweep import NONLINEARITIES, sweep
from icaneuro.core.whitening import whiten

GUIDED_STEPS = 60


def time_courses(data: Matrix, maps: Matrix) -> Matrix:
    """Stage 1 of dual regression: (volumes, components) weights of centred maps in each volume."""
    inverse = np.linalg.pinv((maps @ maps.T).astype(np.float64), 1e-7, hermitian=True)
    return (data @ maps.T) @ inverse


def own_maps(data: Matrix, courses: Matrix) -> Matrix:
    """Stage 2: (components, voxels) weights of the time courses, scaled to unit variance."""
    return np.linalg.pinv(standardise(courses.T).T).astype(data.dtype) @ data


def guided_maps(scores: Matrix, references: Matrix) -> Matrix:
    """GIG-ICA (Du and Fan 2013): maps that are both non-Gaussian and close to the references.

    Each maximises arctan(c J) 2/pi + r in the span of the run's (axes, voxels) scores, where J is
    negentropy, r the correlation with its reference, and c makes the two equal at the start.
    """
    white = whiten(scores, len(scores))
    samples = np.ascontiguousarray(white.scores.T)
    towards = correlate(references, white.scores).astype(np.float64)

    def excess_of(rows: Matrix) -> Vector:
        return logcosh_excess(rows.astype(samples.dtype) @ white.scores)

    def merit(rows: Matrix, excess: Vector) -> Vector:
        return np.arctan(c * excess**2) * 2 / np.pi + np.einsum("ij,ij->i", rows, towards)

    rows = unit_rows(towards)
    excess, reach = excess_of(rows), np.full(len(rows), 0.1)
    start = np.linalg.norm(towards, axis=1).clip(max=0.999)
    c = np.tan(start * np.pi / 2) / np.maximum(excess**2, 1e-12)
    for _ in range(GUIDED_STEPS):
        gain = 4 / np.pi * c * excess / (1 + (c * excess**2) ** 2)
        gradient = gain[:, None] * sweep(samples, rows, NONLINEARITIES["logcosh"]).g_x + towards
        gradient -= np.einsum("ij,ij->i", gradient, rows)[:, None] * rows
        trial = unit_rows(rows + reach[:, None] * unit_rows(gradient))
        trial_excess = excess_of(trial)
        better = merit(trial, trial_excess) > merit(rows, excess)
        rows[better], excess[better] = trial[better], trial_excess[better]
        reach[~better] /= 2
        if reach.max() < 0.005:
            break
    return (rows @ white.unmixing).astype(scores.dtype) @ scores


def partial_correlation(correlation: Matrix) -> Matrix:
    """The correlation of each pair once all the others are regressed out; NaN if singular."""
    if np.linalg.matrix_rank(correlation, rtol=1e-9, hermitian=True) < len(correlation):
        return np.full(correlation.shape, np.nan)
    precision = np.linalg.inv(correlation)
    scale = np.sqrt(precision.diagonal())
    return 2 * np.eye(len(precision)) - precision / np.outer(scale, scale)
