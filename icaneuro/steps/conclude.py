"""From a decomposition to a finished result."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from icaneuro.config.model import Atlas, Description, TemplateName
from icaneuro.model.individual import Individual
from icaneuro.model.prepared import Prepared
from icaneuro.model.record import LeftOut
from icaneuro.model.registration import Registration
from icaneuro.model.result import GroupResult, Prior, Result
from icaneuro.model.run import Run
from icaneuro.steps.annotate import annotate
from icaneuro.steps.cohort import with_columns
from icaneuro.steps.decomposition import Decomposition
from icaneuro.steps.given import given_prior, group_result, run_result
from icaneuro.steps.maps import to_result
from icaneuro.steps.prior import learn_prior
from icaneuro.steps.realign import Realignment
from icaneuro.steps.register import register
from icaneuro.steps.remarks import noted
from icaneuro.steps.subjects import Regression

Maps = TemplateName | Path | None


def describe(
    result: Result,
    description: Description,
    label: str,
    realignments: Sequence[Realignment] = (),
    registration: Registration | None = None,
) -> Result:
    """`label` is BIDS's for the data's space, where the file names give one."""
    atlas = description.atlas
    registration = registration or register(result.mean, result.space, label)
    mni = registration.mni(result.space)
    result = annotate(result, atlas, description.csf_mask, mni, description.classifier)
    return noted(result, realignments, registration, atlas)


def with_members(result: Result, runs: list[Run], excluded: list[str]) -> Result:
    """A group's result with the user's columns for each run, and with who was left out."""
    assert isinstance(result, GroupResult)
    left_out = [record for record in result.summary.left_out if record.kind != "excluded"]
    return replace(
        result,
        summary=result.summary.model_copy(update={"left_out": left_out + exclusions(excluded)}),
        subjects=replace(result.subjects, runs=with_columns(result.subjects.runs, runs)),
    )


def exclusions(runs: list[str]) -> list[LeftOut]:
    record = LeftOut(
        unit="run", kind="excluded", cause="that the analyst excluded", count=len(runs), runs=runs
    )
    return [record] if runs else []


def conclude_group(
    name: str,
    runs: list[Run],
    excluded: list[str],
    description: Description,
    maps: Maps,
    decomposition: Decomposition,
    prior: Prior,
    individuals: Sequence[Individual],
    realignments: Sequence[Realignment],
) -> Result:
    threshold, label = description.threshold, runs[0].space
    if maps:
        given = group_result(individuals, decomposition, prior, name, threshold)
        return _note_given(
            with_members(given, runs, excluded), description, label, maps, realignments
        )
    scores = [one.scores.detached() for one in individuals]
    result = to_result(decomposition, name, threshold, scores, prior)
    return describe(with_members(result, runs, excluded), description, label, realignments)


def conclude_given(
    run: Run,
    description: Description,
    maps: Maps,
    prepared: Prepared,
    decomposition: Decomposition,
    prior: Prior,
    individual: Individual,
    realignments: Sequence[Realignment],
) -> Result:
    result = run_result(prepared, individual, decomposition, prior, description.threshold)
    return _note_given(with_members(result, [run], []), description, run.space, maps, realignments)


def _note_given(
    result: Result,
    description: Description,
    label: str,
    maps: Maps,
    realignments: Sequence[Realignment],
) -> Result:
    registration = result.summary.registration or register(result.mean, result.space, label)
    return noted(result, realignments, registration, description.atlas, maps)


def prior_of(
    decomposition: Decomposition,
    maps: Maps,
    atlas: Atlas,
    runs: Sequence[Prepared] = (),
    regressions: Sequence[Regression] = (),
) -> Prior:
    if maps:
        return given_prior(maps, decomposition, atlas)
    return learn_prior(runs, regressions, decomposition, atlas)


def scores_alone(one: Individual) -> Individual:
    """All that a group's result needs of a run, without the images."""
    none = np.empty(0)
    return Individual(one.space, none, none, none, none, one.metrics, one.scores)
