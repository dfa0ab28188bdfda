"""The least that a job could take here: decompressing, multiplying matrices and writing."""

import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from isal import igzip, isal_zlib

from benchmarks.cases import Case
from icaneuro import SpatialICA
from icaneuro.core.group import subject
from icaneuro.core.ica import solve as ica
from icaneuro.core.ica import sweep
from icaneuro.core.parallel import using_cores

CHUNK_BYTES = 2**22


def _chunks(path: Path, opened):
    with opened(path, "rb") as stream:
        yield from iter(lambda: stream.read(CHUNK_BYTES), b"")


def read_seconds(files: list[Path]) -> float:
    start = time.perf_counter()
    for path in files:
        for _ in _chunks(path, igzip.open if path.suffix == ".gz" else open):
            pass
    return time.perf_counter() - start


def write_seconds(files: list[Path]) -> float:
    """To write these files' bytes, and to compress the images that are not copies of others."""
    seconds = 0.0
    with TemporaryDirectory() as folder:
        for number, path in enumerate(files):
            copied = any(part.endswith((".ica", "_stacks")) for part in path.parts)
            for chunk in _chunks(path, igzip.open) if path.suffix == ".gz" and not copied else ():
                seconds += _timed(isal_zlib.compress, chunk, 1)
            with Path(folder, str(number)).open("wb") as copy:
                seconds += sum(_timed(copy.write, chunk) for chunk in _chunks(path, open))
    return seconds


def _timed(function, *arguments) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


@cache
def flops_per_second() -> float:
    square = np.ones((1500, 1500), np.float32)
    with using_cores(1):
        best = min(_timed(np.matmul, square, square.copy()) for _ in range(5))
    return 2 * len(square) ** 3 / best


def product_seconds(case: Case, order, **settings) -> dict[str, float]:
    """Each run's Gram matrix, the sweeps that ICA really makes, and each run's own maps."""
    flops = {"ica": [], "subjects": []}

    def counting(kind: str):
        def counted(samples, rows, nonlinearity):
            flops[kind].append(4 * samples.size * len(rows))
            return sweep.sweep(samples, rows, nonlinearity)

        return counted

    with (
        patch.object(ica, "sweep", counting("ica")),
        patch.object(subject, "sweep", counting("subjects")),
    ):
        summary = SpatialICA(order, tr=case.tr, **settings).fit(case.source).summary_
    values = summary.voxels * summary.volumes
    flops["gram"] = [values * summary.volumes / len(case.files)]
    flops["subjects"].append(4 * values * summary.order * case.group)
    return {kind: sum(counts) / flops_per_second() for kind, counts in flops.items()}
