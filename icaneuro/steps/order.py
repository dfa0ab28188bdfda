"""From the `order` setting to a number of components, with its reason."""

from dataclasses import dataclass

import numpy as np

from icaneuro.config.model import MAX_ORDER, Order
from icaneuro.core.arrays import Vector
from icaneuro.core.order import criteria, region
from icaneuro.core.order.bulk import MARGIN, settled_count
from icaneuro.core.order.noise import NoiseFit, slow_sources
from icaneuro.core.parallel import start
from icaneuro.errors import InputError, RankError
from icaneuro.model.result import OrderCurve

SHOWN_FRACTION = 0.9
CRITERIA = {"aic": "AIC", "kic": "KIC", "mdl": "MDL", "laplace": "the Laplace evidence"}


@dataclass(frozen=True)
class OrderEvidence:
    curve: OrderCurve
    interval: tuple[int, int]
    variances: Vector  # of all the principal axes, descending
    reason: str  # for the automatic order


def counted(count: int, singular: str, plural: str) -> str:
    """The start of a sentence: "No axis stands", "1 axis stands", "2 axes stand"."""
    return f"{count or 'No'} {singular if count <= 1 else plural}"


def run_evidence(noise: NoiseFit, rank: int) -> OrderEvidence:
    axes, voxels = noise.axes, len(noise.voxel_sd)
    eigenvalues, samples = axes.eigenvalues[:rank], axes.bulk.effective_voxels
    ascending = start(lambda: np.linalg.eigvalsh(noise.gram))
    slow = slow_sources(axes, voxels)
    variances = ascending()[::-1].clip(0)
    choices = {
        "auto": min(axes.order + slow, rank),
        **criteria.information_criteria(eigenvalues, samples),
        "laplace": criteria.laplace(eigenvalues, samples),
        "variance": criteria.variance_fraction(variances, SHOWN_FRACTION),
    }
    if axes.model == "region":
        threshold = region.ceiling(axes.eigenvalues, voxels)
        above = int((eigenvalues > threshold).sum())
        slow, counts = choices["auto"] - above, [above]
    else:
        threshold, above = axes.bulk.threshold(), min(axes.order, rank)
        margins = (0, MARGIN, 2 * MARGIN)
        counts = [settled_count(axes.eigenvalues, axes.order, voxels, m) for m in margins]
    curve = OrderCurve(
        quantity="eigenvalue, in units of the noise",
        values=[float(f"{value:.5g}") for value in eigenvalues],
        threshold=threshold,
        choices=choices,
    )
    interval = (min(*counts, rank), min(max(counts) + slow, rank))
    reason = f"{counted(above, 'eigenvalue stands', 'eigenvalues stand')} above the noise"
    reason += f", and {slow} more among the slow frequencies." if slow else "."
    return OrderEvidence(curve, interval, variances, reason)


def choose_order(order: Order, evidence: OrderEvidence, rank: int, label: str) -> tuple[int, str]:
    choices, largest = evidence.curve.choices, min(rank, MAX_ORDER)
    automatic = evidence.reason
    if isinstance(order, int):
        if order > rank:
            raise RankError(
                f"{label}: order {order} is above the rank of the cleaned data. "
                f"The largest possible order is {rank}; ask for no more, or for `auto`."
            )
        return order, f"The order was set to {order}. {automatic}"
    if isinstance(order, float):
        chosen = criteria.variance_fraction(evidence.variances, order)
        holders = counted(chosen, "principal component holds", "principal components hold")
        reason = f"{holders} {100 * order:.10g}% of the variance. {automatic}"
    elif order == "auto":
        chosen, reason = choices[order], automatic
    elif order in choices:
        chosen = choices[order]
        reason = f"The order by {CRITERIA[order]} is {chosen}. {automatic}"
    else:
        raise InputError(f"{label}: order `{order}` is for single runs. Use `auto` or a number.")
    if chosen > largest:
        return largest, f"{reason} The largest possible order is {largest}."
    return chosen, reason
