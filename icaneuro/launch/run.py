"""Runs an analysis from anywhere: plan it, hand it to Snakemake, and say how it ended."""

import gc
import os
import signal
import sys
from pathlib import Path
from typing import Any

from icaneuro.errors import IcaneuroError, InputError
from icaneuro.launch import bundle, outcome
from icaneuro.launch.engine import Engine, started_engine
from icaneuro.launch.progress import Progress
from icaneuro.stages.plan import Plan

LOG = "snakemake.log"
LAST_LINES = 12
WRONG_OPTION = "snakemake: error:"


def run(
    config_file: Path | None, overrides: dict[str, Any], cores: int | None, options: list[str]
) -> None:
    """`options` go to Snakemake, after our own."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with started_engine() as engine:
        from icaneuro.config.files import load_config
        from icaneuro.launch.session import open_session

        config = load_config(config_file, overrides)
        with open_session(config, config_file, not uses_cluster(options)) as session:
            for note in session.notes:
                print(note, file=sys.stderr)
            plan = session.plan
            closing = plan.work / plan.jobs[-1].output
            before = closing.stat().st_mtime_ns if plan.finished else None
            gc.freeze()  # or leaving would search every module for garbage
            if options or not plan.finished:
                execute(engine, plan, [*core_option(cores, options), *options])
            if plan.finished:
                print(outcome.summary(plan, worked=closing.stat().st_mtime_ns != before))


def uses_cluster(options: list[str]) -> bool:
    named = {option.partition("=")[0] for option in options}
    return "SNAKEMAKE_PROFILE" in os.environ or bool(named & {"--profile", "--executor", "-e"})


def core_option(cores: int | None, options: list[str]) -> list[str]:
    """On a cluster, this machine's cores must not cap those of a job."""
    return [] if cores is None and uses_cluster(options) else [f"--cores={cores or 'all'}"]


def execute(engine: Engine, plan: Plan, options: list[str]) -> None:
    arguments = [
        f"--snakefile={bundle.SNAKEFILE}",
        f"--directory={plan.work}",
        f"--workflow-profile={bundle.PROFILES / 'default'}",
        *options,
    ]
    progress = Progress(plan)
    lines: list[str] = []
    try:
        with (plan.work / LOG).open("w", encoding="utf-8", buffering=1) as log:
            for line in engine.run(arguments):
                log.write(line)
                lines = [*lines[1 - LAST_LINES :], line]
                progress.follow(line)
    except KeyboardInterrupt:
        engine.interrupt()
        raise
    finally:
        progress.clear()
    status = engine.process.wait()
    if lines and lines[-1].startswith(WRONG_OPTION):
        raise InputError(
            f"Snakemake: {lines[-1].removeprefix(WRONG_OPTION).strip()}. Check the options after "
            "`--`. An executor needs its plug-in, such as snakemake-executor-plugin-slurm."
        )
    if status:
        raise outcome.failure(plan) or IcaneuroError(
            f"Snakemake stopped with status {status}. The end of {plan.work / LOG}:\n"
            + "".join(lines).rstrip()
        )
