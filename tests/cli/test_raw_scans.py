import subprocess
import sys

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel.affines import apply_affine

from icaneuro.core.simulation.series import bold_series
from icaneuro.io.motion import MOTION
from tests.made_heads import head, in_motion
from tests.made_scans import save
from tests.steps.test_register import NATIVE, displaced, movement

VOLUMES = 80
AUDITORY, VISUAL = [(-54, -22, 8), (54, -22, 8)], [(0, -80, 8)]
OTHERS = [(x, y, 40) for x in (-30, 0, 30) for y in (-60, 20)] + [(0, 50, 0), (0, -60, -35)]
PLANTED = np.random.default_rng(0).normal(0, 0.1, (VOLUMES, 6)).cumsum(0) / [1, 1, 1, 50, 50, 50]
PLANTED -= PLANTED[0]


def blobs(centres):
    mm = apply_affine(head().affine, np.indices(head().shape).transpose(1, 2, 3, 0))
    return sum(np.exp(-0.5 * ((mm - centre) ** 2).sum(axis=3) / 10**2) for centre in centres)


@pytest.fixture
def icaneuro(tmp_path, monkeypatch):
    """With a stand-in for smith10 in nilearn's cache."""
    maps = [VISUAL, *([x] for x in OTHERS[:5]), AUDITORY, *([x] for x in OTHERS[5:])]
    values = np.stack(list(map(blobs, maps)), axis=3).astype(np.float32)
    save(tmp_path / "cache/smith_2009/PNAS_Smith09_rsn10.nii.gz", values, affine=head().affine)
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path / "cache"))

    def icaneuro(command, status=0):
        words = [sys.executable, "-m", "icaneuro", *command.split()]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return " ".join((done.stdout + done.stderr).split())

    return icaneuro


def raw_scan(placement):
    courses = bold_series(2, VOLUMES, 2, np.random.default_rng(0))
    data = head().get_fdata()[..., None] * (
        1 + 0.04 * np.stack([blobs(AUDITORY), blobs(VISUAL)], axis=3) @ courses
    )
    return in_motion(displaced(nib.Nifti1Image(data, head().affine), placement), PLANTED)


def test_a_raw_scan_is_realigned_placed_named_and_denoised(icaneuro, tmp_path):
    scan = raw_scan(NATIVE)
    save(tmp_path / "scan.nii", scan)
    printed = icaneuro(
        "run scan.nii --tr 2 --order 5 --out out --set ica.restarts=3 --set atlas.image=smith10 "
        "--set clean.censor_fd_mm=0.9 --set denoise.labels=suggested"
    )
    assert "Networks:" in printed and "Auditory" in printed

    def table(end):
        return pd.read_csv(next((tmp_path / "out").glob(f"scan/*{end}.tsv")), sep="\t")

    np.testing.assert_allclose(table("motion_timeseries")[MOTION], PLANTED, atol=0.1)
    visual = table("ICA_metrics").set_index("network").loc["Medial visual"]
    assert (
        np.linalg.norm(visual[["peak_mni_x", "peak_mni_y", "peak_mni_z"]] - np.array(VISUAL[0])) < 8
    )
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    for words in ('id="registration"', "head motion was corrected", "Smith SM"):
        assert words in report
    denoised = nib.load(next((tmp_path / "out").glob("scan/*_bold.nii*")))
    assert denoised.get_fdata().var(axis=3).mean() < scan.get_fdata().var(axis=3).mean() / 2


@pytest.mark.parametrize("setting", ["atlas.image", "maps"])
def test_a_template_is_refused_for_a_rodent(icaneuro, tmp_path, setting):
    save(tmp_path / "rat.nii", raw_scan(movement(zooms=0.1)).slicer[..., :30])
    printed = icaneuro(f"run rat.nii --tr 2 --set {setting}=smith10 --set clean.realign=false", 2)
    assert "no human brain" in printed
    assert not list(tmp_path.glob("results/rat/*"))
