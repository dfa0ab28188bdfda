"""Statistics on a group's result: what will be tested, and what was found."""

from dataclasses import dataclass, replace
from pathlib import Path

from icaneuro.config.stats import Stats
from icaneuro.core.arrays import Indices, Matrix, Vector
from icaneuro.core.inference.linear import Effects, Model
from icaneuro.core.inference.permutation import Tally
from icaneuro.model.record import LeftOut, Notice, Record
from icaneuro.model.result import Table

ALPHA = 0.05
FOLDER = "group/stats"
MOTION = "mean_fd_mm"


class About(Record):
    """One test, as `statistics.json` describes it."""

    name: str
    folder: str  # within the results folder
    model: str
    effects: list[str]  # what each contrast estimates: "group b - a"
    level: str  # between or within
    flips: bool
    subjects: int
    runs: int
    sizes: dict[str, int]  # subjects at each level of the tested factors
    degrees_of_freedom: tuple[int, int]  # of the term, and of the error
    coding: dict[str, str]  # how each variable enters, in words
    motion: str  # how head motion relates to the term, in a sentence
    left_out: list[LeftOut]
    notices: list[Notice]

    @property
    def statistic(self) -> str:
        return "t" if len(self.effects) == 1 else "f"

    @property
    def symbol(self) -> str:
        return "t" if len(self.effects) == 1 else "F"


@dataclass(frozen=True)
class Family:
    """Measures that are corrected together."""

    name: str
    labels: Table  # a row for each measure
    values: Matrix  # (runs, measures) of all the group's runs


@dataclass(frozen=True)
class Term:
    """A term to test."""

    about: About
    used: Indices  # the rows of the table of runs that the model has
    model: Model
    columns: list[str]  # names of the model's tested columns, then of its nuisance
    variables: Table  # a row for each of the group's runs: `run`, `subject`, the model's variables
    tested: list[str]  # the variables that the term is made of
    motion: Vector  # (runs,) mean framewise displacement, NaN where unknown

    @property
    def is_mean(self) -> bool:
        return not self.tested

    def noting(self, *notices: Notice) -> Term:
        about = self.about.model_copy(update={"notices": [*self.about.notices, *notices]})
        return replace(self, about=about)


@dataclass(frozen=True)
class Plan:
    settings: Stats  # with the correction that can be made
    terms: list[Term]
    components: Indices  # counted from 0
    choice: str  # how they were chosen; follows "12 of 20 components"
    shrinkage: float
    families: list[Family]
    pairs: Indices  # (pairs, 2) the voxels or vertices that touch
    extent_power: float  # of TFCE
    sources: list[Path]  # the user's files that it was made from

    @property
    def tests_maps(self) -> bool:
        return "maps" in self.settings.measures

    def families_of(self, term: Term) -> list[Family]:
        """That amplitude and power are above 0 needs no test."""
        return [x for x in self.families if "connectivity" in x.name or not term.is_mean]


@dataclass(frozen=True)
class Null:
    """What a share of the permutations gave, for each term."""

    tables: list[list[Tally]]  # for each of its families
    maps: list[Tally]  # maxima over all components, and (components, voxels) counts


@dataclass(frozen=True)
class TestedMap:
    """One component's (voxels,). Where a run has no data, effects are 0 and each p is 1."""

    statistic: Vector
    effects: Effects
    p: Vector
    p_fwe: Vector
    q: Vector
    tested: Vector


@dataclass(frozen=True)
class Findings:
    term: Term
    tables: dict[str, Table]  # each family's, and `clusters`
    maps: dict[str, TestedMap]  # by component
    peaks: Indices  # of the clusters, counted along the mask
    # What passes the family-wise correction, strongest first: `table`, `row` and `name`.
    significant: Table
    values: Matrix  # (significant, used runs); a cluster's is the mean of its voxels

    @property
    def counts(self) -> dict[str, int]:
        return {name: int((self.significant["table"] == name).sum()) for name in self.tables}
