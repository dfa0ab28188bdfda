"""Spares a solver of rotations the work that an order above the data's would waste.

Sources settle in a few steps, and noise goes on turning for hundreds. So a row is swept only if
it has moved, and a large space of noise is not searched to its end.
"""

from collections.abc import Callable

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.ica.gaussianity import PEAKEDNESS_SD, within_chance
from icaneuro.core.ica.sweep import Moments, Solver

# Of the longest step. At three times this, restarts on real scans begin to stop too early.
NEGLIGIBLE_MOVE = 1 / 16
SEARCH_STEPS = 20  # in which a weak source can rise out of the noise
SMALL_ROOM = 12  # so few Gaussian rows settle soon enough by themselves


def sparing(solver_from: Callable[[Matrix], Solver], start: Matrix, samples: float) -> Solver:
    """Needs the moments of tanh. `samples` counts the independent ones."""
    solver, steps, gaussian = solver_from(start), 0, np.zeros(len(start), bool)
    rows = next(solver)
    swept, (g_x, slope) = rows.copy(), (yield rows)
    while True:
        g_y = np.vecdot(g_x, swept)
        if (steps := steps + 1) >= SEARCH_STEPS and not gaussian.any():
            found = within_chance(np.abs(slope - g_y) / PEAKEDNESS_SD * np.sqrt(samples))
            if found.sum() > SMALL_ROOM:
                gaussian, solver = found, solver_from(rows)
                next(solver)
        # First order in the move, for independent sources. A Gaussian's score is linear, so such
        # rows only give way to the others.
        predicted = g_x + slope[:, None] * (rows - swept)
        predicted[gaussian] = g_y[gaussian, None] * rows[gaussian]
        try:
            before, rows = rows, solver.send(Moments(predicted, slope.copy()))
        except StopIteration as finished:
            return finished.value
        longest = _lengths(rows - before)[~gaussian].max(initial=0)
        moved = ~gaussian & (_lengths(rows - swept) > NEGLIGIBLE_MOVE * longest)
        swept[moved] = rows[moved]
        g_x[moved], slope[moved] = yield rows[moved]


def _lengths(rows: Matrix) -> Vector:
    return np.sqrt(np.vecdot(rows, rows))
