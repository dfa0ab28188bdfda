"""Figures for papers, drawn by matplotlib, and by nilearn where they show surfaces."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from icaneuro.config.model import Report
from icaneuro.core.arrays import Matrix, Vector
from icaneuro.core.ica.matching import assign
from icaneuro.io.files import atomic
from icaneuro.model.geometry import Grid
from icaneuro.model.result import Result
from icaneuro.report.given import template_regions
from icaneuro.report.plots import records
from icaneuro.report.scene import Scene, find_scene
from icaneuro.report.words import unit

DPI = 300
COLOURS = ("white", "cyan", "blue", "black", "red", "yellow", "white")
PLANES = ((0, 2, 1), (1, 2, 0), (0, 1, 2))  # the axes across, up and through
PLANE_GAP = 0.04
OUTLINE = "#50e682"
COLUMNS, ROWS = 2, 5
PANEL_INCHES = (3.6, 1.6)
MOST_TICKS = 40
NAME_LETTERS = 44  # of a network, to stay within its panel


def write_figures(
    result: Result, options: Report, stem: Path, unit_name: str | None = None
) -> list[Path]:
    """The thresholded maps, ten to a page, in each of `options.figures`."""
    if not options.figures or result.summary.order == 0:
        return []
    from matplotlib.figure import Figure

    scene, components = find_scene(result, options), records(result.metrics)
    paths, inside = [], template_regions(result)
    for page, start in enumerate(range(0, len(components), COLUMNS * ROWS), 1):
        shown = components[start : start + COLUMNS * ROWS]
        rows = -(-len(shown) // COLUMNS)
        figure = Figure((COLUMNS * PANEL_INCHES[0], rows * PANEL_INCHES[1]), facecolor="black")
        for place, component in enumerate(shown):
            row, column = divmod(place, COLUMNS)
            left, top = (column + 0.02) / COLUMNS, 1 - (row + 0.16) / rows
            values = scene.at_sites(result.space.spread(result.thresholded[start + place]), 0)
            outline = (
                None
                if inside is None
                else scene.at_sites(result.space.spread(inside[start + place]), 0)
            )
            draw = _draw_surfaces if scene.meshes else _draw_planes
            panel = (left, top - 0.8 / rows, 0.92 / COLUMNS, 0.8 / rows)
            draw(figure, panel, scene, values, outline)
            if values.any():
                _draw_scale(figure, panel, values, unit_name or unit(result.summary))
            figure.text(left, top + 0.14 / rows, _title(component), size=6, color="white", va="top")
        for extension in options.figures:
            paths.append(save_figure(figure, stem.with_name(f"{stem.name}-{page:02d}.{extension}")))
    return paths


def _title(component: dict[str, Any]) -> str:
    parts = [component["component"], component.get("verdict")]
    if component.get("reproducibility") is not None:
        parts.append(f"split-half r = {component['reproducibility']:.2f}")
    if component.get("laterality") is not None:
        parts.append(f"left-right index {component['laterality']:+.2f}")
    title = ", ".join(part for part in parts if part)
    if name := component.get("network"):
        if len(name) > NAME_LETTERS:  # an atlas's names often differ only at their ends
            name = f"{name[: NAME_LETTERS // 2]}…{name[-NAME_LETTERS // 2 :]}"
        title += f"\n{name}"
        if "network_match" in component:
            title += f", atlas match r = {component['network_match']:.2f}"
    # matplotlib reads text between dollar signs as a formula.
    return title.replace("$", r"\$")


def _colours(values: Vector) -> Any:
    from matplotlib.cm import ScalarMappable
    from matplotlib.colors import LinearSegmentedColormap, Normalize

    limit = float(np.abs(values).max()) or 1
    stops = np.array([-1, -0.75, -0.37, 0, 0.37, 0.75, 1]) / 2 + 0.5
    scale = LinearSegmentedColormap.from_list("", list(zip(stops, COLOURS, strict=True)))
    return ScalarMappable(Normalize(-limit, limit), scale)


def _peak(values: Vector, outline: Vector | None, box: Grid) -> int:
    """Within the template, if there is one, so that both show."""
    if outline is not None and values[outline > 0].any():
        return int(np.flatnonzero(outline)[values[outline > 0].argmax()])
    middle = np.ravel_multi_index(np.floor_divide(box.shape, 2), box.shape, order="F")
    return int(np.abs(values).argmax() if values.any() else middle)


def _draw_planes(
    figure: Any, place: tuple[float, ...], scene: Scene, values: Vector, outline: Vector | None
) -> None:
    """Side by side through the peak, in mm, with the subject's left on the left."""
    box, colours, left = scene.box, _colours(values), 0.0
    assert box is not None
    peak = _peak(values, outline, box)
    voxel, mm = np.unravel_index(peak, box.shape, order="F"), box.coordinates(np.array([peak]))[0]
    zoom, size = np.floor_divide(scene.background.shape, box.shape), box.voxel_mm * box.shape
    axes = figure.add_axes((*place[:2], 0.94 * place[2], place[3]))
    for across, up, through in PLANES:
        cut = box.volume(values).take(voxel[through], through).T
        cut = cut.repeat(zoom[up], 0).repeat(zoom[across], 1)
        grey = scene.background.take(int((voxel[through] + 0.5) * zoom[through]), through).T
        picture = np.where(cut[..., None], colours.to_rgba(cut)[..., :3], grey[..., None] / 255)
        extent = (left, left + size[across], -size[up] / 2, size[up] / 2)
        axes.imshow(picture, origin="lower", extent=extent, interpolation="nearest")
        if outline is not None:
            region = np.pad(box.volume(outline).take(voxel[through], through).T > 0, 1)
            padded = np.add(extent, np.outer(box.voxel_mm[[across, up]], [-1, 1]).ravel())
            if region.any():
                style = {"colors": [OUTLINE], "linewidths": 0.5}
                axes.contour(region, [0.5], origin="lower", extent=padded, **style)
        words = [(left, 0.0, f"{'xyz'[through]}={round(mm[through])}", "left")]
        words += [(left, 0.92, "L", "left"), (extent[1], 0.92, "R", "right")] * (across == 0)
        for x, y, text, side in words:
            axes.text(
                x, y, text, size=5, color="white", ha=side, transform=axes.get_xaxis_transform()
            )
        left += size[across] + PLANE_GAP * size.max()
    axes.set(xlim=(0, left), ylim=(-0.6 * size[1:].max(), 0.6 * size[1:].max()))
    axes.set_axis_off()


