"""The jobs of a single run."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from icaneuro.config.model import Clean, Ica, Order
from icaneuro.io.runs import Run
from icaneuro.stages.folders import Folders
from icaneuro.stages.identity import checksums


def prepare(folders: Folders, run: Run, clean: Clean) -> None:
    from icaneuro.analysis.prepare import prepare

    with ThreadPoolExecutor(1) as background:
        # `finish` needs the checksums, and they are cheapest while the files are being read.
        summing = background.submit(checksums, run.sources, folders.checksums)
        prepare(run, clean).save(folders.intermediates)
        summing.result()


def decompose(folders: Folders, prepared: Path, order: Order, ica: Ica) -> None:
    from icaneuro.analysis.decompose import decompose
    from icaneuro.analysis.prepare import Prepared

    folders.keep(decompose(Prepared.load(prepared), order, ica))


def denoise(
    folders: Folders,
    run: Run,
    labels: Literal["suggested"] | Path,
    mode: Literal["soft", "aggressive"],
) -> None:
    from icaneuro.analysis.denoise import denoise
    from icaneuro.io.results import read_result

    denoise(run, read_result(folders.output, run.name), labels, mode, folders.results)
