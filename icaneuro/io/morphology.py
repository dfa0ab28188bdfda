"""Growing and shrinking regions of a 3D grid. Importing scipy.ndimage would take longer."""

import numpy as np

from icaneuro.core.arrays import Flags


def dilate(region: Flags, steps: int = 1) -> Flags:
    """Add the voxels that share a face with the region, `steps` times."""
    for _ in range(steps):
        grown = region.copy(order="K")
        for axis in range(3):
            source, target = region.swapaxes(0, axis), grown.swapaxes(0, axis)
            target[1:] |= source[:-1]
            target[:-1] |= source[1:]
        region = grown
    return region


def erode(region: Flags, steps: int = 1) -> Flags:
    """The grid's own faces are no edge, so a slab or a single slice keeps its thickness."""
    return ~dilate(~region, steps)


def connected(seeds: Flags, within: Flags) -> Flags:
    """The parts of `within` that hold a seed."""
    region, size = seeds & within, -1
    while size != (size := int(np.count_nonzero(region))):
        region = dilate(region) & within
    return region


def fill_holes(region: Flags) -> Flags:
    """Add what cannot be reached from the sides. A slab's top and bottom are not sides."""
    sides = np.zeros_like(region)
    for axis in np.argsort(region.shape, kind="stable")[1:]:
        sides.swapaxes(0, axis)[[0, -1]] = True
    return ~connected(sides, ~region)


def thick_parts(region: Flags) -> Flags:
    """The parts that are at least half as thick as the thickest."""
    layers = [region]
    while (inner := erode(layers[-1])).any() and not inner.all():
        layers.append(inner)
    return connected(layers[(len(layers) - 1) // 2], region)
