"""A result in plain words."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from icaneuro.core.reliability.verdicts import LEAST_ACCURACY
from icaneuro.model.geometry import Grayordinates, Grid, Hemispheres
from icaneuro.model.result import GroupResult, Result, Summary, Table

VERDICTS = ("reliable", "uncertain", "unreliable")
LOCATIONS = {Grid: "voxels", Grayordinates: "grayordinates", Hemispheres: "vertices"}
ONE_HALF = ("first half", "second half", "one half")  # the last: of another split than the first
# FSLeyes' names, which its users and FIX expect in a label file.
NOISE_KINDS = ["Movement", "Cardiac", "Respiratory", "White matter", "MRI", "Non-brain"]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def listed(parts: Sequence[str], last: str = "and") -> str:
    return parts[0] if len(parts) == 1 else f"{', '.join(parts[:-1])} {last} {parts[-1]}"


def span(numbers: Sequence[float]) -> str:
    low, high = min(numbers), max(numbers)
    return f"{low:g}" if low == high else f"{low:g} to {high:g}"


def spans(numbers: Sequence[int]) -> str:
    """Ascending numbers, in brief: 1 to 3, 7."""
    stretches = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    return ", ".join(span([number for _, number in stretch]) for _, stretch in stretches)


def verdict_counts(metrics: Table) -> dict[str, int]:
    counts = Counter(map(str, metrics.get("verdict", ())))
    return {verdict: counts[verdict] for verdict in VERDICTS}


def headline(summary: Summary, metrics: Table) -> str:
    order, reliable = summary.order, verdict_counts(metrics)["reliable"]
    if "likeness" in metrics:  # of one run with given maps
        return f"This run shows {reliable or 'none'} of {counted(order, 'given network')} reliably"
    if order and not any(verdict_counts(metrics).values()):
        return f"{counted(order, 'given map')}, fitted to the data"
    if order == 0:
        return "Nothing rises above the noise"
    if order == 1:
        return f"The one component is {metrics['verdict'][0]}"
    if reliable == order:
        return f"All {order} components are reliable"
    return f"{reliable or 'None'} of {order} components {'is' if reliable < 2 else 'are'} reliable"


def extent(result: Result) -> str:
    return f"{result.summary.voxels:,} {LOCATIONS[type(result.space.geometry)]}"


def subject_count(result: GroupResult) -> int | None:
    """None where a run, for want of a subject's label, was merely taken as one person."""
    runs = result.subjects.runs
    assumed = any(notice.kind == "subjects_assumed" for notice in result.summary.notices)
    if result.summary.version == "0.1":  # it gave no notice, and called the subject after the run
        pairs = zip(runs["run"], runs["subject"], strict=True)
        assumed = any(subject == run.rpartition("/")[2] for run, subject in pairs)
    return None if assumed else len(set(runs["subject"]))


def sample(result: Result) -> str:
    if not isinstance(result, GroupResult):
        return "one run"
    runs, subjects = counted(len(result.subjects.presence), "run"), subject_count(result)
    return f"{runs} of {counted(subjects, 'subject')}" if subjects else runs


def analysed(result: Result) -> str:
    summary = result.summary
    tr = f", {summary.repetition_time:g} s apart" if summary.repetition_time else ""
    return f"{sample(result).capitalize()}: {summary.volumes:,} volumes{tr}, of {extent(result)}."


def short_names(names: Sequence[str]) -> dict[str, str]:
    """Runs without their folders, unless those tell them apart."""
    ends = [name.rpartition("/")[2] for name in names]
    return dict(zip(names, ends if len(set(ends)) == len(ends) else names, strict=True))


def unit(summary: Summary) -> str:
    """Version 0.1 stored given maps as a result, in the unit that they came in."""
    return "value" if summary.version == "0.1" and summary.order and not summary.restarts else "z"


def halved(result: Result) -> str:
    """What the halves are halves of."""
    if not isinstance(result, GroupResult):
        return "run"
    return "subjects" if (subject_count(result) or 0) > 1 else "runs"


def explanation(component: dict[str, Any], whole: str) -> str:
    """Why a component has its verdict, and what the verdict does not say."""
    halves = f"halves of the {whole}"
    verdict, shown_in = component.get("verdict"), component.get("shown_in")
    if verdict == "reliable":
        accuracy = f"expected accuracy {component['expected_accuracy']:.2f}"
        return f"The {halves} agree on this map, with {accuracy}. An artefact can do that too."
    if verdict == "uncertain" and shown_in in ONE_HALF:
        where = "one half of a split" if shown_in == "one half" else f"the {shown_in}"
        cause = "a head jerk or a spike" if whole == "run" else f"a trait of a few {whole}"
        return f"Strong, but in {where} only, like {cause}. That cannot be reproduced."
    if verdict == "uncertain" and component["expected_accuracy"] >= LEAST_ACCURACY:
        others = "a pattern of the noise" + " or a few jumps" * (whole == "run")
        return f"The {halves} agree on this map, but it may be only {others}."
    if verdict == "uncertain":
        return f"The {halves} agree better than chance, but the map is too weak to be trusted."
    return f"The {halves} agree no better than chance: noise, or too weak for this much data."


def suggestion(component: dict[str, Any]) -> list[str]:
    """The suggested label, as a label file would hold it."""
    label = component.get("suggested_label")
    if label == "noise":
        return [component["suggested_kind"]]
    return [label.capitalize()] if label else []
