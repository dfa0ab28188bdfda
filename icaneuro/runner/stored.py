"""What a results folder holds already, and from which scans, by its receipts."""

import glob
import json
import re
import time
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from icaneuro.config.paths import located, map_paths, relative
from icaneuro.io import names
from icaneuro.io.names import SUMMARY_SUFFIX, Names
from icaneuro.io.tables import read_written
from icaneuro.model.run import Run
from icaneuro.runner.identity import checksums, digest, file_state
from icaneuro.runner.manifest import Manifest, Receipt

# After a result's name: what shows that someone has labelled it.
SIGNS_OF_LABELS = ("_*labels*.txt", ".ica/*.txt", "_*Denoised_bold.json")
COURSES = ("mixing",)
BASIS = (*COURSES, "runs.", "subjects.presence")  # of denoised scans and of statistics
# The files from which all of a result's others can be written again.
ESSENTIAL = re.compile(r"_desc-(ICA\w*?_(arrays|mask|boldref|components|probseg)|prior)")


class Stored:
    def __init__(self, folder: Path) -> None:
        self.folder, self.manifest = folder, Manifest(folder)

    @cached_property
    def results(self) -> dict[str, Receipt]:
        """The receipt of each result, by its name."""
        return {
            file.removesuffix(SUMMARY_SUFFIX): holders[0]
            for file, holders in sorted(self.manifest.holders.items())
            if file.endswith(SUMMARY_SUFFIX) and (self.folder / file).is_file()
        }

    @cached_property
    def _about_runs(self) -> dict[str, dict[str, Any]]:
        """What a run's own result says counts before what a group's says."""
        receipts = [x for x in self.manifest.receipts() if x.files] + list(self.results.values())
        return {x.about["run"]["name"]: x.about for x in receipts if "run" in x.about}

    @cached_property
    def runs(self) -> dict[str, Run]:
        return {name: self._run(about) for name, about in self._about_runs.items()}

    def _run(self, about: dict[str, Any]) -> Run:
        origin = Path(about["origin"])
        return map_paths(Run(**about["run"]), lambda path: located(path, self.folder, origin))

    @cached_property
    def inputs(self) -> dict[str, dict[str, str]]:
        """The checksums of each run's files. Those of 0.1.1 are in its provenance alone."""
        recorded = {name: about["checksums"] for name, about in self._about_runs.items()}
        return read_provenance(self.folder).get("inputs", {}) | recorded

    def checksums(self, run: Run) -> dict[str, str]:
        """Of the run's files as they are now, which are read only if they may have changed."""
        about = self._about_runs.get(run.name, {})
        return about["checksums"] if about.get("state") == _state(run) else checksums(run.sources)

    def about_run(self, run: Run) -> dict[str, Any]:
        return self._movable(run) | {"state": _state(run), "checksums": self.checksums(run)}

    def _movable(self, run: Run) -> dict[str, Any]:
        movable = map_paths(run, lambda path: relative(path, self.folder))
        return {"run": movable.model_dump(mode="json"), "origin": str(self.folder)}

    def record_runs(self, runs: list[Run]) -> None:
        """Add their runs to the receipts of 0.1.1, which kept them in its config alone."""
        for run in runs:
            if run.name in self.results and run.name not in self.runs:
                about = self._movable(run) | {"checksums": self.inputs.get(run.name, {})}
                self.manifest.write(replace(self.results[run.name], about=about))

    def about_result(self, name: str, earlier: Receipt, staged: Path) -> dict[str, Any]:
        """`fitted` is when these very components first stood here."""
        same = read_fingerprint(staged, name) == read_fingerprint(self.folder, name)
        return {"fitted": earlier.about.get("fitted") if same else time.time()}

    def fitted(self, name: str) -> float | None:
        summary = Names(self.folder, name).summary
        return self.manifest.receipt(self.manifest.name_for(summary)).about.get("fitted")

    def members(self, group: str) -> list[str]:
        return read_written(Names(self.folder, group).table("runs"))["run"].tolist()

    def is_whole(self, name: str) -> bool:
        files = self.results[name].files.items()
        return not any(x.is_lost(self.folder / file) for file, x in files if ESSENTIAL.search(file))

    def is_mixed(self, name: str) -> bool:
        """Whether a command replaced some runs' maps, and stopped before the group's."""
        needs = self.results[name].needs if name in self.results else {}
        receipts = map(self.manifest.receipt, needs) if needs else self.manifest.receipts()
        parts = (x for x in receipts if x.about.get("part_of") == name and x.files)
        return any(part.version != needs.get(part.name) for part in parts)

    def is_labelled(self, name: str) -> bool:
        patterns = [glob.escape(name) + sign for sign in SIGNS_OF_LABELS]
        patterns += [f"{x}{glob.escape(Path(name).name)}{SIGNS_OF_LABELS[0]}" for x in ("", "*/")]
        patterns += ["group/stats/*"] * name.startswith(names.GROUP)
        return any(any(self.folder.glob(pattern)) for pattern in patterns)

    def obsolete(self) -> list[Receipt]:
        """The receipts of what was derived from a result, or a scan, that has been replaced."""
        return list(filter(self._is_obsolete, self.manifest.receipts()))

    def _is_obsolete(self, receipt: Receipt) -> bool:
        if receipt.name.startswith("denoise."):  # of 0.1.1, which kept the source in the sidecar
            sidecar = next(file for file in receipt.files if file.endswith(".json"))
            name, _, ending = sidecar.rpartition("_desc-")
            fingerprint = _read_json(self.folder / sidecar).get("Fingerprint")
            is_renamed = any(self.folder.glob(f"{glob.escape(name)}_space-*_desc-{ending}"))
            return is_renamed or fingerprint not in (read_fingerprint(self.folder, name), None)
        sources, scan = receipt.about.get("derived_from", {}), receipt.about.get("run", {})
        if scan and sources and not self.was_made_from(scan["name"], receipt.about["checksums"]):
            return True
        return any(read_state(self.folder, x) not in (state, "") for x, state in sources.items())

    def was_made_from(self, name: str, sums: dict[str, str]) -> bool:
        """Whether a run's result is of the scan that comes first among these checksums."""
        return next(iter(sums.values())) in self.inputs.get(name, sums).values()


def _state(run: Run) -> str:
    return digest([(path.name, file_state(path)) for path in run.sources])


def read_fingerprint(folder: Path, name: str) -> str:
    return _read_json(Names(folder, name).summary).get("fingerprint", "")


def read_state(folder: Path, name: str, arrays: tuple[str, ...] = BASIS) -> str:
    """Changes with the stored arrays whose names start so. A fingerprint survives small changes."""
    try:
        with ZipFile(Names(folder, name).arrays) as stored:
            return digest([x.CRC for x in stored.infolist() if x.filename.startswith(arrays)])
    except FileNotFoundError, BadZipFile:
        return ""


def read_provenance(folder: Path) -> dict[str, Any]:
    provenance = _read_json(folder / names.PROVENANCE)
    return provenance if "code_digest" in provenance else {}


def _read_json(path: Path) -> dict[str, Any]:
    try:
        contents = json.loads(path.read_bytes())
    except FileNotFoundError, NotADirectoryError, ValueError:
        return {}
    return contents if isinstance(contents, dict) else {}
