"""Simulated groups whose subjects differ in their maps, amplitudes and noise."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import stats

from benchmarks.table import print_table
from benchmarks.validation.scans import Settings, truth
from icaneuro.analysis.simulate import NOISE_SD, SimulatedRun, simulate
from icaneuro.config.model import Clean, Group, Ica, Simulation
from icaneuro.core.arrays import unit_rows
from icaneuro.core.group.pooling import kept_axes, signal_weights
from icaneuro.core.ica.matching import match
from icaneuro.core.products import correlate
from icaneuro.discovery.describe import run_from_images
from icaneuro.model.prepared import Prepared
from icaneuro.steps.cohort import remask
from icaneuro.steps.decomposition import Decomposition
from icaneuro.steps.group import decompose_group, pool
from icaneuro.steps.maps import to_result
from icaneuro.steps.prepare import prepare
from icaneuro.steps.subjects import regress_run

SOURCES = 15


def study(settings: Settings, runs: int, **changes) -> list[SimulatedRun]:
    options = {"sources": SOURCES, "volumes": 150, "voxel_mm": 5, "seed": settings.first_seed}
    options |= {"strongest": settings.strongest, "weakest": settings.weakest}
    return list(simulate(Simulation(runs=runs, **options | changes)))


def prepared(runs: list[SimulatedRun]) -> list[Prepared]:
    named = (run_from_images(r.image, r.tr, r.mask, name=f"sub-{r.subject}") for r in runs)
    return [prepare(run, Clean()) for run in named]


def group_analysis(ready: list[Prepared], order="auto") -> Decomposition:
    return decompose_group(pool(ready, Group().coverage), order, Ica())


def with_private_source(run: SimulatedRun) -> SimulatedRun:
    """A strong network that no other subject has. It is added to the run's maps, last."""
    rng = np.random.default_rng(1)
    pattern = 6 * NOISE_SD * run.brain.blobs(1, 1, rng)
    data = run.data + rng.standard_normal((len(run.data), 1), np.float32) * pattern
    return replace(run, data=data, maps=np.vstack([run.maps, pattern]))


def captured_variance(ready: list[Prepared], order: int) -> float:
    """What the streamed axes hold of the pooled data, over what the exact ones do."""
    pooled = pool(ready, Group().coverage, kept_axes(order))
    stack = np.vstack([
        remask(r.scores(r.useful_axes), r.space, pooled.cohort.space)
        * signal_weights(r.noise.axes.eigenvalues[: r.useful_axes, None])
        for r in ready
    ])  # fmt: skip
    exact = np.linalg.eigvalsh(stack @ stack.T)[-order:].sum()
    return ((stack @ unit_rows(pooled.folds.make(pooled.filters[:order])).T) ** 2).sum() / exact


def _orders(settings: Settings):
    cases = {
        "subjects differ a little": {},
        "subjects differ much": {"variability": 0.7},
        "white noise": {"noise_fwhm_mm": 0},
        "10 mm noise": {"noise_fwhm_mm": 10},
        "weak sources (peak 0.6 to 2)": {"weakest": 0.6, "strongest": 2},
        "pure noise": {"sources": 0},
    }
    for name, changes in cases.items():
        ready = prepared(study(settings, 40, **changes))
        orders = {n: pool(ready[:n], 0.8).evidence.curve.choices["auto"] for n in (4, 10, 20, 40)}
        row = {"Case": name} | {f"{n} subjects": order for n, order in orders.items()}
        yield row | {"Variance captured, 40": f"{captured_variance(ready, SOURCES):.2%}"}


def _subjects(settings: Settings):
    for variability, gain in ((0.3, 1), (0.7, 1), (0.7, 3), (0.3, 10)):
        peaks = {"strongest": settings.strongest * gain, "weakest": settings.weakest * gain}
        runs = study(settings, 20, variability=variability, connectivity_difference=0.5, **peaks)
        runs[0] = with_private_source(runs[0])
        ready = prepared(runs)
        found, roomy = group_analysis(ready, SOURCES), group_analysis(ready, 2 * SOURCES)
        true_maps = [truth(run, found) for run in runs]
        pairs = match(np.mean([maps[:SOURCES] for maps in true_maps], axis=0), found.z)
        private = np.abs(correlate(true_maps[0][-1:], roomy.z))[0]
        row = {"Variability": variability, "Signal": f"{gain}x"}
        for method in ("group", "dual-regression", "gig-ica"):
            own = [
                found.maps if method == "group" else regress_run(one, found, method).maps(one)
                for one in ready
            ]
            r = [
                correlate(t[:SOURCES], o[pairs.second]).diagonal()
                for t, o in zip(true_maps, own, strict=True)
            ]
            row[f"r with own truth: {method}"] = f"{np.abs(r).mean():.3f}"
        scores = [regress_run(one, found, "dual-regression").scores for one in ready]
        edges = np.arctanh(
            to_result(found, "group", 3, scores).subjects.correlation.clip(-0.999, 0.999)
        )
        rows, columns = np.triu_indices(SOURCES, 1)
        edges = edges[:, pairs.second[rows], pairs.second[columns]]
        p = stats.ttest_ind(edges[0::2], edges[1::2]).pvalue * len(rows)
        row["Planted edge, corrected p"], row["Other edges found"] = (
            f"{p[0]:.0e}",
            (p[1:] < 0.05).sum(),
        )
        verdict = roomy.metrics["verdict"][private.argmax()]
        yield row | {
            "One subject's own, at order 30": verdict if private.max() > 0.5 else "not a component"
        }


def report(settings: Settings, data: Path) -> None:
    print_table(f"Group order, with {SOURCES} true networks", _orders(settings))
    print_table("Subjects' maps and connectivity (20 subjects, order 15)", _subjects(settings))
