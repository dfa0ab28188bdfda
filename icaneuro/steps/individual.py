"""One run's own networks: the best estimate of each, and the evidence that the run shows it."""

from dataclasses import replace

import numpy as np

from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.group import evidence, shrinkage
from icaneuro.core.group.lattice import Lattice
from icaneuro.core.preprocess.clean import SD_PER_MAD
from icaneuro.core.reliability.agreement import benjamini_hochberg
from icaneuro.core.reliability.verdicts import FALSE_DISCOVERY_RATE, LEAST_ACCURACY
from icaneuro.model.geometry import Grid, Hemispheres, Space
from icaneuro.model.individual import Individual, preview_sites
from icaneuro.model.prepared import Prepared
from icaneuro.model.registration import Registration
from icaneuro.model.result import Prior, component_names
from icaneuro.steps.cohort import remask
from icaneuro.steps.prior import in_bands
from icaneuro.steps.subjects import Regression, lattice_of, lengths

# In a real run, some signal varies under almost any map, so the evidence must also look like the
# template. One that a group has reproduced is known to be a network, and needs less.
LEAST_LIKENESS = {"atlas": 0.4, "group": 0.3}
LEAST_Z = 3.09  # p < 0.001, as noise gives the evidence a standard normal z
NOISE_VOLUMES = 12


def individual_maps(
    prepared: Prepared, own: Regression, prior: Prior, threshold: str | float
) -> Individual:
    """`own` is the run's dual regression. Everything is 0 where the run has no data."""
    space, shared, count = prior.space, own.shared, len(prior.mean)
    if not count:
        nothing = prior.mean
        return Individual(space, nothing, nothing, nothing, nothing, {}, own.scores)
    lattice, mean = lattice_of(shared), remask(prior.mean, space, shared)
    member = own.scores.run in prior.members
    templates, regressed = mean, own.regressed(prepared)
    if member and prior.runs is not None:  # its own noise must be no part of what it is tested with
        runs = remask(prior.runs[None], space, shared)
        templates = mean - regressed / lengths(regressed) / runs
    z, p, chance = _evidence(prepared, shared, templates, lattice)
    # A component that the group cannot reproduce was fitted to its members' noise.
    q = benjamini_hochberg(p if prior.replicates is None else np.where(prior.replicates, p, 1))
    shown = q < FALSE_DISCOVERY_RATE

    best = _posterior(own, regressed, prior, mean, lattice, member)
    # Where a run shows nothing, the estimate is only the template, which a stranger did not make.
    unshrunk = z * np.sqrt(own.noise.power / z.shape[1])[:, None]
    maps = np.where(shown[:, None] | member, best.maps, unshrunk)
    accuracy = np.where(shown, best.accuracy, 0).astype(float)
    likeness = evidence.likeness(z, templates)
    least = LEAST_LIKENESS["atlas" if prior.variance is None else "group"]
    reliable = (accuracy >= LEAST_ACCURACY) & (likeness >= least)
    above = threshold_evidence(z, threshold)
    metrics = {
        "component": np.array(component_names(count)),
        "network": prior.networks,
        "q_value": q,
        "verdict": np.select([reliable, shown], ["reliable", "uncertain"], "unreliable"),
        "expected_accuracy": accuracy.round(4),
        "likeness": likeness.astype(float).round(4),
        "presence": own.scores.presence.astype(float).round(4),
        "presence_chance": chance.astype(float).round(4),
        "laterality": np.where(shown, laterality(above, shared, prior.registration), np.nan).round(
            4
        ),
    }
    images = maps, z, above, best.difference * shown[:, None]
    maps, z, above, difference = (remask(x, shared, space) for x in images)
    preview = np.take_along_axis(maps, preview_sites(prior), axis=1)
    peaks = np.abs(maps).max(axis=1, keepdims=True).clip(1e-30)
    scores = replace(
        own.scores, metrics=metrics, preview=np.rint(127 * preview / peaks).astype("i1")
    )
    return Individual(space, maps, z, above, difference, metrics, scores)


