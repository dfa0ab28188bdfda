"""A term of a linear model over runs, reduced to rows that only share a subject's sign."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from icaneuro.core.arrays import Indices, Matrix, Vector

CONFIDENCE = 0.95
NEGLIGIBLE = 1e-9  # of a column's length: what rounding leaves of one that the model explains


@dataclass(frozen=True)
class Model:
    """A cell is the mean of a subject's runs that the tested term does not tell apart.

    Between subjects, a row is a subject's one cell. Within subjects, the rows are orthonormal
    contrasts among each subject's cells, which is least squares with a mean for each subject.
    """

    cells: Indices  # (runs,) each run's cell
    subjects: Indices  # (cells,) each cell's subject, counting up from 0
    tested: Matrix  # (runs, contrasts)
    nuisance: Matrix  # (runs, columns); may be collinear
    flips: bool = True  # flip each subject's sign; or else permute the subjects

    @property
    def within(self) -> bool:
        return bool(len(self.subjects) > self.subjects[-1] + 1)

    @cached_property
    def averaging(self) -> Any:
        """(cells, runs), sparse."""
        from scipy import sparse

        weights = 1 / np.bincount(self.cells)[self.cells]
        return sparse.csr_array((weights, (self.cells, np.arange(len(self.cells)))))

    @cached_property
    def to_rows(self) -> Any:
        """(rows, runs), sparse."""
        if not self.within:
            return self.averaging
        from scipy import linalg, sparse

        contrasts = [sparse.coo_array(linalg.helmert(n)) for n in np.bincount(self.subjects)]
        return sparse.block_diag(contrasts, "csr") @ self.averaging

    @cached_property
    def row_subjects(self) -> Indices:
        cells = np.bincount(self.subjects)
        return np.repeat(np.arange(len(cells)), cells - self.within)

    @cached_property
    def nuisance_basis(self) -> Matrix:
        """(rows, rank), orthonormal."""
        return span(self.to_rows @ self.nuisance, np.linalg.norm(self.nuisance, axis=0))

    @cached_property
    def adjusted(self) -> Matrix:
        """(rows, contrasts) the part of the tested columns that the nuisance does not explain."""
        return regress_out(self.to_rows @ self.tested, self.nuisance_basis)

    @cached_property
    def tested_basis(self) -> Matrix:
        """(rows, rank), orthonormal. A single column keeps the sign of its effect."""
        basis = span(self.adjusted, np.linalg.norm(self.tested, axis=0))
        return basis * np.where(self.adjusted[:, 0] @ basis < 0, -1, 1)

    @property
    def basis(self) -> Matrix:
        return np.hstack([self.tested_basis, self.nuisance_basis])

    @property
    def contrasts(self) -> int:
        return self.tested.shape[1]

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.basis) - self.basis.shape[1]

    def permuting(self) -> Model:
        assert not self.within
        return replace(self, flips=False)


def model_of(subjects: Vector, tested: Matrix, nuisance: Matrix, within: bool) -> Model:
    """`subjects` names each run's. Within subjects, each needs two values of the tested term."""
    numbers = np.unique(subjects, return_inverse=True)[1]
    keys = np.column_stack([numbers, tested]) if within else numbers[:, None]
    distinct, cells = np.unique(keys, axis=0, return_inverse=True)
    return Model(cells.ravel(), distinct[:, 0].astype(np.intp), tested, nuisance)


def span(columns: Matrix, lengths: Vector) -> Matrix:
    """An orthonormal basis, in which a column far shorter than its `lengths` counts as 0."""
    scaled = columns / np.where(lengths > 0, lengths, 1)
    vectors, values, _ = np.linalg.svd(scaled, full_matrices=False)
    return vectors[:, values > 1e-7]


def rank(columns: Matrix) -> int:
    return span(columns, np.linalg.norm(columns, axis=0)).shape[1]


def regress_out(data: Matrix, basis: Matrix) -> Matrix:
    return data - basis @ (basis.T @ data)


def unit_residuals(model: Model, data: Matrix) -> Matrix:
    """(runs, columns) data as rows without the nuisance, each column of length 1 or else 0."""
    residuals = regress_out(model.to_rows @ data, model.nuisance_basis)
    lengths = np.linalg.norm(residuals, axis=0)
    varies = lengths > NEGLIGIBLE * np.linalg.norm(data, axis=0)
    return residuals / np.where(varies, lengths, np.inf)


@dataclass(frozen=True)
class Effects:
    """Each is (contrasts, columns)."""

    estimate: Matrix
    low: Matrix
    high: Matrix


def effects(model: Model, data: Matrix) -> Effects:
    """Least-squares effects on (runs, columns) data, with intervals that assume what the test does.

    Where signs are flipped, the interval is the sandwich of Bell and McCaffrey (2002), which for
    two groups has Welch's standard error.
    """
    from scipy.special import stdtrit

    rows = model.to_rows @ data
    weights, residuals = np.linalg.pinv(model.adjusted), regress_out(rows, model.basis)
    estimate, margin = weights @ rows, np.empty((len(weights), data.shape[1]))
    for contrast, row_weights in enumerate(weights):
        if model.flips:
            scores, freedom = _sandwich(model, row_weights)
            variance = ((scores @ residuals) ** 2).sum(axis=0)
        else:
            freedom = model.degrees_of_freedom
            variance = row_weights @ row_weights * (residuals**2).sum(axis=0) / freedom
        margin[contrast] = stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance)
    return Effects(estimate, estimate - margin, estimate + margin)


def _sandwich(model: Model, weights: Vector) -> tuple[Any, float]:
    """The (subjects, rows) matrix that gives each subject's score, and the degrees of freedom."""
    from scipy import sparse

    basis, subjects, corrected = model.basis, model.row_subjects, np.empty_like(weights)
    for own in np.split(np.arange(len(subjects)), np.flatnonzero(np.diff(subjects)) + 1):
        values, vectors = np.linalg.eigh(np.eye(len(own)) - basis[own] @ basis[own].T)
        root = np.sqrt(np.where(values > 1e-9, values, np.inf))
        corrected[own] = vectors / root @ vectors.T @ weights[own]
    scores = sparse.csr_array((corrected, (subjects, np.arange(len(subjects)))))
    # The scores' covariance is diag(total) - fitted @ fitted.T, which need not be built.
    total, fitted = np.bincount(subjects, corrected**2), scores @ basis
    explained = (fitted**2).sum(axis=1)
    square = total @ (total - 2 * explained) + ((fitted.T @ fitted) ** 2).sum()
    return scores, float((total - explained).sum() ** 2 / square)


def equal_variance_p(model: Model, data: Matrix) -> float:
    """The p of an F test that the rows' log variance, over all columns, follows the tested term."""
    from scipy.special import fdtrc

    residuals = regress_out(unit_residuals(model, data), model.tested_basis)
    free = 1 - (model.basis**2).sum(axis=1)
    variance = (residuals**2).sum(axis=1)
    rows = (free > 1e-6) & (variance > 0)
    freedom = int(rows.sum()) - 3
    if freedom < 1:
        return 1
    logs = np.log(variance[rows] / free[rows])
    trend = np.column_stack(
        [np.ones(len(free)), (model.to_rows @ model.tested)[:, 0], model.tested_basis[:, 0] ** 2]
    )[rows]
    left = (regress_out(logs, span(trend, np.linalg.norm(trend, axis=0))) ** 2).mean()
    return float(fdtrc(2, freedom, max(logs.var() / max(left, 1e-30) - 1, 0) * freedom / 2))
