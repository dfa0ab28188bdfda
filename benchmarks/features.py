"""Each feature through each interface, and how cost scales: python -m benchmarks.features"""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks import floors
from benchmarks.cases import ICANEURO, Case, find_case, folders_parser
from benchmarks.measure import Cost, measure
from benchmarks.table import print_table

SNAKEMAKE = [
    sys.executable,
    "-m",
    "snakemake",
    "--snakefile",
    Path(__file__).parents[1] / "Snakefile",
]
CORES = os.cpu_count()


class Folder:
    """A config and its results, which later settings build on."""

    def __init__(self, scratch: Path, **settings):
        self.path = Path(mkdtemp(dir=scratch))
        self.output, self.settings = self.path / "results", settings

    def run(self, interface: str, *options, cores: int = CORES, **changes) -> Cost:
        config = self.path / "config.yaml"
        config.write_text(json.dumps(self.settings | changes, default=str))
        start = {
            "icaneuro": [*ICANEURO, "run", "--config"],
            "snakemake": [*SNAKEMAKE, "--configfile"],
        }
        return measure([*start[interface], config, "--cores", cores, *options])


def python(code: str) -> Cost:
    return measure([sys.executable, "-c", f"import icaneuro; {code}"])


def seconds(cost: Cost) -> str:
    return f"{cost.seconds:.1f}"


def settings_of(case: Case) -> dict:
    analysis = "group" if case.group else "runs"
    return {"inputs": case.source, "tr": case.tr, "order": case.order, "analysis": analysis}


def features(name: str, case: Case, scratch: Path):
    folders = {x: Folder(scratch, **settings_of(case)) for x in ("icaneuro", "snakemake")}
    reading, results = floors.read_seconds(case.files), folders["icaneuro"].output
    products = floors.product_flops(case) / floors.flops_per_second() / CORES
    shared = min(len(case.files), CORES)

    def row(feature: str, floor: float, changes: dict | None, code="", command=None) -> dict:
        times = (
            {} if changes is None else {x: seconds(f.run(x, **changes)) for x, f in folders.items()}
        )
        return {
            "Input": name,
            "Feature": feature,
            "Command line": seconds(measure(command)) if command else times.get("icaneuro", ""),
            "Snakemake": times.get("snakemake", ""),
            "Python": seconds(python(code)) if code else "",
            "Floor": f"{floor:.2f}",
        }

    fit = f"icaneuro.SpatialICA({case.order}, tr={case.tr}).fit({str(case.source)!r})"
    yield row("whole analysis", reading / shared + products, {}, f"{fit}.generate_report()")
    maps = floors.read_seconds(list(results.glob("**/*stat-z_components.nii.gz")))
    yield row("the same again", 0, {})
    yield row("check", 0, None, command=[*ICANEURO, "check", case.source, *case.options()])
    yield row("compare", maps, None, command=[*ICANEURO, "compare", results, case.truth])
    yield row(
        "load, with a report", maps, None, f"icaneuro.load({str(results)!r}).generate_report()"
    )
    yield row("another threshold", maps, {"threshold": 3})
    if case.group:
        yield row("GIG-ICA instead", 0, {"group": {"subject_maps": "gig-ica"}})
        yield row("given maps instead", 0, {"maps": case.truth})
    else:
        yield row("add denoising", reading, {"threshold": 3, "denoise": {"labels": "suggested"}})
        yield row("add a second order", products, {"order": [case.order, case.order + 5]})
    for folder in folders.values():
        shutil.rmtree(folder.path)


def linked_study(files: list[Path], runs: int, scratch: Path) -> Path:
    folder = Path(mkdtemp(dir=scratch))
    for number in range(runs):
        (folder / f"run{number}.nii.gz").symlink_to(files[number % len(files)])
    return folder


def scaling(cases: dict[str, Case], scratch: Path):
    def once(case: Case, *options, cores: int = CORES, **changes) -> Cost:
        folder = Folder(scratch, **settings_of(case) | changes)
        cost = folder.run("icaneuro", *options, cores=cores)
        shutil.rmtree(folder.path)
        return cost

    def row(what: str, first: Cost, second: Cost) -> dict:
        ratios = f"{second.seconds / first.seconds:.2f}, {second.gigabytes / first.gigabytes:.2f}"
        return {"From, to": what, "From": first, "To": second, "Ratio": ratios}

    def quickest(command: list) -> Cost:
        return min((measure(command) for _ in range(10)), key=lambda cost: cost.seconds)

    large, group = once(cases["2mm-300"]), cases["group-100"]
    yield row("2mm-300: all cores, one core", large, once(cases["2mm-300"], cores=1))
    yield row("a tenth of the voxels, all", once(cases["4.3mm-300"]), large)
    studies = [linked_study(group.files, runs, scratch) for runs in (20, 200, 1000)]
    yield row("20 runs, 200 runs", *(once(group, inputs=study) for study in studies[:2]))
    dry = (once(group, "--", "--dry-run", inputs=study) for study in studies[::2])
    yield row("dry run: 20 runs, 1,000 runs", *dry)
    bare = quickest([sys.executable, "-c", "import numpy"])
    yield row("importing NumPy, `icaneuro --help`", bare, quickest([*ICANEURO, "--help"]))


if __name__ == "__main__":
    arguments = folders_parser(__doc__).parse_args()
    names = ["tiny", "2mm-300", "group-20", "group-100", "4.3mm-300"]
    cases = {name: find_case(name, arguments.data.resolve(), arguments.work) for name in names}
    with TemporaryDirectory() as temporary:
        timed = [name for name in names[:4] if cases[name].files]
        rows = (row for name in timed for row in features(name, cases[name], Path(temporary)))
        print_table("Seconds for each feature", rows)
        print_table("Scaling", scaling(cases, Path(temporary)))
