"""Writing files so that a half-written one never looks whole."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

UNFINISHED = ".unfinished-"


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A hidden path beside `path`, with the same extension, that takes its place on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # The name is fixed, so that the next attempt overwrites what a killed one left behind.
    temporary = path.with_name(UNFINISHED + path.name)
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
