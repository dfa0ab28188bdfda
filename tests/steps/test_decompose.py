"""A small seeded part of the validation suite, and what a run's result must obey."""

import nibabel as nib
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from benchmarks.validation import scans
from benchmarks.validation.order import our_order
from benchmarks.validation.scans import DEVELOPING, NOISES, accuracies, analysed, prepared, truth
from benchmarks.validation.verdicts import reliable, stabilities
from icaneuro.config.model import Clean
from icaneuro.core.products import correlate
from icaneuro.discovery.describe import run_from_images
from icaneuro.errors import InputError, RankError
from icaneuro.steps.prepare import prepare

HARD = "6 mm, AR 0.5, uneven"


def scan(noise, sources, number=0, **changes):
    return scans.scan(
        DEVELOPING, noise, sources, number, **{"voxel_mm": 5, "volumes": 150} | changes
    )


@pytest.fixture(scope="module")
def run():
    return scan(HARD, 10, weakest=1.8)


@pytest.fixture(scope="module")
def ready(run):
    return prepared(run)


@pytest.fixture(scope="module")
def result(ready):
    return analysed(ready, 15, restarts=6)


@pytest.mark.parametrize("noise", NOISES)
def test_the_order_is_right_in_every_noise(noise):
    assert our_order(scan(noise, 0)) == 0
    assert abs(our_order(scan(noise, 10)) - 10) <= 1


@pytest.mark.parametrize("how", ["fourier", "butterworth", "regressed"])
def test_data_that_came_processed_get_their_rank_and_order(how):
    ready = prepared(scans.processed(scan("6 mm", 10), how))
    assert ready.rank <= (131 if how == "regressed" else 60)
    assert abs(analysed(ready, restarts=2).summary.order - 10) <= 2
    assert our_order(scans.processed(scan("6 mm", 0), how)) <= 3


@pytest.mark.parametrize("noise", NOISES)
def test_pure_noise_has_no_reliable_component(noise):
    assert not reliable(analysed(prepared(scan(noise, 0, 1)), 10, restarts=2)).any()


def test_true_components_are_reliable_and_surplus_ones_are_not(run, result):
    real = accuracies(result.z, truth(run, result))
    good = real >= 0.7
    assert good.sum() >= 6 and reliable(result)[good].all()
    assert not reliable(result)[np.isnan(real)].any()
    assert not result.metrics["identifiable"][np.isnan(real)].any()
    assert np.abs(result.metrics["expected_accuracy"] - real)[good].mean() < 0.05


def test_z_is_standard_normal_away_from_the_sources(run, result):
    true_maps = truth(run, result)
    away = (true_maps < 0.02 * true_maps.max(axis=1, keepdims=True)).all(axis=0)
    assert np.abs(result.z[:, away].mean(axis=1)).max() < 0.1
    assert np.abs(result.z[:, away].std(axis=1) - 1).max() < 0.1
    assert (result.thresholded[:, away] != 0).mean(axis=1).max() < 0.01


def test_mixing_times_maps_is_the_model_of_the_cleaned_data(ready, result):
    scaled = ready.data[:] / ready.noise.voxel_sd
    residual = (ready.data[:] - result.mixing @ result.maps) / ready.noise.voxel_sd
    assert np.abs(residual @ result.z.T).max() < 1e-3 * np.abs(scaled @ result.z.T).max()
    shares = result.metrics["variance_explained"]
    alone = (result.mixing**2).sum(axis=0) * (result.maps**2).sum(axis=1)
    together = ((result.mixing @ result.maps) ** 2).sum() / (ready.data[:] ** 2).sum()
    np.testing.assert_allclose(shares, together * alone / alone.sum(), rtol=1e-3)
    assert (np.diff(shares) <= 0).all()


def test_coarse_to_fine_restarts_do_not_inflate_stability(ready):
    ours, plain = stabilities(ready, 15)
    assert ours < plain + 0.02


def test_a_one_off_event_is_told_apart_from_noise():
    run = scan("6 mm", 5, artefacts=["spike"])
    result = analysed(prepared(run), 9, restarts=4)
    spike = np.abs(correlate(run.timeseries.T[-1:], result.mixing.T)).argmax()
    half = "first half" if run.timeseries[:, -1].argmax() < 75 else "second half"
    assert (result.metrics["verdict"][spike], result.metrics["shown_in"][spike]) == (
        "uncertain",
        half,
    )
    assert (result.metrics["shown_in"] == "neither").sum() == 3


