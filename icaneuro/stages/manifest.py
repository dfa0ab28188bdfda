"""Which files of a results folder are ours, so that only those are replaced or removed.

Each job that writes results leaves a receipt: its key, and a stamp of each file. Receipts lie
outside the work folder, which the user may delete.
"""

import json
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from isal import isal_zlib

from icaneuro.errors import InputError
from icaneuro.io.files import atomic
from icaneuro.io.names import REPORT
from icaneuro.stages.plan import STUDY, Job

STATE = ".icaneuro"
CHUNK_BYTES = 1 << 20


def checksum(path: Path) -> int:
    value = 0
    with path.open("rb") as file:
        while chunk := file.read(CHUNK_BYTES):
            value = isal_zlib.crc32(chunk, value)
    return value


class Stamp(NamedTuple):
    size: int
    modified_ns: int
    crc: int

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, checksum(path))

    def fits(self, path: Path) -> bool:
        try:
            status = path.stat()
        except (FileNotFoundError, NotADirectoryError):
            return False
        # A copied folder has new dates, so only the contents can tell.
        return status.st_size == self.size and (
            status.st_mtime_ns == self.modified_ns or checksum(path) == self.crc
        )

    def is_lost(self, path: Path) -> bool:
        """Whether the file is gone, or may have been cut short."""
        return not path.is_file() or path.stat().st_size < self.size


@dataclass(frozen=True)
class Receipt:
    path: Path
    key: str
    files: dict[str, Stamp]  # by their paths within the results folder

    @classmethod
    def read(cls, path: Path) -> Self:
        """An empty receipt, if there is none that can be read."""
        try:
            fields = json.loads(path.read_bytes())
        except (FileNotFoundError, ValueError):
            return cls(path, "", {})
        files = {name: Stamp(*stamp) for name, stamp in fields["files"].items()}
        return cls(path, fields["key"], files)

    def write(self) -> None:
        with atomic(self.path) as temporary:
            temporary.write_text(json.dumps({"key": self.key, "files": self.files}))


class Manifest:
    def __init__(self, folder: Path):
        self.folder = folder

    def receipt(self, job: Job) -> Receipt:
        """The receipt of the job's target, which may come from other settings."""
        return Receipt.read(self.folder / STATE / f"{job.rule}.{job.target}.json")

    @property
    def closing_receipt(self) -> Receipt:
        return Receipt.read(self.folder / STATE / f"finish.{STUDY}.json")

    @property
    def is_finished(self) -> bool:
        """Whether no result has been written since the last `finish`."""
        stamp = self.closing_receipt.files.get(REPORT)
        return stamp is not None and stamp.fits(self.folder / REPORT)

    def receipts(self) -> list[Receipt]:
        return [Receipt.read(path) for path in sorted((self.folder / STATE).glob("[!.]*.json"))]

    @cached_property
    def stamps(self) -> dict[str, list[Stamp]]:
        """Every receipt's stamps. A file has several where it passed from one job to another."""
        stamps: dict[str, list[Stamp]] = {}
        for receipt in self.receipts():
            for name, stamp in receipt.files.items():
                stamps.setdefault(name, []).append(stamp)
        return stamps

    def owns(self, name: str) -> bool:
        """Whether the file is just as some job wrote it."""
        return any(stamp.fits(self.folder / name) for stamp in self.stamps.get(name, []))

    def changes(self, receipt: Receipt) -> tuple[list[str], list[str]]:
        """The receipt's files that must be made again, and those that the user has edited."""
        lost: list[str] = []
        edited: list[str] = []
        for name, stamp in receipt.files.items():
            path = self.folder / name
            if not stamp.fits(path):
                (lost if stamp.is_lost(path) or self.owns(name) else edited).append(name)
        return lost, edited

    def refusal(self, names: Iterable[str]) -> InputError:
        paths = "\n".join(str(self.folder / name) for name in names)
        return InputError(
            f"{paths}: a result belongs here, but icaneuro did not write this file, or it has been "
            "changed since. Move, rename or delete it, or choose another output folder."
        )

    def install(self, job: Job, staged: Path) -> None:
        """Move the files under `staged` into the results, in place of the job's earlier ones."""
        from icaneuro.core.parallel import spread  # Snakemake's own process needs no NumPy

        paths = [path for path in sorted(staged.rglob("*")) if path.is_file()]
        names = [path.relative_to(staged).as_posix() for path in paths]
        files = dict(zip(names, spread(Stamp.of, paths), strict=True))
        earlier = self.receipt(job)
        blocked = [name for name in files if not self._is_free(name, earlier, staged / name)]
        if blocked:
            raise self.refusal(blocked)
        # The entry page marks a finished folder. The config stays: it may be the one running.
        if job.rule != "finish" and self.is_finished:
            (self.folder / REPORT).unlink(missing_ok=True)
        # Whenever this is killed, each of our files is whole and in one of the two receipts.
        outgoing = Receipt(earlier.path.with_suffix(f".{time.time_ns()}.json"), "", earlier.files)
        outgoing.write()
        Receipt(earlier.path, job.key, files).write()
        for name in files:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (staged / name).replace(self.folder / name)
        self._withdraw([outgoing], keep=set(files))

    def _is_free(self, name: str, earlier: Receipt, new: Path) -> bool:
        path = self.folder / name
        if not path.exists():
            return not path.is_symlink()
        stamp = earlier.files.get(name)
        if stamp and (stamp.fits(path) or is_start_of(path, new)):
            return True
        return self.owns(name)

    def remove_stale(self, jobs: list[Job]) -> None:
        """Remove what other settings left, but for what `finish` replaces. No job may install."""
        keys = {self.closing_receipt.key, *(job.key for job in jobs)} - {""}
        receipts = self.receipts()
        current = {name for receipt in receipts if receipt.key in keys for name in receipt.files}
        self._withdraw([receipt for receipt in receipts if receipt.key not in keys], keep=current)

    def _withdraw(self, receipts: list[Receipt], keep: set[str]) -> None:
        """Remove receipts, those of their files that nobody has changed, and emptied folders."""
        folders: set[Path] = set()
        for receipt in receipts:
            for name, stamp in receipt.files.items():
                if name not in keep and stamp.fits(self.folder / name):
                    (self.folder / name).unlink()
                    folders.update(Path(name).parents[:-1])
            receipt.path.unlink()
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):  # it holds other files
                (self.folder / folder).rmdir()


def is_start_of(path: Path, whole: Path) -> bool:
    """Whether a file was only cut short, so that nothing is lost by replacing it."""
    if not path.is_file():
        return False
    with path.open("rb") as part, whole.open("rb") as full:
        while chunk := part.read(CHUNK_BYTES):
            if chunk != full.read(len(chunk)):
                return False
    return True
