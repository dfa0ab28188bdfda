"""Each run's own maps: accuracy beside the other estimates, and verdicts where truth is known.

python -m benchmarks.individual [DATA] [PART ...]

DATA is a folder with the real group and Smith's maps; the parts that read it are skipped without.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from time import process_time

import nibabel as nib
import numpy as np
from scipy import ndimage

from benchmarks.table import print_table
from benchmarks.validation.groups import prepared, study
from benchmarks.validation.scans import REPORTING, truth
from icaneuro.analysis.simulate import simulate, write_study
from icaneuro.config.model import Atlas, Clean, Ica, Simulation
from icaneuro.core.arrays import centre, unit_rows
from icaneuro.core.group.shrinkage import map_noise
from icaneuro.core.ica.matching import match
from icaneuro.core.parallel import using_cores
from icaneuro.discovery.describe import run_from_images
from icaneuro.io.individual import write_individual
from icaneuro.steps.given import given_maps, given_prior
from icaneuro.steps.group import decompose_group, pool
from icaneuro.steps.individual import individual_maps
from icaneuro.steps.prepare import prepare
from icaneuro.steps.prior import MOST_RUNS, learn_prior
from icaneuro.steps.subjects import lattice_of, regress_run

SOURCES = 12
SIZE = {"sources": SOURCES, "voxel_mm": 6, "strongest": 2.5, "weakest": 1.2}


def paired_r(first, second):
    return np.vecdot(unit_rows(centre(first)), unit_rows(centre(second)))


def regressed_maps(ready, found, method="dual-regression"):
    return np.array([regress_run(run, found, method).maps(run) for run in ready])


def analysed(ready, order):
    """The group's decomposition and prior, and each run's dual regression and individual maps."""
    found = decompose_group(pool(ready, 0.8), order, Ica(restarts=4))
    regressed = [regress_run(run, found, "dual-regression") for run in ready]
    prior = learn_prior(ready, regressed, found, Atlas())
    pairs = zip(ready, regressed, strict=True)
    return found, prior, regressed, [individual_maps(*pair, prior, "mixture") for pair in pairs]


def with_maps(run, maps):
    found = given_maps([run], maps, 0.8)
    prior = given_prior(maps, found, Atlas())
    return individual_maps(run, regress_run(run, found, "dual-regression"), prior, "mixture")


def truths(runs, found):
    """Each run's true maps, in the order and with the signs of the components."""
    true = np.array([truth(run, found) for run in runs])
    pairs = match(found.z, true.mean(axis=0))
    return true[:, pairs.second[np.argsort(pairs.first)]]


def _compared(ready, order, targets_of):
    found, prior, _, own = analysed(ready, order)
    targets = targets_of(found)
    estimates = {
        "Group's map": [found.maps] * len(ready),
        "Runs' mean": [prior.mean] * len(ready),
        "Dual regression": regressed_maps(ready, found),
        "GIG-ICA": regressed_maps(ready, found, "gig-ica"),
        "Individual": [x.maps for x in own],
    }
    row = {name: paired_r(np.array(maps), targets).mean() for name, maps in estimates.items()}
    row["Expected accuracy"] = np.mean([x.metrics["expected_accuracy"] for x in own])
    row["Reliable"] = np.mean([x.metrics["verdict"] == "reliable" for x in own])
    return {name: f"{value:.3f}" for name, value in row.items()}


def accuracy(data):
    for variability in (0.3, 0.7):
        for gain in (1, 3):
            peaks = {name: gain * SIZE[name] for name in ("strongest", "weakest")}
            runs = study(REPORTING, 20, variability=variability, **SIZE | peaks)
            case = {"Moved, mm": f"{8 * variability:.1f}", "Signal": f"{gain}x"}
            yield case | _compared(prepared(runs), SOURCES, lambda found, x=runs: truths(x, found))


def bare_atlas(data):
    """The template is the networks before they were moved."""
    for variability in (0.3, 0.7):
        template = study(REPORTING, 1, **SIZE)[0].maps_image
        runs = study(REPORTING, 8, variability=variability, **SIZE)
        with tempfile.TemporaryDirectory() as folder:
            template.to_filename(path := Path(folder, "maps.nii"))
            own = [with_maps(run, path) for run in prepared(runs)]
        real = [paired_r(x.maps, truth(run, x)) for x, run in zip(own, runs, strict=True)]
        yield {
            "Moved, mm": f"{8 * variability:.1f}",
            "Individual": f"{np.mean(real):.3f}",
            "Expected accuracy": f"{np.mean([x.metrics['expected_accuracy'] for x in own]):.3f}",
            "Reliable": f"{np.mean([x.metrics['verdict'] == 'reliable' for x in own]):.3f}",
        }


def unseen_half(data):
    def half(path, volumes):
        image = nib.load(path).slicer[..., volumes]
        run = run_from_images(image, 2, data / "group_mask.nii.gz", name=path.name)
        return prepare(run, Clean())

    paths = sorted((data / "group").glob("*.nii.gz"))
    first, second = ([half(path, x) for path in paths] for x in (slice(74), slice(74, None)))

    def unseen(found):
        return regressed_maps(second, found)

    for order in (10, 20):
        yield {"Order": order} | _compared(first, order, unseen)


