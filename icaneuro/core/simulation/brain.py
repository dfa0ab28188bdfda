"""A brain-shaped mask of about MNI size, and the spatial patterns that live in it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from icaneuro.core.arrays import Flags, Matrix, Vector
from icaneuro.core.ica.gaussianity import FWHM_PER_SD

CORNER_MM = np.array([-90.0, -126.0, -72.0])
EXTENT_MM = np.array([180.0, 216.0, 180.0])
# (centre, semi-axes) in mm
CEREBRUM = ((0, -17, 16), (72, 90, 64))
LOWER_LOBES = [
    ((-42, -12, -16), (26, 44, 26)),
    ((42, -12, -16), (26, 44, 26)),
    ((0, -60, -32), (54, 32, 28)),
]
VENTRICLES = [((-13, -12, 18), (7, 24, 7)), ((13, -12, 18), (7, 24, 7))]


def _radius(mm: Matrix, ellipsoid: tuple[tuple[int, ...], tuple[int, ...]]) -> Vector:
    centre, semi_axes = ellipsoid
    return np.linalg.norm((mm - np.array(centre)) / np.array(semi_axes), axis=-1)


@dataclass(frozen=True)
class Brain:
    """Patterns are rows over the mask's voxels, in the order of `volume[mask]`."""

    voxel_mm: float
    mask: Flags  # (x, y, z)
    mm: Matrix  # (voxels, 3)

    @classmethod
    def at(cls, voxel_mm: float) -> Brain:
        shape = (EXTENT_MM // voxel_mm).astype(int) + 1
        mm = np.moveaxis(np.indices(shape), 0, -1) * voxel_mm + CORNER_MM
        mask = np.min([_radius(mm, part) for part in (CEREBRUM, *LOWER_LOBES)], axis=0) < 1
        return cls(voxel_mm, mask, mm[mask])

    @property
    def affine(self) -> Matrix:
        affine = np.diag([self.voxel_mm] * 3 + [1.0])
        affine[:3, 3] = CORNER_MM
        return affine

    def volumes(self, rows: Matrix) -> Matrix:
        """(n, voxels) to (x, y, z, n), zero outside."""
        filled = np.zeros((*self.mask.shape, len(rows)), rows.dtype, order="F")
        for index, row in enumerate(rows):
            filled[..., index][self.mask] = row
        return filled

    def fields(self, count: int, fwhm_mm: float, rng: Generator) -> Matrix:
        """Independent smooth Gaussian fields with unit variance."""
        if fwhm_mm == 0:
            return rng.standard_normal((count, len(self.mm)), np.float32)
        x, y, z = (self._kernel(length, fwhm_mm) for length in self.mask.shape)
        fields = np.empty((count, len(self.mm)), np.float32)
        for field in fields:
            white = rng.standard_normal(self.mask.shape, np.float32)
            field[:] = np.tensordot(x, y @ white @ z.T, 1)[self.mask]
        return fields

    def _kernel(self, length: int, fwhm_mm: float) -> Matrix:
        gaps = np.subtract.outer(np.arange(length), np.arange(length)) * self.voxel_mm
        weights = np.exp(-0.5 * (gaps * FWHM_PER_SD / fwhm_mm) ** 2)
        weights[weights < 1e-6] = 0  # denormal numbers make products very slow
        return (weights / np.linalg.norm(weights, axis=1, keepdims=True)).astype(np.float32)

    def depth_mm(self) -> Vector:
        return ndimage.distance_transform_edt(self.mask)[self.mask] * self.voxel_mm

    def blobs(self, count: int, overlap: float, rng: Generator) -> Matrix:
        """Networks of two Gaussian blobs each, with peak 1."""
        candidates = self.mm[self.depth_mm() >= 10]
        # Each centre is the farthest of several tries from those placed so far.
        tries = 1 + round(30 * (1 - overlap) ** 2)
        centres = [np.array(centre, float) for centre, _ in VENTRICLES]
        networks = np.zeros((count, len(self.mm)), np.float32)
        for network in [*networks, *networks]:
            options = candidates[rng.integers(len(candidates), size=tries)]
            room = np.linalg.norm(options[:, None] - np.array(centres), axis=2).min(axis=1)
            centres.append(options[room.argmax()])
            scaled = (self.mm - centres[-1]) / rng.uniform(7, 11, 3)
            network += np.exp(-0.5 * np.minimum((scaled**2).sum(axis=1), 100))
        return networks / networks.max(axis=1, keepdims=True, initial=1e-9)

    def blob_apart(self, taken: Vector) -> Vector:
        """A Gaussian blob with peak 1, where the pattern `taken` has least around it."""
        around = ndimage.gaussian_filter(self.volumes(taken[None])[..., 0], 12 / self.voxel_mm)
        centre = self.mm[np.where(self.depth_mm() >= 16, around[self.mask], np.inf).argmin()]
        return np.exp(-0.5 * np.minimum((((self.mm - centre) / 9) ** 2).sum(axis=1), 100))

    def shifted(self, pattern: Vector, by_mm: Vector) -> Vector:
        volume = self.volumes(pattern[None])[..., 0]
        return ndimage.shift(volume, by_mm / self.voxel_mm, order=1)[self.mask]

    def rim(self, direction: Vector) -> Vector:
        """What a small movement does: brighter on one edge and darker on the opposite one."""
        outward = (self.mm - np.array(CEREBRUM[0])) @ direction
        return np.exp(1 - self.depth_mm() / max(self.voxel_mm, 3)) * outward / np.abs(outward).max()

    def ventricles(self) -> Vector:
        return np.max([np.exp(-0.5 * _radius(self.mm, part) ** 2) for part in VENTRICLES], axis=0)

    def slab(self, rng: Generator) -> Vector:
        """Stripes across a few slices, as a radio-frequency spike leaves."""
        level = rng.uniform(-10, 50)
        stripes = np.cos(self.mm[:, :2] @ rng.uniform(0.1, 0.3, 2))
        return stripes * (np.abs(self.mm[:, 2] - level) <= max(self.voxel_mm, 4))

    def baseline(self) -> Vector:
        """A mean image near 1: a darker core, and bright ventricles."""
        return 1 - 0.2 * np.clip(self.depth_mm() / 12 - 1, 0, 1) + 0.5 * self.ventricles()
