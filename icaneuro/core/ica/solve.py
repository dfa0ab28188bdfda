"""ICA of whitened data, from several starts at once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from icaneuro.core.arrays import Flags, Matrix, nearest_orthogonal
from icaneuro.core.ica import fastica
from icaneuro.core.ica.infomax import infomax
from icaneuro.core.ica.sparing import sparing
from icaneuro.core.ica.sweep import NONLINEARITIES, Moments, Solver, sweep

COARSE_FRACTIONS = (16, 4)
# With fewer samples than this, a subset's optimum says little about the whole's.
LEAST_SAMPLES_PER_COMPONENT = 30
LEAST_SAMPLES = 1000
COARSE_TOLERANCE = 3e-3
COARSE_STEPS = 60


@dataclass(frozen=True)
class Method:
    algorithm: str = "infomax"  # or extended-infomax, or fastica
    orthogonal: bool = True  # Infomax only
    contrast: str = "logcosh"  # FastICA only
    deflation: bool = False  # FastICA only
    tolerance: float = 1e-4
    max_iterations: int = 1000
    # Of a scan, whose neighbouring voxels are alike: how many tell of a map's shape independently.
    distinct_samples: float | None = None

    def solver(self, start: Matrix, samples: int) -> Solver:
        limits = (self.tolerance, self.max_iterations)
        if self.algorithm == "fastica":
            return (fastica.deflation if self.deflation else fastica.symmetric)(start, *limits)

        def solver_from(rows: Matrix) -> Solver:
            extended = self.algorithm == "extended-infomax"
            return infomax(rows, *limits, orthogonal=self.orthogonal, extended=extended)

        if self.orthogonal and self.distinct_samples:
            return sparing(solver_from, start, min(samples, self.distinct_samples))
        return solver_from(start)


@dataclass(frozen=True)
class Solutions:
    unmixing: Matrix  # (starts, components, components) with rows of length 1
    converged: Flags  # (starts,)

    @classmethod
    def join(cls, parts: Sequence[Solutions]) -> Solutions:
        return cls(
            np.concatenate([part.unmixing for part in parts]),
            np.concatenate([part.converged for part in parts]),
        )


def random_starts(count: int, order: int, rng: Generator) -> Matrix:
    """(count, order, order) rotations, drawn uniformly."""
    return nearest_orthogonal(rng.standard_normal((count, order, order)))


def solve(
    scores: Matrix, starts: Matrix, method: Method, rng: Generator | None = None
) -> Solutions:
    """Unmix whitened (components, samples) scores from each of the orthogonal `starts`.

    With `rng`, the first steps are taken on random subsets of the samples, which is faster.
    """
    samples = np.ascontiguousarray(scores.T)
    if rng is not None:
        # Restarts that shared their subsets would agree more than independent ones.
        starts = np.concatenate([_coarse(samples, start[None], method, rng) for start in starts])
    return _side_by_side(samples, starts, method)


def rewhitened(samples: Matrix) -> tuple[Matrix, Matrix]:
    """Nearly white (samples, components) made white by the smallest change, and that change."""
    samples = samples - np.full(len(samples), 1 / len(samples), samples.dtype) @ samples
    variances, axes = np.linalg.eigh((samples.T @ samples).astype(np.float64) / len(samples))
    # A subset can miss a very sparse source altogether.
    change = (axes / np.sqrt(np.maximum(variances, 1e-4))) @ axes.T
    return samples @ change.astype(samples.dtype), change


def _coarse(samples: Matrix, starts: Matrix, method: Method, rng: Generator) -> Matrix:
    rough = replace(
        method, tolerance=max(COARSE_TOLERANCE, method.tolerance), max_iterations=COARSE_STEPS
    )
    least = max(LEAST_SAMPLES, LEAST_SAMPLES_PER_COMPONENT * samples.shape[1])
    for fraction in COARSE_FRACTIONS:
        if len(samples) // fraction >= least:
            chosen = rng.choice(
                len(samples), len(samples) // fraction, replace=False, shuffle=False
            )
            subset, _ = rewhitened(samples.take(np.sort(chosen), axis=0))
            starts = nearest_orthogonal(_side_by_side(subset, starts, rough).unmixing)
    return starts


def _side_by_side(samples: Matrix, starts: Matrix, method: Method) -> Solutions:
    """Run a solver from each start, stacking their rows into one product per sweep."""
    nonlinearity = NONLINEARITIES[method.contrast if method.algorithm == "fastica" else "logcosh"]
    solvers = [method.solver(start, len(samples)) for start in starts]
    solutions = Solutions(np.empty(starts.shape), np.zeros(len(starts), bool))
    waiting = {index: next(solver) for index, solver in enumerate(solvers)}
    while waiting:
        moments = sweep(samples, np.concatenate(list(waiting.values())), nonlinearity)
        first = 0
        for index, rows in list(waiting.items()):
            own, first = slice(first, first + len(rows)), first + len(rows)
            try:
                waiting[index] = solvers[index].send(Moments(moments.g_x[own], moments.slope[own]))
            except StopIteration as finished:
                solutions.unmixing[index], solutions.converged[index] = finished.value
                del waiting[index]
    return solutions
