"""Progress that a person can read, from the lines of Snakemake's log."""

import re
import shutil
import sys

from icaneuro.stages.plan import Plan

DOING = {
    "prepare": "Reading and cleaning",
    "decompose": "Decomposing",
    "denoise": "Denoising",
    "pool": "Pooling the runs of",
    "decompose_group": "Decomposing",
    "take_maps": "Reading the maps for",
    "project": "Projecting",
    "publish": "Writing",
    "publish_group": "Writing",
    "report": "Reporting on",
    "finish": "Finishing",
}
STARTED = re.compile(r"^\s+output: \w+/(\S+)$")
DONE = re.compile(r"\d+ of \d+ steps \(([\d.]+)%\) done")


class Progress:
    """A terminal gets one line that changes, and a file a line for each job."""

    def __init__(self, plan: Plan):
        self.unstarted = dict(plan.by_name)
        self.percent = 0.0
        self.live = sys.stderr.isatty()

    def follow(self, line: str) -> None:
        if done := DONE.search(line):
            self.percent = float(done[1])
        elif (started := STARTED.match(line)) and (job := self.unstarted.pop(started[1], None)):
            self.show(f"[{self.percent:3.0f}%] {DOING[job.rule]} {job.title}")

    def show(self, text: str) -> None:
        if self.live:
            width = shutil.get_terminal_size().columns - 1
            print(f"\r\x1b[K{text[:width]}", end="", file=sys.stderr, flush=True)
        else:
            print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self.live:
            self.show("")
