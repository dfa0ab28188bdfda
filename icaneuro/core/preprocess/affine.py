"""An affine fit of a template's tissues to a scan's mean, whatever the scan's contrast.

The scan is modelled as a brightness for each tissue, times a smooth bias. Those are fitted anew at
each position, and Gauss-Newton raises the share of the scan's variance that they explain.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.preprocess.motion import rigid
from icaneuro.core.preprocess.sampling import in_view, sample, smoothed

CENTRE_MM = np.array([0.0, -21, 10])  # of the template's brain
# Three shifts, three rotations, the log of the size, the log of each axis's stretch, three shears.
# The SDs keep the shape human where the scan shows only part of the brain.
PRIOR_SD = np.array([*[1e3] * 3, *[10] * 3, 0.1, *[0.04] * 3, *[0.02] * 3])
INDEPENDENT_POINTS = 200  # what the scan counts for against that prior
TISSUES = 4  # regressors before the bias: grey matter, white matter, brain and background
BIAS_RIDGE = 0.5
MAX_STEPS = 30
SETTLED = 0.01  # of the smoothing's width


@dataclass(frozen=True)
class Fit:
    parameters: Vector  # (13,)
    explained: float  # share of the scan's variance in and around the brain
    coverage: float  # share of the template's brain that lies in the field of view

    @property
    def to_scan(self) -> Matrix:
        """(4, 4) from the template's mm to the scan's."""
        return _matrix(self.parameters)

    @property
    def zooms(self) -> Vector:
        return np.exp(self.parameters[6] + self.parameters[7:10])

    @property
    def tilt(self) -> float:
        """The whole rotation, in radians."""
        return float(np.arccos(np.clip(np.trace(rigid(self.parameters[:6])) / 2 - 1, -1, 1)))


def start_at(centre_mm: Vector, angles: Vector, size: float = 1) -> Vector:
    return np.array([*centre_mm, *angles, np.log(size), *np.zeros(6)])


@dataclass(frozen=True)
class Level:
    """The template and the scan at one smoothness."""

    fwhm_mm: float
    points: Matrix  # (4, points) homogeneous, in the template's mm
    brain: Vector  # (points,) from 0 to 1
    design: Matrix  # (regressors, points)
    scan: list[Matrix]  # the volume, then its slope along each axis
    to_voxels: Matrix  # (3, 4) from the scan's mm

    @classmethod
    def of(
        cls, tissues: Matrix, tissue_affine: Matrix, scan: Matrix, affine: Matrix, step: int
    ) -> Level:
        """`tissues` are grey matter, white matter and brain, and are used every `step` voxels."""
        fwhm_mm = 1.25 * step * float(tissue_affine[0, 0])
        grey, white, brain = (
            smoothed(x, np.full(3, 1.25 * step))[::step, ::step, ::step] for x in tissues
        )
        near = smoothed(brain, np.full(3, 14 / fwhm_mm)) > 0.02
        points = tissue_affine @ np.vstack([step * np.argwhere(near).T, np.ones(near.sum())])
        grey, white, brain = grey[near], white[near], brain[near]
        place = np.vstack([(points[:3] - CENTRE_MM[:, None]) / 70, points[3]])
        bias = [brain * a * b for a, b in combinations_with_replacement(place, 2)]
        smooth = smoothed(scan, fwhm_mm / np.linalg.norm(affine[:3, :3], axis=0))
        design = np.array([grey, white, brain, points[3], *bias[:-1]])
        volumes = [smooth, *np.gradient(smooth)]
        return cls(fwhm_mm, points, brain, design, volumes, np.linalg.inv(affine)[:3])

    def fit(self, start: Vector) -> Fit:
        parameters, found = start.copy(), Fit(start, 0, 0)
        for _ in range(MAX_STEPS):
            found, step = self._step(parameters)
            change = (_matrix(parameters + step) - found.to_scan) @ self.points[:, ::32]
            if np.linalg.norm(change, axis=0).mean() < SETTLED * self.fwhm_mm:
                break
            parameters = parameters + step
        return found

    def _step(self, parameters: Vector) -> tuple[Fit, Vector]:
        matrix = _matrix(parameters)
        voxels = self.to_voxels @ matrix @ self.points
        seen = in_view(voxels, self.scan[0].shape)
        coverage = float(self.brain[seen].sum() / self.brain.sum())
        values, *slopes = (sample(volume, voxels[:, seen]) for volume in self.scan)
        if coverage < 0.1 or not np.ptp(values):
            return Fit(parameters, 0, coverage), np.zeros(len(parameters))
        per_entry = (np.array(slopes)[:, None] * self.points[:, seen]).reshape(12, -1)
        entries = [
            (self.to_voxels @ (_matrix(parameters + nudge) - matrix)).ravel() / 1e-6
            for nudge in 1e-6 * np.eye(len(parameters))
        ]
        # The scan and its derivatives, as they are once the scan is scaled to unit length.
        rows = np.vstack([values, np.array(entries) @ per_entry])
        rows = (rows - rows.mean(axis=1, keepdims=True)) / (values.std() * np.sqrt(len(values)))
        rows[1:] -= np.outer(rows[1:] @ rows[0], rows[0])
        design = self.design[:, seen]
        shared = design @ rows.T
        gram = design @ design.T
        # A free bias could darken a whole lobe, and so hide a bad fit.
        gram[TISSUES:, TISSUES:] *= 1 + BIAS_RIDGE * np.eye(len(gram) - TISSUES)
        left = rows @ rows.T - shared.T @ np.linalg.lstsq(gram, shared)[0]
        weight = INDEPENDENT_POINTS / max(left[0, 0], 1e-3)
        precision = PRIOR_SD**-2.0
        pull = weight * left[1:, 0] + precision * parameters * (np.arange(len(parameters)) >= 6)
        step = -np.linalg.solve(weight * left[1:, 1:] + np.diag(precision), pull)
        return Fit(parameters, float(1 - left[0, 0]), coverage), step


def _matrix(parameters: Vector) -> Matrix:
    xy, xz, yz = parameters[10:]
    shape = np.eye(4)
    shape[:3, :3] = np.exp(parameters[6] + parameters[7:10]) * [
        [1, xy, xz],
        [xy, 1, yz],
        [xz, yz, 1],
    ]
    shape[:3, 3] = -shape[:3, :3] @ CENTRE_MM
    return rigid(parameters[:6]) @ shape
