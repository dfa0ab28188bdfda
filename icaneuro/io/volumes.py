"""An image's data, a few volumes at a time, decompressed once and left in the file's own type."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from isal import igzip
from nibabel.arrayproxy import ArrayProxy

from icaneuro.config.text import file_size
from icaneuro.core.arrays import Flags, Indices, Matrix
from icaneuro.core.parallel import blocks, stream
from icaneuro.errors import InputError
from icaneuro.io.headers import Stored, hemisphere_rows, time_is_first, unreadable

CHUNK_VALUES = 2**21


@dataclass(frozen=True)
class Chunk:
    raw: Matrix  # (volumes, size) in the file's order and type
    slope: Any = 1.0  # a number, or (volumes, 1)
    intercept: float = 0.0

    def __len__(self) -> int:
        return len(self.raw)

    def rows(self, chosen: Flags) -> Chunk:
        if chosen.all():
            return self
        slope = self.slope[chosen] if np.ndim(self.slope) else self.slope
        return Chunk(self.raw[chosen], slope, self.intercept)

    @np.errstate(over="ignore", invalid="ignore")  # such voxels are left out later
    def values(self, part: slice = slice(None)) -> Matrix:
        """(volumes, size) as float32, or a part of each volume."""
        return self._scale(self.raw[:, part].astype(np.float32))

    @np.errstate(over="ignore", invalid="ignore")
    def take(self, positions: Indices, out: Matrix | None = None) -> Matrix:
        """(volumes, positions) as float32. Gathering comes first, so less is converted."""
        if out is None:
            out = np.empty((len(self), len(positions)), np.float32)
        for row, volume in zip(out, self.raw, strict=True):
            row[:] = volume.take(positions, mode="clip")
        return self._scale(out)

    def _scale(self, values: Matrix) -> Matrix:
        if np.any(self.slope != 1):
            values *= np.asarray(self.slope, np.float32)
        if self.intercept:
            values += np.float32(self.intercept)
        return values


def chunks_of(stored: Stored) -> Iterator[Chunk]:
    try:
        yield from _chunks(stored)
    except MemoryError:
        raise
    except Exception as error:  # each codec and format fails in its own way
        raise unreadable(stored.name, error) from None


def placed(chunks: Iterable[Chunk], matrix: Matrix) -> Iterator[tuple[Chunk, Matrix]]:
    """Each chunk, with the rows of a (volumes, n) matrix that are its own."""
    filled = 0
    for chunk in chunks:
        yield chunk, matrix[filled : filled + len(chunk)]
        filled += len(chunk)


def check_complete(stored: Stored) -> None:
    """Refuse a file that holds less than its header claims. A whole file is not read for this."""
    proxy: Any = getattr(stored.image, "dataobj", None)
    if not _in_plain_file(proxy):
        return
    path = Path(proxy.file_like)
    needed = proxy.offset + stored.volumes * stored.geometry.size * proxy.dtype.itemsize
    held = file_size(path)
    if _is_gzip(path):
        held = _unzipped_size(path, needed)
    elif path.suffix.lower() in (".bz2", ".zst"):
        return
    if held < needed:
        raise InputError(
            f"{path}: the header claims {needed:,} bytes, and the file holds {held:,}. It is cut "
            "short or damaged: copy it again."
        )


def _unzipped_size(path: Path, expected: int) -> int:
    # A gzip file ends with its size. Only one that is cut, padded or in parts needs counting.
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 4, 0))
        if int.from_bytes(file.read(), "little") == expected % 2**32:
            return expected
    try:
        with igzip.open(path) as stream:
            return sum(map(len, iter(lambda: stream.read(2**22), b"")))
    except Exception as error:
        raise unreadable(str(path), error) from None


def _is_gzip(path: Path) -> bool:
    return path.suffix.lower() in (".gz", ".mgz")


def _in_plain_file(proxy: Any) -> bool:
    return isinstance(proxy, ArrayProxy) and isinstance(proxy.file_like, str | Path)


def _chunks(stored: Stored) -> Iterator[Chunk]:
    image, size = stored.image, stored.geometry.size
    parts = blocks(stored.volumes, max(CHUNK_VALUES // size, 1))
    if isinstance(image, tuple):
        left, right = (hemisphere_rows(side) for side in image)
        yield from (Chunk(np.hstack([left[part], right[part]])) for part in parts)
        return
    data = image.dataobj
    if isinstance(image, nib.Cifti2Image):
        # CIFTI stores each grayordinate's series in one piece, so volumes come from a memory map.
        proxied = isinstance(data, ArrayProxy)
        raw, scale = (data.get_unscaled(), (data.slope, data.inter)) if proxied else (data, ())
        yield from (Chunk(np.ascontiguousarray(raw[part]), *scale) for part in parts)
    elif _in_plain_file(data):
        yield from _streamed(data, size, parts)
    elif time_is_first(image):
        yield from (Chunk(np.reshape(data[part], (-1, size), order="F")) for part in parts)
    else:
        values = np.asanyarray(data)
        values = values.reshape(*values.shape[:3], stored.volumes)
        yield from (Chunk(values[..., part].T.reshape(-1, size)) for part in parts)


def _streamed(proxy: Any, size: int, parts: list[slice]) -> Iterator[Chunk]:
    path = Path(proxy.file_like)
    per_volume = getattr(proxy, "scaling", None)  # AFNI
    with igzip.open(path) if _is_gzip(path) else nib.openers.ImageOpener(str(path)) as stream:
        stream.seek(proxy.offset)
        for part in parts:
            wanted = (part.stop - part.start) * size * proxy.dtype.itemsize
            if len(content := stream.read(wanted)) != wanted:
                raise EOFError(f"the data end before volume {part.stop}")
            raw = np.frombuffer(content, proxy.dtype).reshape(-1, size)
            slope = proxy.slope if per_volume is None else per_volume[part, None]
            yield Chunk(raw, slope, proxy.inter)
        while _is_gzip(path) and stream.read(2**16):
            pass  # the checksum is only compared at the end


def read_whole(stored: Stored, locations: Indices | None = None) -> Matrix:
    """(volumes, locations) as float32, by default at every location."""
    check_complete(stored)
    positions = stored.geometry.stored_positions()
    positions = positions if locations is None else positions[locations]
    values = np.empty((stored.volumes, len(positions)), np.float32)
    list(stream(lambda pair: pair[0].take(positions, pair[1]), placed(chunks_of(stored), values)))
    return values
