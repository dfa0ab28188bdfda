"""How much memory an analysis needs, and how much there is. Sizes are in bytes."""

import os
import resource
from pathlib import Path

import psutil

from icaneuro.io.scan import FIRST_VOLUMES
from icaneuro.model.run import Run

PROGRAM = 250 * 2**20  # Python and the libraries
MAP_COPIES = 10  # scores, the halves' maps, z, thresholded maps and so on
SQUARE_COPIES = 8  # float64 matrices of volumes by volumes
GRID_COPIES = 12  # whole volumes that finding the mask takes
TYPICAL_ORDER = 100  # stands in for an order that is not known yet
POOLED_ROWS = 1500  # that the streaming PCA of a group holds


def run_memory(run: Run, voxels: int, order: int | None) -> int:
    reading = 4 * run.locations * (FIRST_VOLUMES + GRID_COPIES)
    maps = 4 * voxels * MAP_COPIES * (order or min(TYPICAL_ORDER, run.volumes // 4))
    packed, squares = 2 * voxels * run.volumes, 8 * SQUARE_COPIES * run.volumes**2
    return PROGRAM + packed + max(2 * packed + reading, maps) + squares


def group_memory(runs: list[Run], voxels: int, order: int | None) -> int:
    longest, total = max(run.volumes for run in runs), sum(run.volumes for run in runs)
    rows = longest + min(POOLED_ROWS, 2 * total) + MAP_COPIES * (order or TYPICAL_ORDER)
    return PROGRAM + 4 * voxels * rows


def free_memory() -> int:
    return min(psutil.virtual_memory().available, memory_limit())


def memory_limit() -> int:
    """The least of the machine's memory, a container's or a SLURM job's limit and `ulimit -v`."""
    limits = [psutil.virtual_memory().total, *control_group_limits()]
    per_core = int(os.environ.get("SLURM_MEM_PER_CPU", 0))
    by_cores = per_core * int(os.environ.get("SLURM_CPUS_ON_NODE", 0))
    if allocated_mb := int(os.environ.get("SLURM_MEM_PER_NODE", by_cores)):
        limits.append(allocated_mb << 20)
    addresses = resource.getrlimit(resource.RLIMIT_AS)[0]
    if addresses != resource.RLIM_INFINITY:
        # Libraries reserve addresses that they never fill, and those count too.
        used = psutil.Process().memory_info()
        limits.append(max(addresses - (used.vms - used.rss), 0))
    return min(limits)


def control_group_limits(root: Path = Path("/")) -> list[int]:
    """Those of this process's control group and of each that it lies in, in versions 2 and 1."""
    listed, limits = root / "proc/self/cgroup", []
    for line in listed.read_text().splitlines() if listed.exists() else []:
        _, controllers, group = line.split(":", 2)
        name = {"": "memory.max", "memory": "memory.limit_in_bytes"}.get(controllers)
        for folder in (Path(group), *Path(group).parents) if name else ():
            file = root / "sys/fs/cgroup" / controllers / f".{folder}/{name}"
            if file.is_file() and (text := file.read_text().strip()).isdecimal():
                limits.append(int(text))
    return limits


def gigabytes(size: int) -> str:
    return f"{size / 2**30:.1f} GB"
