"""Whether an atlas or a set of maps lies in MNI space or in the scan's own."""

from pathlib import Path

import numpy as np
from nibabel.affines import apply_affine

from icaneuro.core.arrays import Matrix
from icaneuro.core.preprocess.sampling import in_view, near
from icaneuro.errors import InputError
from icaneuro.io.headers import open_image
from icaneuro.io.mni import in_brain, is_template_grid
from icaneuro.io.templates import OFFERS
from icaneuro.io.volumes import chunks_of
from icaneuro.model.geometry import MNI, Grid, Space
from icaneuro.model.registration import Registration

STRONG = 0.3  # of a map's peak
POINTS = 20_000
MARGIN_MM = 5
LEAST_VIEW_MM = 120
LEAST_IN_BRAIN = 0.8
CLEARLY = 0.05


def placed(source: str | Path, space: Space, registration: Registration) -> Space:
    """The Space to read a template or a file onto: `space`, or the same voxels in MNI mm."""
    return choose_space(source, space, registration.mni(space), registration.reason)


def choose_space(source: str | Path, space: Space, mni: Space | None, why_none: str = "") -> Space:
    if mni is space or not is_in_mni(source, space, fitted=mni is not None):
        return space
    if mni is None:
        raise InputError(
            f"{source}: this is in MNI space. {why_none or 'The data are not.'} Give one in the "
            "data's own space. If they are in MNI space, say so with space-MNI152NLin6Asym in "
            "their names, or with sform_code 4."
        )
    return mni


def is_in_mni(source: str | Path, space: Space, fitted: bool) -> bool:
    """Few headers name their space, so it is judged by the grid and by which brain it lies on."""
    if isinstance(source, str) and source in OFFERS:
        return True
    grid, own = open_image(source).geometry, space.geometry
    if not (isinstance(grid, Grid) and isinstance(own, Grid)) or grid.matches(own):
        return False
    if grid.space_code == MNI:
        return True
    if min(grid.voxel_mm * grid.ras_shape) < LEAST_VIEW_MM or not len(mm := _strong(source, grid)):
        return False
    on_template = float(in_brain(mm, MARGIN_MM).mean())
    on_scan, seen = _on_scan(mm, space, own)
    if is_template_grid(grid):
        lead = on_template - float(on_scan.mean()) + (2 * CLEARLY if fitted else 0)
    else:  # it may be the whole brain of someone of whom the scan shows a part
        lead = on_template - on_scan.sum() / max(seen.sum(), 1) if fitted else 0
    return bool(on_template > LEAST_IN_BRAIN and lead > CLEARLY)


def _strong(source: str | Path, grid: Grid) -> Matrix:
    """(n, 3) mm of voxels that have a label, or are near the peak of a map."""
    stored, strong = open_image(source), np.zeros(grid.size, bool)
    share = STRONG if stored.volumes > 1 else 0
    for chunk in chunks_of(stored):
        values = np.abs(np.nan_to_num(chunk.values()))
        strong |= (values > share * values.max(axis=1, keepdims=True)).any(axis=0)
    locations = np.flatnonzero(strong[grid.stored_positions()])
    return grid.coordinates(locations[:: len(locations) // POINTS + 1])


def _on_scan(mm: Matrix, space: Space, grid: Grid) -> tuple[Matrix, Matrix]:
    """Whether each point is in or near the scan's mask, and whether it is in view at all."""
    voxels = apply_affine(np.linalg.inv(grid.ras_affine), mm).T
    mask = grid.volume(space.spread(np.ones(space.voxels, np.float32)))
    seen = in_view(voxels, mask.shape, margin=-0.5)
    return seen & near(mask, voxels, MARGIN_MM / grid.voxel_mm), seen
