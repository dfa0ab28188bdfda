import re

import numpy as np
import pytest
from PIL import Image

from icaneuro.config.model import Report
from icaneuro.model.geometry import Grid, Space
from icaneuro.report.figures import comparison_figure, write_figures
from tests.report.made_up import made_up, with_maps


def test_figures_show_each_component_in_each_format(tmp_path):
    result = made_up(order=2)
    result.metrics["network"] = np.array(["$x^$ <b>", ""])
    result.metrics["network_match"] = np.array([0.48, 0.1])
    result.thresholded[1] = 0
    png, svg = write_figures(result, Report(figures=["png", "svg"]), tmp_path / "a.b_figure")
    assert (png.name, svg.name) == ("a.b_figure-01.png", "a.b_figure-01.svg")
    assert "IC_001, reliable, split-half r = 0.71" in svg.read_text()
    assert "$x^$ &lt;b&gt;, atlas match r = 0.48" in svg.read_text()
    first, second = np.array_split(np.ptp(np.asarray(Image.open(png))[..., :3], axis=2) > 30, 2, 1)
    assert first.any() and not second.any()


def test_a_single_slice_without_contrast_has_a_figure(tmp_path):
    grid = Grid((16, 16, 1), np.diag([4.0, 4, 4, 1]))
    result = with_maps(Space.whole(grid), np.full((1, grid.size), 2, np.float32))
    (path,) = write_figures(result, Report(figures=["png"]), tmp_path / "figure")
    assert (np.ptp(np.asarray(Image.open(path))[:, :800, :3], axis=2) > 30).any()


def test_no_figure_is_written_unasked_or_of_nothing(tmp_path):
    assert write_figures(made_up(), Report(), tmp_path / "figure") == []
    assert write_figures(made_up(order=0), Report(figures=["png"]), tmp_path / "figure") == []


def test_a_comparison_puts_the_best_matches_first(tmp_path):
    r = np.array([[0.1, 0.0, 0.5], [0.0, -0.9, 0.2]])
    comparison_figure(r, ["a1", "a2"], ["b1", "b2", "b3"], tmp_path / "figure.svg")
    drawing = (tmp_path / "figure.svg").read_text()
    assert re.findall(r">([ab]\d)<", drawing) == ["b2", "b3", "b1", "a2", "a1"]
    assert "mean 0.70" in drawing


@pytest.mark.parametrize("x_step", [4.0, -4.0])
def test_the_subjects_left_is_on_the_left_however_the_scan_is_stored(tmp_path, x_step):
    space = Space.whole(Grid((20, 20, 20), np.diag([x_step, 4, 4, 1])))
    mm = space.geometry.coordinates(space.locations)
    mm -= mm.min(axis=0)
    left_front_top = (np.abs(mm - [12, 64, 64]) < 6).all(axis=1)
    result = with_maps(space, 5 * left_front_top[None].astype(np.float32))
    result.thresholded[0] = np.where(left_front_top, 5, 0)
    result.thresholded[0, np.flatnonzero(left_front_top)[1:]] = 2  # red, beside a white peak
    (path,) = write_figures(result, Report(figures=["png"]), tmp_path / "figure")
    pixels = np.asarray(Image.open(path))[:, :950, :3].astype(int)
    rows, columns = np.nonzero(pixels[..., 0] - pixels[..., 2] > 100)
    planes = (columns - 20) / 311  # coronal, sagittal and axial
    within = [(planes[planes.astype(int) == n] - n).mean() for n in range(3)]
    assert within[0] < 0.3 and within[1] > 0.7 and within[2] < 0.3
    assert rows.max() < 0.5 * len(pixels)
