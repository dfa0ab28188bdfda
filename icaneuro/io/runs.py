"""One run: its files and what their headers say."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from icaneuro.errors import InputError
from icaneuro.io.geometry import Geometry, Grid
from icaneuro.io.headers import Source, Stored, is_gifti, open_image
from icaneuro.io.sidecars import repetition_time
from icaneuro.io.volumes import check_complete

Files = tuple[Path, ...]  # of one run: an image, a series of 3D images, or a GIFTI pair

MIN_VOLUMES = 10
# SPM's realignment writes each volume's head position into its header.
LARGEST_HEAD_MOVE_MM = 30
PARTNERS = {".img": [".hdr", ".mat"], ".head": [".BRIK", ".BRIK.gz"], ".par": [".REC"]}


class Run(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    name: str  # path and prefix within the results folder
    id: str  # safe in file names and wildcards
    files: Files
    volumes: int
    locations: int
    repetition_time: float | None = None
    repetition_time_source: str = "none was found"
    mask: Path | None = None
    confounds: Path | None = None
    events: Path | None = None
    subject: str = ""
    space: str = ""
    columns: dict[str, str] = {}
    # What the Python interface was given in place of files.
    images: tuple[Any, ...] = Field((), exclude=True, repr=False)
    mask_image: Any = Field(None, exclude=True, repr=False)
    confound_columns: dict[str, Any] = Field({}, exclude=True, repr=False)

    @property
    def sources(self) -> list[Path]:
        """Every file that the run's data come from."""
        given = [*self.files, *filter(None, (self.mask, self.confounds, self.events))]
        images = [*self.files, *filter(None, [self.mask])]
        partners = [
            path.with_suffix(end)
            for path in images
            for end in PARTNERS.get(path.suffix.lower(), [])
        ]
        described = [self.confounds.with_suffix(".json")] if self.confounds else []
        return given + [path for path in partners + described if path.exists()]

    @property
    def label(self) -> str:
        """What messages call the run."""
        return describe_files(self.files) if self.files else self.name

    def open(self) -> list[Stored]:
        parts = open_series(self.images or self.files)
        found = sum(part.volumes for part in parts), parts[0].geometry.size
        if found != (self.volumes, self.locations):
            raise InputError(f"{self.label}: changed during the analysis. Run the command again.")
        return parts


def describe_files(files: Sequence[Path]) -> str:
    return str(files[0]) if len(files) == 1 else f"{files[0]} ... {files[-1].name}"


def run_id(name: str) -> str:
    readable = re.sub(r"[^A-Za-z0-9_-]+", "-", name.rpartition("/")[2])[:60].strip("-")
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    return f"{readable or 'run'}-{digest}"


def open_series(sources: Sequence[Source]) -> list[Stored]:
    """The images of one run, checked to be on one grid."""
    if isinstance(sources[0], Path) and is_gifti(sources[0]):
        sources = sources[:1]
    parts = [open_image(source) for source in sources]
    for part in parts:
        if len(parts) > 1 and part.volumes > 1:
            raise InputError(f"{part.name}: a 4D image among 3D volumes. Give it as its own run.")
        if not _same_acquisition(parts[0].geometry, part.geometry):
            raise InputError(
                f"{part.name}: its grid ({part.geometry.describe()}) is not that of the series "
                f"({parts[0].geometry.describe()}), or lies elsewhere. Give the volumes of one run."
            )
    return parts


def _same_acquisition(first: Geometry, other: Geometry) -> bool:
    if not (isinstance(first, Grid) and isinstance(other, Grid)):
        return first.matches(other)
    return first.shape == other.shape and (
        np.array_equal(first.affine, other.affine)
        or (
            np.array_equal(first.orientation, other.orientation)
            and np.abs(first.voxel_mm / other.voxel_mm - 1).max() < 1e-3
            and first.distance_mm(other) < LARGEST_HEAD_MOVE_MM
        )
    )


def describe_run(
    name: str, sources: Sequence[Source], tr: Any, **known: Any
) -> tuple[Run, Geometry]:
    """Read the headers of a run. `tr` is a number of seconds, or else is looked for."""
    parts = open_series(sources)
    for part in parts:
        check_complete(part)
    in_files = all(isinstance(source, Path) for source in sources)
    files = tuple(sources) if in_files else ()
    label = describe_files(files) if files else name
    volumes = sum(part.volumes for part in parts)
    if volumes < MIN_VOLUMES:
        found = "is a single 3D image" if volumes == 1 else f"has only {volumes} volumes"
        raise InputError(
            f"{label}: {found}, and ICA needs a series of at least {MIN_VOLUMES}. Give a whole "
            "run: a 4D image, or the folder that holds its volumes."
        )
    time, origin = repetition_time(tr, files, parts[0].repetition_time)
    run = Run(
        name=name,
        id=run_id(name),
        files=files,
        images=() if in_files else tuple(sources),
        volumes=volumes,
        locations=parts[0].geometry.size,
        repetition_time=time,
        repetition_time_source=origin,
        **known,
    )
    return run, parts[0].geometry


def run_from_images(
    images: Any, tr: Any = None, mask: Any = None, confounds: Any = None, name: str = "run/run"
) -> Run:
    """A run from an image, a path, or a list of 3D ones.

    `mask` is a path or an image. `confounds` is a path, a data frame, a mapping of columns or a
    (volumes, n) array, whose columns are then named confound_1, confound_2, ...
    """
    listed = isinstance(images, list | tuple) and not any(hasattr(x, "darrays") for x in images)
    sources = [Path(x) if isinstance(x, str) else x for x in (images if listed else [images])]
    if not sources:
        raise InputError("The list of images is empty. Give a 4D image or a list of 3D images.")
    known: dict[str, Any] = {}
    if mask is not None and not (isinstance(mask, str) and mask == "auto"):
        known["mask" if isinstance(mask, str | Path) else "mask_image"] = mask
    if isinstance(confounds, str | Path):
        known["confounds"] = confounds
    elif confounds is not None:
        known["confound_columns"] = _columns(confounds)
    return describe_run(name, sources, tr, **known)[0]


def _columns(confounds: Any) -> dict[str, Any]:
    try:
        if hasattr(confounds, "keys"):
            return {str(name): np.asarray(confounds[name], float) for name in confounds}
        columns = np.atleast_2d(np.asarray(confounds, float).T)
    except (TypeError, ValueError) as error:
        raise InputError(f"The confounds are not numbers ({error}). Give numbers.") from None
    return {f"confound_{number}": column for number, column in enumerate(columns, 1)}
