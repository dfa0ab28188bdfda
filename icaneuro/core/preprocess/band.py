"""The time courses that earlier filtering or regression removed, found from the data."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from icaneuro.core.arrays import Flags, Matrix, Vector, eigenpairs
from icaneuro.core.preprocess.clean import cosines
from icaneuro.core.products import between, gram_of

SAMPLED_VOXELS = 6000
LEAST_RANK = 10
MEDIAN_WIDTH = 7
STRONG_SOURCES = 8
# A share of the typical power. A filter leaves less than natural noise ever falls to.
STOPPED, STOPPED_AMONG_REST = 0.01, 0.1
# Frequencies beside a sharp cut-off are correlated with each other.
FLANK_BINS = 2


def running_median(values: Vector, ends: Literal["edge", "reflect"] = "edge") -> Vector:
    """Removes narrow peaks and dips, and leaves slopes and steps as they are."""
    padded = np.pad(values, MEDIAN_WIDTH // 2, mode=ends)
    return np.sort(sliding_window_view(padded, MEDIAN_WIDTH))[:, MEDIAN_WIDTH // 2]


def typical_power(power: Vector) -> float:
    """The level that half of all the power lies above."""
    ascending = np.sort(power)
    return float(ascending[np.searchsorted(np.cumsum(ascending), ascending.sum() / 2)])


def sampled(data: Matrix) -> Matrix:
    """A copy of enough of the (volumes, voxels) data for `null_space`."""
    volumes, voxels = data.shape
    return data[:, :: max(voxels // max(SAMPLED_VOXELS, 4 * volumes), 1)].copy()


def null_space(data: Matrix) -> Matrix:
    """(volumes, n) time courses that the (volumes, voxels) data hardly vary along."""
    (volumes, voxels), sample = data.shape, data.astype(np.float64)
    sample -= sample.mean(axis=0)
    lengths = np.sqrt(np.einsum("tv,tv->v", sample, sample)).clip(np.finfo(float).tiny)
    dct = cosines(volumes)[:, 1:]
    covariance = between(dct, gram_of(sample, 1 / lengths))
    stopped = _stop_band(covariance)
    if (~stopped).sum() < LEAST_RANK:
        return dct[:, :0]  # a few strong rhythms, not a filter
    nulls = _nulls(covariance[np.ix_(~stopped, ~stopped)])
    if voxels <= volumes:
        nulls = nulls[:, :0]  # so few voxels leave nulls of their own
    if len(nulls) - nulls.shape[1] < LEAST_RANK:
        return dct[:, :0]  # a few sources without noise, not a filter
    dead = [dct[:, stopped], dct[:, ~stopped] @ nulls]
    if stopped.any():
        dead.append(dct @ _ringing(covariance.diagonal()))
    return np.hstack(dead)


def _ringing(power: Vector) -> Matrix:
    """What a filter makes of an impulse and of a step at each end of the run, in the DCT.

    The ends of filtered noise vary more than its middle, which would pass for components.
    """
    gain, cycles = np.sqrt(running_median(power)), np.arange(1, len(power) + 1)
    return np.column_stack(
        [gain * shape * end**cycles for shape in (1, 1 / cycles) for end in (1, -1)]
    )


def _nulls(covariance: Matrix) -> Matrix:
    """Eigenvectors below a gap that leads far under the rest."""
    values = np.linalg.eigvalsh(covariance)[::-1]
    values = np.maximum(values, 1e-12 * values[0])
    deep = values[1:] < max(0.02 * np.median(values), 1e-6 * values[0])
    gaps = np.flatnonzero(deep & (values[1:] < 0.1 * values[:-1]))
    return eigenpairs(covariance)[1][:, gaps[0] + 1 :] if len(gaps) else covariance[:, :0]


def _stop_band(covariance: Matrix) -> Flags:
    if len(covariance) < LEAST_RANK:
        return np.zeros(len(covariance), bool)
    power = running_median(covariance.diagonal())
    stopped = power < STOPPED * typical_power(power)
    if stopped.any():
        # A few strong, slow sources dwarf the noise too, such as the steps between joined runs.
        rest = np.linalg.eigvalsh(covariance)[:-STRONG_SOURCES].clip(0)
        stopped &= power < STOPPED_AMONG_REST * typical_power(rest)
    return np.convolve(stopped, np.ones(2 * FLANK_BINS + 1), "same") > 0
