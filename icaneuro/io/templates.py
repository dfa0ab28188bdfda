"""The templates that come with nilearn, found without the second that importing it takes."""

from importlib.util import find_spec
from pathlib import Path


def nilearn_file(name: str) -> Path:
    nilearn = find_spec("nilearn")
    assert nilearn and nilearn.origin
    return Path(nilearn.origin).parent / "datasets" / "data" / name
