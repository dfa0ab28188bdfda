"""JSON sidecars, and the repetition time from wherever it is told most reliably."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from icaneuro.config.text import read_text
from icaneuro.errors import InputError
from icaneuro.io.bids import inherited, stem
from icaneuro.io.headers import LONGEST_TR, SHORTEST_TR


def read_sidecar(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path), parse_int=float)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Mend that line."
        ) from None
    except RecursionError:
        content = None
    if not isinstance(content, dict):
        raise InputError(f"{path}: a sidecar holds names and values in braces. Mend it.")
    return content


def checked_seconds(value: Any, origin: str) -> float:
    try:
        time = float(str(value))
    except ValueError:
        raise InputError(f"{origin} is {value!r}. Give a number of seconds.") from None
    if not SHORTEST_TR <= time <= LONGEST_TR:
        meant = f" For {time:g} ms, give {time / 1000:g}." if LONGEST_TR < time < 1e5 else ""
        raise InputError(
            f"{origin} is {time:g}, but seconds are meant ({SHORTEST_TR:g} to {LONGEST_TR:g})."
            + meant
        )
    return time


def repetition_time(
    given: Any, files: Sequence[Path], in_header: float | None
) -> tuple[float | None, str]:
    """The time in seconds, and its source in words: the setting, a sidecar, then the header."""
    if given not in (None, "auto"):
        return checked_seconds(given, "The repetition time (tr, --tr)"), "the settings"
    for path in _sidecars(files[0]) if files else []:
        values = {key.strip().lower(): value for key, value in read_sidecar(path).items()}
        if values.get("repetitiontime") not in (None, "n/a"):
            origin = f"{path}: RepetitionTime"
            return checked_seconds(values["repetitiontime"], origin), "the sidecar"
    return (in_header, "the header") if in_header else (None, "none was found")


def _sidecars(scan: Path) -> list[Path]:
    own = [scan.with_name(stem(scan) + end) for end in (".json", ".JSON")]
    shared = list(inherited(scan, "bold.json")) if stem(scan).endswith("_bold") else []
    return [path for path in own if path.exists() or path.is_symlink()] + shared
