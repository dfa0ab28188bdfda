"""Which volumes and voxels hold no scan: blank, repeated, only noise, or resampling dust.

Volumes are judged first, on a sample of voxels through the whole run. Voxels are then judged on
their extremes over the sound volumes.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from icaneuro.core.arrays import Flags, Indices, Matrix, Vector, centre, unit_rows

SAMPLED_VOXELS = 4096
FEWEST_VOXELS = 20  # that vary, for a verdict on volumes
REFERENCE_VOLUMES = 48
LARGEST_VALUE = 1e15  # some tools mark missing voxels with a huge number, whose square overflows
BACKGROUND_LEVEL = 0.4  # of the brain's median
# In median absolute deviations over time, of which an SD is 1.5.
MEAN_IMAGE_MADS = 4  # magnitude noise stands 3 above zero, and demeaned data 0
CLEAR_MADS = 12  # no fluctuation goes this far
# Shares of a voxel's usual value. Motion takes the brain's edge down to the level of the air, so a
# faint value is blank only where a large part of the volume is faint.
ZERO_LEVEL, FAINT_LEVEL, DIM_LEVEL = 0.01, 0.1, 0.5
LARGE_PART, NEARLY_ALL = 0.1, 0.9  # of the brain
DUST_RANGE = 0.05  # of the usual range of a voxel's values
# Correlations of a volume with the run's median image.
CLEAR_LIKENESS, NO_LIKENESS = 0.8, 0.2


def is_usable(values: Matrix) -> Flags:
    """False for NaN and infinity too."""
    return np.abs(values) < LARGEST_VALUE


def background_limit(levels: Vector) -> float:
    """The level that is a fixed share of the median of all that lies above it."""
    ordered = np.sort(levels)
    capped = np.minimum(ordered, ordered[-1 - len(ordered) // 50])  # a few voxels may be huge
    start, tried = int(np.searchsorted(ordered, capped.mean(dtype=float))), set()
    while start not in tried:
        tried.add(start)
        limit = BACKGROUND_LEVEL * float(ordered[(start + len(ordered) - 1) // 2])
        start = int(np.searchsorted(ordered, limit))
    return limit


def spaced(locations: Indices) -> Indices:
    """The sample to judge volumes on. Steps of the golden ratio favour no row and no slice."""
    if len(locations) <= SAMPLED_VOXELS:
        return locations
    shares = np.sort(np.arange(SAMPLED_VOXELS) * (5**0.5 - 1) / 2 % 1)
    return locations[(shares * len(locations)).astype(np.intp)]


@dataclass(frozen=True)
class Screening:
    """The verdict on each volume of a run."""

    faults: dict[str, Flags]  # (volumes,) by kind; no volume has two
    gaps: Vector  # (volumes,) the share of the brain that is blank
    clear_level: float = np.inf  # a voxel this bright never comes near zero by itself

    @classmethod
    def none(cls, volumes: int) -> Screening:
        return cls({}, np.zeros(volumes))

    @cached_property
    def sound(self) -> Flags:
        return ~np.any([np.zeros(len(self.gaps), bool), *self.faults.values()], axis=0)

    def fullest(self, count: int) -> Flags:
        """The first sound volumes that show the whole brain, or the most of it."""
        ranks = np.argsort(np.where(self.sound, self.gaps.round(2), np.inf), kind="stable")
        return self.sound & np.isin(np.arange(len(ranks)), ranks[:count])


def screen_volumes(sample: Matrix) -> Screening:
    """Judge (volumes, voxels) data, which may include background."""
    usable = is_usable(sample)
    sample = np.where(usable, sample, 0)
    blank, repeated = _blank(sample), _repeated(sample)
    repeated &= ~blank
    left = ~(blank | repeated)
    if left.sum() < 2:  # nothing varies, which the voxels will show
        return Screening.none(len(sample))
    level, mad = _usual(sample[left])
    if (mad > 0).sum() < FEWEST_VOXELS:
        return Screening.none(len(sample))
    unlike = _unlike(sample, level, left)
    brain = (mad > 0) & (np.abs(level) >= background_limit(np.abs(level[mad > 0])))
    sample, level, mad = sample[:, brain], level[brain], mad[brain]
    has_mean = np.median(level / mad) > MEAN_IMAGE_MADS
    clear_level = CLEAR_MADS * float(np.median(mad)) if has_mean else np.inf

    holes = ~usable[:, brain] | _unnatural_zeros(sample, left)
    faint = sample < _floor(level, clear_level, FAINT_LEVEL)
    faint &= (faint.mean(axis=1) > LARGE_PART)[:, None]
    missing = holes | faint | (sample < _floor(level, clear_level, ZERO_LEVEL))
    low = holes | (sample < (DIM_LEVEL * level if has_mean else level - CLEAR_MADS * mad))
    gaps, dimmed = missing.mean(axis=1), low.mean(axis=1)
    blank |= left & (holes.mean(axis=1) > NEARLY_ALL)
    # Where one part is gone and another is whole, the voxels may be the smaller loss.
    in_parts = (gaps > dimmed / 2) & (gaps > LARGE_PART) & (dimmed < NEARLY_ALL)
    noise_only = left & ~blank & ~in_parts & ((dimmed > 0.5) | unlike)
    left &= ~(blank | noise_only)
    partly_blank = np.zeros(len(sample), bool)
    partly_blank[left] = _cheaper_than_voxels(missing[left])
    faults = {
        "blank": blank,
        "partly_blank": partly_blank,
        "noise_only": noise_only,
        "repeated": repeated,
    }
    return Screening(faults, gaps, clear_level)


def _blank(sample: Matrix) -> Flags:
    """Volumes with one value throughout, apart from zeros."""
    lowest, highest = sample.min(axis=1), sample.max(axis=1)
    value = np.where(highest == 0, lowest, highest)[:, None]
    return ((sample == value) | (sample == 0)).all(axis=1)


def _repeated(sample: Matrix) -> Flags:
    first: dict[int, int] = {}
    return np.array([first.setdefault(hash(x.tobytes()), t) != t for t, x in enumerate(sample)])


def _medians(rows: Matrix) -> Vector:
    """Of each row's numbers, which is 0 if it has none. Sorting is quicker than `nanmedian`."""
    middle = np.isfinite(rows).sum(axis=1) // 2
    return np.nan_to_num(np.sort(rows, axis=1)[np.arange(len(rows)), middle])


