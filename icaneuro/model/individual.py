"""One run's own version of a group's networks, or of given ones."""

from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from icaneuro.core.arrays import Indices, Matrix, Vector
from icaneuro.model.geometry import Grid, Space
from icaneuro.model.result import Prior, Table

PREVIEW_SITES = 1200


@dataclass(frozen=True)
class RunScores:
    """What a group's result keeps of each run."""

    run: str
    method: str
    # (volumes, components) in noise SDs for each SD of the map; NaN where a volume was left out
    timeseries: Matrix
    presence: Vector  # (components,)
    metrics: Table = field(default_factory=dict)  # of its individual maps
    preview: Matrix | None = None  # (components, sites) of them, in 127ths of their peaks

    def detached(self) -> RunScores:
        """A copy in memory. Arrays that are mapped from files each keep one open."""
        return deepcopy(self)


@dataclass(frozen=True)
class Individual:
    """Images are (networks, voxels)."""

    space: Space
    maps: Matrix  # the best estimate, in the unit of the dual-regression maps
    z: Matrix  # the evidence in the run's own data
    thresholded: Matrix
    difference: Matrix  # from the template, in posterior SDs
    metrics: Table
    scores: RunScores


def preview_sites(prior: Prior) -> Indices:
    """(networks, sites) columns from which a report draws every run's version of a network.

    In a volume they are the axial slice that holds most of the network's peak.
    """
    space, grid = prior.space, prior.space.geometry
    if not isinstance(grid, Grid):
        sites = np.linspace(0, space.voxels - 1, min(2 * PREVIEW_SITES, space.voxels)).astype(int)
        return np.tile(sites, (len(prior.mean), 1))
    x, y, z = np.unravel_index(space.locations, grid.ras_shape, order="F")
    stride = int(np.ceil(np.sqrt(np.bincount(z).max() / PREVIEW_SITES)))
    taken = np.flatnonzero((x % stride == 0) & (y % stride == 0))
    heights, width = z[taken], np.bincount(z[taken]).max()
    levels = (np.bincount(heights, row[taken].clip(0) ** 4).argmax() for row in prior.mean)
    return np.array([np.resize(taken[heights == level], width) for level in levels])
