"""The time and memory of a whole process tree."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from tempfile import TemporaryFile

import psutil

BLAS_SETTINGS = ("OPENBLAS_", "OMP_", "MKL_", "VECLIB_")
MEMORY_SHARE = 0.75  # of the machine's, past which a job is stopped


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float  # the peak of the summed resident memory
    finished: bool

    def __str__(self) -> str:
        if self.finished:
            return f"{self.seconds:.3g} s, {self.gigabytes:.2f} GB"
        return f"stopped at {self.seconds:.0f} s, {self.gigabytes:.1f} GB"


def measure(command: list, patience: float = 3600, cores: int | None = None) -> Cost:
    """Run a command without any variable that caps or steers BLAS, on so many of the cores."""
    environment = {k: v for k, v in os.environ.items() if not k.startswith(BLAS_SETTINGS)}
    most = MEMORY_SHARE * psutil.virtual_memory().total
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    with TemporaryFile() as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            list(map(str, command)),
            env=environment,
            stdout=log,
            stderr=log,
            preexec_fn=partial(os.sched_setaffinity, 0, allowed),
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                tree = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in tree))
                if peak > most or time.perf_counter() - start > patience:
                    for member in tree:
                        member.kill()
                    return Cost(time.perf_counter() - start, peak / 1e9, False)
            with suppress(psutil.TimeoutExpired):
                process.wait(0.04)
        seconds = time.perf_counter() - start
        if process.returncode == -signal.SIGKILL:  # the system ran out of memory first
            return Cost(seconds, peak / 1e9, False)
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(f"{command}:\n{log.read().decode()[-3000:]}")
    return Cost(seconds, peak / 1e9, True)
