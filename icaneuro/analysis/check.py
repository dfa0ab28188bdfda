"""Everything that can be known to be wrong before the long work, reported at once."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from icaneuro.analysis.atlas import check_atlas
from icaneuro.analysis.cleaning import largest_order
from icaneuro.analysis.labels import label_file
from icaneuro.analysis.memory import gigabytes, group_memory, memory_limit, run_memory
from icaneuro.config.model import Config
from icaneuro.config.text import Problems, file_size, listing
from icaneuro.errors import InputError, RankError
from icaneuro.io.discovery import Survey
from icaneuro.io.events import read_events
from icaneuro.io.geometry import Geometry, Grid, Space
from icaneuro.io.headers import open_image
from icaneuro.io.images import read_maps
from icaneuro.io.labels import read_labels
from icaneuro.io.mask import GivenMask
from icaneuro.io.runs import Run
from icaneuro.io.scan import FIRST_VOLUMES, mask_of
from icaneuro.io.smoothing import smoothing_matrices
from icaneuro.io.volumes import check_complete

# The first volumes of runs are looked at until either budget is spent, and then only on suspicion.
LOOKS, LOOKED_AT_VALUES = 64, 100_000_000
BLANK_BYTES_PER_VALUE = 0.02  # no brain compresses this well
OWN_ANATOMY = {"T1w", "T2w", "anat", "fsnative", "func", "boldref", "individual"}


@dataclass(frozen=True)
class Study:
    runs: list[Run]
    notes: list[str]  # for the user; none of them stops the analysis
    grids: dict[str, str]  # by the run's name, in words
    voxels: dict[str, int]  # expected in the mask
    memory_mb: dict[str, int]  # expected peak of the run's own jobs
    group_memory_mb: int  # of the group's; 0 if there is no group


def check(config: Config, on_this_machine: bool = True) -> Study:
    """Raise one InputError with every problem. On a cluster, this machine's memory is no limit."""
    survey = Survey(config)
    runs, problems = survey.runs, survey.problems
    geometries = {run.name: geometry for run, geometry in zip(runs, survey.geometries, strict=True)}
    order = _fixed_order(config)
    brains = _Brains(order, memory_limit() if on_this_machine else None)
    voxels = dict(
        problems.each(lambda run: (run.name, brains.count(run, geometries[run.name])), runs)
    )
    ranks = dict(problems.each(lambda run: (run.name, largest_order(run, config.clean)), runs))
    problems.each(read_events, runs)
    checks: list[Callable[[], object]] = [
        partial(_check_settings, config),
        partial(_check_labels, config, runs),
    ]
    if order and ranks and not config.maps:
        checks.append(partial(_check_order, config, order, runs, ranks))
    if runs and config.clean.smoothing_fwhm_mm:
        surfaces = [run for run in runs if not isinstance(geometries[run.name], Grid)]
        checks += [
            partial(smoothing_matrices, geometries[x.name], 1, x.label) for x in surfaces[:1]
        ]
    together = 0
    if runs and (config.analysis != "runs" or config.maps):
        together = group_memory(runs, max(voxels.values(), default=0), order)
        checks.append(partial(_check_group, config, survey, together, brains.limit))
    problems.each(lambda step: step(), checks)
    if brains.first is not None:
        _check_images(config, brains.first, problems)
    problems.raise_any()
    return Study(
        runs,
        list(dict.fromkeys([*survey.notes, *brains.notes])),
        {name: geometry.describe() for name, geometry in geometries.items()},
        voxels,
        {run.name: run_memory(run, voxels[run.name], order) >> 20 for run in runs},
        together >> 20,
    )


