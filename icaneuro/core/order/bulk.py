"""The eigenvalues that noise alone makes, and how many stand above them.

Independent voxels give the Marchenko-Pastur law. Smooth noise has fewer effective voxels, which
widens the bulk, and a longer upper tail. Both are read from the bulk's own moments.
"""

from dataclasses import dataclass

import numpy as np

from icaneuro.core.arrays import Vector

MARGIN = 3  # Tracy-Widom scales above the edge; noise passes about once in 500 scans
LEAST_BULK = 4
# Of the way from the mean to the edge. A long run's scatter is less than the law's own error.
LEAST_SCALE = 0.013

_POWERS = np.arange(1, 201)
_POINTS = np.linspace(0.005, 0.98, 196)[:, None] ** (_POWERS - 1)


@dataclass(frozen=True)
class Bulk:
    mean: float
    ratio: float  # dimensions per effective voxel
    dimensions: int
    edge: float
    scale: float  # of the largest noise eigenvalue's scatter about the edge

    @property
    def effective_voxels(self) -> float:
        return self.dimensions / self.ratio

    def threshold(self, margin: float = MARGIN) -> float:
        return self.edge + margin * self.scale


def fit_bulk(eigenvalues: Vector, voxels: int) -> Bulk:
    """Fit the noise law to descending eigenvalues, leaving out any far below the rest.

    Those are directions that earlier cleaning weakened, and they would widen the fit.
    """
    kept, seen = len(eigenvalues), set()
    while kept not in seen:
        seen.add(kept)
        bulk = _fit_moments(eigenvalues[:kept], voxels)
        floor = bulk.mean * max(1 - np.sqrt(bulk.ratio), 0) ** 2 - bulk.scale
        kept = max(int((eigenvalues >= floor).sum()), LEAST_BULK)
    return bulk


def _fit_moments(eigenvalues: Vector, voxels: int) -> Bulk:
    count, mean = len(eigenvalues), float(eigenvalues.mean())
    deviations = eigenvalues / mean - 1
    ratio = max(float((deviations**2).sum()) / (count - 1), count / voxels)
    # Noise smoothed by a Gaussian in d dimensions has free cumulants
    # ratio^(n-1) (2^(n-1) / n)^(d/2), so the third moment gives d. No smoothing is d = 0.
    skew = np.clip((deviations**3).mean() / ratio**2, 1, (4 / 3) ** 1.5)
    half_d = np.log(skew) / np.log(4 / 3)
    # The edge is the minimum of the inverse of the law's Cauchy transform.
    edge = (_POINTS @ _POWERS**-half_d + ratio * 2**half_d / _POINTS[:, 1]).min()
    root = np.sqrt(ratio)
    scale = max(edge * root / ((1 + root) * count) ** (2 / 3), LEAST_SCALE * (edge - 1))
    return Bulk(mean, ratio, count, float(mean * edge), float(mean * scale))


def count_above(eigenvalues: Vector, start: int, voxels: int, margin: float = MARGIN) -> int:
    """How many descending eigenvalues pass the bulk fitted to all but the first `start`."""
    above = (eigenvalues > fit_bulk(eigenvalues[start:], voxels).threshold(margin)).sum()
    return min(int(above), len(eigenvalues) - LEAST_BULK, voxels // 2)


def settled_count(eigenvalues: Vector, start: int, voxels: int, margin: float = MARGIN) -> int:
    """Repeat `count_above` until the count stands."""
    seen = set()
    while start not in seen:
        seen.add(start)
        start = count_above(eigenvalues, start, voxels, margin)
    return start


def noise_variances(eigenvalues: Vector, ratio: float) -> Vector:
    """How much of each eigenvalue is noise, where the bulk's mean is 1.

    It is more than 1 for a weak component, because PCA leans towards the noise that adds to it.
    """
    excess = eigenvalues - 1 - ratio
    signal = (excess + np.sqrt(np.maximum(excess**2 - 4 * ratio, 0))) / 2
    leaning = (1 + ratio / np.maximum(signal, np.sqrt(ratio))) ** 2
    return np.minimum(leaning, eigenvalues)
