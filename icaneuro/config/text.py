"""Reading a user's file, or saying why it cannot be read."""

from pathlib import Path

from icaneuro.errors import InputError

MAX_TABLE_BYTES = 200 * 2**20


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
