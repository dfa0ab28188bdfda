"""A peer's whole job, as one process: python -m benchmarks.peer_job PEER CASE.json OUT"""

import json
import sys
from pathlib import Path
from tempfile import mkdtemp

import nibabel as nib
import numpy as np

from benchmarks import peers


def load(case: dict, out: Path) -> list:
    """The peers cannot realign a raw run, so they use our step, on their own clock."""
    if not case["series"]:
        return case["files"]
    from icaneuro.core.parallel import using_cores
    from icaneuro.discovery.describe import run_from_images
    from icaneuro.steps.realign import realign

    run = run_from_images(list(map(Path, case["files"])), tr=case["tr"])
    with using_cores(case["cores"]):
        return list(realign(run, "auto", Path(mkdtemp(dir=out))).run.files)


def mapca_and_robustica(case: dict, out: Path) -> None:
    from nilearn.image import load_img, smooth_img

    (image,), mask = load(case, out), nib.load(case["mask"])
    image = smooth_img(image, case["smoothing"]) if case["smoothing"] else load_img(image)
    # The order is fixed, for equal work. The estimate is still part of the job, as it is of ours.
    peers.mapca_orders(image, mask)
    data = peers.cleaned([image], mask, case["tr"])[0]
    maps, model = peers.robustica(data, case["order"], case["restarts"], case["cores"])
    peers.as_image(maps, mask).to_filename(out / "maps.nii.gz")
    np.savetxt(out / "mixing.txt", model.A)


def canica(case: dict, out: Path) -> None:
    images = load(case, out)
    model = peers.canica(
        images,
        case["mask"],
        case["order"],
        case["tr"],
        case["restarts"],
        case["smoothing"],
        case["cores"],
    )
    model.components_img_.to_filename(out / "maps.nii.gz")


PEERS = {"mapca + robustica": mapca_and_robustica, "CanICA": canica}

if __name__ == "__main__":
    PEERS[sys.argv[1]](json.loads(Path(sys.argv[2]).read_text()), Path(sys.argv[3]))
