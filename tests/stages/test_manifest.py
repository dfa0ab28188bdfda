import os
import shutil
from pathlib import Path

import pytest

from icaneuro.errors import InputError
from icaneuro.stages.manifest import Manifest
from icaneuro.stages.plan import Job


def job(key, target="run", rule="publish"):
    return Job(rule, target, key, title=target, needs=[], memory_mb=1, minutes=1)


@pytest.fixture
def output(tmp_path):
    return tmp_path / "results"


def install(output, job, files):
    staged = output.parent / "staged"
    shutil.rmtree(staged, ignore_errors=True)
    for name, text in files.items():
        (staged / name).parent.mkdir(parents=True, exist_ok=True)
        (staged / name).write_text(text)
    Manifest(output).install(job, staged)


def contents(output):
    paths = (path for path in output.rglob("*") if path.is_file())
    return {
        path.relative_to(output).as_posix(): path.read_text()
        for path in paths
        if path.parent.name != ".icaneuro"
    }


def changes(output, job):
    manifest = Manifest(output)
    return manifest.changes(manifest.receipt(job))


def test_new_results_replace_all_of_the_old(output):
    install(output, job("old"), {"a": "1", "stats/b": "2"})
    install(output, job("new"), {"a": "3"})
    assert contents(output) == {"a": "3"}
    assert not (output / "stats").exists()


@pytest.mark.parametrize("text", ["mine", ""])
def test_a_users_file_stops_the_job_before_anything_is_replaced(output, text):
    install(output, job("old"), {"a": "1"})
    (output / "b").write_text(text)
    with pytest.raises(InputError, match=r"results/b: .* Move"):
        install(output, job("new"), {"a": "2", "b": "3"})
    assert contents(output) == {"a": "1", "b": text}


@pytest.mark.parametrize("edit", ["abcdef!", "abcdeX", "aX"])
def test_an_edited_result_is_neither_replaced_nor_removed(output, edit):
    install(output, job("old"), {"a": "abcdef"})
    (output / "a").write_text(edit)
    os.utime(output / "a", (1, 1))
    with pytest.raises(InputError):
        install(output, job("old"), {"a": "abcdef"})
    Manifest(output).remove_stale([])
    assert contents(output) == {"a": edit}


def test_a_truncated_result_is_lost_and_may_be_replaced(output):
    install(output, job("k"), {"a": "abcdef", "b": "x"})
    (output / "a").write_text("abc")
    (output / "b").write_text("edited")
    assert changes(output, job("k")) == (["a"], ["b"])
    install(output, job("k"), {"a": "abcdef"})
    assert contents(output) == {"a": "abcdef", "b": "edited"}


def test_a_copy_with_new_dates_is_still_ours(output):
    install(output, job("k"), {"a": "1"})
    os.utime(output / "a", (1, 1))
    assert changes(output, job("k")) == ([], [])


def test_a_file_that_passes_to_another_job_outlives_the_first_jobs_receipt(output):
    install(output, job("old", "batch-1"), {"a": "same", "b": "gone"})
    install(output, job("new", "batch-2"), {"a": "same"})
    Manifest(output).remove_stale([job("new", "batch-2")])
    assert contents(output) == {"a": "same"}


def test_a_file_that_another_job_replaced_is_lost_and_not_edited(output):
    install(output, job("first", "batch-1"), {"a": "1"})
    install(output, job("second", "batch-2"), {"a": "22"})
    assert changes(output, job("first", "batch-1")) == (["a"], [])


def test_new_results_take_down_the_old_entry_page_but_not_the_config(output):
    install(output, job("old", "study", "finish"), {"report.html": "old", "config.yaml": "old"})
    install(output, job("new"), {"a": "1"})
    Manifest(output).remove_stale([job("new")])
    assert contents(output) == {"a": "1", "config.yaml": "old"}


@pytest.mark.parametrize("moves", range(5))
def test_an_install_that_dies_midway_leaves_nothing_unaccounted_for(output, monkeypatch, moves):
    install(output, job("old"), {"a": "1", "b": "1", "old": "1"})
    left, replace = iter(range(moves)), Path.replace

    def dying(path, target):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying)
        install(output, job("new"), {"a": "2", "b": "2", "new": "2"})
    assert {"a", "b"} <= contents(output).keys()
    assert changes(output, job("new"))[1] == []
    Manifest(output).remove_stale([])
    assert contents(output) == {}
