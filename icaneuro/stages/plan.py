"""The jobs of one analysis, and where their files lie.

Snakemake's own process reads this, so it imports nothing but the standard library.
"""

import json
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from icaneuro.io.files import atomic
from icaneuro.io.names import WORK

PLAN_FILE = "plan.json"
DIFFERENCES = "differences.txt"  # that `finish` found from an earlier provenance
STUDY = "study"  # the target of `finish`

# Each rule calls the function of its own name, in this module of `stages`.
STAGES = {
    "prepare": "runs",
    "decompose": "runs",
    "denoise": "runs",
    "pool": "groups",
    "decompose_group": "groups",
    "take_maps": "groups",
    "project": "groups",
    "publish": "results",
    "publish_group": "results",
    "report": "results",
    "finish": "closing",
}
# These rules write result files and hand nothing else on, so their receipt is all they need.
ONLY_RESULTS = ("denoise", "publish", "publish_group", "report", "finish")


@dataclass(frozen=True)
class Job:
    """One run of a rule. Paths are relative to the work folder."""

    rule: str
    target: str  # what the job makes, as a safe file name that outlives a change of settings
    key: str  # a digest of its settings, its input files, the code and the keys of its needs
    title: str  # the run or result, for messages
    needs: list[str]  # the outputs of other jobs
    memory_mb: int
    minutes: int

    @property
    def name(self) -> str:
        return f"{self.target}.{self.key}"

    @property
    def output(self) -> str:
        """A folder that appears whole or not at all. The key is in its name: it is never stale."""
        return f"{self.rule}/{self.name}"

    @property
    def publishes(self) -> bool:
        return self.rule in (*ONLY_RESULTS, "project")

    @property
    def arguments(self) -> str:
        return f"jobs/{self.name}.json"

    @property
    def log(self) -> str:
        return f"logs/{self.output}.log"


@dataclass(frozen=True)
class Plan:
    output: Path
    jobs: list[Job]  # each after those that it needs; the last is `finish`
    results: list[str]  # the names of the decompositions
    targets: list[str]  # the outputs to ask Snakemake for

    @property
    def work(self) -> Path:
        return self.output / WORK

    @cached_property
    def by_name(self) -> dict[str, Job]:
        return {job.name: job for job in self.jobs}

    def has_run(self, job: Job) -> bool:
        return (self.work / job.output).exists()

    @property
    def finished(self) -> bool:
        return all((self.work / target).exists() for target in self.targets)

    def remove_other_intermediates(self) -> None:
        """Remove the outputs and the logs of jobs that are not in this plan."""
        for rule in STAGES:
            for path in self.work.glob(f"{rule}/*"):
                if path.name not in self.by_name:
                    remove_folder(path)
            for path in self.work.glob(f"logs/{rule}/*.log"):
                if path.stem not in self.by_name:
                    path.unlink()

    def save(self) -> None:
        jobs = [vars(job) for job in self.jobs]
        fields = {"jobs": jobs, "results": self.results, "targets": self.targets}
        with atomic(self.work / PLAN_FILE) as temporary:
            temporary.write_text(json.dumps(fields))

    @classmethod
    def load(cls, output: Path) -> Self:
        fields = json.loads((output / WORK / PLAN_FILE).read_bytes())
        jobs = [Job(**job) for job in fields["jobs"]]
        return cls(output, jobs, fields["results"], fields["targets"])


def remove_folder(path: Path) -> None:
    """Remove a job's output so that, if this is killed, no part of it passes for the whole."""
    doomed = path.with_name("removed")
    if path != doomed:
        shutil.rmtree(doomed, ignore_errors=True)
        path.replace(doomed)
    shutil.rmtree(doomed, ignore_errors=True)
