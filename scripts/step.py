"""Run one job of the workflow: step.py ARGUMENTS.json CORES"""

import gc
import os
import sys
import threading
import time

gc.set_threshold(100_000)  # imports make many objects, and no garbage
# In a checkout, a job must run the same code as the Snakefile beside it.
sys.path.insert(0, os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120

from icaneuro.stages.handover import ADDRESS, hand_over  # noqa: E402


def exit_with_parent(parent: int) -> None:
    """A job whose Snakemake was killed has lost the lock, and must not write on."""
    while os.getppid() == parent:
        time.sleep(0.05)
    os._exit(1)


def run_here(arguments: str, cores: str) -> int:
    from pathlib import Path

    from icaneuro.stages.job import main

    return main(Path(arguments), int(cores))


threading.Thread(target=exit_with_parent, args=[os.getppid()], daemon=True).start()
status = (hand_over if ADDRESS in os.environ else run_here)(*sys.argv[1:])
os._exit(status)  # every file is closed, and unloading the modules would only take time
