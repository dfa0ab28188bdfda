"""The last step of an analysis: thresholds, and for a group what its runs show."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from icaneuro.config.messages import listing
from icaneuro.core.arrays import Matrix
from icaneuro.core.ica.threshold import fit_mixture
from icaneuro.model.individual import RunScores, preview_sites
from icaneuro.model.record import Notice, Procedure
from icaneuro.model.result import GroupResult, Prior, Result, RunResult, Summary
from icaneuro.steps.decomposition import Decomposition
from icaneuro.steps.subjects import compare_runs

MEJIA = (
    "Mejia AF, Nebel MB, Wang Y, Caffo BS, Guo Y (2020). Template independent component analysis: "
    "targeted and reliable estimation of subject-level brain networks using big data population "
    "priors. Journal of the American Statistical Association 115:1151-1177."
)


def to_result(
    decomposition: Decomposition,
    name: str,
    threshold: str | float,
    scores: Sequence[RunScores] = (),
    prior: Prior | None = None,
) -> Result:
    """`threshold` is "mixture" or a |z|. A group needs the `scores` of all its runs."""
    if not decomposition.runs:
        fields = _fields(decomposition, name, threshold)
        return RunResult(**fields, traces=decomposition.traces, events=decomposition.events)
    fields = group_fields(decomposition, name, threshold, scores, prior)
    if prior and prior.variance is not None:
        fields["summary"] = fields["summary"].model_copy(update={"prior_runs": len(scores)})
        fields["prior"] = Prior(prior.space, prior.mean, prior.networks, prior.variance)
    return GroupResult(**fields)


def thresholded[AnyResult: Result](result: AnyResult, threshold: str | float) -> AnyResult:
    """The same result at another threshold."""
    return replace(result, **_thresholds(result.z, result.summary, threshold))


def _fields(decomposition: Decomposition, name: str, threshold: str | float) -> dict[str, Any]:
    same = ("space", "mean", "maps", "z", "mixing", "metrics", "clusters")
    fields = {field: getattr(decomposition, field) for field in same}
    fields["halves"] = decomposition.halves[:] if decomposition.halves else None
    return fields | {"name": name} | _thresholds(decomposition.z, decomposition.summary, threshold)


def _thresholds(z: Matrix, summary: Summary, threshold: str | float) -> dict[str, Any]:
    mixture, settings = fit_mixture(z), summary.settings | {"threshold": threshold}
    return {
        "summary": summary.model_copy(update={"settings": settings}),
        "thresholded": mixture.thresholded(z)
        if isinstance(threshold, str)
        else np.where(np.abs(z) > threshold, z, 0),
        "probability": mixture.probability,
    }


def group_fields(
    decomposition: Decomposition,
    name: str,
    threshold: str | float,
    scores: Sequence[RunScores],
    prior: Prior | None,
) -> dict[str, Any]:
    """Those of a `GroupResult`."""
    fields, scores = _fields(decomposition, name, threshold), sorted(scores, key=lambda x: x.run)
    subjects, summary = compare_runs(decomposition, scores), fields["summary"]
    metrics = {"presence": np.median(subjects.presence, axis=0)}
    if prior and subjects.individual:
        previews = np.array([run.preview for run in scores])
        subjects = replace(subjects, preview_sites=preview_sites(prior), previews=previews)
        metrics["presence_chance"] = np.median(subjects.individual["presence_chance"], axis=0)
        if len(scores) > 1:
            metrics["reliable_runs"] = (subjects.individual["verdict"] == "reliable").sum(axis=0)
    outliers = subjects.runs["run"][subjects.runs["outlier"]].tolist()
    notice = Notice(
        kind="outliers",
        headline="Some runs stand out.",
        detail=f"These are worth a look: {listing(outliers)}.",
        runs=outliers,
    )
    group = summary.settings["group"] | {"subject_maps": scores[0].method}
    changes = {
        "notices": summary.notices + [notice] * bool(outliers),
        "settings": summary.settings | {"group": group},
        "procedures": summary.procedures
        + ([_method(prior)] if prior and subjects.individual else []),
    }
    standardised = [run.timeseries / np.nanstd(run.timeseries, axis=0) for run in scores]
    return fields | {
        "summary": summary.model_copy(update=changes),
        "mixing": np.concatenate(standardised),
        "metrics": decomposition.metrics | metrics,
        "subjects": subjects,
    }


def _method(prior: Prior) -> Procedure:
    source = "an earlier group and from the run's own halves"
    if prior.members or prior.variance is None:
        source = "the halves of the group's runs" if prior.members else "the run's own halves"
    text = (
        "Individual maps were the dual-regression maps shrunk towards the template by empirical "
        f"Bayes (after Mejia et al., 2020), with variances from {source}. A run was taken to show "
        "a network if the variance of its time course, beyond the other networks', exceeded what "
        "the run's spatially correlated noise would give, with the false discovery rate held at "
        "0.05 over networks (Benjamini and Hochberg, 1995). Its z maps came from regression on "
        "those time courses, less each voxel's expected share in them. A network was reliable in a "
        "run if that z map also resembled the template."
    )
    return Procedure(stage="maps", text=text, references=[MEJIA])
