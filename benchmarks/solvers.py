"""One restart of each solver against its peer's, on one core: python -m benchmarks.solvers

Both start from the same rotations of the same whitened data. The objective is computed by the
same code for both, and higher is better.
"""

import time
import warnings

import numpy as np
from picard import picard
from sklearn.decomposition import fastica

from benchmarks.cases import folders_parser
from benchmarks.table import print_table
from benchmarks.validation.real import face
from icaneuro.core.ica.gaussianity import excess_kurtosis, logcosh_excess, standardise
from icaneuro.core.ica.solve import Method, random_starts, solve
from icaneuro.core.ica.whitening import whiten
from icaneuro.core.parallel import using_cores

# python-picard stops on the gradient, by default at 1e-7. This stops it near our objective.
PICARD_TOLERANCE = 1e-3


def scikit_learn(fun: str, algorithm: str = "parallel"):
    options = {"whiten": False, "fun": fun, "algorithm": algorithm, "max_iter": 1000}
    return lambda white, start: fastica(white.T, w_init=start, **options)[1]


def python_picard(orthogonal: bool, extended: bool):
    options = {"ortho": orthogonal, "extended": extended, "whiten": False, "tol": PICARD_TOLERANCE}
    return lambda white, start: picard(white, w_init=start, **options)[1]


def logcosh(sources: np.ndarray) -> float:
    return np.abs(logcosh_excess(sources)).sum()


def kurtosis(sources: np.ndarray) -> float:
    return np.abs(excess_kurtosis(sources)).sum()


def bell(sources: np.ndarray) -> float:
    return np.abs(np.exp(-(standardise(sources) ** 2) / 2).mean(axis=1) - np.sqrt(0.5)).sum()


PAIRS = {
    "default / scikit-learn logcosh": (Method(), scikit_learn("logcosh"), logcosh),
    "fastica logcosh / scikit-learn": (Method("fastica"), scikit_learn("logcosh"), logcosh),
    "fastica exp / scikit-learn": (Method("fastica", contrast="exp"), scikit_learn("exp"), bell),
    "fastica kurtosis / scikit-learn": (
        Method("fastica", contrast="kurtosis"),
        scikit_learn("cube"),
        kurtosis,
    ),
    "fastica deflation / scikit-learn": (
        Method("fastica", deflation=True),
        scikit_learn("logcosh", "deflation"),
        logcosh,
    ),
    **{
        f"{name}{'' if orthogonal else ', not orthogonal'} / python-picard": (
            Method(name, orthogonal),
            python_picard(orthogonal, name != "infomax"),
            logcosh,
        )
        for name in ("infomax", "extended-infomax")
        for orthogonal in (True, False)
    },
}


def timed(solver, white: np.ndarray, starts: np.ndarray, objective) -> tuple[float, float]:
    """Milliseconds a restart, and the mean objective."""
    with warnings.catch_warnings(action="ignore"):
        solver(white, starts[0].copy())  # a first call loads code, which is no part of a restart
        began = time.perf_counter()
        found = [solver(white, start.copy()) for start in starts]
    milliseconds = 1000 * (time.perf_counter() - began) / len(starts)
    return milliseconds, np.mean([objective(rows @ white) for rows in found])


def compare(white: np.ndarray, restarts: int):
    """We get `white` as it is, and the peers in float64, which they are written for."""
    rng = np.random.default_rng(0)
    starts = random_starts(restarts, len(white), rng)
    for name, (method, peer, objective) in PAIRS.items():

        def our_solver(white, start, method=method):
            return solve(white, start[None], method, rng).unmixing[0]

        ours = timed(our_solver, np.asfortranarray(white), starts, objective)
        theirs = timed(peer, white.astype(np.float64), starts, objective)
        yield {
            "Ours / peer": name,
            "Milliseconds": f"{ours[0]:.3g} / {theirs[0]:.4g}",
            "Speed-up": f"{theirs[0] / ours[0]:.1f}x",
            "Objective": f"{ours[1]:.4g} / {theirs[1]:.4g}",
        }


if __name__ == "__main__":
    data = folders_parser(__doc__).parse_args().data
    with using_cores(1):
        small = np.random.default_rng(1).laplace(size=(3, 2000))
        mixed = np.random.default_rng(2).standard_normal((3, 3)) @ small
        print_table("3 by 2,000", compare(whiten(mixed, 3).scores, 200))
        if data.exists():
            print_table("`face` at order 40", compare(whiten(face(data).scores(40), 40).scores, 10))
