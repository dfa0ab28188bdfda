"""The jobs of a group of runs."""

from pathlib import Path
from typing import Literal

from icaneuro.analysis import group, subjects
from icaneuro.analysis.prepare import Prepared, SavedRuns
from icaneuro.config.model import Ica, Order
from icaneuro.core.parallel import spread
from icaneuro.io.studies import write_projection
from icaneuro.stages.job import Folders, kept


def pool(
    folders: Folders, prepared: list[Path], coverage: float, largest_order: int | None
) -> None:
    folders.keep(group.pool(SavedRuns(prepared), coverage, largest_order))


def decompose_group(folders: Folders, pooled: Path, order: Order, ica: Ica) -> None:
    folders.keep(group.decompose_group(kept(pooled), order, ica))


def take_maps(folders: Folders, prepared: list[Path], maps: Path, coverage: float) -> None:
    folders.keep(group.given_maps(SavedRuns(prepared), maps, coverage))


def project(
    folders: Folders,
    prepared: dict[str, Path],
    decomposed: Path,
    method: Literal["dual-regression", "gig-ica"],
) -> None:
    """Write each run's version of the group's components, under the name that `prepared` gives."""
    decomposition = kept(decomposed)

    def project_run(name: str) -> subjects.RunScores:
        own = subjects.project(Prepared.load(prepared[name]), decomposition, method)
        write_projection(folders.results, name, own.space, own.maps, own.timeseries)
        return own.scores

    folders.keep(spread(project_run, prepared))
