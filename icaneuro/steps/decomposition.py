"""Components with their scores, before thresholds: what runs, groups and given maps all become."""

from dataclasses import dataclass, field, replace

import numpy as np

from icaneuro.config.model import Ica, Order
from icaneuro.core.arrays import Flags, Matrix, Vector
from icaneuro.core.ica import gaussianity
from icaneuro.core.ica.components import Components
from icaneuro.core.ica.restarts import Restarts, most_automatic
from icaneuro.core.ica.solve import Method
from icaneuro.core.packed import Packed
from icaneuro.core.parallel import spread
from icaneuro.core.reliability.verdicts import expected_accuracy, verdicts
from icaneuro.model.geometry import Space
from icaneuro.model.record import Notice
from icaneuro.model.result import Clusters, Summary, Table, component_names
from icaneuro.steps.order import OrderEvidence, choose_order

SCORES = [
    "variance_explained",
    "stability",
    "reproducibility",
    "reproducibility_sd",
    "expected_accuracy",
    "q_value",
]


@dataclass(frozen=True)
class Decomposition:
    """The fields are those of `Result`. A group's `mixing` has no rows yet."""

    summary: Summary
    space: Space
    mean: Vector
    maps: Matrix
    z: Matrix
    mixing: Matrix
    metrics: Table
    halves: Packed | None = None
    clusters: Clusters | None = None
    traces: Table = field(default_factory=dict)
    events: Table = field(default_factory=dict)
    runs: Table = field(default_factory=dict)  # a group's
    coverage: Vector | None = None  # a group's


def unscored(summary: Summary, space: Space, mean: Vector, maps: Matrix) -> Decomposition:
    """Maps that nothing has been measured about. With none, it is the result of order 0."""
    metrics: Table = {"component": np.array(component_names(len(maps)), str)}
    metrics |= {name: np.full(len(maps), np.nan) for name in SCORES}
    metrics |= {name: np.full(len(maps), "") for name in ("verdict", "shown_in")}
    volumes = summary.volumes if summary.kind == "run" else 0
    return Decomposition(summary, space, mean, maps, maps, np.zeros((volumes, len(maps))), metrics)


def with_chosen_order(
    summary: Summary, order: Order, ica: Ica, evidence: OrderEvidence, label: str
) -> Summary:
    count, reason = choose_order(order, evidence, summary.rank, label)
    return summary.model_copy(
        update={
            "order": count,
            "order_interval": evidence.interval,
            "order_curve": evidence.curve,
            "reasons": summary.reasons | {"order": reason},
            "settings": summary.settings | {"order": order, "ica": ica.model_dump(mode="json")},
        }
    )


def solver_of(ica: Ica) -> tuple[Method, Restarts]:
    method = Method(**ica.model_dump(exclude={"restarts", "seed", "resampling"}))
    return method, Restarts(
        None if ica.restarts == "auto" else ica.restarts, ica.seed, ica.resampling
    )


def with_scores(
    base: Decomposition,
    found: Components,
    first_shares: Matrix,
    signal_share: Vector,
    doubtful: Flags,
) -> Decomposition:
    """Add what the restarts and the halves say. The last three arguments are for `verdicts`."""
    summary, scores = base.summary, found.agreement
    verdict, shown_in = verdicts(
        scores, first_shares, signal_share, summary.kind == "group", doubtful
    )
    metrics = {
        "component": np.array(component_names(summary.order)),
        "variance_explained": found.variance,
        "stability": found.clustering.stability,
        "reproducibility": scores.mean,
        "reproducibility_sd": scores.sd,
        "expected_accuracy": expected_accuracy(scores),
        "q_value": scores.q_value,
        "verdict": verdict,
        "shown_in": shown_in,
        "cluster_size": found.clustering.sizes,
        "kurtosis": np.array(spread(gaussianity.excess_kurtosis, found.maps), float),
        "identifiable": gaussianity.identifiable(found.maps, summary.effective_voxels),
    }
    if found.converged < 2:
        metrics["stability"] = np.full(summary.order, np.nan)
    reasons, warnings = dict(summary.reasons), list(summary.notices)
    if summary.settings["ica"]["restarts"] == "auto":
        reasons["restarts"] = (
            f"The clusters had settled after {found.restarts} restarts."
            if found.restarts < most_automatic(summary.order)
            else f"The restarts went on to their limit, {found.restarts}."
        )
    if found.converged < found.restarts:
        warnings.append(
            Notice(
                kind="unconverged",
                headline="Some restarts did not converge.",
                detail=f"Only {found.converged} of {found.restarts} went into the clusters, so "
                "stability may look better than it is.",
                values={"restarts": found.restarts, "converged": found.converged},
            )
        )
    changes = {"restarts": found.restarts, "converged_restarts": found.converged}
    settings = summary.settings | {"splits": len(scores.r)}
    return replace(
        base,
        summary=summary.model_copy(
            update={**changes, "reasons": reasons, "notices": warnings, "settings": settings}
        ),
        metrics=metrics,
        halves=found.halves,
        clusters=Clusters(found.clustering.similarity, found.points, found.clustering.labels),
    )
