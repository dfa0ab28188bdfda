"""Arrays as text for a page. scripts/maps.js is the inverse."""

from base64 import b64encode
from typing import Any

import numpy as np
from isal import isal_zlib

from icaneuro.core.arrays import Flags, Indices, Vector

# A map takes a byte per voxel. Codes below KEPT are even steps around ZERO, for the voxels that
# the threshold removed. Then come LEVELS positive and LEVELS negative sizes in a geometric series.
# So the code itself says whether a voxel was kept, and rounding moves none across the threshold.
ZERO, KEPT, LEVELS = 31, 64, 96
SPAN = 1000  # of the series at most, since it cannot start at 0
USUAL_REACH = 3  # of z below a threshold


def pack(values: Vector, dtype: Any) -> str:
    raw = np.ascontiguousarray(values, np.dtype(dtype).newbyteorder("<"))
    # At levels 1 and 2, the same data do not always give the same bytes.
    return b64encode(isal_zlib.compress(raw.data, 3)).decode()


def pack_differences(values: Indices) -> str:
    """Places mostly count up, so their differences compress far better than they do."""
    return pack(np.diff(values, prepend=0), np.int32)


def pack_map(values: Vector, kept: Flags, step: float) -> dict[str, Any]:
    """A map whose voxels below the threshold are rounded to about `step`."""
    places = np.flatnonzero(kept)
    rest = values.astype(np.float32)
    strong, rest[places] = rest[places], 0
    reach = float(max(rest.max(), -rest.min()))
    # Given maps come in any unit, and small ones need small steps.
    step = max(step * min(reach / USUAL_REACH, 1), reach / ZERO) or step
    rest /= step
    rest += ZERO + 0.5
    codes = rest.astype(np.uint8)

    sizes = np.abs(strong).clip(np.abs(strong).max(initial=0) / SPAN)
    least = float(sizes.min()) if len(sizes) else reach or 1
    most = max(float(sizes.max(initial=0)), 1.01 * least)
    levels = np.rint((LEVELS - 1) * np.log(sizes / least) / np.log(most / least))
    codes[places] = KEPT + levels + LEVELS * (strong < 0)
    return {
        "codes": pack(codes, np.uint8),
        "step": step,
        "least": least,
        "most": most,
        "above": rounded(strong[strong > 0].min(initial=np.inf), 9),
        "below": rounded(strong[strong < 0].max(initial=-np.inf), 9),
    }


def rounded(values: Any, decimals: int) -> Any:
    """Nested lists with short numbers. NaN and infinity become None, which JSON can hold."""
    numbers = np.asarray(values, np.float64).round(decimals)
    return np.where(np.isfinite(numbers), numbers, np.array(None)).tolist()
