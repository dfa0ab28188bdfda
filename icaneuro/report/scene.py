"""The brain that a result is drawn on: the voxels of a box, then the vertices of two meshes."""

from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
from nibabel.affines import from_matvec

from icaneuro.config.model import Report
from icaneuro.core.arrays import Indices, Matrix, Vector, unit_rows
from icaneuro.io.images import read_maps
from icaneuro.io.meshes import Mesh, find_meshes
from icaneuro.model.geometry import Grayordinates, Grid, Space
from icaneuro.model.result import GroupResult, Result
from icaneuro.report.packing import pack

MARGIN_MM = 8
ANATOMY_MM = 1.5  # about what a screen shows of a brain in the viewer


@dataclass(frozen=True)
class Scene:
    """A site is one of the box's voxels or of the meshes' vertices, in that order."""

    locations: Indices  # (sites,) where each lies in the result's geometry, or -1
    box: Grid | None
    background: Matrix  # shades of grey on the box in RAS order, a whole number of times finer
    meshes: list[Mesh]
    note: str

    def at_sites(self, values: Vector, missing: float) -> Vector:
        """(geometry.size,) to (sites,)."""
        return np.where(self.locations >= 0, values[self.locations], missing)

    def first_sites(self) -> list[int]:
        """Where each mesh's vertices start."""
        counts = [self.box.size if self.box else 0, *(len(mesh.points) for mesh in self.meshes)]
        return list(accumulate(counts))[:-1]

    def packed(self) -> dict[str, Any]:
        starts = zip(self.meshes, self.first_sites(), strict=True)
        meshes = [_packed_mesh(mesh) | {"first_site": start} for mesh, start in starts]
        volume = self.box and {
            "shape": self.box.ras_shape,
            "affine": self.box.ras_affine.tolist(),
            "voxel_mm": self.box.voxel_mm.tolist(),
            "zoom": np.floor_divide(self.background.shape, self.box.ras_shape).tolist(),
            "background": pack(self.background.ravel("F"), np.uint8),
        }
        return {"volume": volume, "meshes": meshes}


def find_scene(result: Result, options: Report) -> Scene:
    geometry = result.space.geometry
    used = result.space.spread(np.ones(result.space.voxels, bool))
    meshes, note = find_meshes(geometry, options)
    vertices = [mesh.locations for mesh in meshes]
    grid, locations = _voxels(geometry)
    if grid is None:
        sites = np.concatenate([np.empty(0, np.intp), *vertices])
        return Scene(sites, None, np.empty(0), meshes, note)

    inside = (locations >= 0) & used[locations]
    # What a group's mask lost must stay in view, for its coverage to show that.
    covered = result.subjects.coverage > 0 if isinstance(result, GroupResult) else used
    box, cuts = _crop(grid, (locations >= 0) & covered[locations])
    locations, inside = locations[cuts], inside[cuts]
    if options.anatomy:
        background = _anatomy(options.anatomy, box)
    else:
        background = _mean(np.where(locations >= 0, result.mean[locations], 0), inside)
    sites = np.concatenate([locations.ravel("F"), *vertices])
    return Scene(sites, box, _shades(background), meshes, note)


def subdivided(box: Grid, shape: tuple[int, ...]) -> Grid:
    """The same box with more voxels."""
    size = np.divide(box.shape, shape)
    return Grid(shape, box.affine @ from_matvec(np.diag(size), (size - 1) / 2))


def _voxels(geometry: object) -> tuple[Grid | None, Matrix]:
    """A grid, if the geometry has voxels, and each voxel's location as a RAS volume."""
    if isinstance(geometry, Grid):
        return geometry, geometry.volume(np.arange(geometry.size))
    if not isinstance(geometry, Grayordinates) or not geometry.models.volume_mask.any():
        return None, np.empty(0)
    models = geometry.models
    grid = Grid(tuple(models.volume_shape), models.affine)
    stored = np.full(grid.shape, -1)
    stored[tuple(models.voxel[models.volume_mask].T)] = np.flatnonzero(models.volume_mask)
    return grid, grid.volume(stored.ravel("F")[grid.stored_positions()])


def _crop(grid: Grid, inside: Matrix) -> tuple[Grid, tuple[slice, ...]]:
    voxels = np.argwhere(inside) if inside.any() else np.argwhere(~inside)
    margin = np.ceil(MARGIN_MM / grid.voxel_mm).astype(int)
    start = np.maximum(voxels.min(axis=0) - margin, 0)
    stop = np.minimum(voxels.max(axis=0) + margin + 1, grid.ras_shape)
    box = Grid(tuple((stop - start).tolist()), grid.ras_affine @ from_matvec(np.eye(3), start))
    return box, tuple(map(slice, start, stop, strict=False))


def _anatomy(path: Path, box: Grid) -> Matrix:
    zoom = np.maximum(np.floor(box.voxel_mm / ANATOMY_MM + 0.5), 1).astype(int)
    fine = subdivided(box, tuple((zoom * box.shape).tolist()))
    return fine.volume(read_maps(path, Space.whole(fine))[0])


def _mean(mean: Matrix, inside: Matrix) -> Matrix:
    """Demeaned data have no mean to show, and then the mask stands in."""
    mean = np.nan_to_num(mean, posinf=0, neginf=0)
    return mean if (mean[inside] > 0).sum() > 0.9 * inside.sum() else inside * 1.0


def _shades(image: Matrix) -> Matrix:
    """Short of white, so that the palest colours of a map still stand out."""
    top = np.percentile(image[image > 0], 99) if (image > 0).any() else 1
    return np.rint((image / top).clip(0, 1) * 60) * 3


def _packed_mesh(mesh: Mesh) -> dict[str, Any]:
    a, b, c = mesh.points[mesh.faces.T]
    normals = np.zeros(mesh.points.shape)
    np.add.at(normals, mesh.faces.T, np.cross(b - a, c - a))
    shade = 60 + 125 * np.abs(unit_rows(normals)[:, 0])  # lit from the sides, where it is seen from
    if mesh.sulci is not None:
        shade[mesh.sulci > 0] *= 0.72
    return {
        "side": mesh.side[0].upper(),
        "points": pack(mesh.points * (30_000 / np.abs(mesh.points).max()), np.int16),
        "faces": pack(mesh.faces, np.int32),
        "shade": pack(shade, np.uint8),
    }
