"""Reading what people typed, and telling them what they may have meant."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from icaneuro.errors import InputError

Item = TypeVar("Item")
Answer = TypeVar("Answer")

MAX_TABLE_BYTES = 200 * 2**20
MOST_FILES = 10  # named in one message


def file_size(path: Path) -> int:
    """The size of a file that is there and holds its content."""
    if path.is_symlink() and not path.exists():
        raise InputError(
            f"{path}: this link points to nothing. In a DataLad dataset, fetch it: datalad get."
        )
    if not path.exists():
        raise InputError(f"{path}: no such file. Check the path.")
    if not path.is_file():
        raise InputError(f"{path}: this is not a file. Name one file.")
    try:
        size = path.stat().st_size
        with path.open("rb") as stream:
            start = stream.read(32)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Make the file readable.") from None
    if start.startswith(b"version https://git-lfs"):
        raise InputError(f"{path}: this is a Git LFS pointer. Fetch the file: git lfs pull.")
    if start.startswith((b"/annex/objects/", b"../../.git/annex/")):
        raise InputError(f"{path}: this is a DataLad pointer. Fetch the file: datalad get.")
    return size


def read_text(path: Path, limit: int = MAX_TABLE_BYTES) -> str:
    """The file's text, with every line ending in a line feed."""
    from bs4.dammit import UnicodeDammit

    if file_size(path) > limit:
        raise InputError(f"{path}: larger than the limit of {limit // 2**20} MB. Check the path.")
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path}: this is not plain text. Save it as UTF-8 text (CSV or TSV).")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def listing(items: Iterable[object], most: int = 8) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence with the nearest known names, or failing that the first few."""
    by_lower = {name.lower(): name for name in known}
    nearest = [by_lower[name] for name in get_close_matches(word.lower(), by_lower)]
    if nearest:
        return f"Did you mean {' or '.join(nearest)}?"
    return f"The choices are: {listing(by_lower.values(), 20) or 'none'}."


def _files_in_brief(paths: list[str]) -> str:
    """After the first, only their names, if those tell them apart."""
    names = [path.rpartition("/")[2] for path in paths]
    return listing([paths[0], *names[1:]] if len(set(names)) == len(names) else paths, MOST_FILES)


class Problems:
    """Gathers input errors, so that the user hears of all of them at once."""

    def __init__(self) -> None:
        self.messages: list[str] = []

    def add(self, message: str) -> None:
        self.messages.append(message)

    @contextmanager
    def caught(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(str(error))
        except OSError as error:
            self.add(f"{error.filename}: {error.strerror}. Check the path and its permissions.")

    def each(self, work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
        """`work` on each item, without the items on which it fails."""
        answers = []
        for item in items:
            with self.caught():
                answers.append(work(item))
        return answers

    def raise_any(self) -> None:
        # A thousand runs with one fault are one problem.
        files = defaultdict(list)
        for message in dict.fromkeys(self.messages):
            start, colon, cause = message.partition(": ")
            files[colon + cause or start].append(start if colon else "")
        messages = [_files_in_brief(names) + cause for cause, names in files.items()]
        if len(messages) == 1:
            raise InputError(messages[0])
        if messages:
            raise InputError("\n- ".join([f"{len(messages)} problems:", *messages]))
