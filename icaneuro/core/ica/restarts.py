"""ICA many times, and the one solution that the restarts agree on."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from icaneuro.core.arrays import Indices, Matrix, nearest_orthogonal, unit_rows
from icaneuro.core.ica.matching import assign
from icaneuro.core.ica.solve import Method, Solutions, random_starts, rewhitened, solve
from icaneuro.core.ica.stability import MAX_ESTIMATES, Clustering, cluster, require_clusterable
from icaneuro.core.parallel import blocks, spread
from icaneuro.errors import ConvergenceError

STACKED_ROWS = 128
MOST_STACKED = 3  # small stacks keep more cores busy
SAMPLES_PER_COMPONENT, LEAST_SAMPLES, AMPLE_SAMPLES = 800, 25_000, 40_000
BOOTSTRAP_BLOCKS = 200
ROUND = 10  # restarts between looks at whether the clusters have settled
MOST_AUTOMATIC = 100
SETTLED_CHANGE = 0.02
POLISH = 0.01  # of the tolerance, for the solution that is reported


@dataclass(frozen=True)
class Restarts:
    count: int | None = 30  # None stops once the clusters have settled
    seed: int = 0
    resampling: str = "starts"  # or bootstrap, or both


@dataclass(frozen=True)
class Consensus:
    unmixing: Matrix  # (components, components) one converged solution, a row per cluster
    clustering: Clustering
    estimates: Matrix  # (converged restarts, components, components)
    attempted: int


def consensus(scores: Matrix, method: Method, restarts: Restarts) -> Consensus:
    """Restart ICA on whitened (components, samples) scores, and cluster what converged."""
    require_clusterable(restarts.count or ROUND, len(scores))
    scores = np.asfortranarray(scores)  # the layout that sweeps read, made once for all
    step = thinning(len(scores), scores.shape[1], method)
    sample = rewhitened(scores.T[::step])[0].T if step > 1 else scores
    if restarts.count is None:
        solutions = _until_settled(sample, method, restarts)
    else:
        solutions = _restart(sample, method, restarts, np.arange(restarts.count))
    if not solutions.converged.any():
        raise ConvergenceError(
            f"None of the {len(solutions.converged)} ICA restarts converged in "
            f"{method.max_iterations} steps. Raise ica.max_iterations, lower the order, or "
            "choose another ica.algorithm."
        )
    estimates = solutions.unmixing[solutions.converged]
    clustering = cluster(estimates)
    # Centres from different restarts need not form a solution, so ICA runs once more from them.
    finer = replace(method, tolerance=method.tolerance * POLISH)
    polished = solve(scores, nearest_orthogonal(clustering.centres)[None], finer)
    candidates = polished.unmixing if polished.converged[0] else estimates
    matchings = [assign(clustering.centres @ candidate.T) for candidate in candidates]
    best = int(np.argmax([np.abs(matching.r).sum() for matching in matchings]))
    unmixing = candidates[best][matchings[best].second]
    return Consensus(unmixing, clustering, estimates, len(solutions.converged))


def thinning(order: int, samples: int, method: Method) -> int:
    """Finely sampled smooth data repeat themselves, so ICA can take one sample in this many."""
    for_order = np.clip(SAMPLES_PER_COMPONENT * order, LEAST_SAMPLES, AMPLE_SAMPLES)
    return max(int(samples // max(method.distinct_samples or samples, for_order)), 1)


def _restart(scores: Matrix, method: Method, restarts: Restarts, numbers: Indices) -> Solutions:
    stack = np.clip(STACKED_ROWS // len(scores), 1, MOST_STACKED)
    size = int(stack) if restarts.resampling == "starts" else 1
    stacks = [numbers[part] for part in blocks(len(numbers), size)]
    return Solutions.join(spread(partial(_one_stack, scores, method, restarts), stacks))


def _one_stack(scores: Matrix, method: Method, restarts: Restarts, numbers: Indices) -> Solutions:
    rng = np.random.default_rng([restarts.seed, numbers[0]])
    shared_start = restarts.resampling == "bootstrap"
    start_rng = np.random.default_rng(restarts.seed) if shared_start else rng
    starts = random_starts(len(numbers), len(scores), start_rng)
    if restarts.resampling == "starts":
        return solve(scores, starts, method, rng)
    resampled, change = rewhitened(scores.T[_block_bootstrap(scores.shape[1], rng)])
    found = solve(resampled.T, starts, method, rng)
    return Solutions(unit_rows(found.unmixing @ change), found.converged)


def _block_bootstrap(samples: int, rng: Generator) -> Indices:
    """Neighbouring voxels are alike, so they are drawn together."""
    length = -(-samples // BOOTSTRAP_BLOCKS)
    firsts = rng.integers(samples, size=BOOTSTRAP_BLOCKS)
    return np.add.outer(firsts, np.arange(length)).ravel()[:samples] % samples


def most_automatic(order: int) -> int:
    """Where automatic restarts stop if the clusters never settle: whole rounds that fit."""
    return min(MOST_AUTOMATIC, MAX_ESTIMATES // order // ROUND * ROUND)


def _until_settled(scores: Matrix, method: Method, restarts: Restarts) -> Solutions:
    """Add rounds of restarts until one changes the clusters' mean Iq and centres very little."""
    rounds: list[Solutions] = []
    before = None
    for first in range(0, most_automatic(len(scores)), ROUND):
        rounds.append(_restart(scores, method, restarts, np.arange(first, first + ROUND)))
        solutions = Solutions.join(rounds)
        if not solutions.converged.any():
            break
        if rounds[-1].converged.any():
            after = cluster(solutions.unmixing[solutions.converged])
            if before is not None and _change(before, after) < SETTLED_CHANGE:
                break
            before = after
    return solutions


def _change(before: Clustering, after: Clustering) -> float:
    matching = assign(before.centres @ after.centres.T)
    moved = 1 - np.abs(matching.r)
    rescored = np.abs(before.stability[matching.first] - after.stability[matching.second])
    return float(np.maximum(moved, rescored).mean())
