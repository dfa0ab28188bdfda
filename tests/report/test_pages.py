import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from icaneuro.config.model import Report
from icaneuro.model.record import Notice
from icaneuro.model.result import GivenMapsResult
from icaneuro.report.pages import overview, render
from icaneuro.steps.annotate import FEATURES
from icaneuro.steps.lineage import lineage
from tests.report.browsers import skip_in_firefox
from tests.report.made_up import amended, as_group, grid_of, made_up, with_maps
from tests.report.pixels import coloured

MARKUP = "</script><img src=x onerror=alert(1)><!--=1+1"


def numbers(page):
    return page.locator("#table tbody tr:visible td:first-child").all_inner_texts()


def test_the_top_gives_the_verdicts_the_order_and_what_needs_attention(show):
    page = show(
        amended(made_up(), notices=[Notice(kind="motion", headline="The head moved a lot.")])
    )
    assert page.inner_text("h1") == "2 of 4 components are reliable"
    top = page.inner_text("#summary")
    for fact in ("4 eigenvalues lie above", "8 of 10 converged", "moved a lot", "IC_003 shows"):
        assert fact in top
    assert "The other 2 did not" in page.inner_text("#restarts")
    plot = page.locator("#order-plot text").all_text_contents()
    assert "order 4" in plot
    assert plot[plot.index("AIC") + 1] == "31"


def test_the_table_sorts_and_filters_and_the_plots_follow_it(show):
    page = show()
    page.get_by_role("button", name="Iq").click()
    assert numbers(page) == ["2", "1", "4", "3"]
    page.keyboard.press("j")
    assert page.inner_text("#detail h3") == "IC_004"
    page.get_by_role("button", name="Iq").click()
    assert numbers(page) == ["3", "4", "1", "2"]
    page.select_option("#verdict-filter", "one half")
    assert numbers(page) == ["3"]
    assert "in the first half only" in page.inner_text("#detail header")
    for plot in ("#scores-plot", "#cluster-plot"):
        assert page.get_attribute(f'{plot} .mark[opacity="1"]', "data-index") == "2"
        assert page.locator(f"{plot} .picked").text_content() == "3"


@pytest.mark.parametrize("plot", ["#scores-plot", "#cluster-plot", "#ranking-plot", ".strip"])
def test_a_click_in_a_plot_selects_the_row(show, plot):
    page = show()
    page.click(f'{plot} [data-index="3"]')
    assert page.inner_text("#table .selected td") == "4"


def test_a_feature_that_could_not_be_computed_is_missing_and_not_zero(show):
    page = show()
    assert page.inner_text('[data-metric="motion_correlation"]') == "0.10"
    page.locator("#table tbody tr").nth(2).click()
    assert page.inner_text('[data-metric="motion_correlation"]') == "n/a"


def test_every_feature_behind_a_suggestion_is_shown():
    result = made_up()
    result.metrics.update(dict.fromkeys(FEATURES, np.zeros(4)))
    page = render(result, Report())
    assert [name for name in FEATURES if f'data-metric="{name}"' not in page] == []


def test_events_line_up_with_the_volumes_and_the_spectrum_is_in_hertz(show):
    mixing = made_up().mixing
    mixing[2:, 0] = np.sin(2 * np.pi * 0.1 * 2 * np.arange(2, len(mixing)))
    mixing[10, 0] = 3  # at 20 s, when the first event starts
    page = show(made_up(mixing=mixing))

    def peak(plot):
        steps = page.get_attribute(f"{plot} .course", "d")[1:].replace("h0", "").split("L")
        return min((np.array(step.split(), float) for step in steps), key=lambda point: point[1])[0]

    onset = float(page.locator("#time-course .event").first.get_attribute("x"))
    assert peak("#time-course") == pytest.approx(onset, abs=0.1)
    tick = page.locator("#spectrum text").get_by_text("0.1", exact=True).get_attribute("x")
    assert peak("#spectrum") == pytest.approx(float(tick), abs=4)
    assert page.locator("#time-course .gap").count() == 2
    assert page.locator("#time-course .trace").count() == 1


def test_without_a_repetition_time_nothing_is_called_seconds_or_hertz(show):
    axes = show(amended(made_up(), repetition_time=None)).text_content(".series")
    assert "cycles per volume" in axes
    assert "Hz" not in axes and "(s)" not in axes


def test_order_zero_says_that_nothing_was_found(show):
    page = show(made_up(order=0))
    assert page.inner_text("h1") == "Nothing rises above the noise"
    assert page.locator("#order-plot .threshold").count() == 1
    assert page.locator("#review").count() == 0
    assert "ICA was run" not in page.inner_text("#methods-text")


