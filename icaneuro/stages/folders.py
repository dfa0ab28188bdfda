"""Where a stage reads and writes, and how it hands values to later ones."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from icaneuro.core.parallel import spread
from icaneuro.io.names import WORK

VALUE = "value.pickle"
LARGE_BYTES = 1 << 20  # such an array gets a file of its own, which is mapped and not copied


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
        large: list[memoryview] = []

        def stays_inside(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes >= LARGE_BYTES:
                large.append(buffer.raw())
            return buffer.raw().nbytes < LARGE_BYTES

        (self.intermediates / VALUE).write_bytes(
            pickle.dumps(value, 5, buffer_callback=stays_inside)
        )
        spread(
            lambda n: (self.intermediates / f"{n:06d}.array").write_bytes(large[n]),
            range(len(large)),
        )


def kept(job_output: Path) -> Any:
    large = [np.memmap(path, mode="r") for path in sorted(job_output.glob("*.array"))]
    return pickle.loads((job_output / VALUE).read_bytes(), buffers=large)
