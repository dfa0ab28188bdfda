"""Confounds and head motion from fMRIPrep, SPM, FSL, AFNI, HCP or any table."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from icaneuro.config.messages import suggestion
from icaneuro.core.arrays import Flags, Matrix, Vector
from icaneuro.errors import InputError
from icaneuro.io.motion import (
    FORMAT_NAMES,
    MOTION,
    framewise_displacement,
    in_radians,
    motion_layout,
)
from icaneuro.io.sheets import column_key, read_sheet
from icaneuro.io.sidecar import read_sidecar
from icaneuro.model.run import Run

TISSUES = ["csf", "white_matter"]
EXPANSIONS = ["", "_derivative1", "_power2", "_derivative1_power2"]

# What fMRIPrep called its columns before version 1.2.
OLD_NAMES = {
    r"^([xyz])$": r"trans_\1",
    r"^rot(?!_)": "rot_",
    r"^([at])compcor": r"\1_comp_cor_",
    r"^(white|global|framewise|std)(?=matter|signal|displacement|dvars)": r"\1_",
    r"^nonsteadystate": "non_steady_state_",
    r"^aromaaggrcomp": "aroma_motion_",
}
AROMA_OUTPUT = re.compile(r"(?<!sub-)(?<!task-)AROMA|aggrDenoised|denoised_func_data")

# As nilearn's load_confounds and load_confounds_strategy define them, with their defaults.
STRATEGIES = {
    "motion": [name + end for name in MOTION for end in EXPANSIONS],
    "wm_csf": TISSUES,
    "high_pass": ["cosine*"],
    "scrub": [],
    "simple": ["high_pass", "motion", "wm_csf"],
    "scrubbing": ["high_pass", "motion", *(x + end for x in TISSUES for end in EXPANSIONS)],
    "compcor": ["high_pass", "motion"],
    "ica_aroma": ["high_pass", "wm_csf"],
}
SCRUB_FD_MM, SCRUB_STD_DVARS, SHORTEST_SEGMENT = 0.5, 1.5, 5
SCRUB_CAUSE = (
    f"with framewise displacement above {SCRUB_FD_MM} mm or standardised DVARS above "
    f"{SCRUB_STD_DVARS}, or in a stretch of fewer than {SHORTEST_SEGMENT} between them"
)


@dataclass(frozen=True)
class Confounds:
    values: Matrix  # (volumes, confounds), all finite
    names: list[str]
    motion: Matrix | None  # (volumes, 6) translations in mm, then rotations in radians
    framewise_displacement: Vector | None  # (volumes,) in mm; 0 for the first volume
    non_steady: int  # leading volumes that the table marks as before the steady state
    censoring: list[tuple[str, str, Flags]]  # each rule's kind, cause and (volumes,) marks
    remark: str = ""  # on how the motion was read, where that is not as its format says

    @property
    def censor(self) -> Flags:
        """(volumes,) those that a strategy or the sample mask leaves out."""
        return np.any([np.zeros(len(self.values), bool), *(x[2] for x in self.censoring)], axis=0)


def read_confounds(run: Run, names: list[str]) -> Confounds:
    """The columns that `names` ask for, by name, pattern or strategy, and the run's motion."""
    table = _with_own_motion(_table_of(run, needed=bool(names) and not run.motion), run)
    chosen = list(dict.fromkeys(x for name in names for x in _resolve(name, table, run)))
    values = np.array([table.values(name) for name in chosen]).reshape(-1, run.volumes).T
    if run.found_confounds:
        found = _with_own_motion(_read(run.found_confounds, run.volumes), run)
        # Given confounds are often centred or scaled, so the scan's own motion comes first.
        motion_columns = {x: found.columns[x] for x in MOTION if x in found.columns}
        table = replace(found, columns=found.columns | table.columns | motion_columns)
    motion, steps, remark = _motion(table)
    marks = [table.values(x) for x in table.columns if x.startswith("non_steady_state")]
    non_steady = int(np.cumprod(np.any(marks, axis=0)).sum()) if marks else 0
    censoring = []
    if run.sample_mask is not None:
        outside = ~np.isin(np.arange(run.volumes), run.sample_mask)
        censoring.append(("sample_mask", "outside the sample mask", outside))
    if {"scrub", "scrubbing"} & set(map(column_key, names)):
        censoring.append(("scrubbing", SCRUB_CAUSE, _scrubbed(table, steps)))
    return Confounds(values, chosen, motion, steps, non_steady, censoring, remark)


def check_motion_file(path: Path, volumes: int) -> None:
    if _motion(_read(path, volumes))[0] is None:
        raise InputError(
            f"{path}: holds no six motion parameters. Name the right file in the confounds column "
            "of a table of runs."
        )


def _motion(table: _Table) -> tuple[Matrix | None, Vector | None, str]:
    """The parameters, the framewise displacement, and a remark if the unit was not as stated."""
    stated = np.column_stack(list(map(table.values, MOTION))) if table.has(*MOTION) else None
    if "framewise_displacement" in table.columns:
        return stated, table.values("framewise_displacement", first=0), ""
    if stated is None:
        return None, None, ""
    motion = in_radians(stated, table.label)
    remark = "The rotations are too large to be radians, so they were read as degrees."
    return motion, framewise_displacement(motion), "" if motion is stated else remark


