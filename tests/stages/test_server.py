"""Local jobs are forked from a server. On a cluster, each is a process of its own."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from icaneuro.stages.plan import Plan
from tests.harness import CHECKOUT, Project


def slow_job(project, **how):
    """The command's process, the server, and a job that will not end by itself."""
    project.set(order=30, ica={"restarts": 800, "tolerance": 1e-15, "max_iterations": 100_000})
    process = project.start(**how)
    project.wait_for("decompose", process)
    (log,) = project.work.glob("logs/decompose/*.log")
    while not log.read_text():
        time.sleep(0.01)
    tree = psutil.Process(process.pid).children(recursive=True)
    server, *jobs = (x for x in tree if is_alive(x) and "serve.py" in " ".join(x.cmdline()))
    return process, server, jobs[-1]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_job_that_the_system_kills_is_reported(project):
    process, _, job = slow_job(project)
    job.kill()
    assert "The job was killed" in process.communicate(timeout=60)[0]
    assert process.returncode == 1


def test_a_killed_command_leaves_no_process_and_no_temporary_folder(project):
    with TemporaryDirectory(dir="/tmp") as temporary:
        process, server, job = slow_job(project, env=os.environ | {"TMPDIR": temporary})
        assert any(Path(temporary).glob("icaneuro-*"))
        os.kill(process.pid, signal.SIGKILL)
        process.communicate()
        deadline = time.monotonic() + 60
        while is_alive(server) or is_alive(job):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        assert not any(Path(temporary).glob("icaneuro-*"))


def test_a_temporary_folder_too_deep_for_a_socket_does_no_harm(project, clean_project):
    deep = project.folder / ("deep" * 40)
    deep.mkdir()
    project.run(env=os.environ | {"TMPDIR": str(deep)})
    assert project.contents() == clean_project.contents()


def test_jobs_in_their_own_processes_give_the_same_bytes(small_study, tmp_path, clean_project):
    project = Project(tmp_path, "icaneuro", small_study)
    subprocess.run([*project.command(1), "--", "--dry-run"], check=True, capture_output=True)
    for job in Plan.load(project.output).jobs:
        step = [sys.executable, CHECKOUT / "scripts" / "step.py", job.arguments, "2"]
        subprocess.run(step, cwd=project.work, check=True, capture_output=True)
    assert project.contents() == clean_project.contents()
