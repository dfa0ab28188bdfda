"""Local jobs are forked from a process that has made their imports, which outlast many a job."""

import atexit
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from icaneuro.stages import job
from icaneuro.stages.handover import ADDRESS, STREAMS

FIRST_IMPORTS = ["icaneuro.stages.runs", "bs4.dammit", "numpy.fft", "numpy.ma"]
# In the order in which jobs need them. The server imports these while no job is waiting.
LATER_IMPORTS = [
    "scipy.optimize",
    "scipy.cluster.hierarchy",
    "scipy.ndimage",
    "icaneuro.stages.groups",
    "icaneuro.stages.results",
    "icaneuro.stages.closing",
]
LONGEST_ADDRESS = 100  # bytes that every system allows in a socket's path


class Server:
    """It and its jobs end when the process that made it does."""

    def __init__(self, script: Path) -> None:
        # Only this user may enter the folder, and so ask for jobs.
        short = len(os.fsencode(tempfile.gettempdir())) < LONGEST_ADDRESS - 30
        folder = tempfile.mkdtemp(prefix="icaneuro-", dir=None if short else "/tmp")
        self.address = f"{folder}/jobs"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(self.address)
            listener.listen(socket.SOMAXCONN)
            self.process = subprocess.Popen(
                [sys.executable, "-P", script, str(listener.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[listener.fileno()],
            )

    def take_jobs(self) -> None:
        """From now on, the jobs that this process starts hand themselves over."""
        os.environ[ADDRESS] = self.address
        atexit.register(self.process.communicate)  # so that `time` counts the jobs


def serve(descriptor: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it outlives Ctrl-C, to remove its folder
    with socket.socket(fileno=descriptor) as listener:
        address, later = Path(listener.getsockname()), LATER_IMPORTS[::-1]
        try:
            job.use_one_blas_thread()
            for module in FIRST_IMPORTS:
                _import(module)
            # Standard input becomes readable when the parent ends, however it does.
            watched = [sys.stdin, listener]
            while sys.stdin not in (
                ready := select.select(watched, [], [], 0 if later else None)[0]
            ):
                if not ready:
                    _import(later.pop())
                    continue
                _collect_jobs(os.WNOHANG)
                with listener.accept()[0] as client:
                    if os.fork() == 0:
                        listener.close()
                        _run_for(client)
        finally:
            address.unlink()
            address.parent.rmdir()
    _collect_jobs(0)


def _collect_jobs(options: int) -> None:
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def _import(module: str) -> None:
    with suppress(Exception):  # the job that needs it fails in the same way, and has a log
        import_module(module)


def _run_for(client: socket.socket) -> NoReturn:
    try:
        request, streams, *_ = socket.recv_fds(client, 1 << 16, len(STREAMS))
        for stream, own in zip(streams, STREAMS, strict=True):
            os.dup2(stream, own)
        work, arguments, cores = os.fsdecode(request).split("\0")
        os.chdir(work)
        threading.Thread(target=_exit_with, args=[client], daemon=True).start()
        status = job.main(Path(arguments), int(cores))
        client.send(str(status).encode())
    finally:
        os._exit(0)


def _exit_with(client: socket.socket) -> None:
    """A job whose own process was stopped must not write on."""
    client.recv(1)
    os._exit(1)
