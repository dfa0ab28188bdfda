"""Run the local jobs that step.py hands over: serve.py SOCKET_DESCRIPTOR"""

import gc
import os
import sys
from pathlib import Path

gc.set_threshold(100_000)  # imports make many objects, and no garbage
# In a checkout, jobs must run the same code as the Snakefile beside them.
sys.path.insert(0, str(Path(__file__).parents[1]))

from icaneuro.stages.server import serve  # noqa: E402

serve(int(sys.argv[1]))
os._exit(0)
