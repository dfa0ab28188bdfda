"""Loops that NumPy has no quick form of are compiled by Numba.

Importing Numba takes longer than checking a study does, so modules of such loops are imported
where they are used.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba


def compiled(function: Callable[..., Any]) -> Any:
    """Sums may be reordered, which lets them be vectorised; NaN and infinity keep their meaning."""
    njit = partial(numba.njit, nogil=True, error_model="numpy", fastmath={"contract", "reassoc"})
    try:
        return njit(cache=True)(function)
    except RuntimeError:  # neither the package nor the user's cache can be written
        return njit()(function)
