"""A small group whose networks lie differently in each person, and what is made of it."""

from functools import cache

import numpy as np

from benchmarks.individual import analysed, truths, without
from benchmarks.validation.groups import prepared, study
from benchmarks.validation.scans import DEVELOPING
from icaneuro.config.model import Atlas
from icaneuro.steps.given import given_maps, given_prior, group_result, run_result
from icaneuro.steps.individual import individual_maps
from icaneuro.steps.maps import to_result
from icaneuro.steps.subjects import regress_run

SMALL = {"sources": 5, "voxel_mm": 8, "volumes": 100, "strongest": 5, "weakest": 3.5}


@cache
def people():
    """Twelve runs, of which the first lacks the first source."""
    runs = study(DEVELOPING, 12, variability=0.6, **SMALL)
    return runs, prepared([without(runs[0], 0), *runs[1:]])


@cache
def group():
    """The result of all but the last two, their own maps by both methods, and their true maps."""
    runs, ready = people()
    found, prior, regressed, own = analysed(ready[:10], SMALL["sources"])
    result = to_result(found, "group/group", "mixture", [x.scores for x in own], prior)
    maps = np.array([x.maps(run) for x, run in zip(regressed, ready, strict=False)])
    return result, maps, own, truths(runs, found)


def with_given(ready, maps):
    """Each run's result, and for several the result of them all."""
    found = given_maps(ready, maps, 0.8)
    prior = given_prior(maps, found, Atlas())
    own = [
        individual_maps(x, regress_run(x, found, "dual-regression"), prior, "mixture")
        for x in ready
    ]
    results = [run_result(*pair, found, prior, "mixture") for pair in zip(ready, own, strict=True)]
    if len(ready) > 1:
        results.append(group_result(own, found, prior, "group/group", "mixture"))
    return results
