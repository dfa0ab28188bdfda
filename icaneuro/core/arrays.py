"""Names for array shapes, and the few operations that every method uses."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[Any]
Matrix = NDArray[Any]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]


def unit_rows(rows: Matrix) -> Matrix:
    """Scale each row to length 1. A row of zeros stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    return rows / np.where(lengths > 0, lengths, 1)


def centre(rows: Matrix) -> Matrix:
    """Subtract from each row its mean."""
    return rows - rows.mean(axis=-1, keepdims=True)


def eigenpairs(symmetric: Matrix) -> tuple[Vector, Matrix]:
    """Eigenvalues from the largest down, and their eigenvectors as columns."""
    values, vectors = np.linalg.eigh(symmetric)
    values, vectors = values[::-1], vectors[:, ::-1]
    # LAPACK's signs are arbitrary; fixing them keeps a seed's meaning across machines.
    peaks = vectors[np.abs(vectors).argmax(axis=0), np.arange(len(values))]
    return values, vectors * np.sign(peaks)


def nearest_orthogonal(square: Matrix) -> Matrix:
    """The orthogonal matrix closest to `square`, or to each of a stack of them."""
    left, _, right = np.linalg.svd(square)
    return left @ right
