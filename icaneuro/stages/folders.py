"""Where a stage reads and writes, and how it hands values to later ones."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from icaneuro.io.names import WORK


@dataclass(frozen=True)
class Folders:
    output: Path  # the results folder, to read from
    results: Path  # what a stage writes here is moved into `output`
    intermediates: Path  # what a stage writes here becomes the job's own output

    @property
    def checksums(self) -> Path:
        return self.output / WORK / "checksums"

    def keep(self, value: object) -> None:
        """Hand a value to later jobs, which call `kept`."""
        with (self.intermediates / "value.pickle").open("wb") as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)


def kept(job_output: Path) -> Any:
    with (job_output / "value.pickle").open("rb") as file:
        return pickle.load(file)
