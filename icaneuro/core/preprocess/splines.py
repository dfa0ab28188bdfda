"""The inner loop of reslicing: cubic B-splines along the lines of one axis."""

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.compiled import compiled


@compiled
def resample_lines(spline: Matrix, axis: int, row: Vector) -> Matrix:
    """Each voxel from its own line, at `row` @ (i, j, k, 1).

    `spline` has the lines' coefficients, from one before their start to two past their end.
    """
    shape, strides = np.array(spline.shape), np.array(spline.strides) // spline.itemsize
    shape[axis] -= 3
    stride, last, flat = np.uint64(strides[axis]), np.float32(shape[axis] - 1), spline.ravel()
    strides[axis] = 0
    resampled = np.empty((shape[0], shape[1], shape[2]), np.float32)
    half, third = np.float32(1 / 2), np.float32(1 / 3)
    for i in range(shape[0]):
        for j in range(shape[1]):
            start = np.float32(row[0] * i + row[1] * j + row[3])
            line, slope, onward = i * strides[0] + j * strides[1], row[2], strides[2]
            for k in range(shape[2]):
                t = min(max(start + slope * np.float32(k), np.float32(0)), last)
                below = np.int32(t)
                t -= np.float32(below)
                at = np.uint64(line + k * onward) + np.uint64(below) * stride
                a, b = flat[at], flat[at + stride]
                c, d = flat[at + stride + stride], flat[at + stride + stride + stride]
                rise = c - b
                curve = a - b + rise
                cubic = c - a + t * (curve + t * ((d - a) * third - rise))
                resampled[i, j, k] = b + (curve * third + t * cubic) * half
    return resampled
