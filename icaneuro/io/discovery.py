"""From the config's inputs to runs, with every problem found on the way."""

import glob
import re
from collections import Counter
from fnmatch import fnmatchcase
from functools import cache
from itertools import takewhile
from pathlib import Path

from icaneuro.config.model import Config
from icaneuro.config.text import file_size, listing
from icaneuro.errors import InputError
from icaneuro.io import companions, selection
from icaneuro.io.bids import IMAGE_END, entities, is_bold, listing_folders_once, same_label, stem
from icaneuro.io.confounds import check_motion_file
from icaneuro.io.folders import Files, Finder, image_files
from icaneuro.io.geometry import Geometry
from icaneuro.io.run_names import own_name, subject_of, unique_names
from icaneuro.io.run_table import Row, read_run_table
from icaneuro.io.runs import Run, describe_files, describe_run, run_id

MAX_RUNS = 50_000


def discover(config: Config) -> list[Run]:
    """The runs, sorted by name."""
    survey = Survey(config)
    survey.problems.raise_any()
    return survey.runs


class Survey:
    """The sound runs and their geometries, the problems of the others, and notes for the user."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._exclusions_used: set[str] = set()
        self._finder = Finder(config.output, lambda files: self._excluded(files, own_name(files)))
        self._participants = cache(companions.read_participants)
        self.problems, self.notes = self._finder.problems, self._finder.notes
        with listing_folders_once():
            found = self._selected(self._found())
            self._in_folder = Counter(files[0].parent for files in found)
            named = sorted(zip(unique_names(list(found)), found, strict=True))
            kept = [(name, files) for name, files in named if not self._excluded(files, name)]
            if len(kept) > MAX_RUNS:
                raise InputError(
                    f"{len(kept):,} runs were found, and the limit is {MAX_RUNS:,}. Use select."
                )
            described = self.problems.each(lambda x: self._describe(*x, found[x[1]]), kept)
        self.runs = [run for run, _ in described]
        self.geometries = [geometry for _, geometry in described]
        for pattern in config.exclude:
            if pattern not in self._exclusions_used:
                names = listing((name.rpartition("/")[2] for name, _ in named), 4)
                self.problems.add(f"exclude: no run is called {pattern}. The runs are: {names}.")
        if not self.runs and not self.problems.messages:
            self.problems.add("select and exclude leave no run. Loosen them.")

    def _found(self) -> dict[Files, Row]:
        inputs = self._config.inputs
        if not inputs:
            raise InputError("No input was given. Name a scan, a folder or a table of runs.")
        images = [path for path in inputs if _is_image(path)]
        folders = {path.parent for path in images}
        # The shell expands folder/* to sidecars and motion files as well.
        skipped = {
            x
            for x in inputs
            if x.parent in folders and x.suffix in (".json", ".mat", ".txt", ".par", ".1D")
        }
        others = [path for path in inputs if path not in skipped.union(images)]
        entries = [entry for part in self.problems.each(self._entries, others) for entry in part]
        if images:
            listed = self.problems.each(self._listed, [images])
            entries += [(files, Row()) for runs in listed for files in runs]
        found: dict[Files, Row] = {}
        first_seen: dict[Path, Files] = {}
        for files, row in entries:
            files = first_seen.setdefault(files[0].parent.resolve() / files[0].name, files)
            if found.setdefault(files, row) != row:
                self.problems.add(
                    f"{describe_files(files)}: is given twice, with different columns. Keep one."
                )
        return found

    def _entries(self, path: Path) -> list[tuple[Files, Row]]:
        if not path.is_file():
            return [(files, Row()) for files in self._runs_at(path)]
        found = self.problems.each(lambda x: (self._runs_at(x[0]), x[1]), read_run_table(path))
        for runs, row in found:
            if len(runs) > 1 and (row.confounds or row.events):
                self.problems.add(
                    f"{path}: one row gives confounds or events for {len(runs)} runs "
                    f"({listing((files[0].name for files in runs), 3)}). Give each run a row."
                )
        return [(files, row) for runs, row in found for files in runs]

    def _runs_at(self, path: Path) -> list[Files]:
        if _is_image(path) or path.is_file():
            return [image_files(path)]
        before = self._progress()
        if path.is_dir():
            runs = self._finder.in_folder(path)
        else:
            matches = self._matches(path)
            runs = self._finder.among([x for x in matches if _is_image(x)])
            runs += [files for x in matches if x.is_dir() for files in self._finder.in_folder(x)]
        if not runs and self._progress() == before:
            raise InputError(
                f"{path}: no run was found. A run is a 4D image, or a series of at least 10 "
                "numbered 3D images. For preprocessed data, name the folder within derivatives/."
            )
        bold = [files for files in runs if is_bold(files[0].name) and len(files) <= 2]
        select = self._config.select
        wanted = [x for x in bold if selection.is_selected(selection.labels_of(x), select)]
        dropped = set(wanted) - set(selection.one_version_each(wanted, select, self.problems))
        return [files for files in runs if files not in dropped]

    def _progress(self) -> tuple[int, int]:
        return len(self.problems.messages), self._finder.excluded_count

    def _listed(self, images: list[Path]) -> list[Files]:
        """Files that were named one by one: 3D ones among them are a series, or a mistake."""
        runs = self._finder.among(images)
        folders = {files[0].parent for files in runs}
        if not self.problems.messages:
            for folder in {path.parent for path in images} - folders:
                # Too few for a series. As a run, they are refused with the reason.
                rest = [image_files(x)[0] for x in images if x.parent == folder]
                runs.append(tuple(dict.fromkeys(rest)))
        return runs

    def _matches(self, pattern: Path) -> list[Path]:
        if not re.search(r"[*?[]", str(pattern)):
            file_size(pattern)
        # Folders that exist are taken literally, as their names may hold brackets.
        top = next(folder for folder in pattern.parents if folder.is_dir())
        names = glob.glob(str(pattern.relative_to(top)), root_dir=top, recursive=True)  # noqa: PTH207
        is_result = cache(self._finder.holds_results)
        matches = [
            path
            for path in sorted(top / name for name in names)
            if not any(
                x.is_dir() and is_result(x) for x in takewhile(top.__ne__, [path, *path.parents])
            )
        ]
        if not matches:
            raise InputError(f"{pattern}: no file matches. Check the pattern.")
        return matches

    def _excluded(self, files: Files, name: str) -> bool:
        if not self._config.exclude:
            return False
        first, short = files[0], name.rpartition("/")[2]
        labels = [name, short, run_id(name), str(first), first.name, stem(first)]
        labels += [f"sub-{subject_of(files)}", name.partition("/")[0]]
        hits = {
            pattern
            for pattern in self._config.exclude
            if any(pattern == label or fnmatchcase(label, pattern) for label in labels)
            or str(first).endswith("/" + pattern)
        }
        self._exclusions_used |= hits
        return bool(hits)

    def _selected(self, found: dict[Files, Row]) -> dict[Files, Row]:
        labels = {
            files: {
                **entities(files[0].name),
                **{
                    key: row.columns[name]
                    for name, key in selection.FILTERS.items()
                    if name in row.columns
                },
                "sub": row.subject or subject_of(files),
            }
            for files, row in found.items()
        }
        select = self._config.select
        if not self.problems.messages:
            selection.check_labels(list(labels.values()), select, self.problems)
        return {x: row for x, row in found.items() if selection.is_selected(labels[x], select)}

    def _describe(self, name: str, files: Files, row: Row) -> tuple[Run, Geometry]:
        config, scan = self._config, files[0]
        subject = row.subject or subject_of(files)
        run, geometry = describe_run(
            name,
            files,
            row.tr if config.tr == "auto" else config.tr,
            mask=row.mask or companions.find_mask_file(scan)
            if config.mask == "auto"
            else config.mask,
            confounds=row.confounds or companions.find_confounds(scan),
            events=row.events or companions.find_events(scan),
            subject=subject or name.rpartition("/")[2],
            space=entities(scan.name).get("space", ""),
            columns={**self._columns_of(subject, scan), **row.columns},
        )
        return self._with_motion(run), geometry

    def _with_motion(self, run: Run) -> Run:
        """A motion file is only a guess from its name, so one that does not fit is let go."""
        scan = run.files[0]
        motion = run.confounds or companions.find_motion(scan, self._in_folder[scan.parent] == 1)
        if motion is None or run.confounds:
            return run
        try:
            check_motion_file(motion, run.volumes)
        except InputError as error:
            if self._config.clean.confounds or self._config.clean.censor_fd_mm:
                raise
            self.notes.append(f"Not used as motion: {error}")
            return run
        return run.model_copy(update={"confounds": motion})

    def _columns_of(self, subject: str, scan: Path) -> dict[str, str]:
        path = companions.find_participants(scan) if subject else None
        if path is None:
            return {}
        table = self._participants(path)
        alike = (row for label, row in table.items() if same_label(label, subject))
        columns = table[subject] if subject in table else next(alike, None)
        if columns is None:
            self.notes.append(f"{path} does not list sub-{subject}, so its columns are n/a.")
        return columns or {}


def _is_image(path: Path) -> bool:
    is_pattern = re.search(r"[*?[]", str(path)) and not (path.exists() or path.is_symlink())
    return bool(IMAGE_END.search(path.name)) and not is_pattern and not path.is_dir()
