"""BIDS file names, and the files that apply to a scan by their name."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path

from icaneuro.errors import InputError

IMAGE_END = re.compile(
    r"(\.dtseries\.nii|(\.func)?\.gii|\.nii|\.img|\.hdr|\.mg[hz]|\.mnc|\.head|\.brik)"
    r"(\.gz|\.bz2|\.zst)?$",
    re.IGNORECASE,
)

DERIVED = ("space", "cohort", "res", "den", "hemi", "desc", "variant")
VERSIONS = (*DERIVED, "echo", "part", "rec")
# Before version 1.2, fMRIPrep put the space after the suffix.
OLD_END = r"(?:_space-[^_.]+)?(?:_variant-[^_.]+)?(?:_preproc|\.[LR])"

_listings: ContextVar[dict[Path, list[str]] | None] = ContextVar("listings", default=None)


@contextmanager
def listing_folders_once() -> Iterator[None]:
    """A thousand runs may share a folder, and each looks in it several times."""
    token = _listings.set({})
    try:
        yield
    finally:
        _listings.reset(token)


def names_in(folder: Path) -> list[str]:
    """Sorted, without hidden files such as macOS's `._*`."""
    known = _listings.get()
    if known is None:
        known = {}
    if folder not in known:
        try:
            names = os.listdir(folder)  # noqa: PTH208 (a Path for each name is slow)
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}. Make the folder readable.") from None
        known[folder] = sorted(name for name in names if not name.startswith("."))
    return known[folder]


def stem(path: Path) -> str:
    return IMAGE_END.sub("", path.name)


def template(path: Path) -> str:
    """The same for names that differ only in their numbers."""
    return re.sub(r"\d+", "#", path.name)


def shared_start(names: list[str]) -> str:
    columns = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in columns)


def entities(name: str) -> dict[str, str]:
    """`sub-01_task-rest_bold.nii` gives sub: 01, task: rest."""
    return dict(re.findall(r"(?:^|_)([a-zA-Z]+)-([^_.]+)", name))


def acquisition(name: str) -> dict[str, str]:
    """The entities that all versions of one run share."""
    return {key: label for key, label in entities(name).items() if key not in VERSIONS}


def same_label(first: str, second: str) -> bool:
    """fMRIPrep has turned run-04 into run-4, and spreadsheets do the like to subjects."""
    if first.isdecimal() and second.isdecimal():
        return first.lstrip("0") == second.lstrip("0")
    return first == second


def applies(name: str, scan: dict[str, str], ignore: tuple[str, ...] = ()) -> bool:
    """Whether each entity in the file name is one of the scan's."""
    own = {key: label for key, label in entities(name).items() if key not in ignore}
    return all(
        same_label(label, scan.get(key, "")) if key in ("run", "echo") else label == scan.get(key)
        for key, label in own.items()
    )


def root_of(scan: Path) -> Path:
    """The top of the scan's dataset: above its `sub-` folder, or else its own folder."""
    subject = f"sub-{entities(scan.name).get('sub')}"
    return next(
        (folder.parent for folder in scan.parents[:3] if folder.name == subject), scan.parent
    )


def inherited(scan: Path, ending: str, ignore: tuple[str, ...] = ()) -> Iterator[Path]:
    """The files with this ending that apply to the scan, from the most to the least specific."""
    own, root = entities(scan.name), root_of(scan)
    subject = f"sub-{own.get('sub')}_"
    for folder in scan.parents:
        names = [
            name
            for name in names_in(folder)
            if name.endswith(ending)
            and (name.startswith(subject) or not name.startswith("sub-"))
            and re.fullmatch(r"([a-zA-Z]+-[^_.]+_)*", name.removesuffix(ending))
            and applies(name.removesuffix(ending), own, ignore)
        ]
        yield from (folder / name for name in sorted(names, key=lambda x: -x.count("_")))
        if folder == root:
            return


def is_bold(name: str) -> bool:
    found = re.fullmatch(rf"sub-[^_.]+_(.*_)?bold(?:{OLD_END})?(\..+)", name)
    return bool(found and IMAGE_END.fullmatch(found[2]))


def run_prefix(name: str) -> str:
    """The entities that name an acquisition, without those of a derivative made from it."""
    return "_".join(f"{key}-{label}" for key, label in entities(name).items() if key not in DERIVED)
