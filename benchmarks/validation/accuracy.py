"""How well the maps match the true ones, for us, for each of our solvers, and for the peers."""

import time
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.table import print_table
from benchmarks.validation.scans import (
    NOISES,
    Settings,
    accuracies,
    analysed,
    prepared,
    scan,
    truth,
)
from icaneuro.errors import ConvergenceError
from icaneuro.io.images import read_maps

SOURCES = 20
SOLVERS = {
    "infomax (default)": {},
    "infomax, not orthogonal": {"orthogonal": False},
    "extended-infomax": {"algorithm": "extended-infomax"},
    "extended-infomax, not orthogonal": {"algorithm": "extended-infomax", "orthogonal": False},
    **{
        f"fastica, {contrast}": {"algorithm": "fastica", "contrast": contrast}
        for contrast in ("logcosh", "exp", "kurtosis", "skew")
    },
    "fastica, logcosh, deflation": {"algorithm": "fastica", "deflation": True},
}


def mean_accuracy(maps: np.ndarray, true_maps: np.ndarray) -> float:
    """A source that is missed counts as 0."""
    return float(np.nansum(accuracies(maps, true_maps)) / len(true_maps))


def _all_methods(run) -> dict[str, float]:
    result = analysed(prepared(run))
    scaled, unscaled = (
        peers.cleaned([run.image], run.mask, run.tr, s)[0] for s in ("zscore_sample", None)
    )
    images = {
        "CanICA": peers.canica(run.image, run.mask, SOURCES, run.tr).components_img_,
        "scikit-learn, z-scored": peers.as_image(peers.scikit_learn(scaled, SOURCES), run.mask),
        "scikit-learn, unscaled": peers.as_image(peers.scikit_learn(unscaled, SOURCES), run.mask),
        "robustica": peers.as_image(peers.robustica(scaled, SOURCES, 10)[0], run.mask),
    }
    maps = {"icaneuro": result.z} | {name: read_maps(x, result.space) for name, x in images.items()}
    return {name: mean_accuracy(found, truth(run, result)) for name, found in maps.items()}


def _against_peers(settings: Settings):
    for noise in NOISES:
        scores = [_all_methods(scan(settings, noise, SOURCES, 80 + number)) for number in range(3)]
        yield {"Noise": noise} | {
            name: f"{np.mean([s[name] for s in scores]):.3f}" for name in scores[0]
        }


def _solvers(settings: Settings, data: Path):
    from benchmarks.validation.real import face

    runs = [scan(settings, noise, SOURCES, 85) for noise in NOISES]
    ready, real = [prepared(run) for run in runs], face(data) if data.exists() else None
    for name, options in SOLVERS.items():
        results = [analysed(one, SOURCES, restarts=10, **options) for one in ready]
        scores = [mean_accuracy(r.z, truth(run, r)) for run, r in zip(runs, results, strict=True)]
        row = {"Solver": name, "Accuracy": f"{np.mean(scores):.3f}"}
        if real is not None:
            start = time.process_time()
            try:
                result = analysed(real, 40, **options)
            except ConvergenceError:
                yield row | {"Converged": "0 of 30"}
                continue
            row["Converged"] = f"{result.summary.converged_restarts} of 30"
            row["Mean Iq"] = f"{result.metrics['stability'].mean():.2f}"
            row["Mean reproducibility"] = f"{result.metrics['reproducibility'].mean():.3f}"
            row["CPU seconds"] = f"{time.process_time() - start:.1f}"
        yield row


def report(settings: Settings, data: Path) -> None:
    print_table(
        "Mean correlation with 20 true maps; peers are told the order", _against_peers(settings)
    )
    print_table("Solvers: accuracy on simulations, the rest on `face`", _solvers(settings, data))