def threshold_evidence(z: Matrix, threshold: str | float) -> Matrix:
    """Without a number: what is significant, and stands out from the map's bulk or is at its top.

    A mixture model would take a broad network for its null.
    """
    if not isinstance(threshold, str):
        return np.where(np.abs(z) > threshold, z, 0)
    sample = z[:, :: z.shape[1] // 10_000 + 1]
    sample = np.sort(sample)  # far quicker than the partitions that `quantile` would start with
    low, middle, high, peak = np.quantile(sample, [0.25, 0.5, 0.75, 0.999], axis=1, keepdims=True)
    reach = LEAST_Z * SD_PER_MAD * (high - low) / 2
    above = np.maximum(np.minimum(middle + reach, peak / 2), LEAST_Z)
    return np.where((z > above) | (z < np.minimum(middle - reach, -LEAST_Z)), z, 0)


def _evidence(
    prepared: Prepared, shared: Space, templates: Matrix, lattice: Lattice | None
) -> tuple[Matrix, Vector, Vector]:
    """z maps, p values, and the presence that noise alone would give."""
    fit, axes, run_space = prepared.noise, prepared.noise.axes, prepared.space
    filters, whitener = evidence.spatial_filters(templates), axes.filters()
    if lattice:
        # Random mixtures of the axes that hold no signal, since those are sorted by smoothness.
        noise_axes = whitener[min(axes.order, axes.rank - 1) :]
        mixtures = np.random.default_rng(0).standard_normal((NOISE_VOLUMES, len(noise_axes)))
        noise = remask(fit.scores(mixtures @ noise_axes, prepared.data), run_space, shared)
        echo = evidence.echo_on_lattice(filters, noise, lattice)
    else:
        echo = evidence.echo_on_surface(filters, run_space.voxels / axes.bulk.effective_voxels)
    signal = prepared.scores(axes.order)
    power = np.einsum("kv,kv->v", signal, signal) + (axes.rank - axes.order)
    on_run = (remask(rows, shared, run_space) for rows in (filters, echo))
    z, p = evidence.weigh(prepared.data, fit.voxel_sd, whitener, power, *on_run)
    chance = evidence.chance_presence(templates, filters, echo, axes.rank)
    return remask(z, run_space, shared), p, chance


def _posterior(
    own: Regression,
    regressed: Matrix,
    prior: Prior,
    mean: Matrix,
    lattice: Lattice | None,
    member: bool,
) -> shrinkage.Posterior:
    gains, observed = shrinkage.deviations(regressed, mean, lattice)
    estimates = []
    if prior.variance is not None:
        estimates.append(in_bands(prior.variance, prior.space, own.shared) * gains[:, None] ** 2)
    # Someone from outside the group may differ in ways that none of its members did.
    if not member:
        estimates.append(shrinkage.pooled(observed**2 - own.noise.variances(), mean, lattice))
    true = np.mean(estimates, axis=0)
    return shrinkage.posterior(gains[:, None] * mean, observed, true, own.noise)


def laterality(
    thresholded: Matrix, space: Space, registration: Registration | None = None
) -> Vector:
    """(left - right) / (left + right) of the positive values: 1 is all left, and -1 all right."""
    sides, weights = (
        _sides(space, registration.mni(space) if registration else None),
        thresholded.clip(0),
    )
    both = (weights @ np.abs(sides)).astype(float)
    return weights @ sides / np.where(both > 0, both, np.nan)


def _sides(space: Space, mni: Space | None) -> Vector:
    """1 on the left, -1 on the right and 0 on the midline: MNI's, or else the mask's middle."""
    geometry = (mni or space).geometry
    if isinstance(geometry, Grid):
        x = geometry.coordinates(space.locations)[:, 0]
        sides = np.clip(((0 if mni else x.mean()) - x) / geometry.voxel_mm[0], -1, 1)
    elif isinstance(geometry, Hemispheres):
        sides = np.where(space.locations < geometry.vertices[0], 1, -1)
    else:
        names = geometry.models.name[space.locations]
        sides = np.char.endswith(names, "LEFT").astype(int) - np.char.endswith(names, "RIGHT")
    return sides.astype(np.float32)
