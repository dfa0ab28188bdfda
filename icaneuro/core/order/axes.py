"""A run's principal axes under a model of its noise."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.order.bulk import Bulk


@dataclass(frozen=True)
class Axes:
    """Principal axes of a run whose noise has been made white, with variance 1."""

    modes: Matrix  # (volumes, rank) orthonormal, slowest first
    power: Vector  # (rank,) of the noise along each mode
    rotation: Matrix  # (rank, rank) from modes to principal axes
    eigenvalues: Vector  # (rank,) descending
    order: int  # the eigenvalues above the bulk
    bulk: Bulk
    model: Literal["spectrum", "region", "neighbours"] = "spectrum"  # what gave `power` and `order`

    @property
    def rank(self) -> int:
        return len(self.power)

    def filters(self, count: int | None = None) -> Matrix:
        """(count, volumes) weights that take scaled data to their first principal scores."""
        return (self.rotation[:, :count].T / np.sqrt(self.power)) @ self.modes.T

    def filters_of(self, mixtures: Matrix) -> Matrix:
        """The same for (n, rank) mixtures of the principal scores."""
        return (mixtures @ self.rotation.T / np.sqrt(self.power)) @ self.modes.T

    def span(self, count: int) -> Matrix:
        """(volumes, count) orthonormal time courses that span the first principal axes."""
        courses = self.modes @ (self.rotation[:, :count] * np.sqrt(self.power)[:, None])
        return np.linalg.qr(courses)[0]
