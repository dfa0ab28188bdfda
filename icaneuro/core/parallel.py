"""Threads over fixed pieces of work, so that results do not depend on the number of cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from icaneuro.core.arrays import Matrix

Item = TypeVar("Item")
Answer = TypeVar("Answer")

BLOCK_VOXELS = 4096

# New threads start from the default, so work inside a worker is never spread again.
_cores = ContextVar("cores", default=1)


@contextmanager
def using_cores(cores: int) -> Iterator[None]:
    """Let `spread` use this many threads, each with one BLAS thread."""
    token = _cores.set(cores)
    try:
        with threadpool_limits(1, user_api="blas"):
            yield
    finally:
        _cores.reset(token)


def spread(work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`work` on each item, in the items' order."""
    items = list(items)
    if _cores.get() == 1 or len(items) == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(_cores.get()) as pool:
        return list(pool.map(work, items))


def blocks(length: int, size: int = BLOCK_VOXELS) -> list[slice]:
    """Consecutive slices that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def product(weights: Matrix, data: Matrix) -> Matrix:
    """`weights @ data` for (rows, voxels) data, on all the cores and in the data's precision."""
    weights = weights.astype(data.dtype)
    result = np.empty((len(weights), data.shape[1]), data.dtype)
    spread(lambda b: np.matmul(weights, data[:, b], out=result[:, b]), blocks(data.shape[1]))
    return result
