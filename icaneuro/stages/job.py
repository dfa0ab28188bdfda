"""Runs one job: calls its stage on empty folders, then puts what it wrote in place."""

import json
import os
import shutil
import signal
import sys
import tempfile
import traceback
from importlib import import_module
from pathlib import Path

from icaneuro.errors import IcaneuroError
from icaneuro.stages.failures import FAILURE, SUCCESS, explain
from icaneuro.stages.manifest import Manifest
from icaneuro.stages.plan import STAGES, Job

BLAS_THREADS = (
    "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS",
)  # fmt: skip


def use_one_blas_thread() -> None:
    """Our own threads share the work. BLAS threads would fight them, and change the rounding."""
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))


def main(arguments: Path, cores: int) -> int:
    """Run the job that a file of the work folder describes, and give its exit status."""
    use_one_blas_thread()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        run_job(arguments.absolute(), cores)
    except Exception as error:
        traceback.print_exc()
        failure = explain(error)
        print(f"{FAILURE}{failure.exit_status}\n{failure}", file=sys.stderr)
        return failure.exit_status
    print(SUCCESS, file=sys.stderr)
    return 0


def run_job(arguments: Path, cores: int) -> None:
    from pydantic import validate_call

    from icaneuro.core.parallel import using_cores
    from icaneuro.stages.folders import Folders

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
