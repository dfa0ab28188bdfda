"""From principal scores to scored components: the same for a run and for a group."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.ica.gaussianity import skewness
from icaneuro.core.ica.restarts import Restarts, consensus
from icaneuro.core.ica.solve import Method
from icaneuro.core.ica.stability import Clustering, flatten
from icaneuro.core.ica.whitening import whiten
from icaneuro.core.packed import Packed, pack
from icaneuro.core.parallel import spread
from icaneuro.core.products import product
from icaneuro.core.reliability.agreement import Agreement, agreement
from icaneuro.core.reliability.halves import start_halves
from icaneuro.core.reliability.splits import Splits

# Fourth moments of smooth noise decorrelate sooner than second ones, by 2^(3/2) in a volume.
DISTINCT_PER_EFFECTIVE = 3


@dataclass(frozen=True)
class Components:
    unmixing: Matrix  # (components, components) maps = unmixing @ scores
    maps: Matrix  # (components, voxels) with unit variance; their means are kept
    variance: Vector  # (components,) descending
    clustering: Clustering
    points: Matrix  # (estimates, 2)
    restarts: int
    converged: int
    agreement: Agreement
    halves: Packed  # (2, components, voxels) the first split's versions of the maps


def variance_shares(mixing: Matrix, map_products: Matrix, total: float) -> Vector:
    """Each component's share of the sum of squares `total`, given the maps' Gram matrix.

    Components overlap, so what they explain together is divided by what each would alone.
    """
    products = (mixing.T @ mixing) * map_products
    return products.diagonal() / products.trace() * min(products.sum() / total, 1)


def find_components(
    scores: Matrix,
    splits: Splits,
    variance_of: Callable[[Matrix, Matrix], Vector],
    method: Method,
    restarts: Restarts,
    effective_voxels: float,
) -> Components:
    """Unmix (components, voxels) scores, and score the maps against the halves of each split.

    `variance_of` takes the unmixing matrix and the maps, and gives what they are sorted by.
    """
    method = replace(method, distinct_samples=DISTINCT_PER_EFFECTIVE * effective_voxels)
    halves = start_halves(splits, method)
    white = whiten(scores, len(scores))
    found, unmixing = consensus(white.scores, method, restarts), white.unmixing
    del white
    # Unmixing the scores as they are puts back the means that ICA took out.
    unmixing = found.unmixing @ unmixing
    maps = product(unmixing, scores)
    variance = variance_of(unmixing, maps)
    ranking = np.argsort(-variance, kind="stable")
    signs = np.copysign(1, spread(skewness, maps))[:, None]
    unmixing = (unmixing * signs)[ranking]
    del maps
    maps = product(unmixing, scores)
    clustering = found.clustering.reordered(ranking)
    scored = agreement(
        unmixing @ splits.whole, [done() for done in halves], splits.covariance, effective_voxels
    )
    versions = product(np.concatenate(scored.versions), splits.data)
    versions /= splits.voxel_sd
    versions -= versions.mean(axis=1, keepdims=True)
    return Components(
        unmixing,
        maps,
        variance[ranking],
        clustering,
        flatten(found.estimates, clustering),
        found.attempted,
        len(found.estimates),
        scored,
        pack(versions.reshape(2, *maps.shape), np.int8, axis=-1),
    )
