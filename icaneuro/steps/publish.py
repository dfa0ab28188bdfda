"""The steps that write a result's files into `folder`. They read stored results from `output`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from icaneuro.config.model import Description
from icaneuro.core.parallel import start
from icaneuro.io.individual import write_individual
from icaneuro.io.names import GROUP
from icaneuro.io.results import read_result, write_result
from icaneuro.io.studies import write_regression, write_stacks
from icaneuro.model.individual import Individual
from icaneuro.model.prepared import Prepared
from icaneuro.model.registration import Registration
from icaneuro.model.result import Prior, Result
from icaneuro.model.run import Run
from icaneuro.steps.conclude import (
    Maps,
    conclude_given,
    conclude_group,
    describe,
    scores_alone,
    with_members,
)
from icaneuro.steps.decomposition import Decomposition
from icaneuro.steps.individual import individual_maps
from icaneuro.steps.maps import thresholded, to_result
from icaneuro.steps.realign import Realignment
from icaneuro.steps.subjects import Regression, regress_run


def publish_run(
    run: Run,
    name: str,
    description: Description,
    output: Path,
    folder: Path,
    decomposition: Decomposition | None = None,
    realignments: Sequence[Realignment] = (),
    registration: Registration | None = None,
) -> None:
    """Without a decomposition, the stored result is described again."""
    threshold = description.threshold
    result = (
        to_result(decomposition, name, threshold)
        if decomposition
        else _stored(output, name, threshold)
    )
    write_result(describe(result, description, run.space, realignments, registration), folder)


def publish_regression(
    prepared: Prepared,
    decomposition: Decomposition,
    run: Run,
    group: str,
    method: str,
    folder: Path,
) -> Regression:
    own = regress_run(prepared, decomposition, method)
    name = _at_order(run.name, group)
    write_regression(folder, name, own.space, own.maps(prepared), own.scores.timeseries, method)
    return own


def publish_individual(
    prepared: Prepared,
    own: Regression,
    prior: Prior,
    group: str,
    threshold: str | float,
    given: bool,
    folder: Path,
) -> Individual:
    """Of `given` maps, they are the run's result, which `publish_given` writes."""
    individual = individual_maps(prepared, own, prior, threshold)
    if given:
        return individual
    write_individual(folder, _at_order(prepared.run.name, group), individual)
    return scores_alone(individual)


def publish_given(
    run: Run,
    description: Description,
    maps: Maps,
    prepared: Prepared,
    decomposition: Decomposition,
    prior: Prior,
    individual: Individual,
    realignments: Sequence[Realignment],
    folder: Path,
) -> None:
    found = prepared, decomposition, prior, individual, realignments
    write_result(conclude_given(run, description, maps, *found), folder)


def publish_group(
    name: str,
    runs: list[Run],
    excluded: list[str],
    description: Description,
    maps: Maps,
    stacks: bool,
    output: Path,
    folder: Path,
    decomposition: Decomposition | None = None,
    prior: Prior | None = None,
    individuals: Sequence[Individual] = (),
    realignments: Sequence[Realignment] = (),
    denoised: Sequence[Any] = (),
) -> None:
    """Without a decomposition, the stored result is described again."""
    basis = decomposition or _stored(output, name, description.threshold)
    members = [_at_order(run, name) for run in sorted(run.name for run in runs) if stacks]
    stacked = start(partial(write_stacks, folder, name, basis.space, members, len(basis.z), output))
    if isinstance(basis, Result):
        result = describe(with_members(basis, runs, excluded), description, runs[0].space)
    else:
        assert prior
        summary = basis.summary.model_copy(
            update={"denoising": [x.removal.record for x in denoised]}
        )
        found = replace(basis, summary=summary), prior, individuals, realignments
        result = conclude_group(name, runs, excluded, description, maps, *found)
    write_result(result, folder)
    stacked()


def _stored(output: Path, name: str, threshold: str | float) -> Result:
    stored = thresholded(read_result(output, name), threshold)
    unnamed = {key: x for key, x in stored.metrics.items() if not key.startswith("network")}
    return replace(stored, metrics=unnamed)


def _at_order(run: str, group: str) -> str:
    return run + group.removeprefix(GROUP)
