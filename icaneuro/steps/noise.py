"""The noise model of one run, with what was done to its data before they came here."""

import numpy as np

from icaneuro.core.arrays import Matrix
from icaneuro.core.order.noise import NoiseFit, fit_noise
from icaneuro.core.preprocess import band
from icaneuro.model.record import Notice
from icaneuro.steps.cleaning import Recipe


def fit_run_noise(data: Matrix, sample: Matrix, plan: Recipe, basis: Matrix) -> NoiseFit:
    """Fit cleaned `data`. `sample` is `band.sampled` of the steady volumes before cleaning.

    `basis` spans what the cleaning left.
    """
    steady = plan.sound & (np.arange(len(plan.sound)) >= plan.dropped)
    found = band.null_space(sample[steady[plan.dropped :]])
    if found.size:
        removed = np.zeros((len(steady), found.shape[1]))
        removed[steady] = found
        basis = plan.cleaning(removed).basis
    times = plan.times[plan.kept]
    processed = found.size > 0 or plan.run.outliers is not None
    return fit_noise(data, basis, times, processed)


def noise_notices(noise: NoiseFit) -> list[Notice]:
    """What to know where the usual model of the noise was not used."""
    if noise.axes.model == "neighbours":
        notice = Notice(
            kind="noise_from_neighbours",
            headline="The data came filtered, regressed or cut, and no spectrum fits their noise.",
            detail="The noise was measured on differences between neighbouring voxels instead, so "
            "a source that is no smoother than the noise may be missed. To avoid that, give "
            "the scan as it was before denoising, with its confounds.",
        )
    elif noise.axes.model == "region":
        independent = round(noise.axes.bulk.effective_voxels)
        notice = Notice(
            kind="small_region",
            headline="The mask holds few independent voxels.",
            detail=f"With about {independent}, patterns of the noise come back in any half. So "
            "only what is slower than the noise, or far above those patterns, counts as signal.",
            values={"effective_voxels": independent},
        )
    else:
        return []
    return [notice]
