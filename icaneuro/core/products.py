"""Products of rows over many voxels, a block at a time: on all cores, and without copies."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.packed import Packed
from icaneuro.core.parallel import blocks, spread

PARTS = 8
SQUARE_BLOCK = 256


def product(weights: Matrix, data: Matrix | Packed, mean: Vector | None = None) -> Matrix:
    """`weights @ data`, or `weights @ (data - mean[:, None])`, in the data's precision."""
    weights = weights.astype(data.dtype)
    result = np.empty((len(weights), data.shape[1]), data.dtype)

    def fill(voxels: slice) -> None:
        block = data[:, voxels] if mean is None else data[:, voxels] - mean[:, None]
        np.matmul(weights, block, out=result[:, voxels])

    spread(fill, blocks(data.shape[1]))
    return result


def between(outer: Matrix, inner: Matrix) -> Matrix:
    """`outer.T @ inner @ outer`, which is much of the work on a run of thousands of volumes."""
    parts = blocks(outer.shape[1], SQUARE_BLOCK)
    return np.hstack(spread(lambda columns: outer.T @ (inner @ outer[:, columns]), parts))


def summed(term: Callable[[slice], Matrix], voxels: int) -> Matrix:
    """The sum of `term` over blocks of voxels, in float64 and always in the same order."""

    def part(own: list[slice]) -> Matrix:
        total = term(own[0]).astype(np.float64)
        for block in own[1:]:
            total += term(block)
        return total

    every = blocks(voxels)
    return reduce(
        np.add, spread(part, [every[x] for x in blocks(len(every), -(-len(every) // PARTS))])
    )


def along(data: Matrix | Packed, maps: Matrix) -> Matrix:
    """(rows, maps) `data @ maps.T`."""
    return summed(lambda voxels: data[:, voxels] @ maps[:, voxels].T, data.shape[1])


def gram_of(rows: Matrix, weights: Vector) -> Matrix:
    """The products of each pair of rows, after each voxel is multiplied by its weight."""

    def term(voxels: slice) -> Matrix:
        weighted = rows[:, voxels] * weights[voxels]
        return weighted @ weighted.T

    return summed(term, rows.shape[1])


def correlate(first: Matrix, second: Matrix) -> Matrix:
    """Pearson's r of each row of `first` with each row of `second`; 0 for a constant row."""
    rows, columns = len(first), len(second)
    means = [each.mean(axis=1, keepdims=True) for each in (first, second)]

    def sums(block: slice) -> Matrix:
        a, b = first[:, block] - means[0], second[:, block] - means[1]
        return np.concatenate([np.vecdot(a, a), np.vecdot(b, b), (a @ b.T).ravel()])

    of_a, of_b, products = np.split(summed(sums, first.shape[1]), [rows, rows + columns])
    lengths = np.outer(np.sqrt(of_a), np.sqrt(of_b))
    return products.reshape(rows, columns) / np.where(lengths > 0, lengths, 1)
