"""Run one job of the workflow: step.py ARGUMENTS.json CORES"""

import gc
import os
import sys
from pathlib import Path

gc.set_threshold(100_000)  # imports make many objects, and no garbage
# In a checkout, a job must run the same code as the Snakefile beside it.
sys.path.insert(0, str(Path(__file__).parents[1]))

from icaneuro.stages.job import main  # noqa: E402

status = main(Path(sys.argv[1]), int(sys.argv[2]))
sys.stdout.flush()
os._exit(status)  # every file is closed, and unloading the modules would only take time
