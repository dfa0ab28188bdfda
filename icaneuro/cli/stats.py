"""The options of `icaneuro stats`, and what it prints."""

import json
import re
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from icaneuro.config.messages import listing

if TYPE_CHECKING:  # the parser, which every command waits for, imports this module
    from icaneuro.model.statistics import Plan


def add_stats_options(parser: ArgumentParser, add_setting: Callable[..., None]) -> None:
    def commas(text: str) -> list[str]:
        return [part.strip() for part in re.split(r",(?![^()]*\))", text)]

    def components(text: str) -> str | list[str]:
        return text if text.isalpha() else commas(text)

    parser.add_argument("results", type=Path, metavar="RESULTS", help="A group's results folder.")
    options: dict[str, dict[str, Any]] = {
        "model": {"metavar": "FORMULA"},
        "test": {"type": commas, "action": "extend", "metavar": "TERM,TERM"},
        "covariates": {"type": Path, "metavar": "FILE"},
        "components": {"type": components, "metavar": "signal|all|N,N"},
        "labels": {"type": Path, "metavar": "FILE"},
        "measures": {"type": commas, "metavar": "maps,connectivity,amplitude,spectra"},
        "correction": {"metavar": "tfce|max-t|cluster-mass"},
        "cluster_p": {"metavar": "P"},
        "level": {"metavar": "auto|between|within"},
        "permutations": {"metavar": "N"},
        "seed": {"metavar": "N"},
        "figures": {"type": commas, "metavar": "png,svg"},
        "order": {"metavar": "N"},
    }
    for name, how in options.items():
        add_setting(parser, f"stats.{name}", f"--{name.replace('_', '-')}", **how)


def describe_plan(plan: Plan) -> str:
    from icaneuro.report import stats_words as said

    numbers = listing(plan.components + 1, 30)
    lines = [f"Components: {numbers} ({plan.choice})."]
    lines += [f"Read {path}." for path in plan.sources]
    for about in (term.about for term in plan.terms):
        lines.append(
            f"Testing {about.name} ({'; '.join(about.effects)}) {about.level} subjects: "
            f"{said.sample(about)}, {said.resampling(about, plan.settings.permutations)}."
        )
        lines += [f"  Left out {each.text}: {listing(each.runs, 20)}." for each in about.left_out]
    return "\n".join(lines)


def describe_findings(results: Path, plan: Plan) -> str:
    from icaneuro.io.statistics import PAGE, SUMMARY
    from icaneuro.model.record import Notice
    from icaneuro.report.stats_words import headline

    lines = []
    for about in (term.about for term in plan.terms):
        summary = json.loads((results / about.folder / SUMMARY).read_bytes())
        found = headline(summary["significant"]).lower()
        lines.append(f"{about.name}: {found} after family-wise correction.")
        lines += [f"  Warning: {Notice(**notice).text}" for notice in summary["notices"]]
        lines.append(f"  Report: {results / about.folder / PAGE}")
    return "\n".join(lines)
