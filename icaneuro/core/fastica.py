"""FastICA (Hyvärinen 1999): fixed-point steps towards the most non-Gaussian projections."""

import numpy as np

from icaneuro.core.arrays import Matrix, nearest_orthogonal, unit_rows
from icaneuro.core.sweep import Moments, Solver


def _fixed_point(rows: Matrix, moments: Moments) -> Matrix:
    return moments.g_x - moments.slope[:, None] * rows


def _change(old: Matrix, new: Matrix) -> float:
    return float(1 - np.abs(np.einsum("ij,ij->i", old, new)).min())


def symmetric(start: Matrix, tolerance: float, max_steps: int) -> Solver:
    """Move all the components at once."""
    unmixing = start
    for _ in range(max_steps):
        previous = unmixing
        unmixing = nearest_orthogonal(_fixed_point(previous, (yield previous)))
        if _change(previous, unmixing) < tolerance:
            return unmixing, True
    return unmixing, False


def deflation(start: Matrix, tolerance: float, max_steps: int) -> Solver:
    """Projection pursuit: find one component at a time, orthogonal to those before it."""
    unmixing, converged = start.copy(), True
    for index in range(len(start)):
        found, row = unmixing[:index], start[index : index + 1]
        for _ in range(max_steps):
            previous = row
            row = _fixed_point(previous, (yield previous))
            row = unit_rows(row - row @ found.T @ found)
            if _change(previous, row) < tolerance:
                break
        else:
            converged = False
        unmixing[index] = row[0]
    return unmixing, converged
