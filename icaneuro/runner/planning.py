"""From a config to a study. Nothing is written here."""

from itertools import count
from pathlib import Path
from typing import Any

from icaneuro.config.model import Config
from icaneuro.config.resolved import resolved_yaml
from icaneuro.errors import InputError
from icaneuro.io import names
from icaneuro.io.names import GROUP, with_order
from icaneuro.io.results import maps_file, read_result, read_summary
from icaneuro.model.run import Run, run_id
from icaneuro.runner import guard
from icaneuro.runner.simulated import reading_simulation
from icaneuro.runner.stored import COURSES, Stored, read_state
from icaneuro.runner.study import Study
from icaneuro.steps.check import check
from icaneuro.steps.labels import label_file, label_files, noise_components

PERMUTATIONS_A_JOB, MOST_JOBS = 500, 100


def plan_analysis(config: Config, config_file: Path | None, on_this_machine: bool) -> Study:
    stored, given = Stored(config.output), config
    config = reading_simulation(config)
    # Label files are checked below, where the stored results say which are needed.
    unlabelled = config.denoise.model_copy(update={"labels": config.denoise.labels and "suggested"})
    checked = check(config.model_copy(update={"denoise": unlabelled}), on_this_machine)
    runs = _with_free_names(checked.runs, stored, bool(given.simulate))
    study = Study(
        config=config,
        map_files=_map_files(config.maps),
        runs=runs,
        excluded=checked.excluded,
        voxels={
            new.name: checked.voxels[x.name] for new, x in zip(runs, checked.runs, strict=True)
        },
        notes=checked.notes,
    )
    by_file = isinstance(config.denoise.labels, Path)
    kept = []
    for name in filter(stored.results.__contains__, study.results):
        has_labels = by_file and name in study.by_name
        if has_labels or stored.is_labelled(name):
            if not (change := _change(name, study, stored)):
                kept.append(name)
            elif config.maps and read_summary(config.output, name).kind != "projection":
                raise InputError(
                    f"{config.output}: the results of `maps` would replace the labelled "
                    f"decomposition of {name}. Choose another output folder."
                )
            elif has_labels and stored.is_whole(name):
                raise InputError(
                    f"{config.denoise.labels}: these labels belong to the stored decomposition of "
                    f"{name}, which would be replaced, because {change}. To apply them to it, use "
                    "`icaneuro denoise`. For a new one, set denoise.labels to null and label again."
                )
    if config_file and config_file.name == names.RESOLVED_CONFIG:
        study = study.changed(repeats=config_file.absolute().parent)
    study = with_tests(study.changed(kept=kept), tested_group(config), on_this_machine)
    if study.tested and study.tested not in study.results:
        raise InputError(
            "stats needs one group's result. Set analysis to group or both, and with a list of "
            "orders choose one with stats.order."
        )
    return completed(study, given, stored)


def _map_files(maps: Path | str | None) -> list[Path]:
    if not isinstance(maps, Path):
        return []
    image = maps_file(maps)
    return [image, *(sorted(image.parent.glob("*_desc-prior*")) if image != maps else ())]


def tested_group(config: Config) -> str:
    if not config.stats:
        return ""
    return with_order(GROUP, config.stats.order if isinstance(config.order, list) else None)


