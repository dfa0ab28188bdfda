"""An analysis through the command line, through Snakemake and in Python."""

import json
import os
import sys
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.cases import ICANEURO, Case
from benchmarks.measure import Cost, measure

SNAKEMAKE = [sys.executable, "-m", "snakemake"]
SNAKEFILE = Path(__file__).parents[1] / "Snakefile"
STARTS = {
    "Command line": [*ICANEURO, "run", "--config"],
    "Snakemake": [*SNAKEMAKE, "--snakefile", SNAKEFILE, "--configfile"],
}
CORES = len(os.sched_getaffinity(0))


class Folder:
    """A config and its results, which later settings build on."""

    def __init__(self, scratch: Path, case: Case, interface: str = "Command line"):
        self.path, self.start = Path(mkdtemp(dir=scratch)), STARTS[interface]
        self.output = self.path / "results"
        self.settings = {"inputs": case.source, "tr": case.tr, "order": case.order}
        self.settings["analysis"] = "group" if case.group else "runs"

    def run(self, *options, cores: int = CORES, **changes) -> Cost:
        config = self.path / "config.yaml"
        config.write_text(json.dumps(self.settings | changes, default=str))
        command = [*self.start, config, "--cores", cores, *options]
        return measure(command, cores=cores)

    def dates(self) -> dict[Path, int]:
        return {x: x.stat().st_mtime_ns for x in self.output.rglob("*") if x.is_file()}


def python(code: str) -> Cost:
    return measure([sys.executable, "-c", code])


def median(costs) -> Cost:
    ordered = sorted(costs, key=lambda cost: cost.seconds)
    return ordered[len(ordered) // 2]
