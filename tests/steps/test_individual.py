import json
from dataclasses import replace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.glm.first_level import compute_regressor
from scipy import ndimage
from scipy.spatial.transform import Rotation

from benchmarks.individual import analysed, paired_r, regressed_maps
from benchmarks.validation.groups import prepared, study
from benchmarks.validation.scans import DEVELOPING, truth
from icaneuro.config.model import Clean
from icaneuro.core.group.lattice import Lattice
from icaneuro.discovery.describe import run_from_images
from icaneuro.io import templates
from icaneuro.io.individual import write_individual
from icaneuro.io.results import read_result, write_result
from icaneuro.io.studies import write_regression
from icaneuro.model.geometry import Grid, Hemispheres, Space
from icaneuro.model.registration import Registration
from icaneuro.model.result import GivenMapsResult
from icaneuro.model.store import load, save
from icaneuro.steps.individual import laterality
from icaneuro.steps.prepare import prepare
from tests.made_individuals import SMALL, group, people, with_given
from tests.made_results import made_result
from tests.made_scans import SHARED, needs_shared


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    path = tmp_path_factory.mktemp("atlas") / "maps.nii"
    study(DEVELOPING, 1, **SMALL)[0].maps_image.to_filename(path)
    return path


def test_individual_maps_beat_the_groups_and_dual_regression_and_know_their_accuracy():
    result, regressed, own, true = group()
    accuracy = paired_r(np.array([x.maps for x in own]), true[:10])[1:].mean()
    assert accuracy > paired_r(result.maps, true[1:10]).mean() + 0.05
    assert accuracy > paired_r(regressed, true[:10])[1:].mean() + 0.05
    expected = np.mean([x.metrics["expected_accuracy"] for x in own[1:]])
    assert expected == pytest.approx(accuracy, abs=0.05)


def test_a_network_that_one_person_lacks_is_reliable_in_the_others_only():
    result, _, _, true = group()
    lacking = paired_r(true[0], truth(people()[0][0], result)[0]).argmax()
    not_reliable = np.argwhere(result.subjects.individual["verdict"] != "reliable")
    assert not_reliable.tolist() == [[0, lacking]]
    assert result.metrics["reliable_runs"][lacking] == 9


@pytest.mark.parametrize("fwhm", [0, 16])
def test_a_template_cannot_confirm_itself_in_noise(atlas, fwhm):
    runs = prepared(study(DEVELOPING, 4, **SMALL | {"sources": 0, "noise_fwhm_mm": fwhm}))
    *results, together = with_given(runs, atlas)
    assert not any("reliable" in x.metrics["verdict"] for x in results)
    assert np.std([x.z for x in results]) == pytest.approx(1, abs=0.05)
    assert np.mean([x.thresholded != 0 for x in results]) < 0.005
    for result in (*results, together):
        assert abs(paired_r(result.z, result.template).mean()) < 0.06
        assert abs(paired_r(result.maps, result.template).mean()) < 0.1
    presence, chance = (together.metrics[x].mean() for x in ("presence", "presence_chance"))
    assert presence == pytest.approx(chance, abs=0.04) and chance > 0.05


def test_components_that_a_small_group_makes_of_its_noise_are_shown_by_no_member():
    own = analysed(prepared(study(DEVELOPING, 3, **SMALL | {"sources": 0})), 5)[3]
    assert not any("reliable" in x.metrics["verdict"] for x in own)


def test_a_stored_prior_serves_a_new_patient_on_another_grid(tmp_path):
    result = replace(group()[0], metrics=group()[0].metrics | {"network": np.array([*"abcde"])})
    write_result(result, tmp_path)
    stored = read_result(tmp_path, result.name)
    np.testing.assert_array_equal(stored.prior.variance, result.prior.variance)
    np.testing.assert_array_equal(stored.subjects.previews, result.subjects.previews)
    run = people()[0][11]
    shifted = run.image.slicer[1:, :, 1:]
    (patient,) = with_given([prepare(run_from_images(shifted, 2, name="p/p"), Clean())], tmp_path)
    true = truth(run, patient)
    true = true[[paired_r(true, row).argmax() for row in patient.template]]
    assert patient.name == "p/p" and patient.metrics["network"].tolist() == [*"abcde"]
    assert paired_r(patient.maps, true).mean() > max(paired_r(patient.template, true).mean(), 0.93)
    assert "an earlier group" in patient.summary.procedures[-1].text


