"""What is known of the networks before a run is seen: their mean, and how people differ."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from icaneuro.config.model import Atlas
from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.group import shrinkage
from icaneuro.core.parallel import stream
from icaneuro.core.reliability.verdicts import FALSE_DISCOVERY_RATE
from icaneuro.model.geometry import Space
from icaneuro.model.prepared import Prepared
from icaneuro.model.registration import Registration
from icaneuro.model.result import Prior
from icaneuro.steps.atlas import name_networks
from icaneuro.steps.cohort import remask
from icaneuro.steps.decomposition import Decomposition
from icaneuro.steps.register import register
from icaneuro.steps.subjects import Regression, lattice_of, lengths

MOST_RUNS = 40  # for the variances, which more would hardly change; all make the mean


def learn_prior(
    ready: Sequence[Prepared],
    regressions: Sequence[Regression],
    decomposition: Decomposition,
    atlas: Atlas,
) -> Prior:
    """Two passes over the runs' dual-regression maps, each scaled to length 1."""
    space, names = decomposition.space, [own.scores.run for own in regressions]
    order = sorted(range(len(names)), key=names.__getitem__)
    total, runs = np.zeros(decomposition.maps.shape, np.float32), np.zeros(space.voxels, np.float32)

    def scaled(index: int) -> tuple[Matrix, Space]:
        own = regressions[index]
        maps = own.regressed(ready[index])
        return remask(maps / lengths(maps), own.shared, space), own.shared

    for maps, shared in stream(scaled, order):
        total += maps
        runs[np.searchsorted(space.locations, shared.locations)] += 1
    prior = Prior(
        space=space,
        mean=total / runs.clip(1),
        networks=network_names(decomposition, atlas),
        members=sorted(names),
        runs=runs,
        replicates=decomposition.metrics["q_value"] < FALSE_DISCOVERY_RATE,
    )
    if not len(total):
        return prior
    chosen = order[:: -(-len(order) // MOST_RUNS)]
    excess = weight = np.zeros((), np.float32)
    for own_excess, own_weight in stream(
        lambda i: _excess(ready[i], regressions[i], prior), chosen
    ):
        excess, weight = excess + own_excess, weight + own_weight
    relative = excess / np.maximum(weight, shrinkage.TINY)
    return replace(prior, variance=shrinkage.pooled(relative, prior.mean, lattice_of(space)))


def _excess(prepared: Prepared, own: Regression, prior: Prior) -> tuple[Matrix, Matrix]:
    """A run's squared deviations beyond its noise, and its squared gains, on the group's mask."""
    templates, maps = remask(prior.mean, prior.space, own.shared), own.regressed(prepared)
    gains, bands = shrinkage.deviations(maps, templates, lattice_of(own.shared))
    count = len(prior.members)
    # The mean has moved towards this run.
    excess = bands**2 * (count / max(count - 1, 1)) - own.noise.variances()
    excess /= lengths(maps) ** 2
    weight = np.broadcast_to((gains[:, None] / lengths(maps)) ** 2, templates.shape)
    return in_bands(excess, own.shared, prior.space), remask(weight, own.shared, prior.space)


def in_bands(bands: Matrix, source: Space, target: Space) -> Matrix:
    return np.array([remask(rows, source, target) for rows in bands])


def network_names(decomposition: Decomposition, atlas: Atlas) -> Vector:
    if atlas.image is None or not len(decomposition.z):
        return np.full(len(decomposition.z), "")
    mni = registration_of(decomposition).mni(decomposition.space)
    return name_networks(decomposition.z, decomposition.space, atlas, mni)["network"]


def registration_of(decomposition: Decomposition) -> Registration:
    return decomposition.summary.registration or register(decomposition.mean, decomposition.space)
