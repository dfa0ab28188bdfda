"""The pass over the samples that every ICA solver spends its time in."""

from collections.abc import Callable, Generator
from functools import reduce
from typing import NamedTuple

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.parallel import blocks, spread

# A block of projections this large stays in the cache between the two products. With smaller
# ones, threads wait for each other more.
BLOCK_VALUES = 640 * 1024
PART_SAMPLES = 28_000  # enough work to be worth a thread


class Moments(NamedTuple):
    """Means over the samples, for y = rows @ x and a nonlinearity g."""

    g_x: Matrix  # (rows, dimensions) E[g(y) x]
    slope: Vector  # (rows,) E[g'(y)]


# A solver yields the rows that it wants moments for, and returns its unmixing matrix and
# whether it converged. So one sweep can serve several solvers, whatever their method.
Solver = Generator[Matrix, Moments, tuple[Matrix, bool]]

# Replaces y (rows, samples) by g(y), and returns each row's sum of g'(y).
Nonlinearity = Callable[[Matrix], Vector]


def _logcosh(y: Matrix) -> Vector:
    from icaneuro.core.ica.tanh import tanh_in_place

    return tanh_in_place(y)


def _exp(y: Matrix) -> Vector:
    squares = y * y
    # The cap keeps far tails out of the denormal range, where arithmetic is very slow.
    bell = np.minimum(squares, 80)
    bell *= -0.5
    np.exp(bell, out=bell)
    y *= bell
    return np.vecdot(bell, np.subtract(1, squares, out=squares))


def _kurtosis(y: Matrix) -> Vector:
    slope = 3 * np.vecdot(y, y)
    y *= y * y
    return slope


def _skew(y: Matrix) -> Vector:
    y *= y
    return np.zeros(len(y))  # g' = 2y, and y is centred


NONLINEARITIES: dict[str, Nonlinearity] = {
    "logcosh": _logcosh,
    "exp": _exp,
    "kurtosis": _kurtosis,
    "skew": _skew,
}


def sweep(samples: Matrix, rows: Matrix, nonlinearity: Nonlinearity) -> Moments:
    """Moments of (rows, dimensions) projections of centred (samples, dimensions) data."""
    rows = rows.astype(samples.dtype)
    step = max(BLOCK_VALUES // max(rows.shape), 256)

    def sums(part: slice) -> tuple[Matrix, Vector]:
        own = samples[part]
        buffer = np.empty(len(rows) * min(step, len(own)), samples.dtype)
        g_x, slope = np.zeros(rows.shape), np.zeros(len(rows))
        for start in range(0, len(own), step):
            block = own[start : start + step]
            y = buffer[: len(rows) * len(block)].reshape(len(rows), len(block))
            np.matmul(rows, block.T, out=y)
            slope += nonlinearity(y)
            g_x += y @ block
        return g_x, slope

    parts = blocks(len(samples), -(-len(samples) // max(len(samples) // PART_SAMPLES, 1)))
    totals = zip(*spread(sums, parts), strict=True)
    return Moments(*(reduce(np.add, total) / len(samples) for total in totals))
