"""Spatial ICA as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator
from sklearn.utils import Bunch

from icaneuro.api import fitting, inputs
from icaneuro.api.fitted import Fitted, ReportPage
from icaneuro.config.files import config_from_mapping
from icaneuro.config.model import Config
from icaneuro.core.parallel import using_cores
from icaneuro.errors import InputError
from icaneuro.model.result import Result
from icaneuro.steps.labels import noise_components

# Arguments that are one key of the config under another name: ours, then CanICA's.
KEYS = {
    "restarts": "ica.restarts",
    "seed": "ica.seed",
    "n_components": "order",
    "n_init": "ica.restarts",
    "random_state": "ica.seed",
    "t_r": "tr",
    "smoothing_fwhm": "clean.smoothing_fwhm_mm",
    "high_pass": "clean.high_pass_hz",
    "low_pass": "clean.low_pass_hz",
}


class SpatialICA(Fitted, BaseEstimator):
    """Spatial ICA of one run or of a group, with the order found and each component judged.

    It runs the same code as `icaneuro run`, and writes no results.

    - `order`, `mask`, `tr`, `threshold`, `csf_mask`, `exclude`, `maps`, `classifier`: the
      [options](options.md) of these names. `mask` may be an image.
    - `restarts`, `seed`: the options `ica.restarts` and `ica.seed`.
    - `clean`, `ica`, `group`, `select`, `atlas`: those sections of the config, as dictionaries,
      such as `clean={"confounds": ["motion"]}`.
    - `n_jobs`: cores to use, or -1 for all. The result does not depend on it.
    - `n_components`, `n_init`, `random_state`, `t_r`, `smoothing_fwhm`, `high_pass`, `low_pass`:
      CanICA's names for `order`, `restarts`, `seed`, `tr` and three keys of `clean`.
    """

    def __init__(
        self,
        order: int | float | str = "auto",
        *,
        restarts: int | str = 30,
        seed: int = 0,
        mask: Any = None,
        tr: float | None = None,
        threshold: float | str = "mixture",
        csf_mask: Path | str = "auto",
        exclude: Sequence[str] | None = None,
        maps: Path | str | None = None,
        classifier: Path | str | None = None,
        clean: Mapping[str, Any] | None = None,
        ica: Mapping[str, Any] | None = None,
        group: Mapping[str, Any] | None = None,
        select: Mapping[str, Any] | None = None,
        atlas: Mapping[str, Any] | None = None,
        n_jobs: int | None = -1,
        n_components: int | None = None,
        n_init: int | None = None,
        random_state: int | None = None,
        t_r: float | None = None,
        smoothing_fwhm: float | None = None,
        high_pass: float | None = None,
        low_pass: float | None = None,
    ) -> None:
        arguments = locals()
        for name in self._get_param_names():
            setattr(self, name, arguments[name])

    def fit(
        self, imgs: Any, y: None = None, confounds: Any = None, sample_mask: Any = None
    ) -> Self:
        """Decompose one run, or several as a group.

        `imgs` is a 4D image, a list of 3D images, a pair of GIFTI images, any path that
        `icaneuro run` takes, or a list of those. `confounds` is an array, a data frame or a path,
        or for a list of runs a list of them. All its columns are regressed out, unless
        `clean["confounds"]` chooses among them. A table that lies beside the scan still gives the
        head motion and the volumes before the steady state. `sample_mask` holds the volumes to
        keep, counted from 0, as nilearn's `load_confounds` returns them.
        """
        config = self._config(confounds)
        runs, excluded = inputs.find_runs(imgs, confounds, config, self._mask_image(), sample_mask)
        with self._cores():
            self.result_ = fitting.analyse(runs, config, excluded)
        self._source = partial(fitting.run_maps, runs, self.result_, config)
        return self

    def transform(self, imgs: Any, confounds: Any = None, sample_mask: Any = None) -> Any:
        """The components' (volumes, components) time courses in a run, cleaned as for `fit`.

        A list of runs gives a list. Dropped and censored volumes are NaN.
        """
        result, config = self._result, self._config(confounds)
        runs = inputs.each_run(imgs, confounds, config, self._mask_image(), sample_mask)
        with self._cores():
            courses = [fitting.courses_in(run, result, config) for run in runs]
        return courses if inputs.split_runs(imgs)[1] else courses[0]

    def fit_transform(
        self, imgs: Any, y: None = None, confounds: Any = None, sample_mask: Any = None
    ) -> Any:
        """`fit`, then `transform`."""
        return self.fit(imgs, None, confounds, sample_mask).transform(imgs, confounds, sample_mask)

    def inverse_transform(self, loadings: Any) -> Any:
        """The 4D image that time courses times the maps make, with 0 in volumes that are NaN.

        A list of arrays gives a list. For a group, the image is in units of the noise's SD.
        """
        result = self._result
        if isinstance(loadings, list | tuple) and all(np.ndim(x) == 2 for x in loadings):
            return [self.inverse_transform(courses) for courses in loadings]
        courses = np.nan_to_num(np.asarray(loadings, np.float32))
        if courses.shape[1:] != (len(result.maps),):
            raise InputError(
                f"The time courses have shape {courses.shape}. Give a row for each volume and "
                f"{len(result.maps)} columns."
            )
        return result.space.image(courses @ result.maps, result.summary.repetition_time)

    def subject_maps(self, imgs: Any, confounds: Any = None, sample_mask: Any = None) -> Any:
        """A run's maps by dual regression, or by GIG-ICA. A list of runs gives a list."""
        result, config = self._result, self._config(confounds)
        runs = inputs.each_run(imgs, confounds, config, self._mask_image(), sample_mask)
        with self._cores():
            ready = (fitting.prepare_for(run, result, config) for run in runs)
            images = [self._image(fitting.regress(x, result, config).maps(x)) for x in ready]
        return images if inputs.split_runs(imgs)[1] else images[0]

    def individual_maps(self, imgs: Any, confounds: Any = None, sample_mask: Any = None) -> Any:
        """A run's [own networks](individual.md), after a fit to a group or to `maps`.

        It has `components_img`, `z_img`, `thresholded_img` and the data frame `metrics`. A list
        of runs gives a list.
        """
        result, config = self._result, self._config(confounds)
        runs = inputs.each_run(imgs, confounds, config, self._mask_image(), sample_mask)
        with self._cores():
            found = [
                Bunch(
                    components_img=self._image(own.maps),
                    z_img=self._image(own.z),
                    thresholded_img=self._image(own.thresholded),
                    metrics=pd.DataFrame(own.metrics),
                )
                for own in (fitting.individual_of(run, result, config) for run in runs)
            ]
        return found if inputs.split_runs(imgs)[1] else found[0]

    def denoise(self, img: Any, labels: Any = "suggested", mode: str = "soft") -> Any:
        """The run that was fitted, less its noise components, as an image.

        `labels` is "suggested", a label file, or the numbers of the noise components, from 1.
        `mode` is "soft" or "aggressive".
        """
        result, config = self._result, self._config(None)
        mode = config_from_mapping({"denoise.mode": mode}, Path()).denoise.mode
        run, *others = inputs.each_run(img, None, config, self._mask_image(), None)
        if others:
            raise InputError("A decomposition denoises its own run. Give that one run.")
        noise = noise_components(result, labels) if inputs.is_path(labels) else sorted(set(labels))
        if not set(noise) <= set(range(1, result.summary.order + 1)):
            raise InputError(
                f"labels is {labels}, but components count from 1 to {result.summary.order}."
            )
        with self._cores():
            return fitting.denoised_image(run, result, config, noise, mode)

    def save_figures(
        self,
        stem: Path | str,
        formats: Sequence[str] = ("png",),
        anatomy: Any = None,
        meshes: Any = (),
    ) -> list[Path]:
        """Write the thresholded maps for a paper, ten to a file whose name starts with `stem`."""
        from icaneuro.report.figures import write_figures

        options = {"report": {"anatomy": anatomy, "meshes": meshes, "figures": list(formats)}}
        with self._cores():
            return write_figures(
                self._result, config_from_mapping(options, Path()).report, Path(stem)
            )

    def generate_report(self, anatomy: Path | str | None = None, meshes: Any = ()) -> ReportPage:
        """The [report](report.md), with maps drawn on the mean volume unless these are given."""
        from icaneuro.report.pages import render

        options = {"report": {"anatomy": anatomy, "meshes": meshes}}
        with self._cores():
            return ReportPage(render(self._result, config_from_mapping(options, Path()).report))

    @classmethod
    def _holding(cls, result: Result) -> Self:
        """A fitted estimator with the settings that made a stored result."""
        settings = result.summary.settings
        ica = dict(settings.get("ica", {}))
        settings = settings | {
            "clean": {"realign": False} | settings["clean"]
        }  # as 0.1.1 left runs
        fit = cls(
            **{name: ica.pop(name) for name in ("restarts", "seed") if name in ica},
            **{x: settings[x] for x in ("order", "threshold", "clean", "group") if x in settings},
            ica=ica,
        )
        fit.result_ = result
        return fit

    def _config(self, confounds: Any) -> Config:
        defaults = signature(type(self)).parameters
        settings: dict[str, Any] = {}
        for name, value in self.get_params(deep=False).items():
            default = defaults[name].default
            if value is None or (type(value) is type(default) and value == default):
                continue
            if name == "n_jobs" or (name == "mask" and not inputs.is_path(value)):
                continue
            key = KEYS.get(name, name)
            if key in settings:
                raise InputError(f"{name} sets {key}, and so does another argument. Keep one.")
            settings[key] = value
        config = config_from_mapping(settings, Path())
        if confounds is None or config.clean.confounds:
            return config
        clean = config.clean.model_copy(update={"confounds": ["*"]})
        return config.model_copy(update={"clean": clean})

    def _mask_image(self) -> Any:
        mask = vars(self)["mask"]
        return None if inputs.is_path(mask) else mask

    def _cores(self) -> AbstractContextManager[None]:
        return using_cores(effective_n_jobs(vars(self)["n_jobs"]))
