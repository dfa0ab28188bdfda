"""tanh to 3e-8 and rounding, by Lambert's continued fraction. NumPy's took half of ICA's time."""

import numpy as np
from numpy.polynomial import Polynomial

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.compiled import compiled

TERMS = 13
SATURATED = 8.7  # where the fraction reaches 1
FACTORS = 96  # of at most 2 each, whose product fits float32 and takes one logarithm


def _fraction() -> Matrix:
    """(2, powers) of x^2, highest first, for the P and Q in tanh x = x P / Q."""
    above, below = Polynomial([0.0]), Polynomial([1.0])
    for term in reversed(range(TERMS)):
        above, below = below, (2 * term + 1) * below + Polynomial([0, 1]) * above
    return np.array([above.coef[::-1], below.coef[::-1]]) / below.coef[0]


FRACTION = _fraction()


@compiled
def tanh_in_place(y: Matrix) -> Vector:
    """Gives each row's sum of the derivative."""
    number, slopes = y.dtype.type, np.empty(len(y))
    for index in range(len(y)):
        row, squares = y[index], number(0)
        for column in range(len(row)):
            x = min(max(row[column], number(-SATURATED)), number(SATURATED))
            above, below = number(FRACTION[0, 0]), number(FRACTION[1, 0])
            for power in range(1, FRACTION.shape[1]):
                above = above * (x * x) + number(FRACTION[0, power])
                below = below * (x * x) + number(FRACTION[1, power])
            row[column] = value = x * above / below
            squares += value * value
        slopes[index] = len(row) - squares
    return slopes


@compiled
def tanh_and_logcosh(y: Matrix) -> Vector:
    """tanh in place, and each row's sum of log cosh y = |y| - log(1 + |tanh y|)."""
    one, sums = y.dtype.type(1), np.zeros(len(y))
    for index in range(len(y)):
        row, sizes = y[index], 0.0
        for column in range(len(row)):
            sizes += abs(row[column])
        sums[index] = sizes
        tanh_in_place(y[index : index + 1])
        for start in range(0, len(row), FACTORS):
            factors, product = row[start : start + FACTORS], one
            for column in range(len(factors)):
                product *= one + abs(factors[column])
            sums[index] -= np.log(product)
    return sums
