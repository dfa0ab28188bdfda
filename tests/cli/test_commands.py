import json
import re
import shutil
import subprocess
import sys

import nibabel
import numpy as np
import pytest

from icaneuro.cli.commands import analysis_settings
from icaneuro.cli.parser import parse
from icaneuro.config.files import load_config
from icaneuro.config.model import Config, Simulation
from icaneuro.io.results import read_summary
from icaneuro.io.tables import read_written
from tests.harness import CHECKOUT, FIRST, result_files


@pytest.fixture
def scan(small_study):
    return small_study / f"{FIRST}_bold.nii.gz"


def test_help_imports_no_numerical_package():
    command = [sys.executable, "-X", "importtime", "-m", "icaneuro", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "simulate" in done.stdout
    assert not re.search(r"\| +(numpy|snakemake)$", done.stderr, re.MULTILINE)


def test_options_become_settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = "run 1 --out 007 --tr 2 --order 5,10 --restarts auto --seed 3 --group --mask Auto"
    arguments = parse([*words.split(), "--set", "ica.tolerance=1e-4", "--", "-n", "--", "x"])
    config = load_config(None, analysis_settings(arguments))
    assert (config.inputs, config.output) == ([tmp_path / "1"], tmp_path / "007")
    assert (config.tr, config.order, config.analysis, config.mask) == (2, [5, 10], "group", "auto")
    assert (config.ica.restarts, config.ica.seed, config.ica.tolerance) == ("auto", 3, 1e-4)
    assert arguments.snakemake == ["-n", "--", "x"]


def test_simulate_has_an_option_for_each_setting(capsys):
    with pytest.raises(SystemExit):
        parse(["simulate", "--help"])
    offered = set(re.findall(r"--([a-z-]+)", capsys.readouterr().out))
    assert {name.replace("_", "-") for name in Simulation.model_fields} <= offered


def test_simulate_follows_its_options_and_spares_a_folder_in_use(icaneuro, tmp_path):
    options = "--runs 2 --volumes 12 --sources 2 --voxel-mm 12 --heavy-tails --artefacts spike,edge"
    icaneuro("simulate", "study", *options.split())
    scans = sorted(tmp_path.glob("study/sub-*/func/*_bold.nii.gz"))
    assert [nibabel.load(path).shape[3] for path in scans] == [12, 12]
    assert "not an empty folder" in icaneuro("simulate", "study", status=2)


def test_init_writes_the_defaults_once(icaneuro, tmp_path):
    icaneuro("init")
    config = load_config(tmp_path / "config.yaml", {})
    assert config.ica == Config().ica
    assert "already exists" in icaneuro("init", status=2)


def test_check_lists_the_runs_and_writes_nothing(icaneuro, small_study, tmp_path):
    printed = icaneuro("check", small_study, "--group")
    assert "4 runs" in printed
    assert FIRST in printed
    assert "memory" in printed
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "ica.restart=3"], "restarts"),
        (["--order", "101"], "order"),
        (["--tr", "2000"], "seconds"),
        (["--mask", "far.nii"], "far.nii"),
        (["--mask", "missing.nii"], "missing.nii"),
        (["--out", "far.nii"], "far.nii"),
        (["--config", "missing.yaml"], "missing.yaml"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(icaneuro, scan, tmp_path, options, message):
    affine = np.eye(4)
    affine[:3, 3] = 900
    nibabel.save(nibabel.Nifti1Image(np.ones((5, 5, 5), np.uint8), affine), "far.nii")
    assert message in icaneuro("run", scan, *options, status=2)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("inputs", [[], ["missing.nii"], ["text.nii"]])
def test_a_missing_or_unreadable_input_is_refused(icaneuro, tmp_path, inputs):
    (tmp_path / "text.nii").write_text("not a scan")
    assert (inputs or ["No input"])[0] in icaneuro("run", *inputs, status=2)


def test_any_characters_in_paths_work_and_two_inputs_may_share_a_name(icaneuro, scan, tmp_path):
    folders = [tmp_path / "it's {a} [1]", tmp_path / 'мозг "$HOME" `x`; =1+1']
    for folder in folders:
        folder.mkdir()
        shutil.copy(scan, folder / "{run} one.nii.gz")
    output = tmp_path / "out {x} 'y' $z"
    inputs = [folder / "{run} one.nii.gz" for folder in folders]
    printed = icaneuro("run", *inputs, "--out", output, "--restarts", 2, "--order", 4)
    assert printed.count("order 4, 4 reliable") == 2
    assert len([name for name in result_files(output) if name.endswith("_report.html")]) == 2
    assert str(tmp_path) not in (output / "provenance.json").read_text()


def test_a_dry_run_lists_the_jobs_and_runs_none(icaneuro, scan, tmp_path):
    printed = icaneuro("run", scan, "--", "--dry-run")
    assert re.search(r"^decompose +1$", printed, re.MULTILINE)
    assert not result_files(tmp_path / "results")


def test_an_option_that_snakemake_does_not_know_is_refused(icaneuro, scan):
    assert "unrecognized arguments: --dry-ran." in icaneuro(
        "run", scan, "--", "--dry-ran", status=2
    )


def test_pure_noise_ends_with_order_0_and_a_report(icaneuro, tmp_path):
    settings = ["simulate.sources=0", "simulate.volumes=60", "simulate.voxel_mm=8"]
    assert "order 0" in icaneuro("run", *(f"--set={setting}" for setting in settings))
    files = result_files(tmp_path / "results")
    assert "report.html" in files
    assert not [name for name in files if "components" in name]


def test_compare_matches_a_result_to_the_truth(icaneuro, clean_project, small_study, tmp_path):
    pair = clean_project.output, small_study / "sourcedata/truth/sub-01_maps.nii.gz"
    assert "IC_004" in icaneuro("compare", *pair, "--out", "match")
    assert read_written(tmp_path / "match/comparison.tsv")["abs_r"].min() > 0.5
    assert (tmp_path / "match/comparison.png").read_bytes().startswith(b"\x89PNG")
    assert "already exists" in icaneuro("compare", *pair, "--out", "match", status=2)


def test_denoise_adds_to_finished_results_and_redoes_nothing(icaneuro, clean_project, scan):
    output = shutil.copytree(clean_project.output, clean_project.folder.with_name("x") / "results")
    (labels := output / "labels.txt").write_text("2\n")
    printed = icaneuro("denoise", output, "--labels", labels, "--mode", "aggressive")
    assert "] decompose" not in printed
    course = read_written(output / f"{FIRST}_desc-ICA_mixing.tsv")["IC_002"]
    left, before = (
        np.linalg.norm(nibabel.load(path).get_fdata() @ (course - course.mean()))
        for path in (output / f"{FIRST}_desc-aggrDenoised_bold.nii.gz", scan)
    )
    assert left < 1e-3 * before


def test_denoised_runs_feed_a_group_whose_maps_project_onto_other_runs(
    icaneuro, small_study, tmp_path
):
    settings = ["analysis=both", "select.subject=[01,02]", "ica.restarts=2"]
    icaneuro("run", small_study, "--order", 4, *(f"--set={setting}" for setting in settings))
    for subject in "12":
        (tmp_path / f"sub-0{subject}_task-rest_labels.txt").write_text("1\n")
    printed = icaneuro("denoise", "results", "--labels", ".")
    assert "group/group has been replaced by one of the denoised runs" in printed
    assert "denoised" in (tmp_path / "results/report.html").read_text()
    assert read_summary(tmp_path / "results", "group/group").denoising[1].removed == [1]
    assert (tmp_path / f"results/{FIRST}_desc-nonaggrDenoised_bold.nii.gz").exists()
    assert nibabel.load(tmp_path / "results/group/group_stacks/IC_001.nii.gz").shape[3] == 2

    projection = "run", small_study, "--set", "maps=results"
    assert "would replace the labelled decomposition" in icaneuro(*projection, status=2)
    unlabelled = "--set", "select.subject=[03,04]"
    assert "one of the results" in icaneuro(*projection, *unlabelled, status=2)
    assert "4 given maps" in icaneuro(*projection, "--out", "projected")
    assert len(list(tmp_path.glob("projected/sub-*/func/*dualreg_timeseries.tsv"))) == 4


def test_plain_snakemake_runs_the_default_study(tmp_path):
    command = [sys.executable, "-m", "snakemake", "-s", CHECKOUT / "Snakefile", "--cores", "2"]
    done = subprocess.run(
        [*command, "--config", "output=here"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    summary = json.loads((tmp_path / f"here/{FIRST}_desc-ICA_decomposition.json").read_text())
    assert 9 <= summary["order"] <= 11
    assert f"Report: {tmp_path}/here/report.html" in done.stderr
