"""Each feature through each interface, beside its floor: python -m benchmarks.features"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import floors
from benchmarks.cases import ICANEURO, SIMULATED, Case, find_case, folders_parser
from benchmarks.interfaces import CORES, STARTS, Folder, median, python
from benchmarks.measure import measure
from benchmarks.table import print_table

CASES = ["tiny", "2mm-300", "group-20", "group-100"]
# What no program can do without, if it reads NIfTI and checks settings.
LIBRARIES = "import nibabel, pydantic"


def features(name: str, case: Case, scratch: Path):
    folders = {interface: Folder(scratch, case, interface) for interface in STARTS}
    own = folders["Command line"]
    start_up = median(python(LIBRARIES) for _ in range(5)).seconds

    def row(feature: str, work: float, changes=None, code: str = "", command=()) -> dict:
        """`work` is the seconds of one core to read and multiply. Writing is added here."""
        before = own.dates()
        costs = {} if changes is None else {x: one.run(**changes) for x, one in folders.items()}
        if command:
            costs["Command line"] = measure([*ICANEURO, *command])
        written = [path for path, date in own.dates().items() if before.get(path) != date]
        if code:
            costs["Python"] = python(f"import icaneuro; {code}")
        times = {x: f"{costs[x].seconds:.1f}" if x in costs else "" for x in [*STARTS, "Python"]}
        floor = start_up + (work + floors.write_seconds(written)) / CORES
        return {"Input": name, "Feature": feature, **times, "Floor": f"{floor:.1f}"}

    def fit(order) -> str:
        return f"icaneuro.SpatialICA({order!r}, tr={case.tr}).fit({str(case.source)!r})"

    reading, products = floors.read_seconds(case.files), floors.product_seconds(case, case.order)
    whole = reading + sum(products.values())
    yield row("whole analysis", whole, {}, f"{fit(case.order)}.generate_report()")
    maps = floors.read_seconds(list(own.output.glob("**/*ICA_stat-z_components.nii.gz")))
    stored = f"icaneuro.load({str(own.output)!r})"
    yield row("the same again", 0, {})
    yield row("check", 0, command=["check", case.source, *case.options()])
    yield row("compare", maps, command=["compare", own.output, case.truth])
    yield row("load, with a report", maps, code=f"{stored}.generate_report()")
    first = f"{stored}.set_params(tr={case.tr}).transform({str(case.files[0])!r})"
    yield row("transform a run", maps + (reading + products["gram"]) / len(case.files), code=first)
    yield row("another threshold", maps, {"threshold": 3})
    yield row("add figures", maps, {"threshold": 3, "report": {"figures": ["png"]}})
    if case.group:
        guided = {"group": {"subject_maps": "gig-ica"}}
        work = floors.product_seconds(case, case.order, **guided)["subjects"]
        yield row("GIG-ICA instead", work, guided)
        yield row("given maps instead", products["subjects"], {"maps": case.truth})
    else:
        labels = scratch / "labels.txt"
        labels.write_text("[2, 3, 4]")
        denoising = {"threshold": 3, "report": {"figures": ["png"]}, "denoise": {"labels": labels}}
        yield row("add denoising", 2 * reading, denoising)
        higher = floors.product_seconds(case, case.order + 5)["ica"]
        yield row("add a second order", higher, {"order": [case.order, case.order + 5]})
    for folder in folders.values():
        shutil.rmtree(folder.output)
    automatic = reading + sum(floors.product_seconds(case, "auto").values())
    code = f"{fit('auto')}.generate_report()"
    yield row("whole, at the automatic order", automatic, {"order": "auto"}, code)
    if name in SIMULATED:
        settings = SIMULATED[name].model_dump(exclude_defaults=True).items()
        options = [f"--{key.replace('_', '-')}={value}" for key, value in settings]
        yield row("simulate", 0, command=["simulate", own.output / "study", *options])
    for folder in folders.values():
        shutil.rmtree(folder.path)


if __name__ == "__main__":
    parser = folders_parser(__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}")
    arguments = parser.parse_args()
    cases = {
        x: find_case(x, arguments.data.resolve(), arguments.work) for x in arguments.cases or CASES
    }
    with TemporaryDirectory() as temporary:
        rows = (
            row
            for name, case in cases.items()
            if case.files
            for row in features(name, case, Path(temporary))
        )
        print_table("Seconds for each feature", rows)
