"""What the Snakefile needs from the package, under `icaneuro run` and plain `snakemake` alike."""

import math
import os
import sys
from collections import Counter
from pathlib import Path
from typing import Any, NoReturn

import psutil

from icaneuro.errors import IcaneuroError, InputError
from icaneuro.io.names import WORK
from icaneuro.launch import outcome
from icaneuro.launch.bundle import DEFAULT_CONFIG
from icaneuro.stages.failures import explain
from icaneuro.stages.job import use_one_blas_thread
from icaneuro.stages.manifest import Manifest
from icaneuro.stages.plan import PLAN_FILE, Job, Plan
from icaneuro.stages.server import server


class Analysis:
    """Gets the plan, and moves Snakemake and its state into the work folder."""

    def __init__(self, workflow: Any):
        self.workflow = workflow
        use_one_blas_thread()
        script = Path(workflow.basedir) / "scripts" / "serve.py"
        # `icaneuro run` makes the plan, and starts Snakemake beside it.
        self.launched = Path.cwd().name == WORK and Path(PLAN_FILE).exists()
        try:
            # It imports while Snakemake gets ready. A cluster's node runs its jobs itself.
            self.server = server(script) if workflow.is_main_process else None
            self.plan = Plan.load(Path.cwd().parent) if self.launched else self._plan()
        except (IcaneuroError, OSError, MemoryError) as error:
            stop(explain(error))
        os.chdir(self.plan.work)
        self.cores = workflow.resource_settings.cores or 1
        self.free_mb = psutil.virtual_memory().available >> 20
        self.waiting = Counter(job.rule for job in self.plan.jobs if not self.plan.has_run(job))

    def _plan(self) -> Plan:
        from icaneuro.config.files import load_config
        from icaneuro.launch.session import open_session

        overrides = dict(self.workflow.config_settings.config)
        path = config_file(self.workflow.overwrite_configfiles, overrides)
        config = load_config(path, overrides)
        if not self.workflow.is_main_process:  # a cluster's node reads the Snakefile again
            return Plan.load(config.output)
        on_this_machine = self.workflow.resource_settings.nodes is None
        self.session = open_session(config, path, on_this_machine)
        for note in self.session.notes:
            print(note, file=sys.stderr)
        return self.session.plan

    def threads(self, job: Job) -> int:
        """Share the cores among a rule's jobs, running no more at once than the memory holds."""
        fitting = max(1, self.free_mb // job.memory_mb)
        return max(self.cores // max(1, self.waiting[job.rule]), math.ceil(self.cores / fitting))

    def start(self) -> None:
        if self.workflow.local_exec:
            # It protects a cluster's queue. Here its timer would only hold up the exit by 1 s.
            self.workflow.scheduler.job_rate_limiter = None
            keep_to_budget(self.workflow.scheduler)
            if self.server:
                self.server.take_jobs(self.waiting)
        elif self.server:
            self.server.stop()

    def succeed(self) -> None:
        if not self.launched and self.plan.finished:
            print(outcome.summary(self.plan, worked=True), file=sys.stderr)

    def fail(self) -> None:
        manifest = Manifest(self.plan.output)
        if not manifest.is_finished:
            manifest.remove_stale(self.plan.jobs)  # never leave old results among new ones
        if not self.launched and (failure := outcome.failure(self.plan)):
            stop(failure)


def keep_to_budget(scheduler: Any) -> None:
    """Recount the free cores and memory before each choice of jobs.

    Snakemake 9.15 does not charge for a job that was the only one ready, yet refunds it when it
    ends. Left alone, it would run more and more jobs at once.
    """
    select = scheduler.job_selector

    def recount_and_select(jobs: Any) -> Any:
        for name, total in scheduler.global_resources.items():
            if name != "_job_count":
                used = sum(job.scheduler_resources.get(name, 0) for job in scheduler.running)
                scheduler.resources[name] = total - used
        return select(jobs)

    scheduler.job_selector = recount_and_select


def config_file(given: list[Path], overrides: dict[str, Any]) -> Path | None:
    if len(given) > 1:
        raise InputError(f"{given[1]}: a second config file. Give one, with all the settings.")
    if given:
        return given[0]
    return None if "inputs" in overrides else DEFAULT_CONFIG


def stop(error: IcaneuroError) -> NoReturn:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(error.exit_status)
