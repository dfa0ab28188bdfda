"""Smoothing within a mask of voxels, and how noise is correlated between them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from icaneuro.core.arrays import Indices, Matrix, Vector
from icaneuro.core.parallel import blocks

REACH_MM = 24  # of the noise's correlation, or three voxels
WIDTHS = 12
MAPS_AT_ONCE = 8


@dataclass(frozen=True)
class Lattice:
    """The smallest box around a mask. Rows are (n, voxels)."""

    shape: tuple[int, ...]
    places: Indices  # (voxels,) in the flattened box
    step_mm: Vector

    @classmethod
    def around(cls, indices: Matrix, step_mm: Vector) -> Lattice:
        """`indices` are (3, voxels)."""
        indices = indices - indices.min(axis=1, keepdims=True)
        shape = tuple(int(length) for length in indices.max(axis=1) + 1)
        return cls(shape, np.ravel_multi_index(tuple(indices), shape), step_mm)

    def boxes(self, rows: Matrix) -> Matrix:
        boxes = np.zeros((len(rows), np.prod(self.shape)), np.float32)
        for box, row in zip(boxes, rows, strict=True):
            box[self.places] = row
        return boxes.reshape(-1, *self.shape)

    def convolve(self, rows: Matrix, sd_mm: float, unit_sum: bool = True) -> Matrix:
        """With a Gaussian whose weights sum to 1, or else whose peak is 1."""
        first, second, third = (
            _gaussian(length, sd_mm / step, unit_sum)
            for length, step in zip(self.shape, self.step_mm, strict=True)
        )
        result = np.empty(rows.shape, np.float32)
        for some in blocks(len(rows), MAPS_AT_ONCE):
            boxes = self.boxes(rows[some])
            planes = second @ (boxes.reshape(-1, len(third)) @ third).reshape(boxes.shape)
            whole = first @ planes.reshape(len(boxes), len(first), -1)
            whole.reshape(len(boxes), -1).take(self.places, axis=1, out=result[some], mode="clip")
        return result

    def local_mean(self, rows: Matrix, sd_mm: float) -> Matrix:
        return self.convolve(rows, sd_mm) / self.convolve(np.ones_like(rows[:1]), sd_mm)

    def correlation_model(self, noise: Matrix) -> list[tuple[float, float]]:
        """The weights and SDs in mm of Gaussians that sum to the correlation between voxels.

        Scanner noise and physiological noise differ in reach, so there are up to two. What their
        weights leave of 1 is white.
        """
        reach = max(REACH_MM, 3 * self.step_mm.max())
        boxes, mask = self.boxes(noise), self.boxes(np.ones_like(noise[:1]))
        measured = [
            (lag * step, _lagged(boxes, axis, lag) / pairs)
            for axis, step in enumerate(self.step_mm, 1)
            for lag in np.unique(np.geomspace(1, reach / step, 6).round().astype(int))
            if (pairs := _lagged(mask, axis, lag)) > noise.shape[1] / 10
        ]
        if not measured:
            return []
        mm, r = np.transpose(measured)
        r /= np.vecdot(noise, noise).sum() / noise.shape[1]
        widths = np.geomspace(0.4 * mm.min(), reach / 2, WIDTHS)
        curves = np.exp(-0.5 * (mm[:, None] / widths) ** 2)
        best, model = r @ r, []
        for chosen in map(list, [*combinations(range(WIDTHS), 1), *combinations(range(WIDTHS), 2)]):
            weights = np.linalg.lstsq(curves[:, chosen], r)[0]
            weights /= max(weights.sum(), 1)
            misfit = ((r - curves[:, chosen] @ weights) ** 2).sum()
            if weights.min() > 0 and misfit < best:
                best, model = misfit, list(zip(weights.tolist(), widths[chosen], strict=True))
        return model


def _gaussian(length: int, sd: float, unit_sum: bool) -> Matrix:
    weights = np.exp(-0.5 * (np.arange(length) / sd) ** 2)
    weights[weights < 1e-4] = 0  # denormal numbers make products very slow
    weights /= 2 * weights.sum() - 1 if unit_sum else 1
    return weights[np.abs(np.subtract.outer(np.arange(length), np.arange(length)))].astype("f4")


def _lagged(boxes: Matrix, axis: int, lag: int) -> float:
    along = np.moveaxis(boxes, axis, 0)
    return float(np.einsum("abcd,abcd->", along[lag:], along[:-lag]))
