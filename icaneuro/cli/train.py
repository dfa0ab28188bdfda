"""The `train` command: its options, and what it prints."""

import math
import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from icaneuro.errors import InputError

if TYPE_CHECKING:
    from icaneuro.steps.train import Training

HELP = "Train a classifier of noise on your own labels."


def add_training_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "labelled",
        nargs="+",
        type=Path,
        metavar="LABELLED",
        help="Results folders or MELODIC .ica folders, with their label files.",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="FILE", help="The classifier to write, as JSON."
    )
    parser.add_argument(
        "--labels", type=Path, metavar="DIR", help="A folder of label files, named after the runs."
    )
    parser.add_argument(
        "--tr",
        type=float,
        metavar="SECONDS",
        help="Repetition time of MELODIC folders that no longer hold their scan.",
    )


def train(arguments: Namespace) -> None:
    from icaneuro.core.parallel import using_cores
    from icaneuro.io.classifier import read_classifier, write_classifier
    from icaneuro.steps import train

    if os.path.lexists(arguments.out):
        try:
            read_classifier(arguments.out)
        except InputError:
            raise InputError(
                f"{arguments.out}: exists and is no classifier, so it is left as it is. Give "
                "another name with --out."
            ) from None
    with using_cores(os.cpu_count() or 1):
        training = train.train(arguments.labelled, arguments.labels, arguments.tr)
    write_classifier(arguments.out, training.classifier, training.description)
    print(describe_training(training))
    print(f"Wrote {arguments.out}. To use it: icaneuro run ... --set classifier={arguments.out}")


def describe_training(training: Training) -> str:
    from sklearn.metrics import roc_auc_score

    from icaneuro.cli.printing import aligned
    from icaneuro.config.messages import listing
    from icaneuro.steps.train import Accuracy

    def percent(value: float) -> str:
        return "n/a" if math.isnan(value) else f"{value:.0%}"

    noise, models = training.noise, {"yours": training.left_out, "shipped": training.shipped}
    by_subject = [("subject left out", "components", "accuracy: yours", "shipped")]
    for subject in sorted(set(training.subjects)):
        rows = training.subjects == subject
        yours, shipped = (Accuracy.of(p[rows], noise[rows]).correct for p in models.values())
        by_subject.append((subject, str(rows.sum()), percent(yours), percent(shipped)))
    overall = [("classifier", "accuracy", "noise caught", "signal kept", "AUC")]
    for name, p in models.items():
        found = Accuracy.of(p, noise)
        shares = percent(found.correct), percent(found.noise_caught), percent(found.signal_kept)
        overall.append((name, *shares, f"{roc_auc_score(noise, p):.3f}"))
    lines = [f"Trained on {training.description}."]
    if training.unlabelled:
        lines.append(f"Not used, as they have no label file: {listing(training.unlabelled)}.")
    return "\n".join([*lines, "", *aligned(by_subject), "", *aligned(overall), ""])
