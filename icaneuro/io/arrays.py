"""A result's tables and small arrays in one `.npz` file, exactly and without pickle."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from icaneuro.core.arrays import Matrix
from icaneuro.core.packed import pack
from icaneuro.io.files import atomic
from icaneuro.model.result import (
    Clusters,
    GivenMapsResult,
    GroupResult,
    Result,
    RunResult,
    Subjects,
    Table,
)


def write_arrays(path: Path, result: Result) -> None:
    arrays: dict[str, Any] = {"mixing": result.mixing}
    arrays |= _columns("metrics", result.metrics)
    if isinstance(result, RunResult | GivenMapsResult):
        arrays |= _columns("traces", result.traces) | _columns("events", result.events)
    if result.halves is not None:
        arrays |= _coarse("halves", result.halves)
    if isinstance(result, GivenMapsResult) and result.difference is not None:
        arrays |= {"template": result.template} | _coarse("difference", result.difference[None])
        arrays["bare"] = bool(result.prior and result.prior.variance is None)
    if result.clusters is not None:
        arrays |= {f"clusters.{name}": value for name, value in vars(result.clusters).items()}
    if isinstance(result, GroupResult):
        fields = dict(vars(result.subjects))
        arrays |= _columns("runs", fields.pop("runs"))
        arrays |= _columns("individual", fields.pop("individual"))
        arrays |= {f"subjects.{name}": x for name, x in fields.items() if x is not None}
    with atomic(path) as temporary:
        np.savez(temporary, **arrays)


def read_fields(arrays: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a `Result` that `write_arrays` stored."""
    clusters, subjects = _section(arrays, "clusters"), _section(arrays, "subjects")
    own: dict[str, Any] = {
        name: read_columns(arrays, name)
        for name in ("traces", "events")
        if len(arrays.get(f"{name}.names", ()))  # 0.1.1 wrote empty ones for a group too
    }
    if subjects:
        individual = read_columns(arrays, "individual") if "individual.names" in arrays else {}
        own["subjects"] = Subjects(read_columns(arrays, "runs"), individual=individual, **subjects)
    if "template" in arrays:
        own["template"], own["bare"] = arrays["template"], bool(arrays["bare"])
        own["difference"] = (arrays["difference"] * arrays["difference_step"])[0]
    return own | {
        "metrics": read_columns(arrays, "metrics"),
        "mixing": arrays["mixing"],
        "halves": arrays["halves"] * arrays["halves_step"] if "halves" in arrays else None,
        "clusters": Clusters(**clusters) if clusters else None,
    }


def read_columns(arrays: Mapping[str, Any], table: str) -> Table:
    names = arrays[f"{table}.names"].tolist()
    return {name: arrays[f"{table}.{index}"] for index, name in enumerate(names)}


def _columns(table: str, columns: Table) -> dict[str, Matrix]:
    """Columns go by number, because a user's column name may not suit a zip file."""
    arrays = {f"{table}.names": np.array(list(columns), str)}
    for index, column in enumerate(map(np.asarray, columns.values())):
        arrays[f"{table}.{index}"] = column.astype(str) if column.dtype == object else column
    return arrays


def _section(arrays: Mapping[str, Any], name: str) -> dict[str, Any]:
    return {key.partition(".")[2]: arrays[key] for key in arrays if key.startswith(f"{name}.")}


def _coarse(name: str, maps: Matrix) -> dict[str, Matrix]:
    """For maps that are only drawn, a byte a voxel is enough."""
    packed = pack(maps, np.int8, axis=-1)
    return {name: packed.levels, f"{name}_step": packed.steps}
