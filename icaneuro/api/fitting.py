"""The workflow's steps, one after the other in this process."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from icaneuro.config.model import Config, Order
from icaneuro.core.arrays import Matrix
from icaneuro.core.group.pooling import kept_axes
from icaneuro.core.group.subject import time_courses
from icaneuro.core.parallel import start, stream
from icaneuro.core.products import correlate
from icaneuro.errors import InputError
from icaneuro.io.names import GROUP
from icaneuro.io.scan import geometry_of
from icaneuro.model.geometry import Space
from icaneuro.model.individual import Individual
from icaneuro.model.prepared import Prepared
from icaneuro.model.result import GivenMapsResult, GroupResult, Result, RunResult
from icaneuro.model.run import Run
from icaneuro.model.store import save_each
from icaneuro.steps import group
from icaneuro.steps.annotate import check_classifier
from icaneuro.steps.atlas import check_atlas
from icaneuro.steps.check import check_one_space
from icaneuro.steps.cohort import remask
from icaneuro.steps.conclude import conclude_given, conclude_group, describe, prior_of, scores_alone
from icaneuro.steps.decompose import decompose
from icaneuro.steps.decomposition import unscored
from icaneuro.steps.denoise import denoised_volumes, require_own
from icaneuro.steps.given import given_maps
from icaneuro.steps.individual import individual_maps
from icaneuro.steps.maps import to_result
from icaneuro.steps.realign import Realignment, realign
from icaneuro.steps.sources import prepare_from, register_run
from icaneuro.steps.subjects import Regression, regress_run

LEAST_COVERED = 0.5
SAME_RUN_R = 0.7  # between the fitted time courses and those found in the run


def analyse(runs: list[Run], config: Config, excluded: list[str]) -> Result:
    """One run's decomposition, or the group's of several."""
    if isinstance(config.order, list):
        raise InputError("SpatialICA takes one order. Fit one for each, or use icaneuro run.")
    check_atlas(config.atlas, Space.whole(geometry_of(runs[0])))
    check_classifier(config.classifier)
    if len(runs) > 1 or config.maps:
        return _analyse_group(runs, config.order, config, excluded)
    prepared, realignment = _prepare(runs[0], config)
    registration = start(partial(register_run, prepared, config.atlas))
    result = to_result(
        decompose(prepared, config.order, config.ica), runs[0].name, config.threshold
    )
    return describe(result, config.description, runs[0].space, [realignment], registration())


def _prepare(run: Run, config: Config) -> tuple[Prepared, Realignment]:
    with TemporaryDirectory(prefix="icaneuro-") as temporary:
        realignment = realign(run, config.clean.realign, Path(temporary))
        return prepare_from(realignment, config.clean), realignment


def _analyse_group(runs: list[Run], order: Order, config: Config, excluded: list[str]) -> Result:
    check_one_space(runs, [geometry_of(run) for run in runs])
    maps, coverage, realignments = config.maps, config.group.coverage, []

    def prepared_runs() -> Iterator[Prepared]:
        for run in runs:
            prepared, realignment = _prepare(run, config)
            realignments.append(realignment)
            yield prepared

    # What belongs to each run waits on disk, so that memory does not grow with their number.
    with TemporaryDirectory(prefix="icaneuro-") as temporary:
        ready = save_each(prepared_runs(), Path(temporary, "prepared"))
        if maps:
            found = given_maps(ready, maps, coverage)
        else:
            pooled = group.pool(ready, coverage, kept_axes(config.largest_order))
            found = group.decompose_group(pooled, order, config.ica)
        regress_one = partial(regress_run, decomposition=found, method=config.group.subject_maps)
        regressions = save_each(stream(regress_one, ready), Path(temporary, "regressed"))
        prior = prior_of(found, maps, config.atlas, ready, regressions)
        own = stream(
            lambda n: individual_maps(ready[n], regressions[n], prior, config.threshold),
            range(len(runs)),
        )
        if len(runs) == 1:
            made = ready[0], found, prior, next(own), realignments
            return conclude_given(runs[0], config.description, maps, *made)
        individuals = save_each(own if maps else map(scores_alone, own), Path(temporary, "own"))
        parts = found, prior, individuals, realignments
        return conclude_group(GROUP, runs, excluded, config.description, maps, *parts)


def individual_of(run: Run, result: Result, config: Config) -> Individual:
    if not (isinstance(result, GroupResult) and result.prior):
        raise InputError(
            "This result holds no prior for individual maps. Fit to a group, or with `maps`."
        )
    prepared = prepare_for(run, result, config)
    return individual_maps(
        prepared, regress(prepared, result, config), result.prior, config.threshold
    )


def run_maps(runs: list[Run], result: Result, config: Config) -> Iterator[Matrix]:
    """Each run's own (components, voxels) maps, in the order of the group's table of runs."""
    assert isinstance(result, GroupResult)
    named, subjects = {run.name: run for run in runs}, result.subjects
    for name, amplitude in zip(subjects.runs["run"], subjects.amplitude, strict=True):
        prepared = prepare_for(named[name], result, config)
        own = regress(prepared, result, config)
        if not np.allclose(np.nanstd(own.scores.timeseries, axis=0), amplitude, rtol=1e-3):
            raise InputError(f"{named[name].label}: has changed since the fit. Fit again.")
        yield own.maps(prepared)


def regress(prepared: Prepared, result: Result, config: Config) -> Regression:
    templates = result.template if isinstance(result, GivenMapsResult) else result.maps
    maps_alone = unscored(result.summary, result.space, result.mean, templates)
    return regress_run(prepared, maps_alone, config.group.subject_maps)


def denoised_image(run: Run, result: Result, config: Config, noise: list[int], mode: str) -> Any:
    require_own(run, result)
    courses = [np.nan_to_num(x).T for x in (courses_in(run, result, config), result.mixing)]
    if noise and np.median(correlate(*courses).diagonal()) < SAME_RUN_R:
        raise InputError(
            f"{run.label}: is not the run that was fitted. Give that run, or fit this."
        )
    with TemporaryDirectory(prefix="icaneuro-") as temporary:
        source = realign(run, config.clean.realign, Path(temporary)).run
        values = np.empty((run.volumes, run.locations), np.float32)
        volumes = denoised_volumes(source, result, noise, mode)
        for row, volume in zip(values, volumes, strict=True):
            row[:] = volume
    return result.space.geometry.image(values, run.repetition_time)


def prepare_for(run: Run, result: Result, config: Config) -> Prepared:
    """The run cleaned, if it lies where the result does."""
    space, geometry = result.space, geometry_of(run)
    if not space.geometry.matches(geometry):
        raise InputError(
            f"{run.label}: its grid ({geometry.describe()}) is not that of the components "
            f"({space.geometry.describe()}). Resample it to theirs."
        )
    prepared = _prepare(run, config)[0]
    covered = np.isin(space.locations, prepared.space.locations).mean()
    if covered < LEAST_COVERED:
        raise InputError(
            f"{run.label}: covers only {covered:.0%} of the components' mask. Give a run that is "
            "in their space."
        )
    return prepared


def courses_in(run: Run, result: Result, config: Config) -> Matrix:
    """(volumes, components) that, times the result's maps, best fit the cleaned run."""
    prepared = prepare_for(run, result, config)
    if isinstance(result, RunResult):
        maps = remask(result.maps, result.space, prepared.space) / prepared.noise.voxel_sd
        return prepared.by_volume(time_courses(prepared.data, prepared.noise.voxel_sd, maps))
    return regress(prepared, result, config).scores.timeseries / result.maps.std(axis=1)
