"""The Python tools that icaneuro is compared with, each as its users would call it."""

import warnings

import numpy as np


def cleaned(images, mask, tr: float, standardize="zscore_sample", smoothing=None) -> list:
    """(volumes, voxels) matrices with the drift removed, for peers that take arrays."""
    from nilearn.maskers import NiftiMasker

    masker = NiftiMasker(
        mask, detrend=True, high_pass=0.0078, t_r=tr, standardize=standardize,
        smoothing_fwhm=smoothing, dtype="float32", clean_args={"filter": "cosine"},
    )  # fmt: skip
    return [masker.fit().transform(image) for image in images]


def as_image(maps: np.ndarray, mask):
    from nilearn.masking import unmask

    return unmask(maps, mask)


def canica(images, mask, order: int, tr: float, restarts: int = 10, smoothing=None, cores: int = 1):
    from nilearn.decomposition import CanICA

    model = CanICA(
        mask=mask, n_components=order, smoothing_fwhm=smoothing, threshold=None, n_init=restarts,
        standardize="zscore_sample", high_pass=0.0078, t_r=tr, random_state=0, n_jobs=cores,
    )  # fmt: skip
    with warnings.catch_warnings(action="ignore"):
        return model.fit(images)


def scikit_learn(data: np.ndarray, order: int) -> np.ndarray:
    from sklearn.decomposition import FastICA

    model = FastICA(order, whiten_solver="eigh", max_iter=500, random_state=0)
    with warnings.catch_warnings(action="ignore"):
        return model.fit_transform(data.T).T


def robustica(data: np.ndarray, order: int, restarts: int, cores: int = 1):
    """Gives (components, voxels) maps, and the fitted model."""
    from robustica import RobustICA

    model = RobustICA(
        n_components=order, robust_runs=restarts, robust_method="AgglomerativeClustering",
        whiten="unit-variance", n_jobs=cores, verbose=False,
    )  # fmt: skip
    with warnings.catch_warnings(action="ignore"):
        return model.fit_transform(data.T)[0].T, model


def mapca_orders(image, mask) -> dict[str, int]:
    from mapca import MovingAveragePCA

    model = MovingAveragePCA(criterion="mdl", normalize=True)
    with warnings.catch_warnings(action="ignore"):
        model.fit(image, mask)
    return {name: int(getattr(model, f"{name}_")["n_components"]) for name in ("aic", "kic", "mdl")}


def minka_order(data: np.ndarray) -> int:
    from sklearn.decomposition import PCA

    # Cleaning leaves null dimensions, which the criterion would count as a perfect fit.
    variances, axes = np.linalg.eigh(np.cov(data))
    live = axes[:, variances > 1e-4 * np.median(variances)].T @ data
    return int(PCA("mle", svd_solver="full").fit(live.T).n_components_)
