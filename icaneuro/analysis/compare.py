"""Which components of two results are the same, and what becomes of them at a higher order."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from icaneuro.config.text import listing
from icaneuro.core.arrays import Flags, Matrix, Vector, correlate
from icaneuro.core.features import multiple_correlation
from icaneuro.core.matching import assign
from icaneuro.errors import InputError
from icaneuro.io.geometry import Geometry, Grid, Space
from icaneuro.io.images import find_written, open_maps
from icaneuro.io.names import GROUP, SUMMARY_SUFFIX, Names
from icaneuro.io.resampling import resample
from icaneuro.io.result import Result, Table, component_names
from icaneuro.io.results import find_results, read_summary

LEAST_OVERLAP = 0.5
PERSISTS = 0.9  # a closer match than this is no split, whatever else the map resembles
SUCCEEDS = 0.35  # just under the r of a map with each of eight equal parts
EXPLAINED = 0.5  # of its variance, or a map has vanished


@dataclass(frozen=True)
class Comparison:
    table: Table  # a, b, r, abs_r, next_best; a component without a partner comes last
    r: Matrix  # (components of a, components of b)
    row_names: list[str]
    column_names: list[str]


@dataclass(frozen=True)
class MapSet:
    geometry: Geometry
    maps: Matrix  # (components, geometry.size)


def compare(a: Path, b: Path) -> Comparison:
    """Match two sets of maps one to one. Each is a results folder, or an image."""
    first, second = _open(Path(a)), _open(Path(b))
    # The finer grid is read at the voxels of the coarser, whichever was given first.
    swap = _voxel_volume(first.geometry) < _voxel_volume(second.geometry)
    shared = _on_shared_voxels(second, first) if swap else _on_shared_voxels(first, second)
    if shared is None:
        raise InputError(
            f"{a} ({first.geometry.describe()}) and {b} ({second.geometry.describe()}) do not "
            "lie on the same brain. Compare maps that are in one space."
        )
    r = correlate(*(shared[::-1] if swap else shared)).astype(float).clip(-1, 1)
    rows, columns = component_names(r.shape[0]), component_names(r.shape[1])
    return Comparison(_pairs(r, rows, columns), r, rows, columns)


def maps_file(path: Path) -> Path:
    """The z maps of a results folder or a `.ica` folder. An image stands for itself."""
    if path.is_dir() and (path / "melodic_IC.nii.gz").exists():
        return path / "melodic_IC.nii.gz"
    if path.is_dir() or path.name.endswith(SUMMARY_SUFFIX):
        return _maps_of_result(path)
    return path


def _open(path: Path) -> MapSet:
    geometry, maps = open_maps(maps_file(path))
    if not maps.any():
        raise InputError(f"{path}: every value is 0, so there is nothing to compare.")
    return MapSet(geometry, maps)


def _maps_of_result(path: Path) -> Path:
    folder, names = find_results(path)
    name = GROUP if GROUP in names else names[0]
    if len(names) > 1 and name != GROUP:
        choices = listing(Names(folder, name).summary for name in names)
        raise InputError(f"{path}: holds {len(names)} results. Give one of them: {choices}.")
    if not read_summary(folder, name).order:
        raise InputError(f"{path}: this result has no components, so there is nothing to compare.")
    return find_written(Names(folder, name).z)


def _voxel_volume(geometry: Geometry) -> float:
    return float(geometry.voxel_mm.prod()) if isinstance(geometry, Grid) else 0


def _on_shared_voxels(target: MapSet, other: MapSet) -> tuple[Matrix, Matrix] | None:
    grid, other_grid = target.geometry, other.geometry
    if grid.matches(other_grid):
        moved = other.maps
    elif isinstance(grid, Grid) and isinstance(other_grid, Grid):
        moved = resample(other.maps, other_grid, grid, Space.whole(grid).locations, nearest=False)
    else:
        return None
    filled = np.array([target.maps.any(axis=0), moved.any(axis=0)])
    if (filled[0] & filled[1]).sum() < max(LEAST_OVERLAP * filled.sum(axis=1).min(), 2):
        return None
    voxels = _compared_voxels([target.maps, moved], filled)
    return target.maps[:, voxels], moved[:, voxels]


def _compared_voxels(sets: list[Matrix], filled: Flags) -> Flags:
    """Zero means "not measured" in whole maps, and "not part of it" in thresholded ones."""
    voxels = filled[0] | filled[1]
    for maps, inside in zip(sets, filled, strict=True):
        if np.count_nonzero(maps) > 0.95 * len(maps) * inside.sum() and np.ptp(maps[:, inside]):
            voxels &= inside
    return voxels


def _pairs(r: Matrix, rows: list[str], columns: list[str]) -> Table:
    matching = assign(r)
    others = np.abs(r)
    others[matching.first, matching.second] = 0
    next_best = np.maximum(others.max(axis=1)[matching.first], others.max(axis=0)[matching.second])
    length = max(r.shape)

    def listed(names: list[str], matched: Vector) -> Vector:
        ordered = [names[index] for index in [*matched, *np.setdiff1d(range(len(names)), matched)]]
        return np.array(ordered + [""] * (length - len(names)))

    numbers = {"r": matching.r, "abs_r": np.abs(matching.r), "next_best": next_best}
    return {"a": listed(rows, matching.first), "b": listed(columns, matching.second)} | {
        name: np.append(column, [np.nan] * (length - len(column))).round(6)
        for name, column in numbers.items()
    }


def lineage(results: Sequence[Result]) -> Table:
    """A row for each component of each order but the highest: its fate at the next order."""
    rows = []
    for low, high in pairwise(sorted(results, key=lambda result: result.summary.order)):
        names = np.array(component_names(high.summary.order))
        r = np.abs(correlate(low.z, high.z))
        for index, component in enumerate(component_names(low.summary.order)):
            fate, successors, strength = _fate(low.z[index], high.z, r[index])
            row = low.summary.order, component, fate, high.summary.order
            rows.append((*row, " ".join(names[successors]), round(strength, 4)))
    columns = {"order": int, "component": str, "fate": str, "next_order": int}
    columns |= {"successors": str, "r": float}
    return {
        name: np.array([row[index] for row in rows], kind)
        for index, (name, kind) in enumerate(columns.items())
    }


def _fate(parent: Vector, children: Matrix, r: Vector) -> tuple[str, Vector, float]:
    """Its successors, closest first, and its correlation with the best fit from them."""
    ranked = np.argsort(-r)
    successors = ranked[r[ranked] >= SUCCEEDS]
    if len(successors) > 1 and r[ranked[0]] < PERSISTS:
        joint = float(multiple_correlation(parent[None], children[successors])[0])
        if joint**2 >= EXPLAINED:
            return "splits", successors, joint
    if r[ranked[0]] ** 2 >= EXPLAINED:
        return "persists", ranked[:1], float(r[ranked[0]])
    return "vanishes", ranked[:0], float(r[ranked[0]])
