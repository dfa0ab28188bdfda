"""The decomposition of one run."""

from dataclasses import replace

import numpy as np

from icaneuro.config.model import Ica, Order
from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.ica.components import find_components, variance_shares
from icaneuro.core.order.bulk import noise_variances
from icaneuro.core.order.noise import like_noise
from icaneuro.core.products import along, gram_of
from icaneuro.core.reliability.splits import (
    FOLDS,
    Splits,
    balanced_splits,
    first_half_shares,
    time_blocks,
    time_halves,
)
from icaneuro.core.reliability.verdicts import few_jumps
from icaneuro.model.prepared import Prepared
from icaneuro.steps.decomposition import (
    Decomposition,
    solver_of,
    unscored,
    with_chosen_order,
    with_scores,
)
from icaneuro.steps.order import run_evidence


def decompose(prepared: Prepared, order: Order, ica: Ica) -> Decomposition:
    noise, axes = prepared.noise, prepared.noise.axes
    evidence = run_evidence(noise, prepared.rank)
    summary = with_chosen_order(prepared.summary, order, ica, evidence, prepared.run.label)
    base = unscored(summary, prepared.space, prepared.mean, prepared.data[:0])
    base = replace(base, traces=prepared.traces, events=prepared.events)
    count = summary.order
    if count == 0:
        return base

    filters = axes.filters(count)
    # The time courses that fit the data best, given the scores. The Gram matrix has all it takes.
    with_data = filters @ noise.gram
    score_courses = np.linalg.solve(with_data @ filters.T, with_data).T

    def variance_of(unmixing: Matrix, maps: Matrix) -> Vector:
        mixing = score_courses @ np.linalg.inv(unmixing)
        return variance_shares(mixing, gram_of(maps, noise.voxel_sd), noise.total_power)

    means = along(prepared.data, 1 / noise.voxel_sd[None])[:, 0] / len(noise.voxel_sd)
    sides = balanced_splits(np.arange(FOLDS) < FOLDS // 2)
    covariance, halves = noise.gram - np.outer(means, means), time_halves(axes)
    splits = Splits(prepared.data, noise.voxel_sd, covariance, filters, sides, halves)
    found = find_components(
        prepared.scores(count), splits, variance_of, *solver_of(ica), summary.effective_voxels
    )
    mixing = score_courses @ np.linalg.inv(found.unmixing)
    amplitude = mixing.std(axis=0)
    noise_share = found.unmixing**2 @ noise_variances(axes.eigenvalues[:count], axes.bulk.ratio)
    blocks = time_blocks(len(mixing))
    first_shares = first_half_shares(mixing**2, blocks, np.bincount(blocks), sides)
    doubtful = like_noise(axes, found.unmixing, len(noise.voxel_sd)) | few_jumps(mixing)
    base = with_scores(base, found, first_shares, 1 - noise_share, doubtful)
    # An estimated SD gives Student's t, whose variance is a little above 1.
    t_variance = 1 + 2 / max(noise.degrees_of_freedom - 2, 1)
    z = found.maps / np.sqrt(noise_share * t_variance, dtype=np.float32)[:, None]
    maps = found.maps
    maps *= amplitude[:, None].astype(np.float32)
    maps *= noise.voxel_sd
    return replace(base, maps=maps, z=z, mixing=prepared.by_volume(mixing / amplitude))
