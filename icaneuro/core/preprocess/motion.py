"""Rigid head motion: estimating it by Gauss-Newton, and reslicing a volume without it."""

from dataclasses import dataclass

import numpy as np

from icaneuro.core.arrays import Flags, Matrix, Vector, centre, unit_rows
from icaneuro.core.preprocess.sampling import gradient, head_level, in_view, sample, smoothed

POINTS = 20_000
FWHM_VOXELS = 1.67
FWHM_PER_RADIUS = 0.09  # 5 mm for an adult's head, whose root mean square radius is 55 mm
BROAD = 3  # times that width
MAX_STEPS = 40
SETTLED_VOXELS = 0.02  # the error that is left is about a tenth of the last step
LEAST_LIKENESS = 0.8  # r with the reference, below which a volume does not show the same head
MOST_BLANK = 0.01  # of the head


@dataclass(frozen=True)
class Position:
    """Where the head is in one volume."""

    matrix: Matrix  # (4, 4) from the reference's mm to this volume's
    explained: float  # the share of the volume's squared difference that the movement removes


@dataclass(frozen=True)
class Reference:
    """A volume, sampled for others to be fitted to. Millimetres count from the grid's centre."""

    affine: Matrix  # from voxels to those mm
    fwhm_mm: float
    points: Matrix  # (4, points) homogeneous mm
    values: Vector
    design: Matrix  # (8, points) change for three shifts, three rotations, gain and offset
    # The same for the volume's fine detail. Fitting by these leaves out what drift and
    # activation add, which is broad and would pass for movement.
    instruments: Matrix
    in_head: Flags  # (points,)

    @classmethod
    def of(cls, volume: Matrix, affine: Matrix, points: int = POINTS) -> Reference | None:
        """None if the volume has no contrast, or is no image of intensities."""
        if not (np.ptp(volume) > 0 and volume.mean() > np.abs(volume).mean() / 2):
            return None
        affine, last = affine.copy(), np.array(volume.shape)[:, None] - 1
        affine[:3, 3:] = -affine[:3, :3] @ last / 2
        voxel_mm, level = np.linalg.norm(affine[:3, :3], axis=0), head_level(volume)
        head = np.argwhere(volume > level / 2) * voxel_mm
        radius = np.sqrt(head.var(axis=0).sum())
        fwhm_mm = max(FWHM_VOXELS * float(np.median(voxel_mm)), FWHM_PER_RADIUS * radius)
        smooth = smoothed(volume, fwhm_mm / voxel_mm)
        voxels = _points_in(smooth > level / 10, points)
        # Smoothing mirrors the outermost slices, which then do not move with the head.
        voxels = voxels[:, in_view(voxels, volume.shape, margin=0.5)]
        mm = affine @ np.vstack([voxels, np.ones(voxels.shape[1])])
        detail = smooth - smoothed(smooth, BROAD * fwhm_mm / voxel_mm)
        design, instruments = (_design(x, voxels, affine) for x in (smooth, detail))
        values = design[6]
        in_head = (values > 0.8 * level) & (sample(volume, voxels, nearest=True) != 0)
        return cls(affine, fwhm_mm, mm, values, design, instruments, in_head)

    @property
    def voxel_mm(self) -> Vector:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    def locate(self, volume: Matrix, start: Matrix) -> Position | None:
        """None if the volume is blank in part, or shows no head."""
        smooth = smoothed(volume, self.fwhm_mm / self.voxel_mm)
        to_voxels, matrix, first = np.linalg.inv(self.affine)[:3], start, 0.0
        for _ in range(MAX_STEPS):
            voxels = to_voxels @ matrix @ self.points
            seen, values = in_view(voxels, volume.shape, margin=0.25), sample(smooth, voxels)
            used = self.instruments if seen.all() else self.instruments * seen
            step = np.linalg.lstsq(used @ self.design.T, used @ values, rcond=1e-14)[0]
            values = values[seen]
            if len(values) < len(seen) / 2 or step[6] <= 0 or not np.ptp(values):
                return None
            unlike = 1 - (unit_rows(centre(values)) @ unit_rows(centre(self.values[seen]))) ** 2
            first = first or unlike
            change = rigid(-step[:6] / step[6])
            matrix = matrix @ change
            if self.distance_mm(change) < SETTLED_VOXELS * np.median(self.voxel_mm):
                break
        blank = sample(volume, voxels[:, self.in_head & seen], nearest=True) == 0
        if not unlike < 1 - LEAST_LIKENESS**2 or blank.sum() > MOST_BLANK * len(blank):
            return None
        return Position(matrix, float(1 - unlike / first) if first > 0 else 0)

    def distance_mm(self, matrix: Matrix) -> float:
        """How far a transform moves the head's points, as a root mean square."""
        shifts = (matrix - np.eye(4)) @ self.points[:, ::16]
        return float(np.sqrt(np.square(shifts).sum(axis=0).mean()))

    def in_voxels(self, matrix: Matrix) -> Matrix:
        return np.linalg.solve(self.affine, matrix @ self.affine)


