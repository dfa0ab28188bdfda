"""Whether ICA can tell a source from a Gaussian one."""

import numpy as np

from icaneuro.core.arrays import Flags, Matrix, Vector, centre, unit_rows
from icaneuro.core.parallel import spread

FWHM_PER_SD = np.sqrt(8 * np.log(2))
# Mean and SD of log cosh of a standard normal, the SD after standardising the sample.
GAUSSIAN_LOGCOSH = 0.3745672
GAUSSIAN_LOGCOSH_SD = 0.0795
PEAKEDNESS_SD = 0.3535  # the same SD of tanh'(y) - y tanh(y), whose mean is 0
# Standard errors that a given projection of Gaussian data almost never reaches.
CHANCE_ERRORS = 3.5


def standardise(rows: Matrix) -> Matrix:
    """Give each row mean 0 and variance 1. Variance divides by the number of samples."""
    return unit_rows(centre(rows)) * float(np.sqrt(rows.shape[-1]))


def skewness(rows: Matrix) -> Vector:
    """The third moment of each standardised row."""
    y = standardise(rows)
    return (y * y * y).mean(axis=-1)


def excess_kurtosis(rows: Matrix) -> Vector:
    """The fourth moment of each standardised row, less a Gaussian's 3."""
    return np.square(np.square(standardise(rows))).mean(axis=-1) - 3


def logcosh_excess(rows: Matrix) -> Vector:
    """Mean log cosh of each standardised row, less a Gaussian's. Its square tracks negentropy."""
    size = np.abs(standardise(rows))
    softened = np.log1p(np.exp(-2 * np.minimum(size, 20)))
    return (size + softened).mean(axis=-1, dtype=np.float64) - np.log(2) - GAUSSIAN_LOGCOSH


def identifiable(sources: Matrix, samples: float | None = None) -> Flags:
    """False for sources that look Gaussian, if two or more do: any rotation of them fits as well.

    `samples` is the number of independent samples, where neighbours are alike.
    """
    errors = np.array(spread(_departure, sources))
    gaussian = within_chance(errors * np.sqrt(samples or sources.shape[1]))
    return ~gaussian if gaussian.sum() > 1 else np.ones(len(sources), bool)


def within_chance(errors: Vector) -> Flags:
    """Which sources depart from a Gaussian by no more standard errors than ICA finds in noise."""
    # ICA searches for non-Gaussian directions, and finds more by chance the more room it has.
    # So the room is the Gaussian-looking sources themselves, shrunk until it is consistent.
    room = len(errors)
    while True:
        gaussian = errors < CHANCE_ERRORS + np.sqrt(2 * max(room - 1, 0))
        if gaussian.sum() == room:
            return gaussian
        room = int(gaussian.sum())


def _departure(source: Vector) -> float:
    """The larger of two departures from a Gaussian, in SDs of one sample's contribution."""
    peaked = abs(float(logcosh_excess(source))) / GAUSSIAN_LOGCOSH_SD
    return max(peaked, abs(float(skewness(source))) / np.sqrt(6))
