"""Maps in and out, in the format of the scan that they belong to."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from icaneuro.core.arrays import Indices, Matrix, Vector
from icaneuro.errors import InputError
from icaneuro.io.files import atomic
from icaneuro.io.geometry import Geometry, Grayordinates, Grid, Space
from icaneuro.io.headers import Source, Stored, open_image
from icaneuro.io.packed import pack_header, pack_volumes, write_packed
from icaneuro.io.resampling import resample
from icaneuro.io.volumes import check_complete, chunks_of, read_whole

LEAST_OVERLAP = 0.5


def write_maps(
    stem: Path,
    space: Space,
    values: Matrix,
    *,
    dtype: Any = np.float32,
    repetition_time: float | None = None,
) -> list[Path]:
    """Write (n, voxels) or (voxels,), adding the format's extension to `stem`."""
    count = len(values) if values.ndim == 2 else None
    return write_volumes(stem, space, np.atleast_2d(values), count, dtype, repetition_time)


def write_volumes(
    stem: Path,
    space: Space,
    volumes: Iterable[Vector],
    count: int | None,
    dtype: Any = np.float32,
    repetition_time: float | None = None,
) -> list[Path]:
    """Write `count` vectors of (voxels,) as they come. A count of None makes a 3D image."""
    geometry = space.geometry
    if isinstance(geometry, Grid):
        header = geometry.header(count, dtype, repetition_time)
        return [write_packed(stem, pack_header(header), pack_volumes(space, volumes, dtype))]
    values = np.fromiter(volumes, np.dtype((np.float32, (space.voxels,))), count or 1)
    image = space.image(values, repetition_time)
    if isinstance(geometry, Grayordinates):
        extension = ".dtseries.nii" if repetition_time else ".dscalar.nii"
        images = {stem.with_name(stem.name + extension): image}
    else:
        images = dict(zip(gifti_paths(stem), image, strict=True))
    for path, image in images.items():
        with atomic(path) as temporary:
            image.to_filename(temporary)
    return list(images)


def find_written(stem: Path) -> Path:
    """The file that `write_maps` made for `stem`; of a GIFTI pair, the left."""
    extensions = (".nii.gz", ".dscalar.nii", ".dtseries.nii")
    paths = [*(stem.with_name(stem.name + end) for end in extensions), gifti_paths(stem)[0]]
    for path in paths:
        if path.exists():
            return path
    raise InputError(f"{paths[0]}: no such file. Run the analysis again to restore it.")


def open_maps(source: Source) -> tuple[Geometry, Matrix]:
    """An image's geometry and its (n, size) values, with 0 for NaN and infinity."""
    stored = open_image(source)
    return stored.geometry, _finite(read_whole(stored))


def read_maps(source: Source, onto: Space, labels: bool = False) -> Matrix:
    """(n, voxels) as float32, resampled from another grid; `labels` are never averaged."""
    stored = open_image(source)
    check_complete(stored)
    geometry, target = stored.geometry, onto.geometry
    positions = geometry.stored_positions()
    if geometry.matches(target):
        wanted = positions[onto.locations]
        return _finite(np.concatenate([chunk.take(wanted) for chunk in chunks_of(stored)]))
    if not (isinstance(geometry, Grid) and isinstance(target, Grid)):
        raise _in_another_space(stored, target)
    filled = np.zeros(geometry.size, bool)
    maps = []
    for chunk in chunks_of(stored):
        values = _finite(chunk.take(positions))
        filled |= values.any(axis=0)
        maps.append(resample(values, geometry, target, onto.locations, nearest=labels))
    if _overlap(filled, geometry, target, onto.locations) < LEAST_OVERLAP:
        raise _in_another_space(stored, target)
    return np.concatenate(maps)


def _overlap(filled: Vector, grid: Grid, target: Grid, locations: Indices) -> float:
    """The share of the smaller region that lies in the other, within the target's field of view."""
    in_view = resample(filled[None], grid, target, np.arange(target.size), nearest=True)[0]
    return float(in_view[locations].sum() / max(min(in_view.sum(), len(locations)), 1))


def _in_another_space(stored: Stored, target: Geometry) -> InputError:
    return InputError(
        f"{stored.name}: this image ({stored.geometry.describe()}) does not lie on the brain of "
        f"the data ({target.describe()}). Use one that is in the same space."
    )


def _finite(values: Matrix) -> Matrix:
    values[~np.isfinite(values)] = 0
    return values


def gifti_paths(stem: Path) -> list[Path]:
    start, mark, end = stem.name.rpartition("_desc-")
    before, after = (start, mark + end) if mark else (end, "")
    return [stem.with_name(f"{before}_hemi-{side}{after}.func.gii") for side in "LR"]
