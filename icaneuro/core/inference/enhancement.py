"""TFCE and cluster mass of both tails, from one pass over the voxels in order of height.

`neighbours` is a table from `neighbour_table`.
"""

from collections.abc import Callable

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.compiled import compiled

STEPS_PER_UNIT = 64  # TFCE rounds |t| down to these, so that counting sorts the voxels
HIGHEST_T = 1000


def tfce(neighbours: Matrix, extent_power: float) -> Callable[[Vector], Vector]:
    """Smith and Nichols's (2009) integral, over the heights h up to |t|, of extent^E h^2."""
    weights = np.arange(len(neighbours) + 1) ** float(extent_power)
    return lambda t: _tfce(t.astype(np.float32, copy=False), neighbours, weights)


def cluster_mass(neighbours: Matrix, threshold: float) -> Callable[[Vector], Vector]:
    """At each voxel, the sum over its cluster of what |t| has above the threshold."""
    return lambda t: _cluster_mass(t.astype(np.float32, copy=False), neighbours, float(threshold))


@compiled
def _tfce(t: Vector, neighbours: Matrix, weights: Vector) -> Vector:
    levels = (np.minimum(np.abs(t), HIGHEST_T) * STEPS_PER_UNIT).astype(np.uint32)
    order = _descending(levels)
    parents, sizes = _merge_tree(order, t, neighbours)
    # The last place stands for height 0, below every cluster.
    integrals, sums = np.zeros(len(order) + 1), np.zeros(len(order) + 1)
    scores = np.zeros(len(t))
    for node in range(len(order) - 1, -1, -1):
        parent, height = parents[node], levels[order[node]] / STEPS_PER_UNIT
        integrals[node] = height * height * height / 3
        sums[node] = sums[parent] + weights[sizes[node]] * (integrals[node] - integrals[parent])
        scores[order[node]] = sums[node]
    return scores


@compiled
def _cluster_mass(t: Vector, neighbours: Matrix, threshold: float) -> Vector:
    order = np.flatnonzero(np.abs(t) > threshold).astype(np.uint32)
    parents = _merge_tree(order, t, neighbours)[0]
    masses, scores = np.zeros(len(order) + 1), np.zeros(len(t))
    for node in range(len(order)):
        masses[node] += abs(t[order[node]]) - threshold
        masses[parents[node]] += masses[node]
    for node in range(len(order) - 1, -1, -1):
        if parents[node] < len(order):
            masses[node] = masses[parents[node]]
        scores[order[node]] = masses[node]
    return scores


@compiled
def _descending(levels: Vector) -> Vector:
    """The voxels above level 0, highest first."""
    ends = np.zeros(levels.max() + 2, np.uint32)
    for level in levels:
        ends[level] += 1
    for level in range(len(ends) - 2, -1, -1):
        ends[level] += ends[level + 1]
    order, above = np.empty(len(levels), np.uint32), ends[1]
    for voxel in range(len(levels)):
        ends[levels[voxel]] -= 1
        order[ends[levels[voxel]]] = voxel
    return order[:above]


@compiled
def _merge_tree(order: Vector, t: Vector, neighbours: Matrix) -> tuple[Vector, Vector]:
    """Add voxels in `order`, each joining the clusters of its sign that it touches.

    A node is a place in `order`. Gives for each the next node that joins its cluster, or
    len(order) if none does, and the size of the cluster just after it was added.
    """
    parents, sizes = np.full(len(order), len(order), np.uint32), np.empty(len(order), np.uint32)
    added = np.zeros(len(t) + 1, np.int8)  # the sign of each voxel that is in
    links, newest = np.empty(len(t), np.uint32), np.empty(len(t), np.uint32)  # a union-find
    touched = np.empty(neighbours.shape[1], np.uint32)
    for node in range(len(order)):
        voxel = order[node]
        sign = 2 * (t[voxel] > 0) - 1
        # Gathered without a branch, since no processor can predict which neighbours are in.
        count = 0
        for side in range(neighbours.shape[1]):
            touched[count] = neighbours[voxel, side]
            count += added[neighbours[voxel, side]] == sign
        added[voxel], links[voxel] = sign, voxel
        root, size = voxel, 1
        for side in range(count):
            other = links[touched[side]]
            while links[other] != other:
                links[other] = links[links[other]]
                other = links[other]
            links[touched[side]] = other
            if other != root:
                joined = sizes[newest[other]]
                parents[newest[other]] = node
                if joined >= size:
                    root, other = other, root
                links[other] = root
                size += joined
        newest[root], sizes[node] = node, size
    return parents, sizes