def with_tests(study: Study, tested: str, on_this_machine: bool) -> Study:
    """Labels that lie in the results folder are an input like any other."""
    config, stats = study.config, study.config.stats
    if not stats:
        return study
    if stats.labels or (config.output.is_dir() and label_files(config.output, tested)):
        stats = stats.model_copy(
            update={"labels": label_file(stats.labels or config.output, tested)}
        )
    shares = 1 if on_this_machine else min(1 + stats.permutations // PERMUTATIONS_A_JOB, MOST_JOBS)
    config = config.model_copy(update={"stats": stats})
    return study.changed(config=config, tested=tested, shares=shares)


def _with_free_names(runs: list[Run], stored: Stored, simulated: bool) -> list[Run]:
    """A run does not take the name of a stored result of another scan."""
    known = {run.files[0]: name for name, run in stored.runs.items()}
    taken, named = {*stored.inputs, *(run.name for run in runs)}, []
    for run in runs:
        name, is_new = known.get(run.files[0], run.name), run.files[0] not in known
        if is_new and name in stored.inputs and not (simulated or has_same_scan(run, stored)):
            name = next(x for n in count(2) if (x := f"{run.name}_{n}") not in taken)
            taken.add(name)
        named.append(run.model_copy(update={"name": name, "id": run_id(name)}))
    return named if len({run.name for run in named}) == len(runs) else runs


def has_same_scan(run: Run, stored: Stored) -> bool:
    if not all(path.exists() for path in run.sources):
        return False
    now, recorded = stored.checksums(run), stored.inputs.get(run.name, {}).values()
    return all(now[path.name] in recorded for path in run.files)


def _change(name: str, study: Study, stored: Stored) -> str:
    """Why the study would give other components than the stored ones, new code aside."""
    config, summary = study.config, read_summary(stored.folder, name)
    runs = [study.by_name[base]] if (base := study.results[name].base) != GROUP else study.group
    if not stored.is_whole(name):
        return "some of its files are lost"
    if base == GROUP and stored.is_mixed(name):
        return "a command stopped after it had replaced some runs' maps"
    if config.maps or summary.kind == "projection":
        return "`maps` is or was set"
    asked = config.model_dump(mode="json") | {"order": study.results[name].order}
    for key in ("clean", "order", "ica", "group"):
        if key in summary.settings and not _agrees(summary.settings[key], asked[key], key):
            return f"`{key}` has changed"
    if base == GROUP:
        is_denoised = config.denoise.labels or summary.denoising or "denoise" in summary.settings
        if is_denoised or set(stored.members(name)) != {x.name for x in runs}:
            return "the group has changed"
    for run in runs:
        if set(stored.checksums(run).values()) != set(stored.inputs.get(run.name, {}).values()):
            return "its input files have changed"
        if summary.repetition_time not in (run.repetition_time, None):
            return "the repetition time has changed"
    return ""


def _agrees(earlier: Any, now: Any, key: str) -> bool:
    """A setting that an earlier version lacked counts as having had its default."""
    if not isinstance(earlier, dict):
        return earlier == now
    return (Config().model_dump(mode="json")[key] | earlier) | {"stacks": 0} == now | {"stacks": 0}


def completed(study: Study, given: Config, stored: Stored) -> Study:
    """Add the labels and what the folder holds, and refuse what is known to fail."""
    labels = _labels(study, stored)
    cleaned = {
        x: read_summary(stored.folder, x).settings["clean"] for x in study.kept if x in labels
    }
    study = study.changed(
        labels=labels,
        realign={name: clean.get("realign", False) for name, clean in cleaned.items()},
        before={name: read_state(stored.folder, name, COURSES) for name in stored.results},
        resolved=guard.unless_edited(given, resolved_yaml(given), stored.manifest),
    ).with_states()
    guard.refuse_results_as_inputs(study, stored.manifest)
    guard.refuse_to_overwrite(study, stored.manifest)
    return study.changed(notes=study.notes + guard.notes_on_edits(study, stored.manifest))


def _labels(study: Study, stored: Stored) -> dict[str, Any]:
    source, labels = study.config.denoise.labels, {}
    if isinstance(source, Path) and source.is_file() and len(study.runs) > 1:
        raise InputError(
            f"{source}: one label file, for {len(study.runs)} runs. "
            "Give the folder that holds a label file for each run."
        )
    for name in study.by_name if source else ():
        result = read_result(stored.folder, name, images=()) if name in study.kept else None
        needs_file = isinstance(source, Path) and (result is None or result.summary.order)
        labels[name] = (
            label_file(source, name) if isinstance(source, Path) and needs_file else "suggested"
        )
        if result:
            noise_components(result, labels[name], stored.folder, stored.fitted(name))
    return labels
