"""What the Snakefile asks of the package: the study, its paths, and a way to call a step."""

import fcntl
import os
import re
import sys
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NoReturn

from pydantic_core import to_jsonable_python

from icaneuro.config.paths import paths_in
from icaneuro.discovery.run_table import is_run_table
from icaneuro.errors import IcaneuroError, InputError, explain
from icaneuro.io.names import GROUP, WORK
from icaneuro.model.run import Run
from icaneuro.runner import outcome
from icaneuro.runner.identity import code_digest
from icaneuro.runner.jobs import Call, Inputs, Jobs
from icaneuro.runner.lock import lock
from icaneuro.runner.opening import Opening
from icaneuro.runner.resources import Request, request
from icaneuro.runner.study import Study
from icaneuro.runner.summary import summary
from icaneuro.runner.worker import workers
from icaneuro.steps.memory import free_memory

Wildcards = Any
UNNAMED_FILE = r"(_desc-(?!ICA_(metrics|decomposition|lineage)|preproc)|_stacks/|\.ica/|/stats/).+"
NOT_FOR_STEPS = ("outdated", "scan")  # inputs that only Snakemake looks at
DENOISED = "-denoised"  # after a run's id


class Analysis:
    def __init__(self, config: dict[str, Any], workflow: Any, rules: Any) -> None:
        self.rules = rules
        self._refusal: IcaneuroError | None = None
        try:
            self.opening = Opening(config, workflow)
            self._take(self.opening.study())
            self.out = self._spelling()
        except (IcaneuroError, OSError, MemoryError) as error:
            stop(explain(error))
        self.cores = workflow.resource_settings.cores or 1
        self.free_mb = free_memory() >> 20

    def _take(self, study: Study) -> None:
        self.study, self.jobs = study, Jobs(study, workers())
        self.ids = {run.id: run for run in study.by_name.values()}
        self._requests: dict[str, Request] = {}
        self._waiting = len(study.by_name.keys() - study.before) or len(study.runs)

    def _spelling(self) -> str:
        """The results folder, as the rules name it."""
        output = self.study.config.output
        if self.opening.is_launched:
            return os.pardir  # from the work folder, so no character of the user's is in it
        spelled = str(
            output.relative_to(Path.cwd()) if output.is_relative_to(Path.cwd()) else output
        )
        if "{" in spelled or "}" in spelled:
            raise InputError(
                f"{output}: Snakemake reads braces in a path as wildcards. Choose another output "
                "folder, or use `icaneuro run`."
            )
        return spelled

    def result_path(self, pattern: str) -> str:
        return os.path.normpath(f"{self.out}/{pattern}")

    def work_path(self, pattern: str) -> str:
        return self.result_path(f"{WORK}/{pattern}")

    def run(self, wildcards: Wildcards) -> Run | None:
        """The run that a job works on, if it does not work on the group."""
        if run_id := wildcards.get("run"):
            return self.ids[run_id.removesuffix(DENOISED)]
        planned = self.study.results.get(name := wildcards.get("result"))
        return self.study.by_name.get(planned.base if planned else name)

    def step(self, function: str, **settings: Any) -> Callable[[Wildcards], Call]:
        """The `params` of a rule: all that its outputs depend on, but for other rules' outputs.

        `function` is a dotted name within the package. A setting may be a function of wildcards.
        `reads` lists files that the step finds by itself.
        """

        def call(wildcards: Wildcards) -> Call:
            values = {k: v(wildcards) if callable(v) else v for k, v in settings.items()}
            run, states = self.run(wildcards), self.study.states
            files = paths_in([x.sources if isinstance(x, Run) else x for x in values.values()])
            values.pop("reads", None)
            return {
                "step": function,
                "title": run.name
                if run
                else wildcards.get(
                    "result", GROUP if self.study.group or self.study.tested else "results"
                ),
                "settings": to_jsonable_python(values, inf_nan_mode="null"),
                "files": {str(path): states[path] for path in files if path in states},
                "code": code_digest(function.rpartition(".")[0]),
            }

        return call

    def outdated(self, name: str) -> Callable[[Wildcards], Any]:
        """An input that is newer than the rule's outputs unless their receipt is current.

        Snakemake's own record of `params` stays behind when a results folder is moved or used
        from elsewhere, and without it Snakemake would keep stale results.
        """
        from snakemake.io import ancient

        def fill(item: Any, wildcards: Wildcards) -> Any:
            return item(wildcards) if callable(item) else item.format(**dict(wildcards.items()))

        def clock(wildcards: Wildcards) -> Any:
            rule = getattr(self.rules, name)
            output = self._absolute(fill(rule.output[0], wildcards))
            named = {key: x for key, x in rule.input.items() if key not in NOT_FOR_STEPS}
            inputs = self._paths({key: fill(x, wildcards) for key, x in named.items()})
            is_current = self.jobs.is_current(rule.params.step(wildcards), inputs, output)
            return (ancient if is_current else str)(self.opening.newest_file())

        return clock

    def closing_settings(self) -> dict[str, Callable[[Wildcards], Any]]:
        def tables(_: Wildcards) -> list[Path]:
            config = self.study.config
            return [x for x in config.inputs if is_run_table(x) and config.output not in x.parents]

        def repeats(_: Wildcards) -> str | None:
            return (
                None if self.study.repeats in (None, self.jobs.folder) else str(self.study.repeats)
            )

        return {
            "resolved_config": lambda _: self.study.resolved,
            "tables": tables,
            "excluded": lambda _: self.study.excluded,
            "results": lambda _: sorted({*self.study.results, *self.study.before}),
            "repeats": repeats,
        }

    def other_files(self) -> str:
        """A pattern for the result files that no rule names, and for any under another spelling."""
        output = self.study.config.output
        # Snakemake keeps its backup of a path that climbs further than this outside its folder.
        others = {x for x in (str(output), os.path.relpath(output)) if not x.startswith("../..")}
        patterns = [
            rf"{re.escape(x)}/(?!{WORK}).+" for x in others - {self.out, "."} if "{" not in x
        ]
        own = re.escape(self.result_path("x")[:-1])
        return "|".join([*patterns, rf"{own}(?!{WORK}|/|\.\./).+{UNNAMED_FILE}"])

    def _absolute(self, path: str) -> Path:
        return self.study.config.output / os.path.relpath(path, self.out)

    def _paths(self, inputs: Any) -> Inputs:
        return {
            name: self._absolute(paths)
            if isinstance(paths, str)
            else list(map(self._absolute, paths))
            for name, paths in inputs.items()
            if paths and name not in NOT_FOR_STEPS
        }

    def threads(self, wildcards: Wildcards) -> int:
        """The runs share the cores, and no more of them run at once than the memory holds."""
        jobs = self._waiting if self.run(wildcards) else 1
        fitting = max(1, self.free_mb // self._request(wildcards).memory_mb)
        return max(1, self.cores // min(jobs, fitting))

    def memory_mb(self, wildcards: Wildcards, attempt: int) -> int:
        return self._request(wildcards).memory_mb * attempt

    def minutes(self, wildcards: Wildcards, attempt: int) -> int:
        return self._request(wildcards).minutes * attempt

    def _request(self, wildcards: Wildcards) -> Request:
        run = self.run(wildcards)
        if (name := run.name if run else GROUP) not in self._requests:
            self._requests[name] = request(self.study, run)
        return self._requests[name]

    def execute(
        self, input: Any, output: Any, params: Any, log: Any, threads: int, resources: Any
    ) -> None:
        """The body of a rule. Its step gets each named input, loaded, and each setting."""
        inputs = self._paths(input)
        first, folder = self._absolute(output[0]), self.study.config.output
        # Participants that run at the same time take turns at the files that they share.
        is_shared = first.parent == folder
        with (
            workers().room(threads / self.cores, resources.get("mem_mb", 0) / self.free_mb),
            lock(folder, "finish", fcntl.LOCK_EX) if is_shared else nullcontext(),
        ):
            jobs = Jobs(self.study, workers()) if is_shared else self.jobs
            jobs.run(params.step, inputs, first, self._absolute(log[0]), max(threads, 1))

    def simulate(self) -> None:
        try:
            self._take(self.opening.simulated(self.study, self.cores))
        except IcaneuroError as error:
            self._refusal = error
            raise

    def start(self) -> None:
        try:
            self.opening.start(self.study)
        except (IcaneuroError, OSError) as error:
            stop(explain(error))

    def succeed(self) -> None:
        if not self.opening.is_launched and outcome.closing_notes(self.study) is not None:
            print(summary(self.study), file=sys.stderr)

    def fail(self) -> None:
        if not self.opening.is_launched and (error := self._refusal or outcome.failure(self.study)):
            stop(error)


def stop(error: IcaneuroError) -> NoReturn:
    print(f"error: {error}", file=sys.stderr)
    sys.exit(error.exit_status)
