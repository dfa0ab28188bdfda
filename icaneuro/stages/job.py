"""Runs one job: calls its stage on empty folders, then puts what it wrote in place."""

import errno
import json
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
import traceback
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from icaneuro.errors import IcaneuroError
from icaneuro.io.names import WORK
from icaneuro.stages.manifest import Manifest
from icaneuro.stages.plan import STAGES, Job

# A failed job's log ends with this, its exit status, and the message for the user.
FAILURE = "\nicaneuro failed with status "
SUCCESS = "icaneuro: the job is done"
FULL_DISK = "The disk is full, or a quota is reached. Make room, then run the same command again."
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SHORT_WRITE = " requested and "  # all that NumPy says of a full disk
BLAS_THREADS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
)  # fmt: skip


@dataclass(frozen=True)
class Folders:
    output: Path  # the results folder, to read from
    results: Path  # what a stage writes here is moved into `output`
    intermediates: Path  # what a stage writes here becomes the job's own output

    @property
    def checksums(self) -> Path:
        return self.output / WORK / "checksums"

    def keep(self, value: object) -> None:
        """Hand a value to later jobs, which call `kept`."""
        with (self.intermediates / "value.pickle").open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def kept(job_output: Path) -> Any:
    with (job_output / "value.pickle").open("rb") as file:
        return pickle.load(file)


def main(arguments: Path, cores: int) -> int:
    """Run the job that a file of the work folder describes, and give its exit status."""
    # Our own threads share the work. BLAS threads would fight them, and change the rounding.
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=exit_with_parent, args=[os.getppid()], daemon=True).start()
    try:
        run_job(arguments.absolute(), cores)
    except Exception as error:
        traceback.print_exc()
        failure = explain(error)
        print(f"{FAILURE}{failure.exit_status}\n{failure}", file=sys.stderr)
        return failure.exit_status
    print(SUCCESS, file=sys.stderr)
    return 0


def exit_with_parent(parent: int) -> None:
    """A job whose Snakemake was killed has lost the lock, and must not write on."""
    while os.getppid() == parent:
        time.sleep(0.05)
    os._exit(1)


def run_job(arguments: Path, cores: int) -> None:
    from pydantic import validate_call

    from icaneuro.core.parallel import using_cores

    described = json.loads(arguments.read_bytes())
    job, work = Job(**described["job"]), arguments.parents[1]
    print(f"{job.rule} {job.title}, on {cores} core(s)", file=sys.stderr, flush=True)
    stage = getattr(import_module(f"icaneuro.stages.{STAGES[job.rule]}"), job.rule)
    (work / "staging").mkdir(exist_ok=True)
    staging = Path(tempfile.mkdtemp(dir=work / "staging"))
    folders = Folders(work.parent, staging / "results", staging / "intermediates")
    try:
        folders.results.mkdir()
        folders.intermediates.mkdir()
        with using_cores(cores):
            validate_call(stage)(folders, **described["arguments"])
        if not arguments.exists():
            raise IcaneuroError("A later command with other settings has taken over the folder.")
        if job.publishes:
            Manifest(folders.output).install(job, folders.results)
        (work / job.rule).mkdir(exist_ok=True)
        folders.intermediates.replace(work / job.output)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def explain(error: Exception) -> IcaneuroError:
    """Any failure as a message that gives the cause and the remedy."""
    if isinstance(error, IcaneuroError):
        return error
    if isinstance(error, MemoryError):
        return IcaneuroError(
            "Out of memory. Use fewer cores, a smaller mask or a machine with more memory; "
            "`icaneuro check` shows what is needed."
        )
    if isinstance(error, OSError) and (error.errno in NO_ROOM or SHORT_WRITE in str(error)):
        return IcaneuroError(FULL_DISK)
    if isinstance(error, OSError):
        return IcaneuroError(f"{error}. Check the path and its permissions, then run again.")
    return IcaneuroError(
        f"Unexpected {type(error).__name__}: {error}. This is a fault in icaneuro; "
        "please report it."
    )
