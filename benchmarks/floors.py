"""The least that a job could take here: decompressing its files, and its matrix products."""

import time
from pathlib import Path
from unittest.mock import patch

import numpy as np
from isal import igzip

from benchmarks.cases import Case
from icaneuro import SpatialICA
from icaneuro.core import ica
from icaneuro.core.parallel import using_cores


def read_seconds(files: list[Path]) -> float:
    """On one core, since a gzip stream cannot be shared."""
    start = time.perf_counter()
    for path in files:
        with igzip.open(path) as stream:
            while stream.read(2**22):
                pass
    return time.perf_counter() - start


def flops_per_second() -> float:
    square, best = np.ones((1500, 1500), np.float32), np.inf
    with using_cores(1):
        for _ in range(5):
            start = time.perf_counter()
            square @ square.copy()
            best = min(best, time.perf_counter() - start)
    return 2 * len(square) ** 3 / best


def product_flops(case: Case) -> float:
    """A Gram matrix for each run, and the sweeps that ICA really makes."""
    sweep, flops = ica.sweep, []

    def counted(samples, rows, nonlinearity):
        flops.append(4 * samples.size * len(rows))
        return sweep(samples, rows, nonlinearity)

    with patch.object(ica, "sweep", counted):
        summary = SpatialICA(case.order, tr=case.tr).fit(case.source).result_.summary
    return sum(flops) + summary.voxels * summary.volumes**2 / len(case.files)
