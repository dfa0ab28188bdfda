"""Groups that hold a scan twice, or runs that do not line up, and sound groups like them."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from scipy import ndimage, signal

from icaneuro.config.model import Clean, Config, Ica
from icaneuro.core.group import duplicates
from icaneuro.discovery.describe import run_from_images
from icaneuro.discovery.joined import joined_runs
from icaneuro.discovery.run_names import own_name, subject_of
from icaneuro.errors import InputError
from icaneuro.io.studies import write_regression, write_stacks
from icaneuro.model.record import LeftOut, Notice
from icaneuro.model.run import Run
from icaneuro.steps.check import check
from icaneuro.steps.cohort import gather, with_columns
from icaneuro.steps.group import decompose_group, pool
from icaneuro.steps.maps import thresholded, to_result
from icaneuro.steps.prepare import prepare
from icaneuro.steps.subjects import regress_run
from tests.made_scans import SHARED, needs_shared

SHAPE = (20, 24, 18)
POINTS = np.indices(SHAPE)
RADIUS = np.sqrt(sum(((POINTS[i] - (n - 1) / 2) / (n / 2 - 2)) ** 2 for i, n in enumerate(SHAPE)))
AFFINE = np.diag([7.0, 7, 7, 1])


def scan(subject, sources=6, task=None, volumes=70):
    """Runs with the same `task` have the same time courses."""
    centres = np.random.default_rng(0).permutation(np.argwhere(RADIUS < 0.75))[:sources]
    maps = np.exp(-((POINTS - centres[..., None, None, None]) ** 2).sum(1) / 5)
    courses = np.random.default_rng([1, task or subject]).standard_normal((sources, volumes))
    noise = np.random.default_rng([2, subject]).standard_normal((*SHAPE, volumes))
    noise = signal.lfilter([1], [1, -0.3], 3 * ndimage.gaussian_filter(noise, 0.6, axes=(0, 1, 2)))
    return (1000 + 10 * (np.tensordot(maps, 4 * courses, (0, 0)) + noise)) * (RADIUS < 1)[..., None]


def ready(data, name, affine=AFFINE, **clean):
    image = nib.Nifti1Image(data.astype(np.float32), affine)
    return prepare(run_from_images(image, 2, name=name), Clean(**clean))


@cache
def person(number, sources=6):
    return ready(scan(number, sources), f"s{number}")


def band_passed(data):
    return signal.sosfiltfilt(signal.butter(2, [0.01, 0.1], "band", fs=0.5, output="sos"), data)


VERSIONS = {
    "copy": lambda x: x,
    "smoothed": lambda x: ndimage.gaussian_filter(x, 1, axes=(0, 1, 2)),
    "resampled": lambda x: ndimage.shift(x, (0.4, 0.3, -0.4, 0), order=1),
    "cut": lambda x: x[..., 31:55],
    "censored": lambda x: np.delete(x, [5, 17, 18, 30, 41, 52, 60], axis=3),
    "joined": lambda x: np.concatenate([scan(9, 0), x], axis=3),
    "filtered": band_passed,
    "rescaled": lambda x: 7 * (x - x.mean(axis=3, keepdims=True)),
}


@pytest.mark.parametrize("sources", [0, 6])
@pytest.mark.parametrize("version", VERSIONS)
def test_a_scan_that_is_there_twice_is_refused_with_both_names(version, sources):
    twin = ready(VERSIONS[version](scan(1, sources)), "twin")
    with pytest.raises(InputError, match=r"share volumes: s1 and twin\."):
        gather([*(person(n, sources) for n in range(3)), twin], 0.8)


@pytest.mark.parametrize("sources", [6, 30])
def test_one_persons_runs_of_the_same_task_are_different_runs(sources):
    runs = [ready(scan(n, sources, task=1), f"s{n}") for n in range(3)]
    assert len(gather(runs, 0.8).positions) == 3


def test_one_shared_stretch_is_found_among_many_runs_with_few_full_comparisons(monkeypatch):
    rng = np.random.default_rng(0)
    signatures = list(rng.integers(256, size=(300, 60, 32), dtype=np.uint8))
    flipped = np.packbits(rng.random((20, 256)) < 0.15, axis=1)
    signatures[250][35:55] = signatures[17][3:23] ^ flipped
    compared, share = [], duplicates._share
    monkeypatch.setattr(duplicates, "_share", lambda *pair: compared.append(1) or share(*pair))
    assert duplicates.find_duplicates(signatures) == [(17, 250)]
    assert len(compared) < 10


MOVES = {
    "mirrored left to right": lambda x: x[::-1],
    "mirrored back to front": lambda x: x[:, ::-1],
    "shifted by about 14 mm": lambda x: np.roll(x, 2, axis=1),
    "rotated by about": lambda x: ndimage.rotate(x, 25, (1, 2), reshape=False, order=0),
}


@pytest.mark.parametrize("how", MOVES)
def test_runs_that_lie_elsewhere_are_refused_by_name(how):
    odd = [ready(MOVES[how](scan(n)), f"odd{n}") for n in (7, 8)]
    with pytest.raises(InputError, match=f"2 of the 6 runs do not line up.*odd7 .{how}.*odd8"):
        gather([*odd, *map(person, range(4))], 0.8)


def test_a_group_in_native_space_is_refused():
    shifts = [(0, 0, 0), (2, -1, 0), (-2, 0, 1), (0, 2, -2)]
    runs = [ready(np.roll(scan(n, 0), by, (0, 1, 2)), f"s{n}") for n, by in enumerate(shifts)]
    with pytest.raises(InputError, match="do not line up"):
        gather(runs, 0.8)


@needs_shared
def test_the_real_group_passes_until_a_run_is_mirrored():
    images = [nib.load(path) for path in sorted((SHARED / "group").glob("*.nii.gz"))]
    runs = [ready(x.get_fdata(), f"s{n}", x.affine) for n, x in enumerate(images)]
    assert "poor_alignment" not in {notice.kind for notice in gather(runs, 0.8).summary.notices}
    runs[3] = ready(images[3].get_fdata()[::-1], "odd", images[3].affine)
    with pytest.raises(InputError, match=r"1 of the 20 .* odd \(mirrored left to right"):
        gather(runs, 0.8)


@pytest.fixture(scope="module")
def with_gaps():
    """A run is cut, and the runs drop different numbers of volumes."""
    runs = [ready(scan(9) * (POINTS[2] > 6)[..., None], "cut", drop_volumes=15)]
    runs += map(person, range(4))
    found = decompose_group(pool(runs, 0.8), "auto", Ica(restarts=3))
    own = [regress_run(run, found, "dual-regression") for run in runs]
    return runs, own, to_result(found, "group", "mixture", [x.scores for x in own])


def test_the_stacks_come_with_the_mask_of_what_all_runs_have(with_gaps, tmp_path):
    runs, own, result = with_gaps
    names = [run.run.name for run in runs]
    for run, one in zip(runs, own, strict=True):
        write_regression(tmp_path, run.run.name, one.space, one.maps(run), one.scores.timeseries)
    write_stacks(tmp_path, "group", result.space, names, result.summary.order)
    mask = nib.load(tmp_path / "group_stacks/mask.nii.gz").get_fdata()
    np.testing.assert_array_equal(mask, (RADIUS < 1) & (POINTS[2] > 6))
    assert result.space.voxels == (RADIUS < 1).sum() and result.summary.order == 6


def test_a_gap_in_one_run_does_not_lower_the_groups_maps(with_gaps):
    runs, _, result = with_gaps
    whole = [ready(scan(9), "cut", drop_volumes=15), *runs[1:]]
    expected = decompose_group(pool(whole, 0.8), 6, Ica(restarts=3)).maps
    expected = expected[(result.maps @ expected.T).argmax(axis=1)]
    gap = (result.subjects.coverage[result.space.locations] < 1) & (expected > 2)
    assert result.maps[gap].sum() / expected[gap].sum() == pytest.approx(1, abs=0.07)


def test_power_sums_to_the_variance_whatever_was_dropped(with_gaps):
    subjects = with_gaps[2].subjects
    power = subjects.spectra.sum(axis=2) * np.diff(subjects.frequencies)[0]
    np.testing.assert_allclose(power, subjects.amplitude**2, rtol=1e-4)


def test_a_stored_result_takes_a_new_threshold(with_gaps):
    again = thresholded(with_gaps[2], 4)
    assert np.abs(again.thresholded[again.thresholded != 0]).min() > 4
    assert again.summary.settings["threshold"] == 4 and again.subjects is with_gaps[2].subjects


def test_a_demeaned_runs_maps_are_in_the_unit_of_the_others():
    data = scan(1)
    runs = [person(0), person(2), ready(40 * (data - data.mean(axis=3, keepdims=True)), "demeaned")]
    found = decompose_group(pool(runs, 0.8), 6, Ica(restarts=3))
    sizes = [regress_run(run, found, "dual-regression").maps(run).std() for run in runs]
    assert max(sizes) < 1.3 * min(sizes)


def test_a_group_lists_each_kind_of_warning_and_loss_with_its_runs():
    def told(number):
        motion = Notice(kind="motion", headline="Moved.", detail=f"{number}", values={"mm": number})
        lost = LeftOut(unit="volume", kind="blank", cause="with no values", count=number)
        changes = {"notices": [motion], "left_out": [lost], "confounds": ["a", "b"][:number]}
        return replace(person(number), summary=person(number).summary.model_copy(update=changes))

    summary = gather([told(2), told(0), told(1), told(3)], 0.8).summary
    notices = {notice.kind: notice for notice in summary.notices}
    assert notices["motion"].runs == notices["subjects_assumed"].runs == ["s0", "s1", "s2", "s3"]
    assert notices["motion"].values["s3"] == {"mm": 3}
    assert [(x.text, x.runs) for x in summary.left_out] == [
        ("6 volumes with no values", ["s1", "s2", "s3"])
    ]
    assert summary.confound_sets == [(["a", "b"], 2), ([], 1), (["a"], 1)]


def test_a_column_of_numbers_with_a_gap_stays_numbers():
    table = gather([person(0), person(1)], 0.8).runs
    columns = [{"age": 31, "half": "x"}, {}]
    runs = [person(n).run.model_copy(update={"columns": x}) for n, x in enumerate(columns)]
    table = with_columns(with_columns(table, runs), runs[::-1])
    np.testing.assert_array_equal(table["age"], [31, np.nan])
    assert list(table)[-2:] == ["age", "half_"]


@pytest.mark.parametrize(
    ("path", "subject"),
    [
        ("hcp/100307/MNINonLinear/Results/rfMRI_REST1_LR/rfMRI_REST1_LR.nii.gz", "100307"),
        ("HCA6002236_V1_MR/MNINonLinear/Results/rfMRI_REST1_AP/x_hp0.ica/x.nii", "HCA6002236"),
        ("ukb/1234567_20227_2_0/fMRI/rfMRI.ica/reg_standard/filtered.nii.gz", "1234567"),
        ("ukb/1234567/fMRI/tfMRI.feat/filtered_func_data.nii.gz", "1234567"),
        ("sub-07/ses-1/func/rest.feat/filtered_func_data.nii.gz", "07"),
        ("study/fMRI/ann.nii", ""),
    ],
)
def test_the_layout_gives_the_subject(path, subject):
    assert subject_of((Path(path),)) == subject


def test_a_runs_name_holds_no_braces():
    assert own_name((Path("{a}.nii"),)) == "(a)/(a)"
    assert own_name((Path("sub-{a}_bold.nii"),)) == "sub-(a)/func/sub-(a)"


def test_a_file_is_taken_as_joined_only_if_it_is_as_long_as_its_runs():
    def runs(whole):
        lengths = {"_dir-AP_run-1": 40, "_dir-PA_run-1": 50, "": whole}
        return [
            Run(name=x, id=x, files=[f"sub-1_task-a{x}_bold.nii"], volumes=n, locations=1)
            for x, n in lengths.items()
        ]

    assert joined_runs(runs(90)) == {""} and not joined_runs(runs(40))


def test_two_cohorts_of_a_template_are_two_spaces(tmp_path):
    for subject, cohort in enumerate((1, 11)):
        name = f"sub-{subject}_task-a_space-MNIInfant_cohort-{cohort}_bold.nii"
        nib.Nifti1Image(scan(subject, 0, volumes=30), AFFINE).to_filename(tmp_path / name)
    with pytest.raises(InputError, match=r"cohort 1,.*cohort 11,"):
        check(Config(inputs=[tmp_path], analysis="group", tr=2, output=tmp_path / "out"))
