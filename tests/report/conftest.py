import shutil
from itertools import count

import pytest

from icaneuro.config.model import Report
from icaneuro.report.pages import render
from tests.report.browsers import FIREFOX
from tests.report.made_up import made_up


# Playwright runs an event loop, beside which Snakemake cannot start in the same thread.
@pytest.fixture(scope="module")
def browser():
    """Chromium, or the Firefox that REPORT_FIREFOX names."""
    path = FIREFOX or next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("the browser tests need chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        kind, channel = (
            (playwright.firefox, "moz-firefox") if FIREFOX else (playwright.chromium, None)
        )
        yield kind.launch(executable_path=path, channel=channel)


@pytest.fixture
def tab(browser):
    """A browser tab. Any error, or any request for more than a local file, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith("file:") or faults.append(sent.url))
        yield page
    assert faults == []


@pytest.fixture
def show(tab, tmp_path):
    """Opens a result's report from a file, and waits until all of it is drawn."""
    numbers = count()

    def open_report(result=None, lineage=None, denoising=None, **options):
        path = tmp_path / f"report-{next(numbers)}.html"
        page = render(result or made_up(), Report(**options), lineage, denoising=denoising)
        path.write_text(page, encoding="utf-8")
        tab.goto(path.as_uri())
        tab.wait_for_selector("body.ready")
        return tab

    return open_report
