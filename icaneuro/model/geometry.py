"""Where the columns of a data matrix lie: on a voxel grid, on grayordinates or on two surfaces."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import nibabel as nib
import numpy as np
from nibabel import cifti2, gifti, orientations

from icaneuro.core.arrays import Indices, Matrix, Vector

# NIfTI's codes. Aligned coordinates are neither the scanner's nor a known template's.
ALIGNED, TALAIRACH, MNI = 2, 3, 4
SAME_PLACE_VOXELS = 0.01  # headers hold float32, and a qform rounds further
CORTICES = ("CortexLeft", "CortexRight")


@dataclass(frozen=True, eq=False)
class Grid:
    """Voxels, numbered in Fortran order on the closest RAS grid whatever the file's axis order."""

    shape: tuple[int, ...]  # as stored
    affine: Matrix  # as stored
    space_code: int = ALIGNED

    @property
    def size(self) -> int:
        return prod(self.shape)

    @cached_property
    def orientation(self) -> Matrix:
        return orientations.io_orientation(self.affine)

    @property
    def ras_shape(self) -> tuple[int, ...]:
        return tuple(self.shape[axis] for axis in np.argsort(self.orientation[:, 0]))

    @cached_property
    def ras_affine(self) -> Matrix:
        return self.affine @ orientations.inv_ornt_aff(self.orientation, self.shape)

    @property
    def voxel_mm(self) -> Vector:
        return np.linalg.norm(self.ras_affine[:3, :3], axis=0)

    def volume(self, values: Vector) -> Matrix:
        """A value per location as a 3D array in RAS order."""
        return np.reshape(values, self.ras_shape, order="F")

    def stored_positions(self) -> Indices:
        """For each location, where it lies among the values of one volume of the file."""
        positions = np.arange(self.size).reshape(self.shape, order="F")
        return orientations.apply_orientation(positions, self.orientation).ravel(order="F")

    def coordinates(self, locations: Indices) -> Matrix:
        """(locations, 3) in mm."""
        voxels = np.column_stack(np.unravel_index(locations, self.ras_shape, order="F"))
        return nib.affines.apply_affine(self.ras_affine, voxels)

    def distance_mm(self, other: Grid) -> float:
        """How far apart the two grids put the same corner, at most."""
        corners = np.indices((2, 2, 2)).reshape(3, -1).T * self.ras_shape
        gaps = nib.affines.apply_affine(self.ras_affine - other.ras_affine, corners)
        return float(np.linalg.norm(gaps, axis=1).max())

    def matches(self, other: object) -> bool:
        if not isinstance(other, Grid):
            return False
        if self.shape == other.shape and np.array_equal(self.affine, other.affine):
            return True
        tolerance = SAME_PLACE_VOXELS * self.voxel_mm.min()
        return self.ras_shape == other.ras_shape and self.distance_mm(other) <= tolerance

    def describe(self) -> str:
        sizes = [f"{size:.3g}" for size in np.linalg.norm(self.affine[:3, :3], axis=0)]
        spacing = sizes[0] if len(set(sizes)) == 1 else "x".join(sizes)
        return f"{'x'.join(map(str, self.shape))} at {spacing} mm"

    def header(self, volumes: int | None, dtype: Any, repetition_time: float | None) -> Any:
        """A fresh NIfTI header, so that no free text of the scan's is carried along."""
        shape = self.shape if volumes is None else (*self.shape, volumes)
        header = nib.Nifti1Header() if max(shape) < 2**15 else nib.Nifti2Header()
        header.set_data_shape(shape)
        header.set_data_dtype(dtype)
        header.set_sform(self.affine, self.space_code)
        header.set_qform(self.affine, self.space_code)
        if not np.allclose(header.get_qform(), self.affine, atol=1e-3):
            header["qform_code"] = 0  # a qform cannot hold a shear
        header.set_xyzt_units("mm", "sec" if repetition_time else None)
        header["pixdim"][4] = repetition_time or 1
        return header

    def image(self, values: Matrix, repetition_time: float | None = None) -> Any:
        volumes = len(values) if values.ndim == 2 else None
        stored = np.empty_like(values, order="C")
        stored[..., self.stored_positions()] = values
        header = self.header(volumes, values.dtype, repetition_time)
        kind = nib.Nifti2Image if isinstance(header, nib.Nifti2Header) else nib.Nifti1Image
        return kind(
            stored.T.reshape(self.shape + values.shape[:-1], order="F"), self.affine, header
        )


@dataclass(frozen=True, eq=False)
class Grayordinates:
    """The surface vertices and subcortical voxels of a CIFTI file."""

    models: cifti2.BrainModelAxis

    @property
    def size(self) -> int:
        return len(self.models)

    def stored_positions(self) -> Indices:
        return np.arange(self.size)

    def matches(self, other: object) -> bool:
        return isinstance(other, Grayordinates) and self.models == other.models

    def describe(self) -> str:
        return f"{self.size:,} grayordinates"

    def image(self, values: Matrix, repetition_time: float | None = None) -> Any:
        values = np.atleast_2d(values)
        rows: cifti2.Axis
        if repetition_time:
            rows, intent = cifti2.SeriesAxis(0, repetition_time, len(values)), "ConnDenseSeries"
        else:
            names = [f"{number:03d}" for number in range(1, len(values) + 1)]
            rows, intent = cifti2.ScalarAxis(names), "ConnDenseScalar"
        image = cifti2.Cifti2Image(values, (rows, self.models))
        image.nifti_header.set_intent(intent, name=intent[:15])
        return image


@dataclass(frozen=True)
class Hemispheres:
    """The vertices of a pair of GIFTI files, left then right."""

    vertices: tuple[int, int]

    @property
    def size(self) -> int:
        return sum(self.vertices)

    def stored_positions(self) -> Indices:
        return np.arange(self.size)

    def matches(self, other: object) -> bool:
        return self == other

    def describe(self) -> str:
        return "surfaces of {:,} and {:,} vertices".format(*self.vertices)

    def image(self, values: Matrix, repetition_time: float | None = None) -> Any:
        sides = np.split(np.atleast_2d(values).astype(np.float32), self.vertices[:1], axis=1)
        intent = "time series" if repetition_time else "none"
        step = {"TimeStep": f"{1000 * repetition_time:.10g}"} if repetition_time else {}
        return tuple(
            gifti.GiftiImage(
                meta=gifti.GiftiMetaData(AnatomicalStructurePrimary=cortex),
                darrays=[gifti.GiftiDataArray(row, intent, meta=step) for row in side],
            )
            for cortex, side in zip(CORTICES, sides, strict=True)
        )


Geometry = Grid | Grayordinates | Hemispheres


@dataclass(frozen=True, eq=False)
class Space:
    """The locations of a geometry that an analysis uses."""

    geometry: Geometry
    locations: Indices  # sorted

    @classmethod
    def whole(cls, geometry: Geometry) -> Space:
        return cls(geometry, np.arange(geometry.size))

    @property
    def voxels(self) -> int:
        return len(self.locations)

    def spread(self, values: Matrix) -> Matrix:
        """(..., voxels) to (..., geometry.size), with zeros at the other locations."""
        full = np.zeros((*values.shape[:-1], self.geometry.size), values.dtype)
        full[..., self.locations] = values
        return full

    def image(self, values: Matrix, repetition_time: float | None = None) -> Any:
        """(n, voxels) or (voxels,) as a nibabel image in the file's axis order; GIFTI: a pair."""
        values = values.astype(np.uint8) if values.dtype == bool else values
        return self.geometry.image(self.spread(values), repetition_time)
