import os

import pytest

FIREFOX = os.environ.get("REPORT_FIREFOX")


def skip_in_firefox(what):
    if FIREFOX:
        pytest.skip(f"Playwright cannot {what} in Firefox")
