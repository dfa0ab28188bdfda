"""The few lines that a finished analysis prints."""

from collections.abc import Sequence
from pathlib import Path

from icaneuro.io import names
from icaneuro.io.results import read_metrics, read_summary
from icaneuro.model.store import load
from icaneuro.runner.outcome import SHOWN, closing_notes, shortened
from icaneuro.runner.stored import COURSES, read_state
from icaneuro.runner.study import Study
from icaneuro.steps.remarks import networks_line, smoothing_line

REALIGNED = "The run was realigned"


def summary(study: Study, findings: Sequence[str] = ()) -> str:
    folder, notes = study.config.output, closing_notes(study)
    lines = ["Nothing to do: the results are up to date."] if notes is None else []
    for name in list(study.results)[:SHOWN]:
        lines += [] if study.frozen and name in study.kept else describe(folder, name)
        lines += _denoised(study, name) if name in study.labels else []
    if len(study.results) > SHOWN:
        lines.append(f"... and {len(study.results) - SHOWN} more, which the report lists.")
    if study.excluded and not study.group:
        lines.append(f"Left out by `exclude`: {', '.join(shortened(study.excluded))}.")
    lines += shortened(
        [
            f"The earlier decomposition of {name} has been replaced"
            + " by one of the denoised runs" * bool(study.fed_runs and name not in study.by_name)
            + "."
            for name in study.results
            if study.before.get(name, now := read_state(folder, name, COURSES)) != now
        ]
    )
    return "\n".join([*lines, *(notes or []), *findings, f"Report: {folder / names.REPORT}"])


def _denoised(study: Study, name: str) -> list[str]:
    record = study.work / "denoise" / study.by_name[name].id / study.config.denoise.mode
    return [load(record).removal.describe(study.config.output)] if record.is_dir() else []


def describe(folder: Path, name: str) -> list[str]:
    result = read_summary(folder, name)
    metrics = read_metrics(folder, name)
    reliable = list(metrics.get("verdict", [])).count("reliable")
    if result.kind == "projection":
        headline = f"{result.order} given maps" + f", {reliable} reliable in this run" * (
            name != names.GROUP
        )
    elif result.order == 0:
        headline = "order 0, as nothing rises above the noise"
    else:
        headline = (
            f"order {result.order}, {reliable} reliable component{'s' * (reliable != 1)}, "
            f"{result.converged_restarts} of {result.restarts} restarts converged"
        )
    left_out = "; ".join(record.text for record in result.left_out if record.count)
    realignment = result.reasons.get("realignment", "")
    remarks = [
        realignment if realignment.startswith(REALIGNED) else "",
        left_out and f"Left out: {left_out}.",
    ]
    if "verdict" in metrics:
        remarks += [networks_line(metrics), smoothing_line(result, metrics)]
    remarks += result.warnings
    return [f"{name}: {headline}", *(f"  {remark}" for remark in remarks if remark)]
