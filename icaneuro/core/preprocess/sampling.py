"""Volumes read between their voxels. Points are (3, n) and counted in voxels."""

from functools import lru_cache

import numpy as np

from icaneuro.core.arrays import Flags, Matrix, Vector
from icaneuro.core.ica.gaussianity import FWHM_PER_SD


def head_level(volume: Matrix) -> float:
    """The typical brightness of what is not background."""
    return float(np.median(volume[volume >= volume.mean(dtype=float)]))


def in_view(points: Matrix, shape: tuple[int, ...], margin: float = 0) -> Flags:
    """Whether points lie `margin` inside the outermost voxels; a thin slab has none to spare."""
    lengths = np.array(shape)[:, None]
    reach = (lengths - 1) / 2 - np.where(lengths > 4, margin, -0.5)
    return (np.abs(points - (lengths - 1) / 2) <= reach).all(axis=0)


def sample(volume: Matrix, points: Matrix, nearest: bool = False) -> Vector:
    from scipy import ndimage

    return ndimage.map_coordinates(volume, points, float, order=int(not nearest), mode="nearest")


def gradient(volume: Matrix, points: Matrix) -> Matrix:
    """(3, n) change over one voxel."""
    halves = np.eye(3)[..., None] / 2
    return np.array([sample(volume, points + x) - sample(volume, points - x) for x in halves])


def smoothed(volume: Matrix, fwhm_voxels: Vector) -> Matrix:
    for axis, fwhm in enumerate(fwhm_voxels):
        volume = _along(axis, _gaussian_matrix(volume.shape[axis], float(fwhm)), volume)
    return volume


def near(region: Matrix, points: Matrix, margin_voxels: Vector) -> Flags:
    """Whether points lie in a region of ones, or within about the margin of it."""
    return sample(smoothed(region, 2 * margin_voxels), points) > 0.1


def reslice(volume: Matrix, matrix: Matrix) -> Matrix:
    """The volume at `matrix` @ voxel, by cubic B-splines; its faces continue outwards.

    The transform is split into three that each move voxels along one axis. That takes 12 values
    a voxel in place of 64, and holds for rotations well below 45 degrees.
    """
    from icaneuro.core.preprocess.splines import resample_lines

    rows = {}
    for axis in (2, 1, 0):
        step = np.eye(4)
        step[axis] = rows[axis] = matrix[axis]
        matrix = matrix @ np.linalg.inv(step)
    for axis in range(3):
        spline = _along(axis, _spline_matrix(volume.shape[axis]), volume)
        volume = resample_lines(np.ascontiguousarray(spline), axis, rows[axis].astype(np.float32))
    return volume


@lru_cache(32)
def _gaussian_matrix(length: int, fwhm: float) -> Matrix:
    from scipy import ndimage

    return ndimage.gaussian_filter1d(np.eye(length, dtype=np.float32), fwhm / FWHM_PER_SD, axis=0)


@lru_cache(32)
def _spline_matrix(length: int) -> Matrix:
    """(length + 3, length) from a line to its spline's coefficients, from one before its start."""
    from scipy import ndimage

    coefficients = ndimage.spline_filter1d(np.eye(length), axis=0, mode="reflect")
    coefficients[np.abs(coefficients) < 1e-8] = 0  # denormal numbers make products very slow
    return np.pad(coefficients, [(1, 2), (0, 0)], "symmetric").astype(np.float32)


def _along(axis: int, matrix: Matrix, volume: Matrix) -> Matrix:
    if axis == 0:
        return np.tensordot(matrix, volume, 1)
    if axis == 1:
        return matrix @ volume
    return np.tensordot(volume, matrix.T, 1)
