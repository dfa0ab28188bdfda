"""Each run's own version of a group's components, and the tables that compare the runs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from icaneuro.core.arrays import Matrix, Vector, centre
from icaneuro.core.artefacts.features import periodogram
from icaneuro.core.group import shrinkage, subject
from icaneuro.core.group.lattice import Lattice
from icaneuro.core.preprocess.clean import SD_PER_MAD
from icaneuro.core.products import correlate, product
from icaneuro.model.geometry import Grid, Space
from icaneuro.model.individual import RunScores
from icaneuro.model.prepared import Prepared
from icaneuro.model.result import Subjects
from icaneuro.steps.cohort import LOW_COVERAGE, remask
from icaneuro.steps.decomposition import Decomposition

INDIVIDUAL_METRICS = ("presence_chance", "q_value", "verdict", "expected_accuracy", "laterality")
FREQUENCY_BANDS = 50
OUTLYING_SDS = 3
OUTLYING_DROP = 0.15


@dataclass(frozen=True)
class Regression:
    """The maps are quickly made from the run, and would be a large part of a study's disk."""

    space: Space  # the group's
    shared: Space  # the part of it that the run has
    # (components, kept volumes) that make maps in `_unit`s, for time courses of unit variance
    filters: Matrix
    chosen: Matrix  # the same by the method that was asked for
    noise: shrinkage.MapNoise  # of the regressed maps
    scores: RunScores

    def regressed(self, prepared: Prepared) -> Matrix:
        """(components, shared voxels) by dual regression."""
        return _maps_on(self.shared, self.filters, prepared)

    def maps(self, prepared: Prepared) -> Matrix:
        """(components, voxels) by the method that was asked for."""
        return _maps_on(self.space, self.chosen, prepared)


def _maps_on(space: Space, filters: Matrix, prepared: Prepared) -> Matrix:
    return remask(product(filters, prepared.data), prepared.space, space)


def lengths(maps: Matrix) -> Matrix:
    """(components, 1)."""
    return np.sqrt(np.vecdot(maps, maps))[:, None].clip(shrinkage.TINY)


def regress_run(prepared: Prepared, decomposition: Decomposition, method: str) -> Regression:
    """Fit the voxels that the run shares with the group. Noisy voxels count for less."""
    own, group, fit = prepared.space, decomposition.space, prepared.noise
    shared = Space(group.geometry, np.intersect1d(own.locations, group.locations, True))
    references = remask(decomposition.maps, group, shared)
    references /= decomposition.maps.std(axis=1, keepdims=True)
    voxel_sd = remask(fit.voxel_sd[None], own, shared)
    order, unit = len(references), _unit(prepared, decomposition.summary.map_unit)

    def courses_of(maps: Matrix) -> Matrix:
        return subject.time_courses(prepared.data, fit.voxel_sd, remask(centre(maps), shared, own))

    courses = courses_of(references)
    contrast = shrinkage.contrast_of_halves(courses, fit.axes.modes * np.sqrt(fit.axes.power))
    filters = chosen = subject.map_filters(courses) / unit
    if method == "gig-ica" and order:
        axes = min(prepared.rank, max(order, prepared.useful_axes))
        principal = remask(prepared.scores(axes), own, shared)
        unmixing = subject.guided_unmixing(principal, references)
        courses = courses_of(product(unmixing, principal))
        chosen = courses.std(axis=0)[:, None] * unmixing @ fit.axes.filters(axes) / unit
    maps, noise_maps = np.split(
        _maps_on(shared, np.vstack([chosen, contrast / unit]), prepared), [order]
    )
    presence = correlate(maps / voxel_sd, references).diagonal().astype(np.float32)
    timeseries = prepared.by_volume(courses).astype(np.float32)
    scores = RunScores(prepared.run.name, method, timeseries, presence)
    noise = shrinkage.map_noise(noise_maps, lattice_of(shared))
    return Regression(group, shared, filters, chosen, noise, scores)


def lattice_of(space: Space) -> Lattice | None:
    """Surface data come without their mesh, so they have none."""
    grid = space.geometry
    if not isinstance(grid, Grid):
        return None
    indices = np.unravel_index(space.locations, grid.ras_shape, order="F")
    return Lattice.around(np.array(indices[::-1]), grid.voxel_mm[::-1])


def _unit(prepared: Prepared, unit: str | None) -> float:
    """1% of the run's median brightness, so that a scanner's gain is no difference between runs.

    If any run of the group was demeaned, all use their median noise SD instead.
    """
    if unit == "percent":
        return float(np.median(prepared.mean[prepared.space.locations])) / 100
    return float(np.median(prepared.noise.voxel_sd))


def compare_runs(decomposition: Decomposition, scores: Sequence[RunScores]) -> Subjects:
    """`scores` are in the order of the decomposition's table of runs."""
    assert decomposition.coverage is not None
    runs = dict(decomposition.runs)
    presence = np.array([run.presence for run in scores])
    if presence.size:
        runs["mean_presence"] = presence.mean(axis=1)
    runs["outlier"] = _outlying(runs["mean_presence"]) | (runs["coverage"] < LOW_COVERAGE)
    courses = [
        run.timeseries[~np.isnan(run.timeseries).any(axis=1)].T.astype(float) for run in scores
    ]
    correlation = np.array([correlate(rows, rows).clip(-1, 1) for rows in courses])
    times = runs["repetition_time"]
    edges = np.linspace(
        0, 0.5 / times.min(), FREQUENCY_BANDS + 1 if np.isfinite(times).all() else 1
    )
    return Subjects(
        runs=runs,
        coverage=decomposition.coverage,
        presence=presence,
        amplitude=np.array([rows.std(axis=1) for rows in courses]),
        correlation=correlation,
        partial_correlation=np.array([subject.partial_correlation(r) for r in correlation]),
        individual={
            name: np.array([run.metrics[name] for run in scores])
            for name in INDIVIDUAL_METRICS
            if name in scores[0].metrics
        },
        frequencies=(edges[:-1] + edges[1:]) / 2,
        spectra=np.array(
            [_spectra(run.timeseries.T, tr, edges) for run, tr in zip(scores, times, strict=True)]
        ),
    )


def _outlying(presence: Vector) -> Vector:
    """Runs that show the components far less than the others, both in SDs and in proportion."""
    typical = np.median(presence)
    spread = SD_PER_MAD * np.median(np.abs(presence - typical))
    return presence < typical - max(OUTLYING_SDS * spread, OUTLYING_DROP * typical)


def _spectra(courses: Matrix, tr: float, edges: Vector) -> Matrix:
    """(components, bands) mean power density between `edges`, whatever the run's length."""
    if len(edges) < 2 or not len(courses):
        return np.zeros((len(courses), len(edges) - 1))
    kept = np.flatnonzero(~np.isnan(courses).any(axis=0))
    hertz, power = periodogram(courses[:, kept[0] : kept[-1] + 1], tr)
    # Volumes that were left out must not lower the power, which sums to the variance.
    below = np.cumsum(power, axis=1)
    below *= courses[:, kept].var(axis=1, keepdims=True) / below[:, -1:].clip(1e-30)
    tops = np.minimum(hertz + hertz[0] / 2, 0.5 / tr)
    at_edges = np.array([np.interp(edges, [0, *tops], [0, *row]) for row in below])
    return np.where(edges[:-1] < 0.5 / tr, np.diff(at_edges) / np.diff(edges), np.nan)
