"""From the config's inputs to runs, with every problem found on the way."""

from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from icaneuro.config.messages import listing
from icaneuro.config.model import Config
from icaneuro.discovery import companions, selection
from icaneuro.discovery.bids import entities, listing_folders_once, same_label, stem
from icaneuro.discovery.describe import describe_run
from icaneuro.discovery.folders import Finder
from icaneuro.discovery.inputs import Inputs
from icaneuro.discovery.joined import joined_runs
from icaneuro.discovery.run_names import own_name, subject_of, unique_names
from icaneuro.discovery.run_table import Row
from icaneuro.errors import InputError
from icaneuro.io.confounds import check_motion_file
from icaneuro.model.covariates import Covariates
from icaneuro.model.geometry import Geometry, Grayordinates
from icaneuro.model.run import Files, Run, run_id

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
        self._grayordinates: dict[int, Grayordinates] = {}
        self._participants = cache(companions.read_participants)
        self.excluded: list[str] = []  # the names of the runs that `exclude` left out
        finder = Finder(config.output, lambda files: self._excluded(files, own_name(files)))
        self.problems, self.notes = finder.problems, finder.notes
        with listing_folders_once():
            found: dict[Files, Row] = {}
            with self.problems.caught():
                found = self._selected(Inputs(finder, config.select).expand(config.inputs))
            if len(found) > MAX_RUNS:
                raise InputError(
                    f"{len(found):,} runs were found, and the limit is {MAX_RUNS:,}. Use select."
                )
            named = sorted(zip(unique_names(list(found)), found, strict=True))
            kept = [(name, files) for name, files in named if not self._excluded(files, name)]
            self._motion = companions.find_motion_files([files for _, files in kept])
            described = self.problems.each(lambda x: self._describe(x[0], x[1], found[x[1]]), kept)
        if joined := joined_runs([run for run, _ in described]):
            self.notes.append(
                f"Passed over, as they are other runs joined: {listing(sorted(joined))}."
            )
            described = [x for x in described if x[0].name not in joined]
        self.runs = [run for run, _ in described]
        self.geometries = [geometry for _, geometry in described]
        for pattern in config.exclude:
            if pattern not in self._exclusions_used:
                names = listing((name.rpartition("/")[2] for name, _ in named), 4)
                self.problems.add(f"exclude: no run is called {pattern}. The runs are: {names}.")
        if not self.runs and not self.problems.messages:
            self.problems.add("select and exclude leave no run. Loosen them.")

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
        if hits and name not in self.excluded:
            self.excluded.append(name)
        return bool(hits)

    def _selected(self, found: dict[Files, Row]) -> dict[Files, Row]:
        labels = {
            files: {
                **entities(files[0].name),
                **{
                    key: str(row.columns[name])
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
        mask = row.mask if config.mask == "auto" else config.mask
        run, geometry = describe_run(
            name,
            files,
            row.tr if config.tr == "auto" else config.tr,
            mask=mask or companions.find_mask_file(scan),
            confounds=row.confounds or companions.find_confounds(scan),
            events=row.events or companions.find_events(scan),
            outliers=companions.find_outliers(scan),
            subject=subject or name.rpartition("/")[2],
            space=entities(scan.name).get("space", ""),
            columns={**self._columns_of(subject, scan), **row.columns},
        )
        return self._with_motion(run), self._shared(geometry)

    def _shared(self, geometry: Geometry) -> Geometry:
        """A list of grayordinates takes megabytes, so runs with the same one share it."""
        if not isinstance(geometry, Grayordinates):
            return geometry
        first = self._grayordinates.setdefault(geometry.size, geometry)
        return first if first.matches(geometry) else geometry

    def _with_motion(self, run: Run) -> Run:
        """A motion file is only a guess from its name, so one that does not fit is let go."""
        motion = self._motion.get(run.files)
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

    def _columns_of(self, subject: str, scan: Path) -> Covariates:
        path = companions.find_participants(scan) if subject else None
        if path is None:
            return {}
        table = self._participants(path)
        alike = (row for label, row in table.items() if same_label(label, subject))
        columns = table[subject] if subject in table else next(alike, None)
        if columns is None:
            self.notes.append(f"{path} does not list sub-{subject}, so its columns are n/a.")
        return columns or {}
