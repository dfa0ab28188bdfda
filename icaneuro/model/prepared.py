"""A cleaned run with its noise fit."""

from dataclasses import dataclass

import numpy as np

from icaneuro.core.arrays import Flags, Matrix, Vector
from icaneuro.core.order.noise import NoiseFit
from icaneuro.core.packed import Packed
from icaneuro.model.geometry import Space
from icaneuro.model.result import Summary, Table
from icaneuro.model.run import Run

LEAST_AXES = 60


@dataclass(frozen=True)
class Prepared:
    run: Run
    space: Space
    mean: Vector  # (geometry.size,)
    kept: Flags  # (volumes,)
    data: Packed  # (kept volumes, voxels) cleaned, in the scan's units
    noise: NoiseFit
    summary: Summary  # with no components yet
    traces: Table
    events: Table

    @property
    def rank(self) -> int:
        return self.summary.rank

    @property
    def useful_axes(self) -> int:
        """Weak networks that one run cannot show still add up over a group, so some are spare."""
        return min(self.rank, max(LEAST_AXES, self.noise.axes.order * 3 // 2))

    def scores(self, count: int) -> Matrix:
        """The first (count, voxels) principal scores, in units of the noise."""
        return self.noise.scores(self.noise.axes.filters(count), self.data)

    def by_volume(self, courses: Matrix) -> Matrix:
        """Give (kept volumes, n) time courses a row of NaN for each volume left out."""
        rows = np.full((len(self.kept), courses.shape[1]), np.nan)
        rows[self.kept] = courses
        return rows