def test_a_patients_result_has_the_runs_name_and_never_holds_the_template(atlas, tmp_path):
    (result,) = with_given(people()[1][:1], atlas)
    assert result.metrics["verdict"].tolist() == ["unreliable"] + ["reliable"] * 4
    written = write_result(result, tmp_path)
    images = {x.name for x in written if x.name.endswith("components.nii.gz")}
    stems = "individual", "individual_stat-z", "individualthresh_stat-z"
    assert images == {f"sub-01_desc-{stem}_components.nii.gz" for stem in stems}
    assert abs(paired_r(result.maps, result.template)[0]) < 0.2
    stored = read_result(tmp_path, "sub-01")
    assert isinstance(stored, GivenMapsResult)
    np.testing.assert_array_equal(stored.z, result.z)
    np.testing.assert_array_equal(stored.prior.mean, result.template)


def test_a_group_and_a_projection_that_version_0_1_stored_still_open(tmp_path):
    result = made_result(runs=2, name="group/group")
    write_result(result, tmp_path)
    path = tmp_path / "group/group_desc-ICA_arrays.npz"
    arrays = {name: x for name, x in np.load(path).items() if not name.startswith("individual")}
    np.savez(path, **arrays, **dict.fromkeys(["traces.names", "events.names"], np.array([], str)))
    np.testing.assert_array_equal(read_result(tmp_path, "group/group").z, result.z)
    path = tmp_path / "group/group_desc-ICA_decomposition.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"kind": "projection"}))
    stored = read_result(tmp_path, "group/group")
    assert isinstance(stored, GivenMapsResult) and stored.difference is None
    np.testing.assert_array_equal(stored.template, result.z)


def test_each_file_of_a_runs_maps_has_a_sidecar_with_its_method(tmp_path):
    _, regressed, own, _ = group()
    save(own[1], tmp_path / "between jobs")
    second = load(tmp_path / "between jobs")
    write_regression(tmp_path, "a", second.space, regressed[1], second.scores.timeseries, "gig-ica")
    write_individual(tmp_path, "a", second)
    sidecars = [x.with_suffix("").with_suffix(".json") for x in sorted(tmp_path.glob("*.nii.gz"))]
    methods = [json.loads(x.read_text())["Method"] for x in sidecars]
    assert methods == ["gig-ica", "empirical-bayes", "own-evidence", "own-evidence"]
    table = pd.read_csv(tmp_path / "a_desc-individual_metrics.tsv", sep="\t")
    assert list(table)[:5] == ["component", "network", "q_value", "verdict", "expected_accuracy"]


@pytest.mark.parametrize("labels", [False, True])
def test_a_template_that_is_given_by_name_brings_its_names(atlas, tmp_path, monkeypatch, labels):
    image, names = nib.load(atlas), ["a", "b", "c", "d", "e"]
    if labels:
        maps = image.get_fdata()
        image = nib.Nifti1Image((maps.argmax(3) + 1.0) * (maps.max(3) > 40), image.affine)
    image.to_filename(path := tmp_path / "fetched.nii")
    offer = replace(templates.OFFERS["smith10"], fetch=lambda: (str(path), names))
    monkeypatch.setitem(templates.OFFERS, "smith10", offer)
    ready = people()[1][2]
    in_mni = replace(ready, run=ready.run.model_copy(update={"space": "MNI152NLin6Asym"}))
    (result,) = with_given([in_mni], "smith10")
    assert result.metrics["network"].tolist() == names
    assert set(result.metrics["verdict"]) == {"reliable"}


