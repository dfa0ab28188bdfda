"""PCA, and data on their principal axes with unit variance."""

from dataclasses import dataclass

import numpy as np

from icaneuro.core.arrays import Matrix, Vector, eigenpairs
from icaneuro.errors import RankError


@dataclass(frozen=True)
class Whitened:
    """Data on their leading principal axes, each with unit variance."""

    scores: Matrix  # (components, samples) = unmixing @ (data - mean)
    loadings: Matrix  # (mixtures, components); loadings @ scores + mean approximates the data
    unmixing: Matrix  # (components, mixtures)
    mean: Vector  # (mixtures,)


def whiten(data: Matrix, order: int) -> Whitened:
    """Reduce (mixtures, samples) data to `order` centred, uncorrelated rows."""
    mean = data.mean(axis=1, dtype=np.float64).astype(data.dtype)
    centred = data - mean[:, None]
    # Mixtures are far fewer than samples, so the Gram matrix is the cheap side.
    variances, axes = eigenpairs((centred @ centred.T).astype(np.float64) / data.shape[1])
    rank = int((variances > variances[0] * len(data) * np.finfo(data.dtype).eps / 8).sum())
    if order > rank:
        raise RankError(
            f"The data have rank {rank}, so they cannot hold {order} components. "
            f"Ask for at most {rank}."
        )
    axes, scale = axes[:, :order], np.sqrt(variances[:order])
    unmixing = (axes / scale).T
    return Whitened(unmixing.astype(data.dtype) @ centred, axes * scale, unmixing, mean)
