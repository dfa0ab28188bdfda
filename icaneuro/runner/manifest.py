"""Which files of a results folder are ours, so that only those are replaced or removed.

Each job leaves a receipt of what it was asked, what it built on and which files it wrote.
Receipts lie outside the work folder, which the user may delete.
"""

import json
import shutil
import time
import zipfile
from collections.abc import Iterable, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from isal import igzip, isal_zlib

from icaneuro.config.resolved import LABEL_COPIES
from icaneuro.errors import InputError
from icaneuro.io.files import atomic
from icaneuro.runner.identity import digest

STATE = ".icaneuro"
CHUNK_BYTES = 1 << 20


def crc(path: Path) -> int:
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
        return cls(status.st_size, status.st_mtime_ns, crc(path))

    def fits(self, path: Path) -> bool:
        if not path.is_file():
            return False
        status = path.stat()
        # A copied folder has new dates, so only the contents can tell.
        return status.st_size == self.size and (
            status.st_mtime_ns == self.modified_ns or crc(path) == self.crc
        )

    def is_lost(self, path: Path) -> bool:
        """Whether the file is gone or cut short. A text that is only shorter has been edited."""
        if not path.is_file():
            return True
        if (size := path.stat().st_size) >= self.size:
            return False
        if path.suffix == ".gz":
            with igzip.open(path) as file, suppress(EOFError, OSError):
                while file.read(CHUNK_BYTES):
                    pass
                return size == 0
            return True
        return size == 0 or (path.suffix == ".npz" and not zipfile.is_zipfile(path))


@dataclass(frozen=True)
class Receipt:
    name: str
    key: str = ""  # a digest of the job's settings, input files and code; "" until it has ended
    needs: dict[str, str] = field(default_factory=dict)  # the versions of the receipts it built on
    files: dict[str, Stamp] = field(default_factory=dict)  # by their paths within the folder
    about: dict[str, Any] = field(default_factory=dict)  # the run and the result: see stored.py

    @property
    def version(self) -> str:
        return digest([self.key, self.needs])


class Manifest:
    def __init__(self, folder: Path):
        self.folder = folder

    def receipt(self, name: str) -> Receipt:
        """An empty one, if there is none that can be read."""
        try:
            fields = json.loads(self._path(name).read_bytes())
        except FileNotFoundError, NotADirectoryError, ValueError:
            return Receipt(name)
        fields["files"] = {file: Stamp(*stamp) for file, stamp in fields["files"].items()}
        return Receipt(**fields | {"name": name})

    def name_for(self, output: Path) -> str:
        """A job's receipt is named after its first output."""
        return digest(output.relative_to(self.folder).as_posix())

    def receipts(self) -> list[Receipt]:
        return [self.receipt(path.stem) for path in sorted(self.folder.glob(f"{STATE}/[!.]*.json"))]

    def write(self, receipt: Receipt) -> None:
        with atomic(self._path(receipt.name)) as temporary:
            temporary.write_text(json.dumps(vars(receipt)))

    def _path(self, name: str) -> Path:
        return self.folder / STATE / f"{name}.json"

    @cached_property
    def holders(self) -> dict[str, list[Receipt]]:
        """The receipts that list each file. One has several where a job was killed."""
        holders: dict[str, list[Receipt]] = {}
        for receipt in self.receipts():
            for file in receipt.files:
                holders.setdefault(file, []).append(receipt)
        return holders

    def is_users(self, file: str, *receipts: Receipt) -> bool:
        """Whether something lies there that no job wrote, or that has been edited since."""
        path = self.folder / file
        if not path.exists():
            return path.is_symlink()
        stamps = (x.files[file] for x in receipts or self.holders.get(file, []) if file in x.files)
        return not any(
            stamp.fits(path) or (path.is_file() and stamp.is_lost(path)) for stamp in stamps
        )

    def has_lost_files(self, receipt: Receipt) -> bool:
        return any(stamp.is_lost(self.folder / file) for file, stamp in receipt.files.items())

    def is_current(self, name: str, key: str, needs: Set[str] = frozenset()) -> bool:
        """`needs` are the receipts that the job would build on now, unless it needs none."""
        receipt = self.receipt(name)
        if needs and needs != receipt.needs.keys():
            return False
        built_on = all(self.receipt(x).version == version for x, version in receipt.needs.items())
        return receipt.key == key and built_on and not self.has_lost_files(receipt)

    def refusal(self, files: Iterable[str]) -> InputError:
        paths = "\n".join(str(self.folder / file) for file in files)
        return InputError(
            f"{paths}: a result belongs here, but icaneuro did not write this file, or it has been "
            "changed since. Move, rename or delete it, or choose another output folder."
        )

    def install(self, receipt: Receipt, staged: Path) -> None:
        """Move the receipt's files from `staged` into the results, in place of the earlier ones."""
        earlier, files = self.receipt(receipt.name), dict(receipt.files)
        # What comes out as before stays as it is, with its date and any edit of the user's.
        same = {
            file: stamp
            for file, stamp in earlier.files.items()
            if file in files and files[file].crc == stamp.crc and earlier.key
            if not stamp.is_lost(self.folder / file)
        }
        moving = [file for file in files if file not in same]
        foreign = [file for file in moving if self.is_users(file, earlier)]
        if blocked := [file for file in foreign if self.is_users(file)]:
            raise self.refusal(blocked)
        superseded = {
            x.name: x for file in foreign for x in self.holders[file] if x.name != earlier.name
        }
        if earlier.files and not earlier.key:  # it was killed here
            left = self.folder.glob(f"{STATE}/{earlier.name}.*.json")
            superseded |= {path.stem: self.receipt(path.stem) for path in left}
        if earlier.files:
            outgoing = Receipt(f"{earlier.name}.{time.time_ns()}", files=earlier.files)
            superseded[outgoing.name] = outgoing
            self.write(outgoing)
        receipt = replace(receipt, files=files | same)
        if moving:  # whenever this is killed, each of our files is whole and in some receipt
            self.write(replace(receipt, key=""))
        for file in moving:
            (self.folder / file).parent.mkdir(parents=True, exist_ok=True)
            (staged / file).replace(self.folder / file)
        for other in superseded.values():
            self.withdraw(other, keep=files)
        self.write(receipt)

    def withdraw(self, receipt: Receipt, keep: Iterable[str] = ()) -> list[str]:
        """Remove a receipt, and list those of its files that went with it: the unchanged ones."""
        if not self._path(receipt.name).exists():
            return []
        files = sorted(receipt.files.keys() - keep)
        removed = [file for file in files if receipt.files[file].fits(self.folder / file)]
        for file in removed:
            if Path(file).is_relative_to(LABEL_COPIES):  # it may be the last copy of hours of work
                (earlier := self.folder / LABEL_COPIES / "earlier").mkdir(exist_ok=True)
                shutil.copyfile(self.folder / file, earlier / Path(file).name)
            (self.folder / file).unlink()
        for folder in sorted(
            {x for file in removed for x in Path(file).parents[:-1]}, reverse=True
        ):
            with suppress(OSError):  # it holds other files
                (self.folder / folder).rmdir()
        self._path(receipt.name).unlink()
        return removed
