"""Each feature through each interface, beside its floor: python -m benchmarks.features"""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import floors
from benchmarks.cases import ICANEURO, SIMULATED, Case, find_case, folders_parser
from benchmarks.interfaces import CORES, STARTS, Folder, median, python
from benchmarks.measure import measure
from benchmarks.table import print_table

PERMUTATIONS = 1000
GUIDED_RUNS = 4  # enough to count the sweeps that a run takes
CASES = ["tiny", "face", "2mm-300", "group-20", "group-100"]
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

    def fit(order, **settings) -> str:
        return (
            f"icaneuro.SpatialICA({order!r}, tr={case.tr}, **{settings}).fit({str(case.source)!r})"
        )

    reading, products = floors.read_seconds(case.files), floors.product_seconds(case, case.order)
    whole = reading + sum(products.values())
    yield row("whole analysis", whole, {}, f"{fit(case.order)}.generate_report()")
    maps = floors.read_seconds(list(own.output.glob("**/*ICA_stat-z_components.nii.gz")))
    stored = f"icaneuro.load({str(own.output)!r})"
    yield row("the same again", 0, {})
    yield row("check", 0, command=["check", case.source, *case.options()])
    yield row("compare", maps, command=["compare", own.output, own.output])
    yield row("load, with a report", maps, code=f"{stored}.generate_report()")
    run = case.files if case.series else case.files[0]
    on_run, share = f"{stored}.set_params(tr={case.tr})", 1 / len(case.files) if case.group else 1
    one_run, first = share * (reading + products["gram"]), json.dumps(run, default=str)
    yield row("transform a run", maps + one_run, code=f"{on_run}.transform({first})")
    yield row("another threshold", maps, {"threshold": 3})
    drawn = {"threshold": 3, "report": {"figures": ["png"]}}
    yield row("add figures", maps, drawn, f"{stored}.save_figures({str(scratch / 'figure')!r})")
    if case.group:
        tested = {"permutations": PERMUTATIONS}
        code = f"icaneuro.stats({str(own.output)!r}, **{tested})"
        stacks = floors.read_seconds(list(own.output.glob("**/*dualreg_components.nii.gz")))
        yield row("add statistics", stacks, {"threshold": 3, "stats": tested}, code)
        guided = {"group": {"subject_maps": "gig-ica"}}
        some = replace(case, source=case.files[:GUIDED_RUNS], files=case.files[:GUIDED_RUNS])
        work = floors.product_seconds(some, case.order, **guided)["subjects"] / GUIDED_RUNS
        yield row("GIG-ICA instead", work * len(case.files), guided)
        patient = {"inputs": run, "maps": own.output, "output": "patient", "analysis": "runs"}
        code = f"{on_run}.individual_maps({first})"
        yield row("a patient's individual maps", maps + one_run, patient, code)
    else:
        denoising = drawn | {"denoise": {"labels": "suggested"}}
        yield row("denoise by the classifier", 2 * reading, denoising, f"{on_run}.denoise({first})")
    for folder in folders.values():
        shutil.rmtree(folder.output)
    if case.series:
        code = f"{fit(case.order, clean={'realign': False})}.generate_report()"
        yield row("whole, without realignment", whole, {"clean": {"realign": False}}, code)
        names = {"clean": {"realign": False}, "atlas": {"image": case.atlas}}
        yield row("name networks through the MNI fit", maps, names)
    if name in SIMULATED:
        settings = SIMULATED[name].model_dump(exclude_defaults=True).items()
        options = [f"--{key.replace('_', '-')}={value}" for key, value in settings]
        yield row("simulate", 0, command=["simulate", own.path / "study", *options])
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
