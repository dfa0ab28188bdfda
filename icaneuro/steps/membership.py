"""What the runs of a group must be: different acquisitions, of brains that lie in one place."""

from collections.abc import Sequence

import numpy as np

from icaneuro.config.messages import listing
from icaneuro.core.arrays import Indices, Matrix, Vector
from icaneuro.core.group import alignment, duplicates
from icaneuro.core.group.alignment import Move, Placement
from icaneuro.core.group.pooling import signal_weights
from icaneuro.core.parallel import spread
from icaneuro.core.preprocess.clean import SD_PER_MAD
from icaneuro.errors import InputError
from icaneuro.model.geometry import Grid, Space
from icaneuro.model.prepared import Prepared
from icaneuro.model.record import Notice

REGION_MM3 = 12**3  # smoothing mixes smaller regions
LEAST_REGIONS = 32
PANEL_RUNS = 16  # make the template, which then costs the same for any study
LEAST_NETWORKS = 3  # fewer may match a mirror image by chance
LEAST_TYPICAL_FIT = 0.5
OUTLYING_SDS = 5
OUTLYING_DROP = 0.1
DIRECTIONS = ("left to right", "back to front", "top to bottom")


def has_baseline(run: Prepared) -> bool:
    """Whether the run has kept its brightness. Demeaned or standardised data have not."""
    return bool(np.median(run.mean[run.space.locations]) > 3 * np.median(run.noise.voxel_sd))


def require_distinct(runs: Sequence[Prepared], space: Space) -> None:
    """Noise that two runs share would pass for components that reproduce."""
    if len(runs) < 2:
        return
    regions = np.full(space.geometry.size, duplicates.MOST_REGIONS)
    regions[space.locations] = _regions(space)
    count = int(regions[space.locations].max()) + 1

    def signature(index: int) -> Matrix:
        run = runs[index]
        own, axes = regions[run.space.locations], run.noise.axes
        weights = run.data.steps[0] / run.noise.voxel_sd
        sums = np.array([np.bincount(own, x * weights, count)[:count] for x in run.data.levels])
        return duplicates.noise_signature(sums, axes.span(axes.order), axes.rank)

    found = duplicates.find_duplicates(spread(signature, range(len(runs))))
    if found:
        pairs = (f"{runs[a].run.label} and {runs[b].run.label}" for a, b in found)
        raise InputError(
            f"These runs share volumes: {listing(pairs, 10)}. One of each pair is a copy of the "
            "other, or was smoothed, resampled, cut or joined from it, and a scan that counts "
            "twice makes noise look reliable. Keep one version of each scan, and name the others "
            "under exclude."
        )


def _regions(space: Space) -> Indices:
    grid = space.geometry
    if not isinstance(grid, Grid):
        return duplicates.compact_regions(space.locations[:, None], duplicates.MOST_REGIONS)
    fitting = int(space.voxels * grid.voxel_mm.prod() / REGION_MM3)
    count = min(max(fitting, LEAST_REGIONS), duplicates.MOST_REGIONS)
    return duplicates.compact_regions(grid.coordinates(space.locations), count)


def require_aligned(runs: Sequence[Prepared], order: Sequence[int], bright: bool) -> list[Notice]:
    """Refuse runs that lie elsewhere than the rest, and name those that only look unlike them.

    `order` sorts the runs, and `bright` says that all of them have a baseline.
    """
    grid = runs[0].space.geometry
    if len(runs) < 2 or not isinstance(grid, Grid):
        return []
    step_mm = alignment.coarse_steps(grid.ras_shape) * grid.voxel_mm
    chosen = order[:: -(-len(runs) // PANEL_RUNS)]
    panel = dict(
        zip(chosen, spread(lambda i: _landmarks(runs[i], grid, bright), chosen), strict=True)
    )
    lined_up = dict(zip(panel, alignment.line_up(list(panel.values()), step_mm), strict=True))
    total = np.sum(list(lined_up.values()), axis=0)

    def placed(index: int) -> Placement:
        if index in panel:
            return alignment.place(panel[index], total - lined_up[index], step_mm)
        return alignment.place(_landmarks(runs[index], grid, bright), total, step_mm)

    places = dict(zip(order, spread(placed, order), strict=True))
    misplaced = [
        f"{runs[index].run.label} ({_in_words(x.remedy, step_mm)})"
        for index, x in places.items()
        if x.remedy
    ]
    if misplaced:
        raise InputError(
            f"{len(misplaced)} of the {len(runs)} runs do not line up with the others: "
            f"{listing(misplaced, 10)}. They would add components of their own. Check their "
            "orientation and normalise them to the others' template, or name them under exclude."
        )
    fits = {index: x.fit for index, x in places.items() if np.isfinite(x.fit)}
    typical = np.median(list(fits.values()) or 1)
    if typical < LEAST_TYPICAL_FIT and len(fits) > 2:  # of two, one may just be cut
        raise InputError(
            f"The runs do not line up: the brain's outline in a typical run matches the others' "
            f"at r = {typical:.2f}, as it does in native space. Normalise the runs to one template."
        )
    sd = SD_PER_MAD * np.median([abs(fit - typical) for fit in fits.values()] or 0)
    poor = typical - max(OUTLYING_SDS * sd, OUTLYING_DROP)
    unlike = [runs[index].run.name for index, fit in fits.items() if fit < poor]
    notice = Notice(
        kind="poor_alignment",
        headline="Some brains are cut off, or have another shape than the rest.",
        detail=f"Check the coverage and normalisation of {listing(unlike)}.",
        runs=unlike,
    )
    return [notice] if unlike else []


def _landmarks(run: Prepared, grid: Grid, bright: bool) -> Matrix:
    """Of two images: the brain's outline and dark parts, and where its networks lie."""
    space, axes = run.space, run.noise.axes
    if bright:
        anatomy = np.nan_to_num(run.mean / np.median(run.mean[space.locations])).clip(0, 1)
    else:
        anatomy = space.spread(np.ones(space.voxels, np.float32))
    networks = np.zeros(space.voxels, np.float32)
    if axes.order >= LEAST_NETWORKS:
        scores = run.scores(min(axes.order, run.rank))
        weights = signal_weights(axes.eigenvalues[: len(scores)]).astype(np.float32)
        networks = np.sqrt(np.einsum("k,kv,kv->v", weights**2, scores, scores))
        networks = networks / networks.mean() - 1
    return alignment.landmarks(
        np.array([grid.volume(x) for x in (anatomy, space.spread(networks))])
    )


def _in_words(move: Move, step_mm: Vector) -> str:
    if move.axis is None:
        return f"shifted by about {np.linalg.norm(move.shift * step_mm):.0f} mm"
    if move.degrees:
        return f"rotated by about {abs(move.degrees)} degrees"
    return f"mirrored {DIRECTIONS[move.axis]}"
