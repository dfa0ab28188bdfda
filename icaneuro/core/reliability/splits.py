"""Ways to cut data into two independent halves: blocks of time, or folds of subjects, in pairs."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from icaneuro.core.arrays import Flags, Indices, Matrix, Vector, eigenpairs
from icaneuro.core.order.axes import Axes
from icaneuro.core.packed import Packed

FOLDS = 8
SPLITS = FOLDS - 1  # orthogonal splits of eight folds; more would only repeat them
CONFINED = 0.99  # of a time course's power, for it to belong to a half
LEAST_SHARE = 0.4  # of the rank, that a half gets even so

# From a half's folds and a count, to at most that many (axes, rows) filters of its own PCA.
HalfFilters = Callable[[Flags, int], Matrix]


@dataclass(frozen=True)
class Splits:
    """Data, and the weights of their rows that make each map of the whole or of a half.

    Maps are compared through the covariance, so only ICA itself has to pass over the voxels.
    """

    data: Matrix | Packed  # (rows, voxels)
    voxel_sd: Vector  # (voxels,) that the data are to be divided by
    covariance: Matrix  # (rows, rows) of those scaled data, over the voxels
    whole: Matrix  # (components, rows) makes the whole's principal scores
    sides: Flags  # (splits, folds) true in the first half
    half_filters: HalfFilters


def balanced_splits(first: Flags) -> Flags:
    """(splits, folds) even splits that have as little in common as can be, starting with `first`.

    Those of eight folds are the rows of a Hadamard matrix.
    """
    folds = len(first)
    options = np.array(
        [np.isin(np.arange(folds), half) for half in combinations(range(folds), folds // 2)]
    )
    signs, chosen = 2 * options - 1, [first]
    while len(chosen) < SPLITS:
        overlaps = np.abs(signs @ (2 * np.array(chosen) - 1).T)
        new = np.flatnonzero(overlaps.max(axis=1) < folds)
        if not len(new):
            break
        chosen.append(options[new[(overlaps[new] ** 2).sum(axis=1).argmin()]])
    return np.array(chosen)


def time_blocks(volumes: int) -> Indices:
    """The fold of each volume of a run: eight blocks of consecutive volumes."""
    return np.arange(volumes) * FOLDS // volumes


def time_halves(axes: Axes) -> HalfFilters:
    """The PCA of any half of a run's blocks.

    Cutting the volumes in two would leave the halves tied by the noise's autocorrelation and by
    every regressor that was fitted to both. So the cut is made among the whitened time courses
    that the cleaning left. Orthogonal ones have independent noise, and nearly all of them can be
    chosen to lie within one half.
    """
    courses = axes.modes @ axes.rotation
    projector, covariance = courses @ courses.T, courses * axes.eigenvalues @ courses.T
    blocks = time_blocks(len(courses))

    def half_filters(side: Flags, count: int) -> Matrix:
        own = np.flatnonzero(side[blocks])
        shares, within = eigenpairs(projector[np.ix_(own, own)])
        used = max(int(LEAST_SHARE * axes.rank), int((shares > CONFINED).sum()))
        # What lies mostly in this half is orthogonal to all that lies mostly in the other.
        used = max(min(used, int((shares > 0.5).sum())), 1)
        within = within[:, :used] / np.sqrt(shares[:used])
        leading = eigenpairs(within.T @ covariance[np.ix_(own, own)] @ within)[1][:, :count]
        return axes.filters_of((within @ leading).T @ courses[own])

    return half_filters


def first_half_shares(power: Matrix, fold: Indices, sizes: Vector, sides: Flags) -> Matrix:
    """(splits, components) shares of (rows, components) `power` in the first half.

    They are what halves of equal size would have, given the folds' `sizes`.
    """
    first, second = (side[:, fold] @ power / (side @ sizes)[:, None] for side in (sides, ~sides))
    return first / (first + second)
