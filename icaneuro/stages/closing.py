"""The last job: the entry page, and the record of what made the results."""

import json
from pathlib import Path
from typing import Any

from icaneuro.io import names
from icaneuro.io.names import Names
from icaneuro.io.results import read_metrics, read_summary, write_description
from icaneuro.io.tables import read_written
from icaneuro.report.pages import overview
from icaneuro.stages.folders import Folders
from icaneuro.stages.identity import checksums
from icaneuro.stages.manifest import Manifest
from icaneuro.stages.plan import DIFFERENCES, Plan


def finish(
    folders: Folders,
    results: dict[str, list[str]],
    resolved_config: str | None,
    inputs: dict[str, list[Path]],
    packages: dict[str, str],
    code: str,
    earlier: dict[str, Any],
) -> None:
    """`results` has the results of each run or group, and `earlier` an earlier provenance."""
    provenance = {
        "format_version": names.FORMAT_VERSION,
        "packages": packages,
        "code_digest": code,
        "inputs": {name: checksums(paths, folders.checksums) for name, paths in inputs.items()},
    }
    texts = {
        names.REPORT: entry_page(folders.output, results),
        names.PROVENANCE: json.dumps(provenance, indent=2) + "\n",
    }
    if resolved_config is not None:
        texts[names.RESOLVED_CONFIG] = resolved_config
    for name, text in texts.items():
        (folders.results / name).write_text(text, encoding="utf-8")
    write_description(folders.results)
    if found := differences(earlier, provenance):
        (folders.intermediates / DIFFERENCES).write_text("\n".join(found), encoding="utf-8")
    plan = Plan.load(folders.output)
    Manifest(folders.output).remove_stale(plan.jobs)
    plan.remove_other_intermediates()


def entry_page(output: Path, results: dict[str, list[str]]) -> str:
    every = [Names(output, name) for group in results.values() for name in group]
    if len(every) == 1:
        return every[0].report.read_text(encoding="utf-8")

    entries = [
        (
            one.name,
            read_summary(output, one.name),
            read_metrics(output, one.name),
            one.report.relative_to(output).as_posix(),
        )
        for one in every
    ]
    lineages = {
        name: read_written(Names(output, name).lineage)
        for name, orders in results.items()
        if len(orders) > 1
    }
    return overview(entries, lineages)


def differences(earlier: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """What differs between two provenances, of the packages and the inputs that both have."""
    found = [
        f"{package} was version {version}, and is now {now['packages'][package]}"
        for package, version in earlier.get("packages", {}).items()
        if now["packages"].get(package, version) != version
    ]
    if not found and earlier.get("code_digest", now["code_digest"]) != now["code_digest"]:
        found.append("icaneuro's code differs, under the same version number")
    for name, files in earlier.get("inputs", {}).items():
        current = now["inputs"].get(name, {})
        found += [
            f"{file} ({name}) has another checksum"
            for file, checksum in files.items()
            if current.get(file, checksum) != checksum
        ]
    return found
