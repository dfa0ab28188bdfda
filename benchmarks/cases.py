"""The inputs that speed is measured on. Simulated ones are made once, in a work folder."""

import argparse
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import gettempdir

from icaneuro.analysis.simulate import write_study
from icaneuro.config.model import Simulation

ICANEURO = [sys.executable, "-m", "icaneuro"]
SIMULATED = {
    "tiny": Simulation(voxel_mm=8, volumes=100, sources=5, strongest=6, weakest=4, seed=901),
    "2mm-300": Simulation(voxel_mm=2, volumes=300, sources=30, seed=902),
    "2mm-1200": Simulation(voxel_mm=2, volumes=1200, tr=0.72, sources=30, seed=903),
    "4.3mm-300": Simulation(voxel_mm=4.31, volumes=300, sources=30, seed=902),
    "6mm-200": Simulation(voxel_mm=6, volumes=200, sources=10, seed=905),
    "6mm-2000": Simulation(voxel_mm=6, volumes=2000, sources=10, seed=905),
    "group-100": Simulation(runs=100, volumes=150, sources=30, seed=904),
}


@dataclass(frozen=True)
class Case:
    source: Path | list[Path]
    files: list[Path]
    order: int
    tr: float = 2
    smoothing: float | None = None
    series: bool = False  # the files are one run's volumes
    truth: Path | None = None
    atlas: Path | None = None

    @property
    def group(self) -> bool:
        return len(self.files) > 1 and not self.series

    def options(self) -> list:
        smoothing = ["--set", f"clean.smoothing_fwhm_mm={self.smoothing}"] * bool(self.smoothing)
        return ["--tr", self.tr, "--order", self.order, *smoothing, *["--group"] * self.group]


def folders_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the real scans")
    parser.add_argument("--work", type=Path, default=Path(gettempdir(), "icaneuro-benchmarks"))
    return parser


def find_case(name: str, data: Path, work: Path) -> Case:
    smith = data / "networks" / "smith10.nii.gz"
    if name.startswith("face"):
        files = sorted((data / "face").glob("*.img"))
        smoothing = 6 if "smoothed" in name else None
        return Case(data / "face", files, 40, smoothing=smoothing, series=True, atlas=smith)
    if name == "group-20":
        files = sorted((data / "group").glob("*.nii.gz"))
        return Case(data / "group", files, 20, truth=smith)
    simulation, folder = SIMULATED[name], work / name
    if not (folder / "dataset_description.json").exists():
        write_study(folder, simulation)
    files = sorted(folder.glob("sub-*/func/*_bold.nii.gz"))
    truth = folder / "sourcedata" / "truth" / "maps.nii.gz"
    return Case(
        folder,
        files,
        40 if simulation.sources == 30 else simulation.sources,
        simulation.tr,
        truth=truth,
    )