def noise(data):
    for fwhm, white in ((0, 0), (6, 0), (10, 0), (16, 0), (12, 1)):
        own = []
        for seed in range(20):
            options = {"sources": 0, "voxel_mm": 5, "volumes": 120}
            run = next(simulate(Simulation(noise_fwhm_mm=fwhm, seed=seed, **options)))
            extra = np.random.default_rng(seed).standard_normal(run.data.shape, np.float32)
            ready = prepared([replace(run, data=run.data + 70 * white * extra)])[0]
            own.append(with_maps(ready, data / "networks/smith10.nii.gz"))
        yield {
            "Noise": f"{fwhm} mm" + " and white" * white,
            "Scans of 20 with one reliable": sum("reliable" in x.metrics["verdict"] for x in own),
            "Voxels that survive": f"{np.mean([x.thresholded != 0 for x in own]):.2%}",
            "SD of z": f"{np.mean([x.z.std() for x in own]):.2f}",
            "Likeness": f"{np.mean([x.metrics['likeness'] for x in own]):.3f}",
            "Presence": f"{np.mean([x.metrics['presence'] for x in own]):.2f}",
            "Its chance level": f"{np.mean([x.metrics['presence_chance'] for x in own]):.2f}",
        }


def without(run, source):
    lost = np.outer(run.timeseries[:, source], run.maps[source]).astype(np.float32)
    return replace(run, data=run.data - lost)


def removed(data):
    """Subject n lacks network n."""
    for variability, gain in ((0.3, 1), (0.7, 1), (0.7, 3)):
        peaks = {name: gain * SIZE[name] for name in ("strongest", "weakest")}
        runs = study(REPORTING, 20, variability=variability, **SIZE | peaks)
        ready = prepared([*map(without, runs, range(SOURCES), strict=False), *runs[SOURCES:]])
        found, _, _, own = analysed(ready, SOURCES)
        order = match(np.mean([truth(run, found) for run in runs], axis=0), found.z).second
        reliable = np.array([x.metrics["verdict"][order] == "reliable" for x in own])
        gone = np.eye(len(runs), SOURCES, dtype=bool)
        yield {
            "Moved, mm": f"{8 * variability:.1f}",
            "Signal": f"{gain}x",
            "Removed, yet reliable": f"{reliable[gone].sum()} of {gone.sum()}",
            "Present and reliable": f"{reliable[~gone].sum()} of {(~gone).sum()}",
        }


def wrong_maps(data):
    """Real runs, with maps that are networks and with smooth maps that are not."""
    smith = nib.load(data / "networks/smith10.nii.gz")
    maps = smith.get_fdata()
    brain, white = maps.any(axis=3, keepdims=True), np.random.default_rng(0).normal(size=maps.shape)
    cases = {
        "Smith's": maps,
        "Smith's, turned over": maps[:, ::-1, ::-1] * brain,
        "random blobs": ndimage.gaussian_filter(white, 4, axes=(0, 1, 2)).clip(0) ** 3 * brain,
    }
    paths = sorted((data / "group").glob("*.nii.gz"))
    ready = [prepare(run_from_images(path, 2), Clean()) for path in paths]
    for name, values in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            nib.Nifti1Image(values, smith.affine).to_filename(path := Path(folder, "maps.nii"))
            verdicts = np.array([with_maps(run, path).metrics["verdict"] for run in ready])
        yield {"Maps": name, "Reliable": f"{np.mean(verdicts == 'reliable'):.0%}"}


def memory(data):
    """The peak of a whole group analysis, in a process of its own."""
    fit = (
        "import resource, sys, icaneuro\n"
        "icaneuro.SpatialICA(10, n_jobs=1).fit(sys.argv[1:])\n"
        "print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10)"
    )
    with tempfile.TemporaryDirectory() as folder:
        write_study(Path(folder), Simulation(runs=200, sources=10, voxel_mm=7, volumes=60))
        scans = sorted(Path(folder).glob("sub-*/func/*_bold.nii.gz"))
        for runs in (20, 200):
            peak = subprocess.check_output(
                [sys.executable, "-W", "ignore", "-c", fit, *scans[:runs]]
            )
            yield {"Runs": runs, "Peak, MB": int(peak)}


def time(data):
    """The CPU time that individual maps add to the case group-100 of benchmarks.peers."""
    ready = prepared(study(REPORTING, 6, sources=30, voxel_mm=4))
    found, prior, regressed, _ = analysed(ready, 40)
    with tempfile.TemporaryDirectory() as temporary:
        start = process_time()
        for run, own in zip(ready, regressed, strict=True):
            map_noise(own.regressed(run), lattice_of(own.shared))
            write_individual(Path(temporary), "run", individual_maps(run, own, prior, "mixture"))
        middle = process_time()
        learn_prior(ready, regressed, found, Atlas())
        added = 100 * (middle - start) + MOST_RUNS * (process_time() - middle)
    yield {"CPU seconds added to 100 runs": f"{added / len(ready):.0f}"}


PARTS = {
    part.__name__: part
    for part in (accuracy, bare_atlas, removed, memory, time, unseen_half, noise, wrong_maps)
}

if __name__ == "__main__":
    folders = [Path(word) for word in sys.argv[1:] if word not in PARTS]
    default = list(PARTS) if folders else list(PARTS)[:5]
    with using_cores(1):
        for name in [word for word in sys.argv[1:] if word in PARTS] or default:
            print_table(name.replace("_", " ").capitalize(), PARTS[name](*folders or [None]))
