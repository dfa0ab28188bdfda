"""Maps in and out, in the format of the scan that they belong to."""

import struct
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from isal import isal_zlib

from icaneuro.core.arrays import Indices, Matrix, Vector
from icaneuro.core.parallel import spread
from icaneuro.errors import InputError
from icaneuro.io.files import atomic
from icaneuro.io.geometry import Geometry, Grayordinates, Grid, Space
from icaneuro.io.headers import Source, Stored, open_image
from icaneuro.io.resampling import resample
from icaneuro.io.volumes import check_complete, chunks_of, read_whole

GZIP_START = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"  # no name and no date, so the bytes are reproducible
LAST_BLOCK = b"\x03\0"
VOLUMES_AT_ONCE = 8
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
        path = stem.with_name(stem.name + ".nii.gz")
        header = geometry.header(count, dtype, repetition_time)
        _write_nifti(path, header, geometry.stored_positions()[space.locations], iter(volumes))
        return [path]
    values = np.fromiter(volumes, np.dtype((np.float32, (space.voxels,))), count or 1)
    image = space.image(values, repetition_time)
    if isinstance(geometry, Grayordinates):
        extension = ".dtseries.nii" if repetition_time else ".dscalar.nii"
        images = {stem.with_name(stem.name + extension): image}
    else:
        images = dict(zip(_gifti_paths(stem), image, strict=True))
    for path, image in images.items():
        with atomic(path) as temporary:
            image.to_filename(temporary)
    return list(images)


def find_written(stem: Path) -> Path:
    """The file that `write_maps` made for `stem`; of a GIFTI pair, the left."""
    extensions = (".nii.gz", ".dscalar.nii", ".dtseries.nii")
    paths = [*(stem.with_name(stem.name + end) for end in extensions), _gifti_paths(stem)[0]]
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


def _gifti_paths(stem: Path) -> list[Path]:
    start, mark, end = stem.name.rpartition("_desc-")
    before, after = (start, mark + end) if mark else (end, "")
    return [stem.with_name(f"{before}_hemi-{side}{after}.func.gii") for side in "LR"]


def _write_nifti(path: Path, header: Any, positions: Indices, volumes: Iterator[Vector]) -> None:
    """One gzip stream whose volumes are compressed apart, so that cores can share them."""
    size = int(np.prod(header.get_data_shape()[:3]))

    def pack(values: Vector) -> tuple[bytes, int, int]:
        volume = np.zeros(size, header.get_data_dtype())
        volume[positions] = values
        return _deflate(volume.view(np.uint8).data)

    start = BytesIO()
    header.set_slope_inter(1, 0)
    header.write_to(start)
    pieces, checksum, total = [_deflate(start.getvalue())], 0, 0
    with atomic(path) as temporary, temporary.open("wb") as file:
        file.write(GZIP_START)
        while pieces:
            for packed, crc, length in pieces:
                file.write(packed)
                checksum, total = isal_zlib.crc32_combine(checksum, crc, length), total + length
            pieces = spread(pack, list(islice(volumes, VOLUMES_AT_ONCE)))
        file.write(LAST_BLOCK + struct.pack("<II", checksum, total % 2**32))


def _deflate(data: Any) -> tuple[bytes, int, int]:
    packer = isal_zlib.compressobj(1, wbits=-15)
    packed = packer.compress(data) + packer.flush(isal_zlib.Z_SYNC_FLUSH)
    return packed, isal_zlib.crc32(data), len(data)
