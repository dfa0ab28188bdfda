"""Hands a study to Snakemake, shows its progress, and says how it ended."""

import fcntl
import io
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, chdir, redirect_stderr, suppress
from typing import TYPE_CHECKING, Any

from icaneuro.errors import IcaneuroError, InputError
from icaneuro.runner import bundle
from icaneuro.runner.progress import Progress
from icaneuro.runner.worker import workers

if TYPE_CHECKING:
    from icaneuro.runner.study import Study

LOG = "snakemake.log"
LAST_LINES = 12


def run_workflow(
    plan: Callable[[int], Study], cores: int | None, options: Sequence[str], shared: bool = False
) -> Study | None:
    """Give the study, unless `options`, which go to Snakemake, ask for no work.

    With `shared`, other commands may work on other runs in the folder at the same time.
    """
    with ExitStack() as stack:
        stack.callback(workers.cache_clear)
        stack.callback(workers().stop)
        workers().warm()
        from icaneuro.runner import outcome
        from icaneuro.runner.lock import lock
        from icaneuro.runner.opening import SAVED_STUDY, save_study

        study = plan(cores or os.cpu_count() or 1)  # first, so that bad input leaves no folder
        how = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        stack.enter_context(lock(study.config.output, how=how | fcntl.LOCK_NB))
        for subject in sorted({run.subject for run in study.runs if shared}):
            stack.enter_context(lock(study.config.output, f"lock-{subject}"))
        for note in study.notes:
            print(note, file=sys.stderr)
        saved = save_study(study)
        stack.callback(saved.unlink, missing_ok=True)
        stack.enter_context(chdir(study.work))
        ours = [
            f"--snakefile={bundle.SNAKEFILE}",
            f"--workflow-profile={bundle.PROFILES / 'default'}",
            f"--config={SAVED_STUDY}={saved.name}",
            "--drop-metadata",  # the receipts say the same, and recording it imports pandas
            *([] if cores is None and uses_cluster(options) else [f"--cores={cores or 'all'}"]),
        ]
        log = study.work / (f"snakemake-{study.token}.log" if shared else LOG)
        parser, arguments = _parse([*ours, *options])
        with log.open("w", encoding="utf-8", buffering=1) as file:
            succeeded = _execute(parser, arguments, Progress(file))
        if not succeeded:
            ending = log.read_text("utf-8", "replace").splitlines()[-LAST_LINES:]
            raise outcome.failure(study) or IcaneuroError(
                "\n".join([f"Snakemake stopped. The end of {log}:", *ending])
            )
        return study if not options or outcome.closing_notes(study) is not None else None


def uses_cluster(options: Sequence[str]) -> bool:
    named = {option.partition("=")[0] for option in options}
    return "SNAKEMAKE_PROFILE" in os.environ or bool(named & {"--profile", "--executor", "-e"})


def _parse(options: list[str]) -> tuple[Any, Any]:
    from snakemake.cli import parse_args

    with redirect_stderr(io.StringIO()) as complaint, suppress(SystemExit):
        parser, arguments = parse_args(options)
        if not uses_cluster(options):
            # It protects a cluster's queue. Here its timer would only hold up the exit by 1 s.
            arguments.max_jobs_per_timespan = None
        return parser, arguments
    cause = complaint.getvalue().rpartition("error:")[2].strip()
    raise InputError(
        f"Snakemake: {cause}. Check the options after `--`. An executor needs its plug-in, such "
        "as snakemake-executor-plugin-slurm."
    )


def _execute(parser: Any, arguments: Any, progress: Progress) -> bool:
    from snakemake.cli import args_to_api

    interrupted = []

    def interrupt(*_: object) -> None:
        """Snakemake cancels a cluster's jobs, but would wait for those that run here."""
        interrupted.append(True)
        workers().kill()
        raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGINT, interrupt)
    try:
        with redirect_stderr(progress):  # type: ignore[type-var]
            succeeded = args_to_api(arguments, parser)
    finally:
        signal.signal(signal.SIGINT, earlier)
        progress.clear()
    if interrupted:
        raise KeyboardInterrupt
    return bool(succeeded)