def _usual(sample: Matrix) -> tuple[Vector, Vector]:
    """Each voxel's median and median absolute deviation, without its zeros."""
    count = min(len(sample), REFERENCE_VOLUMES)
    series = sample[np.linspace(0, len(sample) - 1, count).astype(np.intp)].T.copy()
    series[series == 0] = np.nan
    level = _medians(series)
    return level, _medians(np.abs(series - level[:, None]))


def _unlike(sample: Matrix, level: Vector, among: Flags) -> Flags:
    """Volumes that lack the anatomy that the others show, however bright they are."""
    likeness = unit_rows(centre(sample)) @ unit_rows(centre(level))
    return (likeness < NO_LIKENESS) & (np.median(likeness[among]) > CLEAR_LIKENESS)


def _unnatural_zeros(sample: Matrix, among: Flags) -> Flags:
    """Zeros in volumes that have far more than others do, and than rounding would give."""
    zero, size = sample == 0, np.abs(sample)
    counts = zero.sum(axis=1)
    ones = (size == size.min(initial=np.inf, where=~zero)).sum(axis=1)
    return zero & (counts > 2 * np.maximum(np.quantile(counts[among], 0.1), ones) + 10)[:, None]


def _floor(level: Vector, clear_level: float, share: float) -> Vector:
    """The value below which a voxel is blank."""
    return np.where(level > clear_level, share * level, -np.inf)


def _cheaper_than_voxels(missing: Flags) -> Flags:
    """The volumes to give up so that the most values stay, when voxels with other gaps go too."""
    volumes, voxels = missing.shape
    if not missing.any():
        return np.zeros(volumes, bool)
    worst_first = np.argsort(-missing.sum(axis=1), kind="stable")
    gappy = missing[:, missing.any(axis=0)][worst_first]
    # A voxel is whole once all volumes up to the last with a gap in it have gone.
    mended = np.bincount(volumes - gappy[::-1].argmax(axis=0), minlength=volumes + 1).cumsum()
    values_left = (voxels - gappy.shape[1] + mended) * np.arange(volumes, -1, -1)
    return np.isin(np.arange(volumes), worst_first[: values_left.argmax()])


@np.errstate(invalid="ignore", over="ignore")
def screen_voxels(
    lowest: Vector, highest: Vector, mean: Vector, clear_level: float
) -> dict[str, Flags]:
    """By kind, the voxels to leave out, from their values in the sound volumes."""
    missing = ~(is_usable(lowest) & is_usable(highest))
    missing |= lowest < _floor(mean, clear_level, ZERO_LEVEL)
    constant = ~missing & (highest == lowest)
    dust = ~(missing | constant)
    if dust.any():
        peak, span = np.maximum(highest, -lowest)[dust], (highest - lowest)[dust]
        # Dust may be most of a mask, so the usual range is that of the voxels with large values.
        dust[dust] = span < DUST_RANGE * np.median(span[peak >= np.quantile(peak, 0.98) / 100])
    return {"missing": missing, "constant": constant, "dust": dust}
