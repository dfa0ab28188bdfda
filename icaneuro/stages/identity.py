"""What tells one input file, or one version of the code, from another."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import icaneuro
from icaneuro.io.files import atomic

PACKAGES = (
    "isal", "jinja2", "matplotlib", "nibabel", "nilearn", "numpy", "pandas", "pillow", "pydantic",
    "scikit-learn", "scipy", "snakemake",
)  # fmt: skip


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


def fingerprint(paths: Iterable[Path]) -> str:
    """Changes with any of the files, without reading them.

    The change time is there because copying can keep a file's size and its date.
    """
    statuses = ((str(path), path.stat()) for path in paths)
    return digest([(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in statuses])


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums(paths: list[Path], cache: Path) -> dict[str, str]:
    """SHA-256 by file name, computed once for each state of the files."""
    stored = cache / f"{fingerprint(paths)}.json"
    if stored.exists():
        return json.loads(stored.read_bytes())
    sums = {path.name: sha256(path) for path in paths}
    with atomic(stored) as temporary:
        temporary.write_text(json.dumps(sums))
    return sums


def source_digests() -> dict[str, str]:
    """A digest of each file of the package, by its path within it."""
    root = Path(icaneuro.__file__).parent
    return {
        path.relative_to(root).as_posix(): sha256(path)
        for path in sorted(root.rglob("*"))
        if path.is_file() and {"__pycache__", "bundle"}.isdisjoint(path.relative_to(root).parts)
    }


def versions() -> dict[str, str]:
    import platform
    from importlib.metadata import version

    ours = {"icaneuro": icaneuro.__version__, "python": platform.python_version()}
    return ours | {package: version(package) for package in PACKAGES}
