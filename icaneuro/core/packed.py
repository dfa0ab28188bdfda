"""Large arrays as small whole numbers, which take a half or a quarter of the memory and disk."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from icaneuro.core.arrays import Matrix
from icaneuro.core.parallel import blocks, spread


@dataclass(frozen=True)
class Packed:
    """Indexing gives float32 values, so products can read it a block of voxels at a time."""

    levels: Matrix
    steps: Matrix  # the value of one level; of length 1 along the axis that shares it

    dtype = np.dtype(np.float32)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.levels.shape

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, index: Any) -> Matrix:
        return self.levels[index] * np.broadcast_to(self.steps, self.shape)[index]


def pack(values: Matrix, levels: type[np.signedinteger], axis: int) -> Packed:
    """The largest value along `axis` takes the last level. If one is NaN, all come back so."""
    packed = np.empty(values.shape, levels)
    largest = np.maximum(values.max(axis, keepdims=True), -values.min(axis, keepdims=True))
    steps = (largest / np.iinfo(levels).max).astype(np.float32)
    divisors = np.broadcast_to(np.where(steps > 0, steps, np.inf), values.shape)

    def fill(voxels: slice) -> None:
        block = values[..., voxels] / divisors[..., voxels]
        with np.errstate(invalid="ignore"):
            packed[..., voxels] = np.rint(block, out=block)

    spread(fill, blocks(values.shape[-1]))
    return Packed(packed, steps)