class _Brains:
    """Checks masks and memory, reading data from only a few runs of a large study."""

    def __init__(self, order: int | None, limit: int | None) -> None:
        self.order, self.limit = order, limit
        self.first: Space | None = None
        self.notes: list[str] = []
        self._counts: dict[tuple[Path | None, str], int] = {}
        self._looks = self._values = 0

    def count(self, run: Run, geometry: Geometry) -> int:
        """How many voxels the run's mask holds, or that of a run like it."""
        self._require_memory(run, 0)
        key, like = (run.mask, geometry.describe()), (Path(), geometry.describe())
        if (
            key not in self._counts
            and run.mask
            and like in self._counts
            and _on_grid(run.mask, geometry)
        ):
            self._counts[key] = self._counts[like]  # one of fMRIPrep's thousand masks
        affordable = self._looks < LOOKS and self._values < LOOKED_AT_VALUES
        if key not in self._counts or affordable or _may_be_blank(run):
            self._looks += 1
            self._values += FIRST_VOLUMES * run.locations
            mask = mask_of(run)
            self._counts[key] = self._counts[like] = int(mask.inside.sum())
            self.first = self.first or Space(geometry, np.flatnonzero(mask.inside))
            if isinstance(mask, GivenMask) and mask.resampled:
                self.notes.append(f"{mask.name}: {mask.reason}")
        self._require_memory(run, self._counts[key])
        return self._counts[key]

    def _require_memory(self, run: Run, voxels: int) -> None:
        needed = run_memory(run, voxels, self.order)
        if self.limit is None or needed <= self.limit:
            return
        lengths = range(run.volumes, 9, -max(run.volumes // 200, 1))
        shorter = (run.model_copy(update={"volumes": length}) for length in lengths)
        fitting = next(
            (x for x in shorter if run_memory(x, voxels, self.order) <= self.limit), None
        )
        raise InputError(
            f"{run.label}: {run.volumes:,} volumes of {voxels or run.locations:,} voxels need "
            f"{'about' if voxels else 'at least'} {gigabytes(needed)} of memory, and "
            f"{gigabytes(self.limit)} can be used here. "
            + (f"About {fitting.volumes:,} volumes would fit. " if fitting and voxels else "")
            + "Use a machine with more memory, a smaller mask or larger voxels."
        )


def _on_grid(mask: Path, geometry: Geometry) -> bool:
    """Whether the header alone shows nothing wrong with the mask."""
    stored = open_image(mask)
    check_complete(stored)
    return stored.volumes == 1 and stored.geometry.matches(geometry)


def _may_be_blank(run: Run) -> bool:
    return run.files[0].suffix.lower() == ".gz" and (
        sum(map(file_size, run.files)) < BLANK_BYTES_PER_VALUE * run.volumes * run.locations
    )


def _fixed_order(config: Config) -> int | None:
    orders = config.order if isinstance(config.order, list) else [config.order]
    return max((order for order in orders if isinstance(order, int)), default=None)


def _check_settings(config: Config) -> None:
    if config.order == []:
        raise InputError("order is an empty list. Give a number, a list of numbers or auto.")
    if config.output.exists() and not config.output.is_dir():
        raise InputError(f"{config.output}: the output is a file. Name a folder.")
    one_each = config.analysis != "group" and not config.maps and not isinstance(config.order, list)
    if config.denoise.labels is not None and not one_each:
        raise InputError(
            "denoise.labels needs one decomposition of each run. Use it with analysis: runs or "
            "both, with one order, and without maps."
        )


def _check_labels(config: Config, runs: list[Run]) -> None:
    labels, problems = config.denoise.labels, Problems()
    if isinstance(labels, Path):
        problems.each(lambda run: read_labels(label_file(labels, run.name)), runs)
    problems.raise_any()


def _check_order(config: Config, order: int, runs: list[Run], ranks: dict[str, int]) -> None:
    if config.analysis == "group":
        if len(ranks) == len(runs) and order > sum(ranks.values()):
            raise RankError(
                f"The order is {order}, but after cleaning the group's runs hold at most "
                f"{sum(ranks.values())} components. Lower the order, or set it to auto."
            )
    elif short := [run.label for run in runs if ranks.get(run.name, order) < order]:
        raise RankError(
            f"{listing(short, 4)}: the order is {order}, but the volumes that cleaning leaves hold "
            f"at most {min(ranks.values())} components. Lower the order, or set it to auto."
        )


def _check_group(config: Config, survey: Survey, needed: int, limit: int | None) -> None:
    runs = survey.runs
    if len(runs) == 1 and not config.maps and not survey.problems.messages:
        raise InputError(
            f"{runs[0].label}: a group needs at least two runs, and this is the only one. Add "
            "runs, or set analysis: runs."
        )
    check_one_space(runs, survey.geometries)
    if limit is not None and needed > limit:
        raise InputError(
            f"The group needs about {gigabytes(needed)} of memory, and {gigabytes(limit)} can be "
            "used here. Use a machine with more memory, a smaller mask or larger voxels."
        )


def check_one_space(runs: list[Run], geometries: list[Geometry]) -> None:
    """A voxel must be the same place of the brain in every run of a group."""
    examples: list[Geometry] = []
    kinds = defaultdict(list)
    named = next((run.space for run in runs if run.space), "")
    for run, geometry in zip(runs, geometries, strict=True):
        index = next((i for i, other in enumerate(examples[:20]) if other.matches(geometry)), None)
        if index is None:
            index = len(examples)
            examples.append(geometry)
        owner = f" of {run.subject}" if run.space in OWN_ANATOMY else ""
        kinds[index, (run.space or named) + owner].append(run.name.rpartition("/")[2])
    if len(kinds) > 1:
        found = [
            f"{listing(names, 3)} ({_place(examples[index], space)})"
            for (index, space), names in sorted(kinds.items(), key=lambda kind: -len(kind[1]))
        ]
        raise InputError(
            f"The runs of a group must share one space and grid, and these differ: "
            f"{'; '.join(found[:6])}{'; and more' * (len(found) > 6)}. Normalise them to one "
            "template and voxel size, or name the odd ones under exclude."
        )


def _place(geometry: Geometry, space: str) -> str:
    words = [space, geometry.describe()]
    if isinstance(geometry, Grid):
        words.append("corner at {:.1f} {:.1f} {:.1f}".format(*geometry.ras_affine[:3, 3]))
    return ", ".join(filter(None, words))


def _check_images(config: Config, brain: Space, problems: Problems) -> None:
    """The other files that settings name, against the first run's brain."""
    problems.each(lambda atlas: check_atlas(atlas, brain), [config.atlas])
    images = [config.maps, config.csf_mask, config.report.anatomy]
    problems.each(
        lambda path: read_maps(path, brain),
        [x for x in images if isinstance(x, Path) and not x.is_dir()],
    )
    problems.each(file_size, config.report.meshes)