def test_surfaces_get_individual_maps_and_verdicts_too():
    runs = people()[0][:10]
    vertices = runs[0].data.shape[1]
    geometry = Hemispheres((vertices // 2, vertices - vertices // 2))
    lost = np.outer(runs[0].timeseries[:, 0], runs[0].maps[0])
    data = [runs[0].data - lost, *(run.data for run in runs[1:])]
    described = (run_from_images(geometry.image(x, 2), 2, name=f"s{n}") for n, x in enumerate(data))
    ready = [prepare(run, Clean()) for run in described]
    found, _, _, own = analysed(ready, 5)
    order = [paired_r(found.maps, row).argmax() for row in np.mean([x.maps for x in runs], axis=0)]
    true = np.array([run.maps for run in runs[1:]])
    shrunk, plain = (
        paired_r(maps[1:, order], true)
        for maps in (np.array([x.maps for x in own]), regressed_maps(ready, found))
    )
    assert shrunk.mean() > max(plain.mean(), paired_r(found.maps[order], true).mean()) + 0.05
    reliable = np.array([x.metrics["verdict"][order] == "reliable" for x in own])
    assert not reliable[0, 0] and reliable[1:].mean() > 0.9


def test_the_left_is_the_persons_left_however_the_file_is_stored():
    for sign in (1, -1):
        space = Space.whole(Grid((10, 4, 4), np.diag([2.0 * sign, 2, 2, 1])))
        x = space.geometry.coordinates(space.locations)[:, 0]
        maps = np.array([x < x.mean() - 4, 3.0 * (x == x.max()) + (x == x.min()), 0 * x])
        np.testing.assert_allclose(laterality(maps, space), [1, -0.5, np.nan], atol=1e-6)


def test_the_midline_of_a_turned_head_is_that_of_mni_space():
    space = Space.whole(Grid((40, 60, 3), nib.affines.from_matvec(2 * np.eye(3), [-30, -60, 0])))
    turn = nib.affines.from_matvec(Rotation.from_euler("z", 8, degrees=True).as_matrix())
    fit = Registration(status="fitted", reason="", to_mni=turn.tolist())
    x, y, _ = fit.mni(space).geometry.coordinates(space.locations).T
    symmetric = np.exp(-(x**2 + (y + 40) ** 2) / 80)[None]
    assert abs(laterality(symmetric, space, fit)[0]) < 0.02 < abs(laterality(symmetric, space)[0])


def test_the_noises_correlation_is_that_of_its_smoothing():
    white = np.random.default_rng(0).standard_normal((12, 30, 30, 30))
    noise = ndimage.gaussian_filter(white, 1.2, mode="wrap", axes=(1, 2, 3)).reshape(12, -1)
    lattice = Lattice.around(np.indices((30, 30, 30)).reshape(3, -1), np.full(3, 3.0))
    volume = sum(weight * sd**3 for weight, sd in lattice.correlation_model(noise))
    assert volume == pytest.approx((np.sqrt(2) * 1.2 * 3) ** 3, rel=0.15)


@needs_shared
def test_a_listener_shows_the_auditory_network_and_it_follows_the_words():
    volumes = sorted((SHARED / "auditory").glob("*.nii*"))
    ready = prepare(run_from_images(volumes, 7), Clean())
    (result,) = with_given([ready], SHARED / "networks/smith10.nii.gz")
    blocks = np.array([42 + 84 * np.arange(8), np.full(8, 42), np.ones(8)])
    task = compute_regressor(blocks, "spm", 7.0 * np.arange(96))[0][ready.kept, 0]
    r = paired_r(result.mixing[ready.kept].T, task)
    assert result.metrics["verdict"][6] == "reliable" and r.argmax() == 6 and r[6] > 0.5


def test_a_missing_network_neither_borrows_from_its_neighbour_nor_takes_it_away(tmp_path):
    (run,) = study(DEVELOPING, 1, **SMALL | {"strongest": 20, "weakest": 20})
    near = [run.brain.shifted(run.maps[0], np.array([0, by, 0])) for by in (-4, 16)]
    replace(run, maps=np.array([*near, *run.maps[1:]])).maps_image.to_filename(tmp_path / "m.nii")
    (result,) = with_given(prepared([run]), tmp_path / "m.nii")
    assert result.metrics["verdict"][:2].tolist() == ["reliable", "unreliable"]
