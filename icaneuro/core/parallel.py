"""Threads over fixed pieces of work, so that results do not depend on the number of cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from threadpoolctl import threadpool_limits

BLOCK_VOXELS = 4096
STREAM_AHEAD = 6  # one core reads or writes the stream, and cannot feed more than this

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def _workers(cores: int) -> ThreadPoolExecutor:
    # Some builds of Python hand a thread its parent's context. A worker that spread its work
    # again would then wait for itself.
    return ThreadPoolExecutor(cores, initializer=_pool.set, initargs=(None,))


@contextmanager
def using_cores(cores: int) -> Iterator[None]:
    """Let `spread` use this many threads, each with one BLAS thread."""
    with threadpool_limits(1, user_api="blas"), _workers(cores) as pool:
        token = _pool.set(pool if cores > 1 else None)
        try:
            yield
        finally:
            _pool.reset(token)


def spread[Item, Answer](work: Callable[[Item], Answer], items: Iterable[Item]) -> list[Answer]:
    """`work` on each item, in the items' order."""
    items, pool = list(items), _pool.get()
    if pool is None or len(items) == 1:
        return [work(item) for item in items]
    return list(pool.map(work, items))


def start[Answer](work: Callable[[], Answer]) -> Callable[[], Answer]:
    """Begin `work` on another core. Call what this gives, once, for the answer."""
    pool = _pool.get()
    return work if pool is None else pool.submit(work).result


def stream[Item, Answer](work: Callable[[Item], Answer], items: Iterable[Item]) -> Iterator[Answer]:
    """`work` on each item, in order, only a few items ahead of whoever takes the answers."""
    begun: deque[Callable[[], Answer]] = deque()
    for item in items:
        begun.append(start(partial(work, item)))
        if len(begun) > (0 if _pool.get() is None else STREAM_AHEAD):
            yield begun.popleft()()
    while begun:
        yield begun.popleft()()


def blocks(length: int, size: int = BLOCK_VOXELS) -> list[slice]:
    """Consecutive slices that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
