"""Snakemake in a process of its own, which dies with the command that started it."""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from icaneuro.launch.bundle import SERVER_SCRIPT
from icaneuro.stages.server import server


class Engine:
    """It starts before its arguments are known, so it imports while the inputs are checked."""

    def __init__(self) -> None:
        # In its own session, Ctrl-C reaches it once, from `interrupt`.
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__],
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
        )

    def run(self, arguments: list[str]) -> Iterator[str]:
        """Let Snakemake work, and give the lines of its log."""
        assert self.process.stdin and self.process.stderr
        with suppress(BrokenPipeError):  # it could not start, and its log says why
            os.write(self.process.stdin.fileno(), f"{json.dumps(arguments)}\n".encode())
        yield from self.process.stderr

    def interrupt(self) -> None:
        """Stop the jobs, on a cluster too, and wait for that."""
        self.send(signal.SIGINT)
        assert self.process.stderr
        self.process.stderr.read()

    def send(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, number)


@contextmanager
def started_engine() -> Iterator[Engine]:
    engine = Engine()
    with engine.process:
        try:
            yield engine
        finally:
            if engine.process.poll() is None:
                engine.send(signal.SIGKILL)


def run_snakemake() -> None:
    gc.set_threshold(100_000)  # imports make many objects, and no garbage
    server(SERVER_SCRIPT)
    from snakemake.cli import get_argument_parser, main

    get_argument_parser()  # it imports the plug-ins
    arguments = sys.stdin.readline()
    if not arguments:
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=die_with_launcher, daemon=True).start()
    sys.argv = ["snakemake", *json.loads(arguments)]
    gc.freeze()  # or leaving would search all those modules for garbage
    main(sys.argv[1:])


def die_with_launcher() -> None:
    os.read(0, 1)  # returns when the launcher's end of the pipe closes, however it ended
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    run_snakemake()
