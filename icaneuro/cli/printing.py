"""Studies and comparisons, as text for a terminal."""

import math
from collections.abc import Sequence

from icaneuro.model.result import Table
from icaneuro.steps.check import Study
from icaneuro.steps.memory import gigabytes


def describe_study(study: Study) -> str:
    rows = [
        (
            run.name,
            str(run.volumes),
            f"{run.repetition_time:g} s" if run.repetition_time else "unknown",
            study.grids[run.name],
            "file" if run.mask else "automatic",
            "file" if run.confounds else "none",
        )
        for run in study.runs
    ]
    memory = f"{gigabytes(max(study.memory_mb.values()) << 20)} for each run being worked on"
    if study.group_memory_mb:
        memory += f", {gigabytes(study.group_memory_mb << 20)} for the group"
    return "\n".join(
        [
            *aligned([("run", "volumes", "TR", "grid", "mask", "confounds"), *rows]),
            *study.notes,
            f"Found {len(rows)} run{'s' * (len(rows) > 1)}, and no problem.",
            f"Expected memory: {memory}.",
        ]
    )


def describe_comparison(table: Table) -> str:
    def number(value: float) -> str:
        return "" if math.isnan(value) else f"{value: .3f}"

    rows = [
        (a, b, number(r), number(next_best))
        for a, b, r, next_best in zip(
            *(table[x] for x in ("a", "b", "r", "next_best")), strict=True
        )
    ]
    matched = [value for value in table["abs_r"] if not math.isnan(value)]
    mean = f"Mean |r| of {len(matched)} pairs: {sum(matched) / len(matched):.3f}"
    return "\n".join([*aligned([("A", "B", " r", " next best"), *rows]), mean])


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows]
