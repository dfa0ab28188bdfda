"""ICA of each half of each split, without a look at the other half or at the whole."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from icaneuro.core.arrays import Flags, Matrix
from icaneuro.core.ica.restarts import thinning
from icaneuro.core.ica.solve import Method, random_starts, solve
from icaneuro.core.ica.whitening import whiten
from icaneuro.core.parallel import start
from icaneuro.core.products import product
from icaneuro.core.reliability.splits import Splits

HALF_ROOM, MOST_HALF_ROOM = 0.3, 10
SPARE_AXES = 16  # of each half, past the order; they show how large r gets by chance
ROUNDING = 1e-5  # axes this much weaker than the first hold nothing
# Sources settle in the first steps, and the rest turn the noise about. Small data have no coarse
# steps before these, and get more.
LEAST_STEPS, MOST_STEPS, STEP_SAMPLES = 12, 50, 300_000
# The halves' starts do not follow `ica.seed`, so a map is judged alike whichever seed found it.
SEED = 0


@dataclass(frozen=True)
class Half:
    """Weights of the data's rows that make maps of unit variance."""

    maps: Matrix  # (components, rows)
    spare: Matrix  # (n, rows) the next principal axes


def standardised(filters: Matrix, covariance: Matrix) -> Matrix:
    """(n, rows) weights, scaled so that their maps have unit variance."""
    variances = np.vecdot(filters @ covariance, filters)
    return filters / np.sqrt(np.where(variances > 0, variances, np.inf))[:, None]


def start_halves(splits: Splits, method: Method) -> list[Callable[[], list[Half]]]:
    """Begin on each split. Call what this gives for its two halves."""
    order, voxels = len(splits.whole), splits.data.shape[1]
    step = thinning(order, voxels, method)
    sample, voxel_sd = np.ascontiguousarray(splits.data[:, ::step]), splits.voxel_sd[::step]
    steps = np.clip(STEP_SAMPLES // len(voxel_sd), LEAST_STEPS, MOST_STEPS)
    brief = replace(method, max_iterations=min(int(steps), method.max_iterations))
    # With half the data, a weak source spreads past the first `order` principal axes.
    most = order + min(round(HALF_ROOM * order), MOST_HALF_ROOM)

    def decomposed(side: Flags, rng: np.random.Generator) -> Half:
        filters = splits.half_filters(side, most + SPARE_AXES)
        variances = np.vecdot(filters @ splits.covariance, filters)
        filters = filters[variances > ROUNDING * variances.max()]
        used, count = filters[:most], min(most, len(filters))
        white = whiten(product(used, sample) / voxel_sd, count)
        found = solve(white.scores, random_starts(1, count, rng), brief, rng)
        maps = found.unmixing[0] @ white.unmixing @ used
        return Half(*(standardised(rows, splits.covariance) for rows in (maps, filters[most:])))

    def split(number: int) -> list[Half]:
        rng = np.random.default_rng([SEED, number])
        return [decomposed(side, rng) for side in (splits.sides[number], ~splits.sides[number])]

    return [start(partial(split, number)) for number in range(len(splits.sides))]
