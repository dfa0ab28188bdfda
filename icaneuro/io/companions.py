"""The files that belong to a scan: its mask, confounds or motion, events and participant."""

import re
from pathlib import Path

from icaneuro.errors import InputError
from icaneuro.io.bids import (
    DERIVED,
    IMAGE_END,
    applies,
    entities,
    inherited,
    is_bold,
    names_in,
    root_of,
    stem,
)
from icaneuro.io.tables import column_key, read_sheet

CONFOUNDS_ENDS = ("desc-confounds_timeseries.tsv", "desc-confounds_regressors.tsv")
MOTION_FILE = re.compile(r"rp_(.+)\.txt|(.+?)(?:_mcf)?(?:\.nii(?:\.gz)?)?\.par|(.+)\.1D")
SUBJECT_COLUMNS = ("subject", "participant_id", "subject_id", "participant", "sub")


def find_mask_file(scan: Path) -> Path | None:
    """fMRIPrep's mask in the scan's own space and resolution."""
    if not (is_bold(scan.name) and re.search(r"_bold\.nii", scan.name)):
        return None
    own = entities(scan.name)
    for name in _siblings(scan):
        if IMAGE_END.sub("", name).endswith("_desc-brain_mask") and IMAGE_END.search(name):
            same_grid = all(entities(name).get(key) == own.get(key) for key in ("space", "res"))
            if same_grid and applies(name, own, ignore=("desc",)):
                return scan.with_name(name)
    return None


def find_confounds(scan: Path) -> Path | None:
    """fMRIPrep's table."""
    own = entities(scan.name)
    names = [
        x for x in _siblings(scan) if x.endswith(CONFOUNDS_ENDS) and applies(x, own, ("desc",))
    ]
    return scan.with_name(max(names, key=lambda name: name.count("_"))) if names else None


def find_motion(scan: Path, alone: bool) -> Path | None:
    """The SPM, FSL or AFNI file named after the scan, or the only one beside the only scan."""
    feat = scan.parent / "mc" / "prefiltered_func_data_mcf.par"
    if stem(scan) == "filtered_func_data" and feat.exists():
        return feat
    found = [
        MOTION_FILE.fullmatch(x)
        for x in names_in(scan.parent)
        if x.endswith((".txt", ".par", ".1D"))
    ]
    cores = {match[0]: match[match.lastindex or 0] for match in found if match}
    named = [name for name, core in cores.items() if _named_after(core, stem(scan))]
    names = named or (list(cores) if alone else [])
    return scan.with_name(names[0]) if len(names) == 1 else None


def _named_after(core: str, scan: str) -> bool:
    """SPM puts letters before a name at each step, and other tools put words after it."""
    scan = re.sub(r"\+(orig|tlrc)$", "", scan)
    if afni := re.fullmatch(r"dfile(\.r\d+)", core):
        return afni[1] + "." in scan + "."
    return bool(
        re.fullmatch(rf"[a-z]*{re.escape(core)}([_.-].*)?", scan)
        or re.fullmatch(rf"{re.escape(scan)}[_.-]\D*", core)
    )


def find_events(scan: Path) -> Path | None:
    own = scan.with_name(stem(scan) + "_events.tsv")
    if not is_bold(scan.name):
        return own if own.exists() else None
    places = [scan]
    if raw := _raw_root(root_of(scan)):
        places.append(raw / scan.relative_to(root_of(scan)))
    paths = (
        x
        for place in places
        if place.parent.is_dir()
        for x in inherited(place, "events.tsv", DERIVED)
    )
    return next(paths, None)


def find_participants(scan: Path) -> Path | None:
    roots = [root_of(scan), _raw_root(root_of(scan))]
    paths = [root / "participants.tsv" for root in roots if root]
    return next((path for path in paths if path.exists()), None)


def read_participants(path: Path) -> dict[str, dict[str, str]]:
    """Each subject's own columns."""
    sheet = read_sheet(path)
    key = sheet.find(*SUBJECT_COLUMNS)
    if key is None:
        raise InputError(f"{path}: has no participant_id column. Add it to the first row.")
    columns = {column_key(name): sheet.text(i) for i, name in enumerate(sheet.names) if i != key}
    subjects: dict[str, dict[str, str]] = {}
    for row, label in enumerate(sheet.text(key)):
        values = {name: cells[row] for name, cells in columns.items()}
        if subjects.setdefault(label.removeprefix("sub-"), values) != values:
            raise InputError(
                f"{path}, line {sheet.lines[row]}: {label} is listed again, with other values. "
                "Keep one row for each participant."
            )
    return subjects


def _raw_root(root: Path) -> Path | None:
    """The raw dataset, of a derivative that lies within it."""
    return next((x.parent for x in (root, root.parent) if x.name == "derivatives"), None)


def _siblings(scan: Path) -> list[str]:
    subject = f"sub-{entities(scan.name).get('sub')}_"
    return [name for name in names_in(scan.parent) if name.startswith(subject)]
