"""Clusters of the restarts' estimates, scored as in ICASSO (Himberg et al. 2004)."""

from dataclasses import dataclass

import numpy as np

from icaneuro.core.arrays import Indices, Matrix, Vector, unit_rows
from icaneuro.errors import InputError

# The distances between this many estimates take 5 GB.
MAX_ESTIMATES = 25_000


@dataclass(frozen=True)
class Clustering:
    labels: Indices  # (estimates,) from 0
    sizes: Indices  # (clusters,)
    stability: Vector  # (clusters,) Iq: mean |r| within the cluster, less mean |r| to the rest
    similarity: Matrix  # (clusters, clusters) mean |r| between the estimates of two clusters
    centres: Matrix  # (clusters, dimensions) the mean estimate, with length 1

    def reordered(self, order: Indices) -> Clustering:
        return Clustering(
            np.argsort(order)[self.labels],
            self.sizes[order],
            self.stability[order],
            self.similarity[np.ix_(order, order)],
            self.centres[order],
        )


def require_clusterable(restarts: int, order: int) -> None:
    if restarts * order > MAX_ESTIMATES:
        raise InputError(
            f"{restarts} restarts of {order} components are more than the {MAX_ESTIMATES:,} "
            f"estimates that can be clustered. Use at most {MAX_ESTIMATES // order} restarts."
        )


def cluster(estimates: Matrix) -> Clustering:
    """Cluster (restarts, components, dimensions) estimates by average linkage on 1 - |r|.

    The estimates are unmixing rows in whitened space, or centred sources: in both, the cosine
    of two rows is the correlation of their sources.
    """
    count = estimates.shape[1]
    rows = unit_rows(estimates.reshape(-1, estimates.shape[2]))
    require_clusterable(len(estimates), count)
    labels = _average_linkage(rows, count)
    members = np.eye(count)[labels]
    sizes = np.bincount(labels, minlength=count)
    totals, centres = np.empty((count, count)), np.empty((count, rows.shape[1]))
    for label in range(count):
        own = rows[labels == label]
        r = own @ rows.T
        totals[label] = np.abs(r).sum(axis=0) @ members
        within = r[:, labels == label]
        centres[label] = np.sign(within[np.abs(within).sum(axis=1).argmax()]) @ own
    # An estimate's agreement with itself is no evidence, so a cluster of one has none.
    similarity = (totals - np.diag(sizes)) / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
    outside = (totals.sum(axis=1) - totals.diagonal()) / np.maximum(sizes * (len(rows) - sizes), 1)
    return Clustering(
        labels, sizes, similarity.diagonal() - outside, similarity, unit_rows(centres)
    )


def _average_linkage(rows: Matrix, count: int) -> Indices:
    from scipy.cluster.hierarchy import linkage

    groups = {index: [index] for index in range(len(rows))}
    if len(rows) > count:
        above = (1 - np.abs(rows[index + 1 :] @ row).clip(max=1) for index, row in enumerate(rows))
        merges = linkage(np.concatenate(list(above)), "average")
        for new, (left, right) in enumerate(merges[: len(rows) - count, :2].astype(int), len(rows)):
            groups[new] = groups.pop(left) + groups.pop(right)
    labels = np.empty(len(rows), np.intp)
    for label, group in enumerate(sorted(groups.values(), key=min)):
        labels[group] = label
    return labels


def flatten(estimates: Matrix, clustering: Clustering) -> Matrix:
    """(estimates, 2) points for a plot: a tight cluster is a dot, and a loose one a cloud.

    Clusters are nearly equidistant, which no plane can show. So their centres are spread evenly,
    similar ones near each other, and each estimate is drawn at its true distance from its own
    centre, towards the other clusters that it resembles.
    """
    rows = unit_rows(estimates.reshape(-1, estimates.shape[2]))
    places = _places(clustering.similarity)
    shares = (rows @ clustering.centres.T) ** 2
    own = np.arange(len(rows)), clustering.labels
    distance = np.sqrt(np.maximum(1 - shares[own], 0))
    shares[own] = 0
    towards = np.einsum("ek,ekd->ed", shares, unit_rows(places - places[clustering.labels, None]))
    return places[clustering.labels] + 0.9 * distance[:, None] * unit_rows(towards)


def _places(similarity: Matrix) -> Matrix:
    """Classical scaling of the clusters, moved to the nearest free seats of a sunflower spiral."""
    from scipy.optimize import linear_sum_assignment

    count = len(similarity)
    turns = np.arange(count) * np.pi * (3 - np.sqrt(5))
    seats = np.sqrt(np.arange(count) + 0.5)[:, None] * np.stack([np.cos(turns), np.sin(turns)], 1)
    if count < 3:
        return seats
    centring = np.eye(count) - 1 / count
    between = similarity - np.diag(similarity.diagonal())
    wanted = np.linalg.eigh(centring @ between @ centring)[1][:, -2:]
    return seats[linear_sum_assignment(wanted @ seats.T, maximize=True)[1]]
