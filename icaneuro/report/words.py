"""A result in plain words."""

from collections import Counter
from typing import Any

from icaneuro.io.result import Summary, Table

VERDICTS = ("reliable", "uncertain", "unreliable")
ONE_HALF = ("first half", "second half")
# FSLeyes' names, which its users and FIX expect in a label file.
NOISE_KINDS = ["Movement", "Cardiac", "Respiratory", "White matter", "MRI", "Non-brain"]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def verdict_counts(metrics: Table) -> dict[str, int]:
    counts = Counter(map(str, metrics.get("verdict", ())))
    return {verdict: counts[verdict] for verdict in VERDICTS}


def headline(summary: Summary, metrics: Table) -> str:
    order, reliable = summary.order, verdict_counts(metrics)["reliable"]
    if summary.kind == "projection":
        return f"{counted(order, 'given map')}, projected onto the data"
    if order == 0:
        return "Nothing rises above the noise"
    if order == 1:
        return f"The one component is {metrics['verdict'][0]}"
    if reliable == order:
        return f"All {order} components are reliable"
    return f"{reliable or 'None'} of {order} components {'is' if reliable < 2 else 'are'} reliable"


def analysed(summary: Summary, runs: Table | None) -> str:
    what = "One run"
    if runs is not None:
        what = counted(len(runs["run"]), "run")
    tr = f", {summary.repetition_time:g} s apart" if summary.repetition_time else ""
    dropped, censored = summary.dropped_volumes, len(summary.censored_volumes)
    lost = [
        dropped and f"{counted(dropped, 'leading volume')} dropped",
        censored and f"{counted(censored, 'volume')} censored",
        summary.left_out_voxels and f"{counted(summary.left_out_voxels, 'voxel')} left out",
    ]
    losses = ", ".join(part for part in lost if part)
    return f"{what}: {summary.volumes:,} volumes{tr}, of {summary.voxels:,} voxels." + (
        f" {losses}." if losses else ""
    )


def attention(summary: Summary, metrics: Table) -> list[str]:
    """The analysis's own warnings, then what the verdicts alone would hide."""
    one_half = sum(shown in ONE_HALF for shown in metrics.get("shown_in", ()))
    if one_half == 0:
        return summary.warnings
    verb = "shows" if one_half == 1 else "show"
    cause = "a single event does" if summary.kind == "run" else "one that few subjects have does"
    note = f"{counted(one_half, 'component')} {verb} in one half of the data only, as {cause}."
    return [*summary.warnings, note]


def explanation(component: dict[str, Any], kind: str) -> str:
    """Why a component has its verdict, and what the verdict does not say."""
    halves = "halves of the run" if kind == "run" else "halves of the subjects"
    verdict, shown_in = component.get("verdict"), component.get("shown_in")
    if verdict == "reliable":
        return f"Both {halves} find this map on their own. An artefact can do that too."
    if verdict == "uncertain" and shown_in in ONE_HALF:
        cause = "a head jerk or a spike would be" if kind == "run" else "few subjects may have it"
        return f"Strong, but in the {shown_in} only: {cause}."
    if verdict == "uncertain":
        return f"The {halves} agree better than chance, but too weakly to trust the map's detail."
    if verdict == "unreliable":
        return f"The {halves} agree no better than chance: noise, or too weak for this much data."
    return "This map was given, so it has no stability, reproducibility or verdict."


def suggestion(component: dict[str, Any]) -> list[str]:
    """The suggested label, as a label file would hold it."""
    label = component.get("suggested_label")
    if label == "noise":
        return [component["suggested_kind"]]
    return [label.capitalize()] if label else []
