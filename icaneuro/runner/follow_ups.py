"""The studies of the commands that build on stored results: statistics and denoising."""

from pathlib import Path
from typing import Any

from icaneuro.config.model import Config
from icaneuro.config.resolved import LABEL_COPIES, read_config
from icaneuro.config.stats import Stats
from icaneuro.discovery.survey import Survey
from icaneuro.errors import InputError
from icaneuro.io import names
from icaneuro.io.names import GROUP
from icaneuro.io.results import read_summary
from icaneuro.model.run import Run
from icaneuro.runner.planning import completed, has_same_scan, with_tests
from icaneuro.runner.simulated import reading_simulation, simulate_inputs
from icaneuro.runner.stored import Stored, read_fingerprint
from icaneuro.runner.study import Study


def plan_statistics(folder: Path, overrides: dict[str, Any], on_this_machine: bool) -> Study:
    """The scans need not be there."""
    from icaneuro.steps.stats import open_group

    # A stored test would not fit another model.
    anew = {"stats": None} if "stats.model" in overrides else {}
    given = stored_config(folder, anew | overrides)
    given = given.model_copy(update={"stats": (stats := given.stats or Stats())})
    name = open_group(given.output, stats.order).result.name
    if (stored := Stored(given.output)).is_mixed(name):
        raise InputError(
            f"{folder}: the last analysis stopped after some runs' maps were replaced, so they do "
            "not fit the group's. Run that command again, to its end."
        )
    kept = {key: getattr(given, key) for key in ("output", "atlas", "report", "stats")}
    study = Study(config=Config(**kept), runs=[], kept=[name], frozen=True)
    return completed(with_tests(study, name, on_this_machine), given, stored)


def plan_denoising(folder: Path, overrides: dict[str, Any], cores: int) -> Study:
    given = stored_config(folder, overrides)
    stored = Stored(folder := given.output)
    simulate_inputs(given, cores)
    runs = _stored_runs(given, stored)
    everyone, labels = len(runs), given.denoise.labels
    if isinstance(labels, Path) and labels.is_file():
        runs = [run for run in runs if read_fingerprint(folder, run.name) in labels.name] or runs
    for run in runs:
        if not (given.simulate or has_same_scan(run, stored)):
            raise InputError(
                f"{run.label}: this is not the scan that {run.name} was made from, or it is gone. "
                "Put that one back, move the results with the data, or run the analysis again."
            )
    feeds = given.analysis == "both" and given.denoise.feed_group and len(runs) == everyone
    config = reading_simulation(given).model_copy(
        update={
            "analysis": "both" if feeds else "runs",
            "maps": None,
            "stats": None,
        }
    )
    if isinstance(config.order, list):
        config = config.model_copy(update={"analysis": "runs", "order": "auto"})
    members = None
    if config.analysis == "both" and GROUP in stored.results:
        members = stored.members(GROUP)
    study = Study(
        config=config,
        runs=runs,
        members=members,
        voxels={run.name: read_summary(folder, run.name).voxels for run in runs},
        kept=[run.name for run in runs],
        frozen=True,
    )
    # The folder's config takes the labels only if it could be run with them.
    has_runs = given.analysis != "group" and not (given.maps or isinstance(given.order, list))
    recorded = given if has_runs and len(runs) == everyone else stored_config(folder, {})
    notes = [
        f"{name} is not denoised, as its scan is unknown. Give that to `icaneuro run` again."
        for name in stored.results.keys() - stored.runs.keys() - study.by_name.keys()
        if len(runs) == everyone and "_order-" not in name and not name.startswith(GROUP)
    ]
    if GROUP in stored.results and not study.group and read_summary(folder, GROUP).denoising:
        copies = folder / LABEL_COPIES / given.denoise.mode
        note = f"{GROUP} still rests on the earlier labels. To renew it, use --labels {copies}"
        notes.append(note)
    return completed(
        study.changed(notes=notes),
        recorded,
        stored,
    )


def stored_config(folder: Path, overrides: dict[str, Any]) -> Config:
    if not (path := folder / names.RESOLVED_CONFIG).is_file():
        raise InputError(
            f"{folder}: holds no {path.name}. Give the output folder of a finished `icaneuro run`."
        )
    return read_config(path, overrides | {"output": folder})


def _stored_runs(config: Config, stored: Stored) -> list[Run]:
    """Those that have a result of their own. 0.1.1 recorded them in its config alone."""
    runs = dict(stored.runs)
    if config.analysis == "both" or config.exclude or not runs:
        try:  # the group needs the user's columns too
            survey = Survey(reading_simulation(config))
            survey.problems.raise_any()
            runs = {name: run for name, run in runs.items() if name not in survey.excluded}
            runs |= {run.name: run for run in survey.runs}
        except InputError as error:
            if not runs:
                raise InputError(
                    f"{error}\nThat path is in {stored.folder / names.RESOLVED_CONFIG}. If the "
                    "data have moved, correct it there."
                ) from None
    if not (
        own := [
            run
            for name, run in sorted(runs.items())
            if name in stored.results and read_summary(stored.folder, name).kind == "run"
        ]
    ):
        raise InputError(
            f"{stored.folder}: denoising needs one decomposition of each run, and there is none. "
            "Run the analysis with analysis: runs or both, with one order, and without maps."
        )
    return own
