"""What can be read on a phone, on a laptop, on paper and under a dark theme."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from tests.report.browsers import skip_in_firefox
from tests.report.made_up import made_up

NETWORKS = [f"17Networks_LH_DorsAttnB_PostCentral_{number}" for number in range(4)]
TRIAL_TYPES = [f"incongruent_correct_response_with_the_left_hand_in_block_{n}" for n in range(6)]
CLIPPED = "box => box.scrollWidth > box.clientWidth + 1"


def with_every_column():
    result = made_up()
    result.metrics.update(
        network=np.array(NETWORKS),
        network_match=np.full(4, 0.48),
        reproducibility_sd=np.full(4, 0.03),
        noise_probability=np.array([0.02, 0.9, 0.55, 0.3]),
        peak_stat=np.full(4, 9.0),
    )
    for axis, place in zip("xyz", (-42.0, -18.0, -12.0), strict=True):
        result.metrics.update({f"peak_{axis}": np.full(4, place - 1)})
        result.metrics.update({f"peak_mni_{axis}": np.full(4, place)})
    return result


def with_long_trial_types():
    times = {"onset": np.arange(6) * 18.0, "duration": np.full(6, 10.0)}
    return made_up(events=times | {"trial_type": np.array(TRIAL_TYPES)})


def resize(page, width, media="screen"):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("async () => { for (const _ of 'abc') await new Promise(requestAnimationFrame) }")


def test_no_column_and_no_network_name_is_cut_off_at_any_width(show):
    page = show(with_every_column())
    page.click('[data-label="White matter"]')
    for width, media in [*((w, "screen") for w in (360, 700, 1024, 1280, 1440)), (688, "print")]:
        resize(page, width, media)
        assert not any(
            page.eval_on_selector_all("html, #table-box, td", f"all => all.map({CLIPPED})")
        )


def test_the_spread_the_probability_and_the_mni_peak_are_shown(show):
    page = show(with_every_column())
    assert "±0.03" in page.inner_text("#table tbody tr")
    assert page.inner_text('[data-metric="reproducibility_sd"]') == "± 0.03"
    assert page.inner_text('[data-metric="noise_probability"]') == "0.02"
    assert "MNI \u221242, \u221218, \u221212 mm" in page.inner_text("#place")
    assert "atlas match r = 0.48" in page.inner_text("#place")
    for button, expected in (("doubt", "3421"), ("P(noise)", "2341")):
        page.get_by_role("button", name=button).click()
        assert "".join(page.locator("#table td:first-child").all_inner_texts()) == expected


def test_the_time_course_grows_with_its_trial_types_and_names_them_in_full(show):
    page = show(with_long_trial_types())
    for width, media in ((1366, "screen"), (360, "screen"), (688, "print")):
        resize(page, width, media)
        assert page.locator("#time-course .course").bounding_box()["height"] > 60
        lanes = page.locator("#time-course .lane")
        assert "".join(lanes.all_text_contents()) == "".join(TRIAL_TYPES)
        assert all(
            box["x"] + box["width"] < width for box in (x.bounding_box() for x in lanes.all())
        )


def test_a_printed_table_states_its_filter(show):
    page = show()
    page.select_option("#verdict-filter", "reliable")
    page.emulate_media(media="print")
    assert "Showing 2 of 4 components, filtered by “Reliable”." in page.inner_text("#review")


@pytest.mark.parametrize("theme", ["automatic dark", "high contrast"])
def test_the_time_course_stands_out_under_a_dark_theme(show, theme):
    page = show()
    page.emulate_media(color_scheme="dark")
    if theme == "automatic dark":
        skip_in_firefox("force a dark theme")
        session = page.context.new_cdp_session(page)
        session.send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    else:
        page.emulate_media(forced_colors="active")
    shades = np.asarray(Image.open(BytesIO(page.locator("#time-course").screenshot())).convert("L"))
    assert np.median(shades) > 200 and np.percentile(shades, 1) < 100
