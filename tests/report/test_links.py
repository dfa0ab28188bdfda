"""A results folder's pages: their links, and what they tell of each other."""

import re
from dataclasses import replace

import numpy as np
import pytest

from icaneuro.config.model import Report
from icaneuro.io.names import Names, with_order
from icaneuro.model.record import Denoising, LeftOut, Notice
from icaneuro.model.result import component_names
from icaneuro.report.pages import Links, at_top, overview, render
from icaneuro.steps.lineage import lineage
from tests.report.browsers import skip_in_firefox
from tests.report.made_up import amended, as_group, made_up, with_maps

RUNS = [f"sub-0{number}/func/sub-0{number}" for number in (1, 2, 3)]


def report_of(name):
    return f"{name}_report.html"


@pytest.fixture
def browse(tab, tmp_path):
    """Writes each result's report and the overview, and opens the overview."""

    def write(results, links, lineages=None, **more):
        for result in results:
            path = Names(tmp_path, result.name).report
            path.parent.mkdir(parents=True, exist_ok=True)
            table = next(iter((lineages or {}).values()), None)
            path.write_text(render(result, Report(), table, links), encoding="utf-8")
        entries = [(x.name, x.summary, x.metrics, report_of(x.name)) for x in results]
        (tmp_path / "report.html").write_text(overview(entries, lineages, **more), encoding="utf-8")
        tab.goto((tmp_path / "report.html").as_uri())
        return tab

    return write


def follow(page, place, name):
    with page.expect_navigation():
        page.locator(place).get_by_role("link", name=name).first.click()
    page.wait_for_selector("body.ready, #overview")
    return page.inner_text(".name")


def motion(millimetres, runs=()):
    detail = f"It moved {millimetres} mm."
    return Notice(kind="motion", headline="The head moved much.", detail=detail, runs=list(runs))


def test_the_overview_a_group_and_its_outlying_run_link_to_each_other(browse):
    results = [as_group(made_up()), made_up(name=RUNS[2])]
    page = browse(results, Links("report.html", runs={RUNS[2]: report_of(RUNS[2])}))
    assert follow(page, "table", "group/group") == "group"
    assert page.locator("#runs a").count() == 1
    assert follow(page, "#runs", "sub-03") == "sub-03"
    assert follow(page, "nav", "Overview") == "Overview"


def test_a_report_in_the_overviews_place_keeps_only_its_other_links():
    result = made_up()
    removed = Denoising(run=result.name, mode="soft", labels="file", order=4, removed=[1])
    linked = render(
        result, Report(), None, Links("report.html", denoising="sub-01/func/d.html"), removed
    )
    assert re.findall(r'href="\./(.*?)"', linked) == ["../../report.html", "d.html"]
    assert re.findall(r'href="\./(.*?)"', at_top(linked, result.name)) == ["sub-01/func/d.html"]


def test_a_component_is_followed_to_the_next_order_and_back(browse):
    name = "a #1/b %20?"
    fine = made_up(name=with_order(name, 4))
    coarse = with_maps(fine.space, np.array([fine.z[0] + fine.z[1], fine.z[2]]))
    coarse = replace(coarse, name=with_order(name, 2))
    orders = {order: report_of(with_order(name, order)) for order in (2, 4)}
    page = browse([coarse, fine], Links("report.html", orders), {name: lineage([coarse, fine])})
    assert follow(page, "#lineage", "order 2").endswith("order-2")
    page.click('#lineage [data-index="1"]')
    assert page.inner_text("#relatives") == "At order 4 it persists as IC_003."
    assert follow(page, "#relatives", "IC_003").endswith("order-4")
    assert page.inner_text("#detail h3") == "IC_003"
    assert page.inner_text("#relatives") == "At order 2 it comes from IC_002."
    assert follow(page, "#orders", "order 2").endswith("order-2")


def test_the_numbers_of_order_100_can_be_read_on_a_screen_and_on_paper(show):
    table = {
        "order": np.full(4, 4),
        "component": np.array(component_names(4)),
        "fate": np.array(["splits", "persists", "vanishes", "vanishes"]),
        "next_order": np.full(4, 100),
        "successors": np.array(["IC_007 IC_100", "IC_050", "", ""]),
    }
    page = show(lineage=table)
    assert (
        page.locator("#lineage text").get_by_text("100", exact=True).bounding_box()["height"] > 10
    )
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    skip_in_firefox("emulate print")
    page.emulate_media(media="print")
    assert "1 splits into 7 and 100; 2 persists as 50; 3 vanishes" in page.inner_text("#lineage")


def test_each_kind_of_warning_is_listed_once_with_its_runs(browse):
    runs = [amended(made_up(name=name), notices=[motion(n)]) for n, name in enumerate(RUNS[:2])]
    group = amended(as_group(made_up()), notices=[motion(0, RUNS[:1]), motion(1, RUNS[1:2])])
    page = browse([group, *runs], Links(runs={name: report_of(name) for name in RUNS[:2]}))
    for _ in ("overview", "group"):
        text = page.inner_text(".attention")
        assert text.count("The head moved much.") == text.count("It moved 1 mm.") == 1
        assert page.locator(".attention a").count() == 2
        if page.locator("#overview").count():
            follow(page, "table", "group/group")


def test_what_was_left_out_and_denoised_shows_in_the_overview_and_the_report(browse, show):
    blank = LeftOut(unit="volume", kind="blank", cause="with no values", count=4)
    excluded = LeftOut(unit="run", kind="excluded", cause="by request", count=1, runs=["sub-09"])
    removed = Denoising(run=RUNS[0], mode="soft", labels="file", order=4, removed=[1, 2])
    run = made_up(name=RUNS[0])
    run = amended(run, left_out=[blank.model_copy(update={"volumes": [3, 4, 5, 9]})])
    lost = [blank.model_copy(update={"runs": RUNS[:1]}), excluded]
    group = amended(as_group(made_up()), left_out=lost, denoising=[removed])
    page = browse(
        [group, run],
        Links(),
        denoising=[removed],
        left_out=[excluded],
        statistics=[("age", "group/a.html")],
    )
    assert page.get_attribute("#statistics a", "href") == "./group/a.html"
    of_group, of_run = page.locator("tbody tr").all_inner_texts()
    assert "4 volumes with no values; 1 run by request" in of_group and "denoised" in of_group
    assert "2 of 4 components were removed" in of_run
    assert "1 run by request: sub-09" in page.inner_text(".facts")
    follow(page, "table", "group/group")
    assert (
        page.inner_text("#left-out")
        == "4 volumes with no values, in sub-01\n1 run by request: sub-09"
    )
    page = show(run, denoising=removed)
    assert page.inner_text("#left-out") == "4 volumes with no values (3 to 5, 9)"
    assert "2 of 4 components were removed" in page.inner_text("#denoising")