def _draw_scale(figure: Any, place: tuple[float, ...], values: Vector, unit_name: str) -> None:
    left, bottom, width, height = place
    axes = figure.add_axes((left + 0.96 * width, bottom + 0.1 * height, 0.02 * width, 0.8 * height))
    colours = _colours(values)
    figure.colorbar(colours, axes, ticks=[0, *colours.get_clim()], format="%.3g")
    axes.tick_params(labelsize=5, length=2, pad=1, colors="white")
    axes.set_title(unit_name, y=1, size=6, pad=5, color="white")


def _draw_surfaces(
    figure: Any, place: tuple[float, ...], scene: Scene, values: Vector, outline: Vector | None
) -> None:
    from nilearn.plotting import plot_surf, plot_surf_contours

    left, bottom, width, height = place
    colours = _colours(values)
    views = [(index, view) for index in range(len(scene.meshes)) for view in ("lateral", "medial")]
    for column, (index, view) in enumerate(views):
        mesh = scene.meshes[index]
        box = (left + 0.235 * width * column, bottom, 0.235 * width, height)
        axes = figure.add_axes(box, projection="3d", facecolor="black", rasterized=True)
        plot_surf(
            (mesh.points, mesh.faces),
            values[scene.first_sites()[index] :][: len(mesh.points)],
            bg_map=mesh.sulci,
            hemi=mesh.side,
            view=view,
            cmap=colours.cmap,
            threshold=1e-6,
            vmin=colours.norm.vmin,
            vmax=colours.norm.vmax,
            colorbar=False,
            axes=axes,
            figure=figure,
        )
        inside = (
            None if outline is None else outline[scene.first_sites()[index] :][: len(mesh.points)]
        )
        if inside is not None and inside.any():
            surface = mesh.points, mesh.faces
            plot_surf_contours(surface, inside.astype(int), levels=[1], colors=[OUTLINE], axes=axes)
        caption = f"{mesh.side} {view}"
        figure.text(box[0] + box[2] / 2, bottom, caption, size=5, ha="center", color="white")


def comparison_figure(
    r: Matrix, row_names: Sequence[str], column_names: Sequence[str], path: Path
) -> None:
    """The |r| of every pair of maps, with the one-to-one matches on the diagonal, best first."""
    from matplotlib.figure import Figure

    matching = assign(r)
    best = np.argsort(-np.abs(matching.r))
    rows, columns = (
        np.concatenate([matched[best], np.setdiff1d(range(count), matched)])
        for matched, count in zip((matching.first, matching.second), r.shape, strict=True)
    )
    figure = Figure((9, 5.6), layout="constrained")
    matrix, bars = figure.subplots(1, 2, width_ratios=(3, 1), sharey=True)
    sorted_r = np.abs(r)[np.ix_(rows, columns)]
    cells = matrix.imshow(sorted_r, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    figure.colorbar(cells, ax=bars, label="|r| of two maps", shrink=0.5).outline.set_visible(False)
    for axis, order, names in (
        (matrix.yaxis, rows, row_names),
        (matrix.xaxis, columns, column_names),
    ):
        ticks = np.arange(0, len(order), -(-len(order) // MOST_TICKS))
        axis.set_ticks(ticks, [names[index] for index in order[ticks]], size=7, parse_math=False)
    matrix.tick_params("x", rotation=90)
    matrix.set(xlabel="B", ylabel="A")
    bars.barh(range(len(best)), np.abs(matching.r[best]), color="#0072b2")
    bars.set(xlim=(0, 1), xlabel=f"|r| of the match (mean {np.abs(matching.r).mean():.2f})")
    bars.spines[["top", "right"]].set_visible(False)
    save_figure(figure, path)


def save_figure(figure: Any, path: Path) -> Path:
    from matplotlib import rc_context

    # Text stays editable, and the same figure gives the same bytes.
    with atomic(path) as temporary, rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}):
        figure.savefig(
            temporary, dpi=DPI, metadata={"Date": None} if path.suffix == ".svg" else None
        )
    return path
