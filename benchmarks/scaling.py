"""How cost grows with the job and falls with the cores: python -m benchmarks.scaling"""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.cases import ICANEURO, Case, find_case, folders_parser
from benchmarks.interfaces import SNAKEMAKE, Folder, median, python
from benchmarks.measure import Cost, measure
from benchmarks.table import print_table

REPEATS = 3
VOXELS_AT_6_MM = 8626


def linked_study(files: list[Path], runs: int, scratch: Path) -> Path:
    folder = Path(mkdtemp(dir=scratch))
    for number in range(runs):
        (folder / f"run{number}.nii.gz").symlink_to(files[number % len(files)])
    return folder


def gram(volumes: int) -> Cost:
    data = f"np.random.default_rng(0).random(({volumes}, {VOXELS_AT_6_MM}), np.float32)"
    return python(f"import numpy as np; x = {data}; np.linalg.eigh(x @ x.T)")


def row(what: str, first, second) -> dict:
    """The two take turns, so that a slow spell of the machine falls on both."""
    pairs = [(first(), second()) for _ in range(REPEATS)]
    before, after = map(median, zip(*pairs, strict=True))
    return {
        "From, to": what,
        "From": before,
        "To": after,
        "Time": f"{after.seconds / before.seconds:.2f}x",
        "Memory": f"{after.gigabytes / before.gigabytes:.2f}x",
    }


def scaling(cases: dict[str, Case], scratch: Path):
    def analysis(name: str, *options, **changes):
        def once() -> Cost:
            folder = Folder(scratch, cases[name])
            cost = folder.run(*options, **changes)
            shutil.rmtree(folder.path)
            return cost

        return once

    yield row("2mm-300: two cores, one", *(analysis("2mm-300", cores=n) for n in (2, 1)))
    orders = (analysis("4.3mm-300", order=n, ica={"restarts": 30}) for n in (40, 100))
    yield row("30 sources: order 40, order 100", *orders)
    yield row("200 volumes, 2,000", analysis("6mm-200"), analysis("6mm-2000"))
    yield row("their Gram matrix and eigenvalues alone", *(partial(gram, n) for n in (200, 2000)))
    yield row("a tenth of the voxels, 2mm-300", analysis("4.3mm-300"), analysis("2mm-300"))
    # A group refuses a scan that it holds twice, but a dry run reads no data.
    studies = [linked_study(cases["group-100"].files, runs, scratch) for runs in (10, 1000)]
    dry = (analysis("group-100", "--", "--dry-run", inputs=study) for study in studies)
    yield row("dry run: 10 runs, 1,000 runs", *dry)
    yield row(
        "importing NumPy, `icaneuro --help`",
        lambda: python("import numpy"),
        lambda: measure([*ICANEURO, "--help"]),
    )
    (scratch / "Snakefile").write_text("rule all:\n    input: []\n")
    finished = Folder(scratch, cases["2mm-300"])
    finished.run()
    idle = [*SNAKEMAKE, "--directory", scratch, "--snakefile", scratch / "Snakefile", "--dry-run"]
    yield row(
        "dry run of an empty Snakefile, 2mm-300 run again", lambda: measure(idle), finished.run
    )


if __name__ == "__main__":
    arguments = folders_parser(__doc__).parse_args()
    names = ["2mm-300", "4.3mm-300", "6mm-200", "6mm-2000", "group-100"]
    cases = {name: find_case(name, arguments.data.resolve(), arguments.work) for name in names}
    with TemporaryDirectory() as temporary:
        print_table("Scaling", scaling(cases, Path(temporary)))
