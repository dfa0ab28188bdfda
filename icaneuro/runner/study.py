"""What a command is to analyse: the checked runs, and what the results folder means for them."""

from functools import cached_property
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal, NamedTuple

from pydantic import Field

from icaneuro.config.model import Config, Order
from icaneuro.config.paths import paths_in
from icaneuro.config.stats import Stats
from icaneuro.errors import InputError
from icaneuro.io.names import GROUP, WORK, with_order
from icaneuro.model.record import Record
from icaneuro.model.run import Run, run_id
from icaneuro.runner.identity import file_state


class Planned(NamedTuple):
    """A result that the config asks for."""

    base: str  # the name of its run, or the group's
    order: Order
    number: int | None  # that its name has, if the order is one of a list


class Study(Record):
    """It is saved for the jobs on a cluster, so that each works on just what was checked."""

    config: Config
    runs: list[Run]
    excluded: list[str] = []
    members: list[str] | None = None  # of the group, if it does not have all the runs
    map_files: list[Path] = []  # that `maps` stands for
    voxels: dict[str, int] = {}  # expected in each run's mask
    labels: dict[str, Literal["suggested"] | Path] = {}  # of each run that is to be denoised
    realign: dict[str, Literal["auto"] | bool] = {}  # as a stored result was, to denoise its run
    kept: list[str] = []  # stored results that are not decomposed again
    tested: str = ""  # the group's result that the statistics are of
    shares: int = 1  # of the permutations
    frozen: bool = False  # whether those are not even described again
    before: dict[str, str] = {}  # the state of each stored result's time courses
    states: dict[Path, str] = {}  # of the input files, when they were checked
    resolved: str | None = None  # the text of config.resolved.yaml, if it is to be written
    repeats: Path | None = None  # the results that the config came from
    notes: list[str] = []  # for the user, before the work starts
    token: str = Field(default_factory=lambda: token_hex(6))  # marks this command's logs

    @property
    def work(self) -> Path:
        return self.config.output / WORK

    @cached_property
    def group(self) -> list[Run]:
        if self.config.analysis == "runs" and not self.config.maps:
            return []
        members = set(self.members or ())
        return [run for run in self.runs if not members or run.name in members]

    @cached_property
    def with_columns(self) -> dict[str, Run]:
        return {run.name: run for run in self.runs}

    @cached_property
    def by_name(self) -> dict[str, Run]:
        """Without the user's columns, which are a matter for the group's last step alone."""
        return {run.name: run.model_copy(update={"columns": {}}) for run in self.runs}

    @cached_property
    def results(self) -> dict[str, Planned]:
        config = self.config
        orders: list[tuple[Order, int | None]] = (
            [(order, order) for order in sorted(set(config.order))]
            if isinstance(config.order, list)
            else [(config.order, None)]
        )
        if config.maps:
            orders = [("auto", None)]
        bases = [] if config.analysis == "group" and not config.maps else list(self.by_name)
        return {
            with_order(base, number): Planned(base, order, number)
            for base in bases + [GROUP] * (len(self.group) > 1)
            for order, number in orders
        }

    @property
    def fed_runs(self) -> list[Run]:
        """Those that the group takes in their denoised form."""
        return self.group if self.labels and self.config.denoise.feed_group else []

    @cached_property
    def tests(self) -> dict[str, Stats]:
        """The settings of each test by a safe id, so that one test's results outlive another's."""
        if not (stats := self.config.stats):
            return {}
        each = [stats.model_copy(update={"test": [term]}) for term in stats.test] or [stats]
        order = self.tested.removeprefix(GROUP)
        return {run_id((x.test or [x.model])[0].replace("/", " ") + order): x for x in each}

    def changed(self, **fields: Any) -> Study:
        return Study(**dict(self) | fields)

    def with_states(self) -> Study:
        named = self.config.model_copy(update={"inputs": []})
        files = [path for run in self.runs for path in run.sources]
        files += [
            x for x in paths_in([named, self.map_files, *self.labels.values()]) if x.is_file()
        ]
        try:
            return self.changed(states={path: file_state(path) for path in files})
        except FileNotFoundError as error:
            raise InputError(
                f"{error.filename}: no such file. Put it back, or move the results with the data."
            ) from None
