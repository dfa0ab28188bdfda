"""Infomax, that is maximum likelihood, by preconditioned L-BFGS (Picard: Ablin et al. 2018).

Steps are relative: the unmixing matrix W becomes exp(step) W. They are judged by the slope at
both ends, so the likelihood, which costs as much as its gradient, is never evaluated.
"""

from collections import deque
from dataclasses import dataclass
from functools import partial

import numpy as np

from icaneuro.core.arrays import Matrix, Vector, unit_rows
from icaneuro.core.sweep import Moments, Solver

MEMORY = 15
MOST_SWITCHES = 30  # a nearly Gaussian source would otherwise change its density for ever
LEAST_CURVATURE = 0.01
LONGEST_STEP = 0.7  # radians, for any one component


@dataclass(frozen=True)
class Slope:
    """The loss near one unmixing matrix."""

    gradient: Matrix
    # The inverse of the Hessian that independent sources would give. It couples each entry of
    # the gradient only to itself and to its mirror image.
    own: Matrix
    mirror: Matrix | float
    signs: Vector  # +1 for a super-Gaussian density, -1 for a sub-Gaussian one

    def precondition(self, gradient: Matrix) -> Matrix:
        return self.own * gradient + self.mirror * gradient.T


def _orthogonal_slope(unmixing: Matrix, moments: Moments, signs: Vector | None) -> Slope:
    g_y = moments.g_x @ unmixing.T
    peakedness = moments.slope - g_y.diagonal()
    if signs is None:
        signs = np.copysign(1, peakedness)
    g_y *= signs[:, None]
    curvature = np.add.outer(np.abs(peakedness), np.abs(peakedness))
    return Slope(g_y - g_y.T, 1 / np.maximum(curvature, LEAST_CURVATURE), 0.0, signs)


def _free_slope(unmixing: Matrix, moments: Moments, signs: Vector | None, extended: bool) -> Slope:
    covariance = unmixing @ unmixing.T
    score_y, slope = moments.g_x @ unmixing.T, moments.slope
    if signs is None:
        signs = np.copysign(1, slope * covariance.diagonal() - score_y.diagonal())
    if extended:  # the score is y ± tanh(y)
        score_y, slope = covariance + signs[:, None] * score_y, 1 + signs * slope
    # Entries (i, j) and (j, i) share the block [[h_ij, 1], [1, h_ji]], made positive definite.
    h = np.outer(slope, covariance.diagonal())
    smallest = (h + h.T - np.sqrt((h - h.T) ** 2 + 4)) / 2
    h += np.maximum(LEAST_CURVATURE - smallest, 0)
    determinant = h * h.T - 1
    own, mirror = h.T / determinant, -1 / determinant
    np.fill_diagonal(own, 1 / (1 + np.abs(score_y.diagonal())))
    np.fill_diagonal(mirror, 0)
    return Slope(score_y - np.eye(len(unmixing)), own, mirror, signs)


def _direction(slope: Slope, memory: deque[tuple[Matrix, Matrix, float]]) -> Matrix:
    """The two-loop recursion of L-BFGS."""
    direction, weights = -slope.gradient, []
    for step, change, curvature in reversed(memory):
        weights.append(np.vdot(step, direction) / curvature)
        direction -= weights[-1] * change
    direction = slope.precondition(direction)
    for (step, change, curvature), weight in zip(memory, reversed(weights), strict=True):
        direction += (weight - np.vdot(change, direction) / curvature) * step
    return direction


def _angle(step: Matrix) -> float:
    return float(np.sqrt(np.einsum("ij,ij->i", step, step).max()))


def _moved(unmixing: Matrix, step: Matrix) -> Matrix:
    """Cayley's form of exp(step) @ unmixing, which keeps a rotation a rotation."""
    return 2 * np.linalg.solve(np.eye(len(step)) - step / 2, unmixing) - unmixing


def infomax(
    start: Matrix, tolerance: float, max_steps: int, *, orthogonal: bool, extended: bool
) -> Solver:
    """Needs the moments of tanh. The rows that it returns give sources of unit variance."""
    slope_at = _orthogonal_slope if orthogonal else partial(_free_slope, extended=extended)
    # Signs are chosen afresh at each step while they are None.
    signs, switches = None if extended else np.ones(len(start)), 0
    settled = np.sqrt(2 * tolerance)  # 1 - cos(angle) = tolerance
    memory: deque[tuple[Matrix, Matrix, float]] = deque(maxlen=MEMORY)
    unmixing, here, reach = start, slope_at(start, (yield start), signs), 1.0
    for _ in range(max_steps):
        direction = _direction(here, memory)
        angle = _angle(direction)
        if angle < settled and _angle(here.precondition(here.gradient)) < settled:
            return unit_rows(_moved(unmixing, direction)), True
        step = direction * min(reach, LONGEST_STEP / angle)
        trial = _moved(unmixing, step)
        there = slope_at(trial, (yield trial), signs)
        before, after = float(np.vdot(here.gradient, step)), float(np.vdot(there.gradient, step))
        if not np.array_equal(here.signs, there.signs):
            memory.clear()  # another density is another loss
            unmixing, here, reach, switches = trial, there, 1.0, switches + 1
            if switches == MOST_SWITCHES:
                signs = here.signs
            continue
        if after > before:
            memory.append((step, there.gradient - here.gradient, after - before))
        if before + after < 0:  # the trapezoid rule says that the loss fell
            unmixing, here = trial, there
            reach = 1.0 if after > before else 2 * reach
        else:
            reach = min(reach, 1.0) * 0.7
    return unit_rows(unmixing), False
