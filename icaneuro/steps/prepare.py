"""A run read, cleaned, fitted for noise and reduced: all that comes before choosing an order."""

import numpy as np

from icaneuro.config.model import Clean
from icaneuro.core.order.noise import NoiseFit
from icaneuro.core.packed import pack
from icaneuro.core.preprocess import band
from icaneuro.core.preprocess.clean import clean as apply_cleaning
from icaneuro.core.preprocess.clean import dvars
from icaneuro.errors import InputError
from icaneuro.io.confounds import MOTION
from icaneuro.io.events import read_events
from icaneuro.io.scan import Scan, read_scan
from icaneuro.model.prepared import Prepared
from icaneuro.model.record import Notice
from icaneuro.model.result import Summary, Table
from icaneuro.model.run import Run
from icaneuro.steps.cleaning import Recipe, recipe
from icaneuro.steps.noise import fit_run_noise, noise_notices

LEAST_VOXELS = 200
FEW_TIME_POINTS = 80
MUCH_MOTION_MM = 0.3


def prepare(run: Run, clean: Clean) -> Prepared:
    scan = read_scan(run, clean.smoothing_fwhm_mm)
    plan = recipe(run, clean, scan)
    traces = _traces(scan, plan)
    cleaning = plan.cleaning()
    _require_voxels(run, scan.space.voxels, cleaning.basis.shape[1])
    sample = band.sampled(scan.data[plan.dropped :])  # before the cleaning overwrites it
    data = apply_cleaning(scan.data, cleaning)
    noise = fit_run_noise(data, sample, plan, cleaning.basis)
    summary = _summary(scan, plan, clean, noise, cleaning.basis.shape[1])
    packed, events = pack(data, np.int16, axis=0), _events(run)
    return Prepared(run, scan.space, scan.mean, plan.kept, packed, noise, summary, traces, events)


def _require_voxels(run: Run, voxels: int, rank: int) -> None:
    """With fewer, the patterns of smooth noise cannot be told from components."""
    if voxels < max(LEAST_VOXELS, rank):
        raise InputError(
            f"{run.label}: {voxels} voxels are too few for spatial ICA, which needs {LEAST_VOXELS} "
            f"and one for each of the run's {rank} time points. Use a larger mask."
        )


def _events(run: Run) -> Table:
    """With onsets counted from the first volume."""
    events = read_events(run)
    return events | {"onset": events["onset"] - run.start_time} if events else events


def _traces(scan: Scan, plan: Recipe) -> Table:
    traces = {"dvars": dvars(scan.data, scan.sound)}
    traces["dvars"][: plan.dropped + 1] = np.nan
    if plan.confounds.framewise_displacement is not None:
        traces["framewise_displacement"] = plan.confounds.framewise_displacement
    if plan.confounds.motion is not None:
        traces.update(zip(MOTION, plan.confounds.motion.T, strict=True))
    return traces


def _summary(scan: Scan, plan: Recipe, clean: Clean, noise: NoiseFit, cleaned_rank: int) -> Summary:
    rank = min(noise.axes.rank, scan.space.voxels - 1)
    reasons = dict(scan.reasons)
    reasons["rank"] = f"Cleaning leaves {cleaned_rank} independent time points."
    if noise.axes.rank < cleaned_rank:
        reasons["rank"] += f" The data came filtered or regressed, so {rank} of them are used."
    if plan.confounds.remark:
        reasons["motion"] = plan.confounds.remark
    if clean.drop_volumes == "auto":
        unsteady = sum(record.count for record in plan.left_out if record.kind == "unsteady")
        reasons["dropped_volumes"] = (
            f"The first {unsteady} of the volumes were taken before the steady state."
            if unsteady
            else "The run starts in the steady state."
        )
    left_out = sorted([*scan.left_out, *plan.left_out], key=lambda record: record.unit == "voxel")
    return Summary(
        kind="run",
        order=0,
        order_interval=(0, 0),
        rank=rank,
        repetition_time=plan.run.repetition_time,
        dropped_volumes=plan.dropped,
        censored_volumes=(np.flatnonzero(~plan.kept)[plan.dropped :] + 1).tolist(),
        restarts=0,
        converged_restarts=0,
        volumes=plan.run.volumes,
        voxels=scan.space.voxels,
        left_out_voxels=sum(record.count for record in left_out if record.unit == "voxel"),
        left_out=left_out,
        effective_voxels=round(noise.axes.bulk.effective_voxels, 1),
        confounds=plan.confounds.names,
        reasons=reasons,
        notices=[*scan.notices, *noise_notices(noise), *_warnings(plan, rank)],
        settings={"clean": clean.model_dump(mode="json")},
        order_curve=None,
    )


def _warnings(plan: Recipe, rank: int) -> list[Notice]:
    warnings = []
    if rank < FEW_TIME_POINTS:
        warnings.append(
            Notice(
                kind="short_run",
                headline="There are few independent time points.",
                detail=f"With only {rank}, weak networks may be missed, and real ones may fail to "
                "reproduce in the halves.",
                values={"rank": rank},
            )
        )
    motion = plan.confounds.framewise_displacement
    if motion is not None and motion.mean() > MUCH_MOTION_MM:
        warnings.append(
            Notice(
                kind="motion",
                headline="The head moved much.",
                detail=f"It moved {motion.mean():.2f} mm a volume on average. Motion makes "
                "components that are reliable, yet not neural.",
                values={"mean_fd_mm": round(float(motion.mean()), 3)},
            )
        )
    return warnings