@dataclass(frozen=True)
class _Table:
    """Columns are parsed when asked for: fMRIPrep writes hundreds, and few are used."""

    label: str
    columns: dict[str, Callable[[], Vector]]
    old_names: bool = False
    added: Collection[str] = ()  # not the user's, so "*" leaves them out

    def has(self, *names: str) -> bool:
        return all(self._getter(name) is not None for name in names)

    def values(self, name: str, first: float | None = None) -> Vector:
        getter = self._getter(name)
        if getter is None:
            raise InputError(
                f"{self.label}: has no confound {name}. "
                f"{suggestion(name, [*self.columns, *STRATEGIES])}"
            )
        values = getter().copy()
        if np.isnan(values[0]):  # a difference has no first value
            values[0] = values[1] if first is None else first
        if len(missing := np.flatnonzero(~np.isfinite(values))):
            raise InputError(
                f"{self.label}: {name} has no value for volume {missing[-1] + 1}. Fill it in, or "
                "choose other confounds."
            )
        return values

    def _getter(self, name: str) -> Callable[[], Vector] | None:
        """The column, or how to compute it from others as fMRIPrep would."""
        if name in self.columns:
            return self.columns[name]
        if name == "framewise_displacement" and self.has(*MOTION):
            return lambda: np.r_[np.nan, np.asarray(_motion(self)[1])[1:]]
        base, _, ending = name.rpartition("_")
        if ending == "power2" and self.has(base):
            return lambda: self.values(base) ** 2
        if ending == "derivative1" and self.has(base):
            return lambda: np.diff(self.values(base), prepend=np.nan)
        return None


def _table_of(run: Run, needed: bool) -> _Table:
    if run.confounds is not None:
        return _read(run.confounds, run.volumes)
    if needed and not run.confound_columns:
        raise InputError(
            f"{run.label}: confounds are asked for, and none were found beside the scan. Name the "
            "file in the confounds column of a table of runs, or set clean.confounds: []."
        )
    for column in run.confound_columns.values():
        _check_rows("The confounds", len(column), run.volumes)
    columns = {column_key(name): column.copy for name, column in run.confound_columns.items()}
    return _Table("The confounds", columns)


def _with_own_motion(table: _Table, run: Run) -> _Table:
    """After realignment, our estimate stands in for every column about motion."""
    if run.motion is None:
        return table
    own = _read(run.motion, run.volumes).columns
    stale = re.compile(r"(trans_[xyz]|rot_[xyz]|framewise_displacement)(_.*)?")
    others = {name: x for name, x in table.columns.items() if not stale.fullmatch(name)}
    return replace(table, columns=others | own, added=own.keys() - table.columns.keys())


def _read(path: Path, volumes: int) -> _Table:
    sheet = read_sheet(path)
    _check_rows(str(path), len(sheet.lines), volumes)
    places, unit = {column_key(name): place for place, name in enumerate(sheet.names)}, 1.0
    if not places:
        places, unit = motion_layout(sheet)
    if old_names := bool({"rotx", "framewisedisplacement"} & places.keys()):
        places = {_renamed(name): place for name, place in places.items()}

    def column(name: str) -> Vector:
        return sheet.numbers(places[name]) * (unit if name.startswith("rot_") else 1)

    return _Table(str(path), {name: partial(column, name) for name in places}, old_names)


def _renamed(name: str) -> str:
    for old, new in OLD_NAMES.items():
        name = re.sub(old, new, name)
    return name


def _check_rows(label: str, rows: int, volumes: int) -> None:
    if rows != volumes:
        raise InputError(
            f"{label}: has {rows} rows, and the scan has {volumes} volumes. Give a row for each "
            "volume; if volumes were cut from the scan, cut the same rows."
        )


def _resolve(name: str, table: _Table, run: Run) -> list[str]:
    key = column_key(name)
    if table.old_names:
        key, name = _renamed(key), _renamed(name.lower())
    if key in STRATEGIES and key not in table.columns:
        if "confound_1" in table.columns and not (key == "motion" and run.motion):
            raise InputError(
                f"{table.label}: its columns have no names, so {name} cannot be found. Use '*' for "
                "all of them, or add a header. A motion file needs none if it starts with the six "
                f"parameters and is named {FORMAT_NAMES}."
            )
        parts = [x for part in STRATEGIES[key] for x in _resolve(part, table, run)]
        return parts + _particular_columns(key, table, run)
    if not re.search(r"[*?[]", name):
        return [key]
    matches = [column for column in table.columns if fnmatchcase(column, name.lower())]
    if name == "*":
        matches = [column for column in matches if column not in table.added]
    if not matches and name != "cosine*":  # a short run has no cosines
        raise InputError(
            f"{table.label}: no column matches {name}. {suggestion(name, table.columns)}"
        )
    return matches


def _particular_columns(strategy: str, table: _Table, run: Run) -> list[str]:
    scan = next((path.name for path in run.realigned_from or run.files), "")
    if strategy == "ica_aroma" and not AROMA_OUTPUT.search(scan):
        return _resolve("aroma_motion_*", table, run)
    if strategy != "compcor":
        return []
    path = run.confounds or run.found_confounds
    sidecar = path and path.with_suffix(".json")
    described = read_sidecar(sidecar) if sidecar and sidecar.exists() else {}
    combined = [
        name
        for name in table.columns
        if name.startswith("a_comp_cor_")
        and isinstance(described.get(name), dict)
        and described[name].get("Mask") == "combined"
    ]
    if not combined:
        raise InputError(
            f"{table.label}: its sidecar lists no CompCor column of the combined mask. Name the "
            "columns, as in a_comp_cor_0[0-4]."
        )
    return combined


def _scrubbed(table: _Table, steps: Vector | None) -> Flags:
    """Volumes with much motion or change, and stretches between them that are too short to use."""
    censor = (table.values("framewise_displacement") if steps is None else steps) > SCRUB_FD_MM
    censor |= table.values("std_dvars", first=0) > SCRUB_STD_DVARS
    edges = [-1, *np.flatnonzero(censor), len(censor)]
    for before, after in pairwise(edges):
        if after - before - 1 < SHORTEST_SEGMENT:
            censor[before + 1 : after] = True
    return censor