def test_a_group_shows_coverage_outliers_presence_and_connectivity(show):
    page = show(as_group(made_up()))
    first = page.locator("#runs tbody tr").first.locator("td").all_inner_texts()
    assert first == ["3", "sub-03", "20", "0.70", "0.60", "0.20", "outlying"]
    assert page.locator("#presence-strip .mark").count() == 3
    tiles = [coloured(tile).any() for tile in page.locator("#coverage canvas").all()]
    assert any(tiles[:6]) and not any(tiles[6:])
    mean = np.tanh(np.arctanh([0.1, 0.5, 0.9]).mean())
    for choice, r in (("correlation", f"{mean:.2f}"), ("partial_correlation", f"\u2212{mean:.2f}")):
        page.select_option("#connectivity-choice", choice)
        page.mouse.move(0, 0)
        page.locator("#connectivity-plot .cells").hover(position={"x": 5, "y": 100})
        assert page.text_content("#connectivity-plot title") == f"IC_002 and IC_001: r {r}"
    assert "Private Name" not in page.content()


def test_given_maps_that_version_0_1_stored_have_no_verdicts(show):
    result = as_group(made_up())
    scores = dict.fromkeys(["stability", "reproducibility"], np.full(4, np.nan))
    metrics = {"component": result.metrics["component"], "verdict": np.full(4, "")} | scores
    metrics["shown_in"] = metrics["verdict"]
    small = {"z": result.z / 1000, "thresholded": result.thresholded / 1000}
    result = replace(result, metrics=metrics, halves=None, clusters=None, **small)
    result = GivenMapsResult(**vars(result), template=result.z, difference=None)
    page = show(amended(result, kind="projection", order_curve=None, version="0.1", restarts=0))
    assert page.inner_text("h1") == "4 given maps, fitted to the data"
    assert "reliable" not in page.inner_text("main")
    assert page.inner_text("#value") == f"value ≈ {result.z[0].max():.3f}"
    assert coloured(page.locator("#axial canvas")).any()


def test_a_component_that_splits_is_joined_to_its_parts(show):
    fine = made_up()
    coarse = with_maps(fine.space, np.array([fine.z[0] + fine.z[1], fine.z[2]]))
    page = show(fine, lineage([coarse, fine]))
    assert "1 persists, 1 splits, 0 vanish" in page.inner_text("#lineage")
    assert page.locator(".link.splits").count() == 2
    assert page.locator(".link.persists").count() == 1


def test_users_text_stays_text(show):
    result = made_up(name="run/<b>=1+1")
    result.metrics.update(network=np.full(4, MARKUP), network_match=np.ones(4))
    result.events["trial_type"] = np.full(2, MARKUP)
    page = show(
        amended(result, notices=[Notice(kind="motion", headline=MARKUP)], confounds=[MARKUP])
    )
    assert page.inner_text(".name") == "<b>=1+1"
    for place in (".attention", "#place", "#table", "#time-course", "#methods-text"):
        assert MARKUP in page.text_content(place)
    assert page.locator("img").count() == 0


def test_the_overview_links_to_each_report_whatever_its_name(tab, tmp_path):
    results = {"a #1 %20 <b>?": made_up(), "javascript:ü": made_up(order=0)}
    for name, result in results.items():
        (tmp_path / f"{name}.html").write_text(render(result, Report()), encoding="utf-8")
    entries = [(name, x.summary, x.metrics, f"{name}.html") for name, x in results.items()]
    (tmp_path / "report.html").write_text(overview(entries), encoding="utf-8")
    for name, headline in zip(results, ("2 of 4", "Nothing"), strict=True):
        tab.goto((tmp_path / "report.html").as_uri())
        tab.locator("table").get_by_role("link", name=name).click()
        tab.wait_for_selector("body.ready")
        assert tab.inner_text("h1").startswith(headline)


def test_the_page_fits_a_phone_and_prints_every_component(show):
    page = show(as_group(made_up(order=30)))
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    skip_in_firefox("emulate print")
    page.emulate_media(media="print")
    assert page.eval_on_selector("#table-box", "box => box.scrollHeight <= box.clientHeight + 1")
    assert coloured(page.locator("#thumbnail-29 canvas").first).any()
    assert not page.is_visible("#save")


def test_a_hundred_components_at_2_mm_take_under_15_megabytes():
    result = made_up(grid_of(2), order=100)
    assert result.space.voxels >= 235_000
    page = render(result, Report())
    assert len(page.encode()) < 15e6
    assert "maps show one voxel" not in page


def test_building_a_report_loads_no_slow_library():
    script = (
        "import sys; from tests.report.made_up import made_up; from icaneuro.report import pages;"
        "from icaneuro.config.model import Report; pages.render(made_up(), Report());"
        "slow = {'matplotlib', 'nilearn', 'pandas', 'scipy.stats', 'scipy.ndimage', 'sklearn'};"
        "sys.exit(str(slow & set(sys.modules)) if slow & set(sys.modules) else 0)"
    )
    root = __file__.rsplit("tests", 1)[0]
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=root)
    assert (done.returncode, done.stderr) == (0, "")
