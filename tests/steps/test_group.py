from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.validation.groups import group_analysis, prepared, study, with_private_source
from benchmarks.validation.scans import DEVELOPING, accuracies, truth
from icaneuro.core.ica.matching import match
from icaneuro.core.products import correlate
from icaneuro.errors import InputError, RankError
from icaneuro.steps.given import given_maps
from icaneuro.steps.group import pool
from icaneuro.steps.maps import to_result
from icaneuro.steps.subjects import regress_run

SOURCES = 6
SMALL = {"sources": SOURCES, "voxel_mm": 7, "volumes": 100, "strongest": 8, "weakest": 5}


@pytest.fixture(scope="module")
def runs():
    runs = study(DEVELOPING, 14, variability=0.5, connectivity_difference=0.7, **SMALL)
    return [with_private_source(runs[0]), *runs[1:]]


@pytest.fixture(scope="module")
def ready(runs):
    return prepared(runs)


@pytest.fixture(scope="module")
def found(ready):
    return group_analysis(ready, SOURCES)


def finished(ready, found):
    scores = [regress_run(run, found, "dual-regression").scores for run in ready]
    return to_result(found, "group", "mixture", scores)


def components_of(runs, found):
    """The component of each true source."""
    return match(np.mean([truth(run, found)[:SOURCES] for run in runs], axis=0), found.z).second


@pytest.mark.parametrize("subjects", [6, 14])
def test_the_order_counts_what_replicates(ready, subjects):
    assert pool(ready[:subjects], 0.8).evidence.curve.choices["auto"] == SOURCES


def test_a_group_of_pure_noise_has_order_0():
    ready = prepared(study(DEVELOPING, 4, **SMALL | {"sources": 0}))
    assert finished(ready, group_analysis(ready)).summary.order == 0


def test_noise_that_is_smooth_in_every_subject_is_not_reliable():
    ready = prepared(study(DEVELOPING, 24, sources=0, voxel_mm=10, noise_fwhm_mm=20))
    assert "reliable" not in group_analysis(ready, 10).metrics["verdict"]


def test_shared_networks_are_reliable_and_one_subjects_own_is_not(runs):
    ready = prepared(runs[:6])
    found = group_analysis(ready, 8)
    private = np.abs(correlate(truth(runs[0], found)[-1:], found.z))[0]
    assert private.max() > 0.7
    assert found.metrics["verdict"][private.argmax()] != "reliable"
    assert (found.metrics["verdict"][components_of(runs[:6], found)] == "reliable").sum() >= 5


@pytest.mark.parametrize("method", ["dual-regression", "gig-ica"])
def test_clear_subjects_who_differ_get_maps_closer_to_their_truth_than_the_groups(method):
    runs = study(DEVELOPING, 8, variability=0.8, **SMALL | {"strongest": 25, "weakest": 20})
    ready = prepared(runs)
    found = group_analysis(ready, SOURCES)
    for run, one in zip(runs, ready, strict=True):
        own = truth(run, found)[:SOURCES]
        assert (
            accuracies(regress_run(one, found, method).maps(one), own).mean()
            > accuracies(found.maps, own).mean()
        )


def test_a_planted_difference_in_connectivity_is_found(runs, ready, found):
    order = components_of(runs, found)
    rows, columns = np.triu_indices(SOURCES, 1)
    edges = finished(ready, found).subjects.correlation[:, order[rows], order[columns]]
    p = stats.ttest_ind(np.arctanh(edges[0::2]), np.arctanh(edges[1::2])).pvalue * len(rows)
    assert np.flatnonzero(p < 0.05).tolist() == [0]


def test_the_order_in_which_runs_are_listed_does_not_matter(ready, found):
    np.testing.assert_array_equal(group_analysis(ready[::-1], SOURCES).z, found.z)


def test_a_subjects_runs_stay_in_one_half(ready):
    paired = [
        replace(x, run=x.run.model_copy(update={"subject": f"{n // 2}"}))
        for n, x in enumerate(ready)
    ]
    halves = pool(paired, 0.8).cohort.runs["half"]
    assert (halves[0::2] == halves[1::2]).all() and set(halves) == {1, 2}


def test_a_run_on_another_scale_does_not_dominate(runs, ready, found):
    scaled = prepared([replace(runs[1], data=runs[1].data * 4)])
    again = group_analysis([ready[0], *scaled, *ready[2:]], SOURCES)
    assert np.abs(match(again.z, found.z).r).min() > 0.999
    plain, other = (regress_run(x, found, "dual-regression") for x in (ready[1], *scaled))
    maps = plain.maps(ready[1])
    np.testing.assert_allclose(other.maps(*scaled), maps, atol=0.01 * maps.max())
    np.testing.assert_allclose(other.scores.timeseries, plain.scores.timeseries, atol=0.01)


def test_a_run_that_covers_less_is_named_and_does_not_shrink_the_mask(runs, ready, found):
    cut = prepared([replace(runs[3], data=runs[3].data * (runs[3].brain.mm[:, 2] < 20))])
    changed = [*ready[:3], *cut, *ready[4:]]
    result = finished(changed, group_analysis(changed, SOURCES))
    assert result.space.voxels == found.space.voxels
    assert any("sub-04 covers only" in warning for warning in result.summary.warnings)
    assert result.subjects.runs["outlier"][3]


def test_runs_that_share_too_few_voxels_are_refused(runs):
    height, front = runs[0].brain.mm[:, 2], runs[0].brain.mm[:, 1] > 0
    parts = [height >= 12, (height < 12) | (front & (height < 19))]
    cut = prepared([replace(r, data=r.data * part) for r, part in zip(runs, parts, strict=False)])
    with pytest.raises(InputError, match=r"Only 1\d\d voxels lie in"):
        pool(cut, 0.8)


def test_runs_may_differ_in_length_and_repetition_time(ready):
    other = study(DEVELOPING, 15, **SMALL | {"volumes": 70, "tr": 3})[-1]
    changed = [*ready[:5], *prepared([other])]
    subjects = finished(changed, group_analysis(changed, SOURCES)).subjects
    assert np.isnan(subjects.spectra[-1][:, subjects.frequencies > 0.17]).all()
    power = np.nansum(subjects.spectra, axis=2) * np.diff(subjects.frequencies)[0]
    np.testing.assert_allclose(power, subjects.amplitude**2, rtol=0.05)
    with pytest.raises(RankError, match="sub-15"):
        group_analysis(changed, 80)


def test_given_maps_give_each_runs_time_courses(runs, ready, tmp_path):
    runs[1].maps_image.to_filename(tmp_path / "maps.nii")
    courses = regress_run(
        ready[1], given_maps(ready, tmp_path / "maps.nii", 0.8), "dual-regression"
    )
    assert correlate(courses.scores.timeseries.T, runs[1].timeseries.T).diagonal().min() > 0.85
    replace(runs[1], maps=runs[1].maps[[0, 1, 1]]).maps_image.to_filename(tmp_path / "twice.nii")
    with pytest.raises(InputError, match="sums of others"):
        given_maps(ready, tmp_path / "twice.nii", 0.8)
