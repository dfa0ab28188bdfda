"""A lab's own classifier from its labelled runs, and how it does on subjects it has not seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from icaneuro.core.arrays import Flags, Vector
from icaneuro.core.artefacts.classifier import Classifier, fit_classifier, probability
from icaneuro.core.artefacts.suggestions import NOISE_FROM
from icaneuro.errors import InputError
from icaneuro.model.result import Table
from icaneuro.steps.annotate import SHIPPED_LOG_ODDS, classifier_inputs, weigh_all
from icaneuro.steps.component_features import measure
from icaneuro.steps.labelled import Labelled, find_labelled
from icaneuro.steps.register import register

LEAST_SUBJECTS, LEAST_OF_EACH = 2, 5
MOST_FOLDS = 20  # with more subjects than this, several are left out at a time
# They describe the run, not a component, and a few runs would teach only their own quirks.
OF_THE_RUN = ("log_tr", "shortness")


@dataclass(frozen=True)
class Training:
    """The arrays have a row for each reviewed component."""

    classifier: Classifier
    runs: int
    unlabelled: list[Path]
    subjects: Vector
    noise: Flags
    left_out: Vector  # probability of noise, from a classifier that never saw the subject
    shipped: Vector  # that of the default suggestions

    @property
    def description(self) -> str:
        return (
            f"{len(self.noise):,} components ({self.noise.sum():,} noise) of {self.runs} runs "
            f"from {len(set(self.subjects))} subjects"
        )


@dataclass(frozen=True)
class Accuracy:
    """Of removing what has a probability of at least NOISE_FROM. NaN where there is no case."""

    correct: float
    noise_caught: float
    signal_kept: float

    @classmethod
    def of(cls, p: Vector, noise: Flags) -> Accuracy:
        right = (p >= NOISE_FROM) == noise
        return cls(*(x.mean() if len(x) else np.nan for x in (right, right[noise], right[~noise])))


def train(paths: Sequence[Path], labels: Path | None = None, tr: float | None = None) -> Training:
    """Learn from the labelled runs below `paths`; see `find_labelled` for the other arguments."""
    tables: dict[Path, Table] = {}
    unlabelled = []
    for path in paths:
        for found in find_labelled(path, labels, tr):
            if isinstance(found, Path):
                unlabelled.append(found)
            elif found.source.resolve() not in tables:
                tables[found.source.resolve()] = _rows(found)
    if not tables:
        raise InputError(
            f"{paths[0]}: no decomposition has a label file. Save the labels in the results "
            "folder or name their folder with --labels; in a .ica folder, name them labels.txt."
        )
    table = _joined(tables.values())
    subjects, noise = table.pop("subject"), table.pop("noise")
    _require_enough(paths[0], subjects, noise)
    folds = np.unique(subjects, return_inverse=True)[1] % MOST_FOLDS
    left_out = np.empty(len(noise))
    for fold in np.unique(folds):
        unseen = folds == fold
        left_out[unseen] = _fit(table, noise, ~unseen).log_odds(table)[unseen]
    return Training(
        classifier=_fit(table, noise, np.ones(len(noise), bool)),
        runs=len(tables),
        unlabelled=unlabelled,
        subjects=subjects,
        noise=noise,
        left_out=probability(left_out),
        shipped=probability(table[SHIPPED_LOG_ODDS]),
    )


def _rows(run: Labelled) -> Table:
    result = run.result
    measures = measure(result, mni=register(result.mean, result.space).mni(result.space))
    if not measures.courses:
        raise InputError(
            f"{run.source}: the time courses of this run cannot be judged, as its repetition time "
            "is unknown or doubtful, or it is very short or high-passed above 0.02 Hz. Analyse it "
            "again with --tr, or leave it out."
        )
    table = classifier_inputs(result, measures, weigh_all(result, measures))
    table |= {"noise": run.noise, "subject": np.full(len(run.noise), run.subject)}
    return {name: column[run.reviewed] for name, column in table.items() if name not in OF_THE_RUN}


def _joined(tables: Iterable[Table]) -> Table:
    parts = list(tables)
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _require_enough(path: Path, subjects: Vector, noise: Flags) -> None:
    for name, rows in (("noise", noise), ("signal", ~noise)):
        count, among = rows.sum(), len(set(subjects[rows]))
        if count < LEAST_OF_EACH or among < LEAST_SUBJECTS:
            raise InputError(
                f"{path}: the labels hold {count} {name} component(s) from {among} subject(s). "
                f"At least {LEAST_OF_EACH} from {LEAST_SUBJECTS} subjects are needed, and ten "
                "subjects are a good start. Label more runs."
            )


def _fit(table: Table, noise: Flags, rows: Flags) -> Classifier:
    kept = {name: column[rows] for name, column in table.items()}
    # Labels err, so the more there are, the more a network could learn their errors.
    penalty = max(0.3, rows.sum() / 150)
    return fit_classifier(kept, noise[rows], 16, 3, penalty, steps=300, screen=True)