def _design(volume: Matrix, voxels: Matrix, affine: Matrix) -> Matrix:
    slopes = np.linalg.inv(affine[:3, :3]).T @ gradient(volume, voxels)
    turns = np.cross(affine[:3, :3] @ voxels + affine[:3, 3:], slopes, axis=0)
    return np.vstack([slopes, turns, sample(volume, voxels), np.ones(voxels.shape[1])])


def _points_in(region: Flags, count: int) -> Matrix:
    """(3, count). They lie between voxels, or interpolation would favour shifts by whole ones."""
    rng, inside = np.random.default_rng(0), np.flatnonzero(region)
    chosen = np.sort(np.resize(rng.permutation(inside), count))
    spread = rng.uniform(-0.5, 0.5, (3, count)) * (np.array(region.shape)[:, None] > 1)
    return np.array(np.unravel_index(chosen, region.shape)) + spread


def rigid(parameters: Vector) -> Matrix:
    """(4, 4) from three shifts and three right-handed rotations in radians."""
    matrix = np.eye(4)
    for axis, angle in enumerate(parameters[3:]):
        turn, plane = np.eye(4), [(axis + 1) % 3, (axis + 2) % 3]
        turn[np.ix_(plane, plane)] = [
            [np.cos(angle), -np.sin(angle)],
            [np.sin(angle), np.cos(angle)],
        ]
        matrix = matrix @ turn
    matrix[:3, 3] = parameters[:3]
    return matrix


def spm_parameters(matrix: Matrix) -> Vector:
    """The six numbers of SPM's rp_*.txt, which describe the way back to the first volume."""
    back = np.linalg.inv(matrix)
    pitch, yaw = np.arctan2(back[1, 2], back[2, 2]), np.arctan2(back[0, 1], back[0, 0])
    return np.array([*back[:3, 3], pitch, np.arcsin(back[0, 2]), yaw])


def most_typical(volumes: list[Matrix]) -> int:
    """The volume most like the others, so not one that is blank, unsteady or far displaced."""
    step = max(volumes[0].size // POINTS, 1) | 1
    rows = unit_rows(centre(np.array([volume.ravel()[::step] for volume in volumes], float)))
    return int(np.median(rows @ rows.T, axis=1).argmax())


def noise_correlation(reference: Matrix, change: Matrix) -> float:
    """r between neighbouring voxels' changes, along the axis where it is least.

    It is near 0 in a scanner's own volumes, and rises when they are resampled or smoothed.
    Signs alone are used, so that the head's edges do not decide it.
    """
    head = reference > head_level(reference) / 2
    rose = change > np.median(change[head])
    correlations = []
    for axis in range(3):
        inside, signs = head.swapaxes(0, axis), rose.swapaxes(0, axis)
        differ = (signs[1:] != signs[:-1])[inside[1:] & inside[:-1]]
        correlations += [np.cos(np.pi * differ.mean())] if differ.size else []
    return float(min(correlations, default=0))


def is_masked(volumes: list[Matrix], reference: Matrix) -> bool:
    """Whether the head ends at voxels that are blank in every volume."""
    blank = np.all([volume == 0 for volume in volumes], axis=0)
    head = reference > head_level(reference) / 2
    border = np.any([np.roll(head, 1, axis) for axis in range(3)], axis=0) & ~head
    return bool(blank[border].sum() > border.sum() / 2)