def test_volumes_before_the_steady_state_get_no_component_and_keep_their_rows():
    run = scan("6 mm", 5)
    run.data[:3] *= 1 + np.array([[0.3], [0.1], [0.03]]) * run.brain.baseline()
    result = analysed(prepared(run), restarts=2)
    assert (result.summary.dropped_volumes, result.summary.order) == (3, 5)
    assert np.isnan(result.mixing[:3]).all() and np.isfinite(result.mixing[3:]).all()


def test_censored_volumes_are_left_out_whatever_they_hold():
    run, displacement = scan("6 mm", 5), np.full(150, 0.1)
    displacement[[40, 41, 90]] = 1
    run.data[[40, 41, 90]] *= 1.5
    given = run_from_images(run.image, 2, run.mask, {"framewise_displacement": displacement})
    result = analysed(prepare(given, Clean(censor_fd_mm=0.5)), restarts=2)
    assert (result.summary.censored_volumes, result.summary.order) == ([41, 42, 91], 5)
    assert np.flatnonzero(np.isnan(result.mixing[:, 0])).tolist() == [40, 41, 90]


@pytest.mark.parametrize("order", ["aic", "kic", "mdl", "laplace", 0.9])
def test_a_criterion_can_be_chosen_and_is_the_one_on_the_curve(order):
    result = analysed(
        prepared(scan("white", 3, voxel_mm=8, volumes=30, weakest=8, strongest=9)),
        order,
        restarts=2,
    )
    choices = result.summary.order_curve.choices
    assert result.summary.order == choices["variance" if order == 0.9 else order]
    assert result.summary.order > 15 if order == 0.9 else result.summary.order == 3


def test_an_order_above_the_rank_is_refused_with_the_largest_possible(ready):
    with pytest.raises(RankError, match=f"largest possible order is {ready.rank}"):
        analysed(ready, ready.rank + 1)


def test_the_largest_possible_order_works():
    ready = prepared(scan("6 mm", 3, voxel_mm=8, volumes=24))
    assert np.isfinite(analysed(ready, ready.rank, restarts=2).z).all()


@pytest.mark.parametrize("noise_sd", [0, 1e-3, 0.1])
def test_sources_with_little_or_no_noise_are_found(noise_sd):
    rng = np.random.default_rng(0)
    maps = rng.laplace(size=(4, 3000))
    data = rng.standard_normal((80, 4)) @ maps + noise_sd * rng.standard_normal((80, 3000))
    image = nib.Nifti1Image(
        (100 + data.T).reshape((10, 15, 20, 80), order="F").astype("f4"), np.eye(4)
    )
    result = analysed(prepare(run_from_images(image, 2), Clean()), restarts=4)
    assert result.summary.order == 4 and reliable(result).all()
    assert accuracies(result.maps, maps[:, result.space.locations]).min() > 0.99


def smooth_noise(shape, seed):
    noise = gaussian_filter(
        np.random.default_rng(seed).normal(size=(*shape, 148)), 0.8, axes=(0, 1, 2)
    )
    image, mask = (
        nib.Nifti1Image(x.astype("f4"), np.eye(4)) for x in (1000 + 10 * noise, np.ones(shape))
    )
    return run_from_images(image, 2, mask)


def test_too_few_voxels_are_refused():
    with pytest.raises(InputError, match="70 voxels are too few"):
        prepare(smooth_noise((7, 5, 2), 0), Clean())


@pytest.mark.parametrize("seed", range(3))
def test_the_patterns_that_a_small_regions_smooth_noise_repeats_are_not_reliable(seed):
    result = analysed(prepare(smooth_noise((10, 10, 5), seed), Clean()), 25, restarts=2)
    assert not reliable(result).any()


@pytest.mark.parametrize(
    ("clean", "cause"),
    [
        ({"low_pass_hz": 0.3}, "below 0.25 Hz"),
        ({"low_pass_hz": 0.012}, "at least 10"),
        ({"censor_fd_mm": 1}, "head motion"),
    ],
)
def test_cleaning_that_cannot_be_done_is_refused(run, clean, cause):
    with pytest.raises(InputError, match=cause):
        prepare(run_from_images(run.image, 2, run.mask), Clean(**clean))
