"""The jobs that a config asks for, each with just the settings and files that it depends on."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from icaneuro.errors import InputError
from icaneuro.stages.identity import digest, fingerprint, source_digests, versions
from icaneuro.stages.plan import Job


@dataclass(frozen=True)
class Subject:
    """The run or the group that a job works on."""

    id: str
    name: str
    memory_mb: int
    minutes: int


@dataclass
class Jobs:
    """Collects jobs, and gives each its key."""

    jobs: list[Job] = field(default_factory=list)
    arguments: dict[str, dict[str, Any]] = field(default_factory=dict)  # by the job's name
    files: set[Path] = field(default_factory=set)  # all the input files

    def __post_init__(self) -> None:
        self.packages = versions()
        sources = source_digests()
        self.code = digest(sources)
        # A new look for the report, or a new Snakemake, is no reason to decompose again.
        analysis = {path: text for path, text in sources.items() if not path.startswith("report/")}
        self.analysis_code = digest([analysis, {**self.packages, "snakemake": None}])

    def add(
        self,
        rule: str,
        subject: Subject,
        after: Sequence[Job] = (),
        reads: Sequence[Path] = (),
        **arguments: Any,
    ) -> Job:
        """A job among the arguments stands for its output. `after` lists other jobs needed."""
        needs = [job.output for job in after]

        def plain(value: Any) -> Any:
            if isinstance(value, Job):
                needs.append(value.output)
                return value.output
            return value.model_dump(mode="json") if isinstance(value, BaseModel) else str(value)

        arguments = json.loads(json.dumps(arguments, default=plain))
        code = self.code if rule in ("report", "finish") else self.analysis_code
        try:
            key = digest([rule, arguments, needs, fingerprint(reads), code])
        except FileNotFoundError as error:
            raise InputError(f"{error.filename}: no such file. Check the path.") from None
        job = Job(rule, subject.id, key, subject.name, needs, subject.memory_mb, subject.minutes)
        self.jobs.append(job)
        self.arguments[job.name] = arguments
        self.files.update(reads)
        return job
