"""Arrays as users give them, refused by name where they cannot be right."""

from numbers import Integral
from typing import Any

import numpy as np

from icaneuro.core.arrays import Matrix
from icaneuro.errors import InputError, RankError


def numbers(values: Any, name: str, *dimensions: int) -> Matrix:
    """A finite array with one of these numbers of axes: float32 if it was, or else float64."""
    try:
        array = np.asarray(values)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its type is {array.dtype}")
        array = array.astype(np.float32 if array.dtype == np.float32 else np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} is not an array of real numbers ({error}).") from None
    if array.ndim not in dimensions or not array.size:
        wanted = " or ".join(f"{count}D" for count in dimensions)
        raise InputError(f"{name} has shape {array.shape}. Give a {wanted} array that has values.")
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked values. Leave those samples out, or fill them in.")
    if not np.isfinite(array).all():
        wrong = np.argwhere(~np.isfinite(array))
        raise InputError(
            f"{name} has {len(wrong)} NaN or infinite values, the first at {wrong[0].tolist()}. "
            "Leave those samples out, or fill them in."
        )
    return array


def signals(values: Any, name: str, *dimensions: int) -> Matrix:
    """As `numbers`, for rows of samples."""
    array = numbers(values, name, *dimensions)
    if array.ndim == 2 and array.shape[0] > array.shape[1]:
        raise InputError(
            f"{name} looks transposed: it has {array.shape[0]} rows of {array.shape[1]} samples "
            f"each. Each row is one signal, so give {name}.T."
        )
    return array


def varying(values: Any, name: str, *dimensions: int) -> Matrix:
    """As `signals`, for measures that divide by the variance."""
    array = signals(values, name, *dimensions)
    if not np.ptp(array, axis=-1).all():
        raise InputError(f"{name} has a constant row, which has no such measure. Leave it out.")
    return array


def order_of(n_components: Any, x: Matrix) -> int:
    if n_components is None:
        return len(x)
    if not isinstance(n_components, Integral) or n_components < 1:
        raise InputError(f"n_components is {n_components!r}. Give a whole number from 1, or None.")
    if int(n_components) > len(x):
        raise RankError(
            f"{len(x)} mixtures have rank {len(x)} at most, so they cannot hold {n_components} "
            "components. Ask for fewer."
        )
    return int(n_components)
