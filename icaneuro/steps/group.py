"""The decomposition of a group of runs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from icaneuro.config.model import Ica, Order
from icaneuro.core.arrays import Flags, Indices, Matrix, Vector
from icaneuro.core.group.pooling import (
    LEAST_KEPT_AXES,
    NOISE_CEILING,
    Folds,
    held_out_variances,
    signal_weights,
    stream_folds,
)
from icaneuro.core.ica.components import find_components, variance_shares
from icaneuro.core.ica.threshold import fit_mixture
from icaneuro.core.parallel import spread
from icaneuro.core.products import along
from icaneuro.core.reliability.splits import FOLDS, Splits, balanced_splits, first_half_shares
from icaneuro.errors import InputError
from icaneuro.model.prepared import Prepared
from icaneuro.model.result import OrderCurve, Table
from icaneuro.steps.cohort import Cohort, gather, remask
from icaneuro.steps.decomposition import (
    Decomposition,
    solver_of,
    unscored,
    with_chosen_order,
    with_scores,
)
from icaneuro.steps.order import OrderEvidence, counted

LEAST_COVERED = 0.5  # making up for less would blow up the noise of a few runs
HELD_OUT_RUNS = 12  # of each half: enough for a median, and the same cost for any study


@dataclass(frozen=True)
class Pooled:
    cohort: Cohort
    folds: Folds
    first_half: Flags  # (folds,) those of the runs whose `half` is 1
    filters: Matrix  # (axes, rows of the folds) that make the whole's principal scores
    evidence: OrderEvidence


def pool(runs: Sequence[Prepared], coverage: float, keep: int = LEAST_KEPT_AXES) -> Pooled:
    """One pass reduces each fold of the subjects. The whole's `keep` axes are made from those."""
    cohort = gather(runs, coverage)
    space = cohort.space
    positions, half = np.array(cohort.positions), cohort.runs["half"]
    members = _folds(cohort.runs)
    first_half = np.array([half[rows[0]] == 1 for rows in members])

    # Where some runs have no data, the others count for more, or the maps would dip there.
    covered = cohort.coverage[space.locations].clip(LEAST_COVERED)

    def weighted(index: int) -> Matrix:
        run = runs[index]
        weights = signal_weights(run.noise.axes.eigenvalues[: run.useful_axes])
        scores = remask(run.scores(int(np.count_nonzero(weights))), run.space, space)
        scores *= weights[: len(scores), None].astype(np.float32)
        scores /= covered
        return scores

    folds = stream_folds(weighted, [positions[rows] for rows in members], keep, space.voxels)
    variances, filters = folds.principal_filters(np.ones(len(members), bool))
    halves = [folds.half_filters(side, keep) for side in (first_half, ~first_half)]
    # A run has no more independent time courses than its rank, and some must be left to judge by.
    count = min(cohort.summary.rank * 2 // 3, *map(len, halves))
    curves = spread(
        lambda side: _replication(
            folds.make(halves[side][:count]), cohort, runs, positions[half == 2 - side]
        ),
        range(2),
    )
    rank = min(cohort.summary.rank, len(filters)) if len(filters) < keep else cohort.summary.rank
    cohort = replace(cohort, summary=cohort.summary.model_copy(update={"rank": rank}))
    evidence = _evidence(curves, variances[:keep], folds.total)
    return Pooled(cohort, folds, first_half, filters[:keep], evidence)


def _folds(runs: Table) -> list[Indices]:
    """The rows of each fold. Each half's subjects are dealt in turn, with their runs together."""
    units = runs["subject"] if len(set(runs["subject"])) > 1 else runs["run"]
    folds = []
    for half in (1, 2):
        own = np.unique(units[runs["half"] == half])
        hands = [own[first :: FOLDS // 2] for first in range(min(FOLDS // 2, len(own)))]
        folds += [np.flatnonzero(np.isin(units, hand)) for hand in hands]
    return folds


def _replication(axes: Matrix, cohort: Cohort, runs: Sequence[Prepared], others: Vector) -> Vector:
    """How strongly the typical run of the other half shows each of one half's axes."""
    lengths = np.sqrt(np.vecdot(axes, axes))
    variances = []
    for index in others[:: -(-len(others) // HELD_OUT_RUNS)]:
        run = runs[index]
        weights = remask(axes, cohort.space, run.space)
        weights /= run.noise.voxel_sd
        courses = along(run.data, weights) / lengths / np.sqrt(run.space.voxels)
        fit = run.noise.axes
        variances.append(held_out_variances(fit.filters() @ courses, fit.bulk.ratio))
    return np.median(variances, axis=0)


def _evidence(curves: Sequence[Vector], variances: Vector, total: float) -> OrderEvidence:
    curve = np.mean([np.sort(half)[::-1] for half in curves], axis=0)
    order = int((curve > NOISE_CEILING).sum())
    counts = [int((half > NOISE_CEILING * slack).sum()) for half in curves for slack in (0.8, 1.25)]
    shown = OrderCurve(
        quantity="variance in held-out runs, in units of the noise",
        values=[float(f"{value:.5g}") for value in curve],
        threshold=NOISE_CEILING,
        choices={"auto": order},
    )
    variances = np.append(variances, max(total - variances.sum(), 0))
    axes = counted(order, "axis of one half stands", "axes of one half stand")
    reason = f"{axes} above the noise in the runs of the other half."
    return OrderEvidence(shown, (min(counts), max(counts)), variances, reason)


def decompose_group(pooled: Pooled, order: Order, ica: Ica) -> Decomposition:
    cohort, folds = pooled.cohort, pooled.folds
    summary = with_chosen_order(cohort.summary, order, ica, pooled.evidence, cohort.shortest)
    count = summary.order
    if count > len(pooled.filters):
        raise InputError(
            f"order {order} takes more than {len(pooled.filters)} axes. Give a number."
        )
    base = unscored(summary, cohort.space, cohort.mean, folds.scores[:0].copy())
    base = replace(base, runs=cohort.runs, coverage=cohort.coverage)
    if count == 0:
        return base

    def variance_of(unmixing: Matrix, maps: Matrix) -> Vector:
        return variance_shares(np.linalg.inv(unmixing), maps @ maps.T, folds.total * maps.shape[1])

    filters, means = pooled.filters[:count], folds.scores.mean(axis=1, dtype=np.float64)
    sides, covariance = balanced_splits(pooled.first_half), folds.gram - np.outer(means, means)
    unscaled = np.ones(cohort.space.voxels, np.float32)
    splits = Splits(folds.scores, unscaled, covariance, filters, sides, folds.half_filters)
    found = find_components(
        folds.make(filters), splits, variance_of, *solver_of(ica), summary.effective_voxels
    )
    power = (folds.gram @ (found.unmixing @ filters).T) ** 2
    replicating = pooled.evidence.curve.choices["auto"]
    shares = found.unmixing**2 * pooled.evidence.variances[:count]
    signal_share = shares[:, :replicating].sum(axis=1) / shares.sum(axis=1)
    base = with_scores(
        base,
        found,
        first_half_shares(power, folds.fold, folds.runs, sides),
        signal_share,
        np.zeros(count, bool),
    )
    # Subjects differ by more than their scanner noise, so the background sets the scale of z.
    z = found.maps / fit_mixture(found.maps).null_sd[:, None].astype(np.float32)
    return replace(base, maps=found.maps, z=z, mixing=np.zeros((0, count)))
