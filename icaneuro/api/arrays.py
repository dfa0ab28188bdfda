"""ICA of any array."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from icaneuro.api.checks import order_of, signals
from icaneuro.config.model import Ica
from icaneuro.core.ica.restarts import Restarts
from icaneuro.core.ica.separation import Separation, separate
from icaneuro.core.ica.solve import Method
from icaneuro.errors import InputError


class ConvergenceWarning(UserWarning):
    """The solver ran out of steps, so the sources are not a solution."""


class IdentifiabilityWarning(UserWarning):
    """Two or more sources look Gaussian, so any rotation of them fits as well."""


def ica(
    x: ArrayLike,
    n_components: int | None = None,
    *,
    algorithm: str | None = None,
    contrast: str | None = None,
    deflation: bool = False,
    orthogonal: bool = True,
    restarts: int | str = 1,
    seed: int = 0,
    tolerance: float = 1e-8,
    max_iterations: int = 1000,
) -> Separation:
    """Separate the rows of a (mixtures, samples) array into independent sources.

    Each mixture is standardised first, so its units do not matter.

    - `n_components`: how many sources to find, after PCA. The default is one for each mixture.
    - `algorithm`: `"extended-infomax"` or `"fastica"`, which separate sub- and super-Gaussian
      sources alike, or `"infomax"`, for super-Gaussian ones only. The default is
      `"extended-infomax"`, or `"fastica"` if `contrast` or `deflation` is given.
    - `contrast`: FastICA's measure: `"logcosh"` (the default), `"exp"`, `"kurtosis"` or `"skew"`.
    - `deflation`: let FastICA find one source at a time, which is projection pursuit.
    - `orthogonal`: whether Infomax keeps the sources uncorrelated.
    - `restarts`: with more than 1, or `"auto"`, the estimates are clustered for a `stability`.
    - `tolerance`: the solver stops when a step changes no source by more than this, as 1 - |r|.

    NaN and an array that looks transposed raise `InputError`, and too low a rank `RankError`.
    A solver that does not converge gives `ConvergenceWarning`, or `ConvergenceError` if none of
    several restarts does. Gaussian sources give `IdentifiabilityWarning`.
    """
    data = signals(x, "x", 2)
    for_fastica = contrast is not None or deflation
    algorithm = algorithm or ("fastica" if for_fastica else "extended-infomax")
    method = Method(
        algorithm, orthogonal, contrast or "logcosh", deflation, tolerance, max_iterations
    )
    _check(method, for_fastica, restarts, seed)
    plan = Restarts(None if restarts == "auto" else int(restarts), seed)
    found = separate(data, order_of(n_components, data), method, plan)
    if not found.converged:
        message = (
            f"{algorithm} did not converge in {max_iterations} steps. Raise max_iterations, ask "
            "for fewer components, or choose another algorithm."
        )
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    if not found.identifiable.all():
        message = (
            f"The sources in rows {np.flatnonzero(~found.identifiable).tolist()} cannot be told "
            "from Gaussian, so they are not identifiable: any rotation of them fits as well."
        )
        warnings.warn(message, IdentifiabilityWarning, stacklevel=2)
    return found


def _check(method: Method, for_fastica: bool, restarts: int | str, seed: int) -> None:
    several = {} if restarts == 1 else {"restarts": restarts}
    try:
        settings = {name: x for name, x in vars(method).items() if name in Ica.model_fields}
        Ica.model_validate({**settings, **several, "seed": seed})
    except ValidationError as error:
        last = error.errors()[-1]
        raise InputError(f"{last['loc'][0]} is {last['input']!r}. {last['msg']}.") from None
    if method.algorithm != "fastica" and for_fastica:
        raise InputError(f"contrast and deflation belong to fastica, not to {method.algorithm}.")
    if method.algorithm == "fastica" and not method.orthogonal:
        raise InputError("fastica is always orthogonal. For orthogonal=False, choose an Infomax.")
