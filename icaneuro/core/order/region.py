"""Signal in a region that holds few independent voxels, such as a smoothed thalamus.

There the noise's smoothest patterns make large eigenvalues far apart, which look like sources and
come back in any half. What gives them away is time: they have the spectrum of the rest of the
noise. So a direction is signal only if it is slower than that, or far above any such pattern.
"""

import numpy as np

from icaneuro.core.arrays import Flags, Matrix, Vector
from icaneuro.core.order.bulk import fit_bulk

FEW_INDEPENDENT_VOXELS = 100  # with fewer, the order is found here
DOUBTFUL_VOXELS = 400  # with fewer, the usual order may count a pattern, so verdicts ask more
PAIRS = 5000  # of neighbours, to measure smoothness on
MOST_CANDIDATES = 16
SLOW_FRACTION = 1 / 3  # of the modes
FALSE_ALARMS = 0.002  # the chance that any direction of pure noise passes for slow
# The first of n patterns leads the law of the rest by more than its margin, the more so the fewer
# they are. Taking k for signal lowers that law by about 5 k / n, for Gaussian smoothing in 3D.
LEAD, LEAD_OF_FEW, LEAD_PER_SIGNAL = 1.5, 10, 5


def independent_voxels(data: Matrix) -> float:
    """How many the (volumes, voxels) data hold, if their smoothness is Gaussian in 3D.

    Consecutive voxels are mostly neighbours, and the median passes over those that are not.
    """
    first = np.arange(0, data.shape[1] - 1, max(data.shape[1] // PAIRS, 1))
    # Changes from one volume to the next hold little of the slow signal, which is smoother.
    a, b = (np.diff(data[:, voxels], axis=0) for voxels in (first, first + 1))
    squares = np.einsum("tv,tv->v", a, a, dtype=float) * np.einsum("tv,tv->v", b, b, dtype=float)
    r = np.median(np.einsum("tv,tv->v", a, b) / np.sqrt(np.where(squares > 0, squares, 1)))
    kernel_variance = -1 / (4 * np.log(np.clip(r, 1e-6, 1 - 1e-6)))
    return float(data.shape[1] / max((2 * np.pi * kernel_variance) ** 1.5, 1))


def candidates(rank: int) -> int:
    """How many leading axes may be signal. The noise is measured on the rest."""
    return max(min(MOST_CANDIDATES, rank // 4), 1)


def ceiling(eigenvalues: Vector, voxels: int) -> float:
    """The variance that no pattern of the noise reaches: the level in the last wide gap."""
    for count in range(min(len(eigenvalues), voxels) // 2, -1, -1):
        bulk = fit_bulk(eigenvalues[count:], voxels)
        lead = LEAD + (LEAD_OF_FEW + LEAD_PER_SIGNAL * count) / bulk.effective_voxels
        level = lead * bulk.threshold()
        if count and eigenvalues[count - 1] > level:
            break
    return level


def slower_than_noise(courses: Matrix, rotation: Matrix) -> Flags:
    """Which whitened (modes, n) time courses have more slow power than noise would give them.

    Maps are found without regard to the order of the modes, so in noise a course points anywhere,
    and its slow share follows a beta law. The axes just past the candidates give that law's mean.
    """
    from scipy.special import betainc

    rank, count = len(courses), candidates(len(courses))
    slow = round(SLOW_FRACTION * rank)
    typical = float((rotation[:slow, count : 3 * count] ** 2).sum(axis=0).mean())
    typical = max(typical, slow / rank)
    share = (courses[:slow] ** 2).sum(axis=0) / (courses**2).sum(axis=0)
    p = betainc((1 - typical) * rank / 2, typical * rank / 2, 1 - share)
    return p < FALSE_ALARMS / count


def region_order(eigenvalues: Vector, rotation: Matrix, voxels: int) -> int:
    """The leading axes up to the last that is signal. A source spreads over several of them."""
    count = candidates(len(eigenvalues))
    signal = eigenvalues > ceiling(eigenvalues, voxels)
    signal[:count] |= slower_than_noise(rotation[:, :count], rotation)
    return int(np.flatnonzero(signal).max(initial=-1)) + 1
