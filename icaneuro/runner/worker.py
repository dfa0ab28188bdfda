"""Calls steps in worker processes.

The workers stay from job to job, because the imports take longer than most jobs do.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager, redirect_stderr
from functools import cache
from importlib import import_module
from inspect import signature
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

BLAS_THREADS = ("OMP", "OPENBLAS", "MKL")
# glibc would hand each freed map back to the system, which must then clear it for the next.
KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**24), "MALLOC_TRIM_THRESHOLD_": str(2**26)}
FIRST_IMPORTS = (
    *("icaneuro.steps.sources", "icaneuro.steps.decompose", "icaneuro.model.store"),
    *("scipy.ndimage", "scipy.optimize", "scipy.cluster.hierarchy", "icaneuro.steps.publish"),
)


def use_one_blas_thread() -> None:
    """Our own threads share the work. BLAS threads would fight them, and change the rounding."""
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in BLAS_THREADS})
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"


class Workers:
    def __init__(self) -> None:
        use_one_blas_thread()
        os.environ.update(KEEP_FREED_MEMORY)
        # A process starts only when none is idle, so `room` decides how many there are.
        self._pool = ProcessPoolExecutor(1024, multiprocessing.get_context("spawn"), _begin)
        self._changed = threading.Condition()
        self._running: list[tuple[float, float]] = []
        self._warming: Future[None] | None = None

    def warm(self) -> None:
        """Let the first worker import while the inputs are checked and Snakemake starts."""
        self._warming = self._pool.submit(_import_steps)

    @contextmanager
    def room(self, cores: float, memory: float) -> Iterator[None]:
        """Wait until these fractions of the machine are free.

        Snakemake knows no memory limit unless it is given one.
        """

        def fits() -> bool:
            totals = map(sum, zip((cores, memory), *self._running, strict=True))
            return not self._running or max(totals) < 1.001

        with self._changed:
            self._changed.wait_for(fits)
            self._running.append((cores, memory))
        try:
            yield
        finally:
            with self._changed:
                self._running.remove((cores, memory))
                self._changed.notify_all()

    def submit(self, *job: Any) -> Future[Any]:
        if warming := self._warming:
            self._warming = None
            warming.result()
        return self._pool.submit(call_step, *job)

    def kill(self) -> None:
        for process in multiprocessing.active_children():
            process.kill()

    def stop(self) -> None:
        self.kill()  # they are idle, and unloading their modules would only take time
        self._pool.shutdown(cancel_futures=True)


workers = cache(Workers)  # this process's own


def _begin() -> None:
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A job whose command was killed has lost the lock, and must not write on."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _import_steps() -> None:
    for module in FIRST_IMPORTS:
        import_module(module)
    import numpy as np

    from icaneuro.core.ica.tanh import tanh_in_place

    tanh_in_place(np.zeros((1, 1), np.float32))  # Numba loads most of itself at the first call


def call_step(
    step: str,
    settings: dict[str, Any],
    inputs: dict[str, Path | list[Path]],
    places: dict[str, Path],
    cores: int,
    log: Path,
) -> dict[str, Any]:
    """Give the step what its parameters name, save what it returns, and stamp what it wrote.

    `places` are `output` (the results), `folder` (for its own result files) and `work`.
    """
    from icaneuro.core.parallel import spread, using_cores
    from icaneuro.model.store import Saved, load, save
    from icaneuro.runner.manifest import Stamp

    function = resolve_name(f"icaneuro.{step}")
    wanted = signature(function).parameters
    arguments = {name: _reader(wanted[name].annotation)(value) for name, value in settings.items()}
    arguments |= {name: place for name, place in places.items() if name in wanted}
    arguments |= {
        name: Saved(path) if isinstance(path, list) else load(path)
        for name, path in inputs.items()
        if name in wanted
    }
    with log.open("a", encoding="utf-8") as stream, redirect_stderr(stream), using_cores(cores):
        value = function(**arguments)
        if "work" in places:
            save(value, places["work"], places["output"])
        paths = [path for path in sorted(places["folder"].rglob("*")) if path.is_file()]
        stamps = zip(paths, spread(Stamp.of, paths), strict=True)
    return {path.relative_to(places["folder"]).as_posix(): stamp for path, stamp in stamps}


@cache
def _reader(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation).validate_python
