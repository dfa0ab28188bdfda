import html
import json
from pathlib import Path

import numpy as np
import pytest
from fsl.data import fixlabels

from icaneuro.config.model import Report
from icaneuro.io.labels import read_labels
from icaneuro.io.results import fingerprint
from icaneuro.report import pages
from icaneuro.report.pages import render
from tests.report.browsers import skip_in_firefox
from tests.report.made_up import made_up

LABEL_FILES = Path(__file__).parents[1] / "label_files"
AROMA = Path(__file__).parents[3] / "shared/data/melodic/classified_motion_ICs.txt"


def press(page, keys):
    page.locator("#review").evaluate("section => section.scrollIntoView()")
    for key in keys:
        page.keyboard.press(key)


def labels(page):
    cells = page.locator("#table tbody tr:visible td:last-child")
    return [text.lower() for text in cells.all_inner_texts()]


def save(page, folder):
    skip_in_firefox("see a download")
    with page.expect_download() as waiting:
        page.click("#save")
    path = folder / waiting.value.suggested_filename
    waiting.value.save_as(path)
    return path


def load(page, path, answer=None):
    page.set_input_files("#label-file", path)
    if answer:
        page.get_by_role("button", name=answer).click()
    page.wait_for_selector(f"#message:has-text('{path.name}')")
    return page.inner_text("#message")


def test_keys_label_and_move_on_and_labels_outlast_a_reload(show):
    page = show()
    press(page, "s2un")
    assert labels(page) == ["signal", "cardiac", "unknown", "noise"]
    page.reload()
    page.wait_for_selector("body.ready")
    assert labels(page) == ["signal", "cardiac", "unknown", "noise"]
    assert page.inner_text("#progress") == "4 of 4 labelled"


def test_another_decomposition_of_the_same_run_starts_without_labels(show):
    press(show(), "ss")
    other = made_up(mixing=made_up().mixing[:, ::-1])
    assert show(other).inner_text("#progress") == "0 of 4 labelled"


def test_suggestions_are_not_labels_until_accepted_and_can_be_undone(show):
    page = show()
    assert labels(page) == ["signal?", "noise?", "", ""]
    assert page.inner_text("#progress") == "0 of 4 labelled"
    press(page, "n")
    page.click("#accept-all")
    assert labels(page) == ["noise", "movement", "unknown", "unknown"]
    press(page, "za")
    assert labels(page) == ["noise", "movement", "", ""]
    press(page, "kx")
    assert labels(page) == ["noise", "noise?", "", ""]


def test_labelling_the_unlabelled_skips_none(show):
    page = show()
    page.select_option("#label-filter", "unlabelled")
    press(page, "snsn")
    assert page.is_visible("#no-rows")
    page.select_option("#label-filter", "all")
    assert labels(page) == ["signal", "noise", "signal", "noise"]


def test_a_key_labels_nothing_while_the_map_is_off_the_screen(show):
    page = show()
    page.get_by_role("link", name="Methods").click()
    page.keyboard.press("n")
    assert page.inner_text("#progress") == "0 of 4 labelled"
    page.keyboard.press("n")
    assert page.inner_text("#progress") == "1 of 4 labelled"


@pytest.mark.parametrize(("keys", "noise"), [("s1jn", [2, 4]), ("n", [1]), ("", [])])
def test_fslpy_and_denoising_read_the_saved_file(show, tmp_path, keys, noise):
    page = show()
    press(page, keys)
    path = save(page, tmp_path)
    assert path.name == f"sub-01_task-rest_desc-{fingerprint(made_up())}_labels.txt"
    unreviewed = ["Unknown", "Unreviewed"]
    folder, names, listed = fixlabels.loadLabelFile(path, returnIndices=True)
    assert (Path(folder).name, listed, names[2]) == ("sub-01_task-rest.ica", noise, unreviewed)
    ours = read_labels(path)
    assert (ours.noise, ours.fingerprint) == (noise, fingerprint(made_up()))


def test_a_saved_file_loads_again_but_not_for_another_decomposition(show, tmp_path):
    page = show()
    press(page, "1s3u")
    path = save(page, tmp_path).rename(tmp_path / "renamed.txt")
    press(page, "zzzz")
    assert load(page, path) == "Loaded renamed.txt."
    assert labels(page) == ["movement", "signal", "respiratory", "unknown"]
    page = show(made_up(mixing=made_up().mixing[:, ::-1]))
    assert "another decomposition" in load(page, path)
    assert page.inner_text("#progress") == "0 of 4 labelled"


def test_fsleyes_labels_survive_loading_and_saving(show, tmp_path):
    names = [["Signal"], ["Unknown", "Unstable"], ["Sagittal sinus", "<b>x"], ["Movement"]]
    path = tmp_path / "fsleyes.txt"
    fixlabels.saveLabelFile(names, path, "/old/place/sub-01_task-rest.ica")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    page = show()
    assert "check that it is this one" in load(page, path)
    assert fixlabels.loadLabelFile(save(page, tmp_path))[1][1:] == names[1:]


@pytest.mark.skipif(not AROMA.exists(), reason="needs ../shared/data")
def test_ica_aromas_list_loads_as_movement(show):
    page = show(made_up(order=44))
    load(page, AROMA)
    moving = np.flatnonzero(np.array(labels(page)) == "movement") + 1
    assert moving.tolist() == sorted(map(int, AROMA.read_text().split(",")))


@pytest.mark.parametrize("contents", ["2,4", "2\n4\n", "2 4", "[2,\n 4]", "x\n2\n4"])
def test_a_bare_list_names_the_same_noise_as_denoising_reads(show, tmp_path, contents):
    page, path = show(), tmp_path / "list.txt"
    path.write_text(contents)
    load(page, path)
    noise = [number for number, x in enumerate(labels(page), 1) if x in ("movement", "noise")]
    assert noise == read_labels(path).noise == [2, 4]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        ("2,9", "component 9"),
        ("0,1", "component 0"),
        ("onset\tduration\n1.5\t2\n3.5\t2\n", "does not label a new component"),
        (".\n1, Signal, False\n4, Movement, True\n[1]\n", "disagree"),
        (".\n1, Signal, False\n2, Movement, True\n[2]\n", "another decomposition"),
        ("sub-02_task-rest.ica\n[2]\n", "another decomposition"),
    ],
)
def test_a_wrong_label_file_is_refused_and_changes_nothing(show, tmp_path, contents, cause):
    page = show()
    press(page, "s")
    (tmp_path / "wrong.txt").write_text(contents)
    assert cause in load(page, tmp_path / "wrong.txt")
    assert labels(page) == ["signal", "noise?", "", ""]


def test_labelling_works_in_a_notebook_frame_that_refuses_storage(tab):
    report = html.escape(render(made_up(), Report()))
    tab.set_content(f'<iframe sandbox=allow-scripts width=1100 height=700 srcdoc="{report}">')
    frame = tab.frame_locator("iframe")
    frame.locator("body.ready").wait_for()
    frame.get_by_role("link", name="Components").click()
    tab.keyboard.press("s")
    assert frame.locator("#progress").inner_text() == "1 of 4 labelled"
    assert "cannot keep labels" in frame.locator("#message").inner_text()


def second_tab(page):
    other = page.context.new_page()
    other.goto(page.url)
    other.wait_for_selector("body.ready")
    return other


def test_two_tabs_keep_each_others_labels(show):
    first = show()
    second = second_tab(first)
    press(first, "s1")
    press(second, "jjjn")
    first.wait_for_selector("#progress:has-text('3 of 4')")
    first.reload()
    first.wait_for_selector("body.ready")
    assert labels(first) == labels(second) == ["signal", "movement", "", "noise"]


def test_undoing_leaves_the_work_of_another_tab(show):
    first = show()
    second = second_tab(first)
    first.click("#accept-all")
    second.wait_for_selector("#progress:has-text('4 of 4')")
    press(second, "2")
    first.wait_for_selector("#table .label:has-text('Cardiac')")
    press(first, "z")
    assert labels(first) == ["cardiac", "noise?", "", ""]


def test_labels_that_version_0_1_stored_are_shown_and_never_changed(show):
    page, stored = show(), '[["Signal"],["Cardiac"],[],["Unknown"]]'
    key = "icaneuro-labels-d1cddc1d47"  # what that version called this result
    page.evaluate("([key, stored]) => localStorage.setItem(key, stored)", [key, stored])
    press(show(), "xjjn")
    assert labels(show()) == ["signal?", "cardiac", "noise", "unknown"]
    assert page.evaluate("key => localStorage.getItem(key)", key) == stored


@pytest.mark.parametrize(("menu", "typed"), [("#verdict-filter", "unr"), ("#label-filter", "sun")])
def test_typing_in_a_filter_labels_nothing(show, menu, typed):
    page = show()
    page.focus(menu)
    press(page, typed)
    assert page.input_value(menu) != "all"
    assert page.inner_text("#progress") == "0 of 4 labelled"
    press(page, ["Escape", "n"])
    assert page.inner_text("#progress") == "1 of 4 labelled"


@pytest.mark.parametrize("size", [(1366, 768), (390, 740), (740, 330)])
@pytest.mark.parametrize("key", ["n", "Enter", "Space"])
def test_a_key_labels_nothing_once_the_map_has_scrolled_away(show, size, key):
    page = show()
    page.set_viewport_size({"width": size[0], "height": size[1]})
    page.focus('[data-group="noise"]')
    page.locator("#stack").evaluate("below => below.scrollIntoView()")
    page.keyboard.press(key)
    assert page.inner_text("#progress") == "0 of 4 labelled"
    page.keyboard.press(key)
    assert page.inner_text("#progress") == "1 of 4 labelled"


@pytest.mark.parametrize("key", ["n", "a", "Enter"])
def test_a_held_key_labels_once(show, key):
    page = show()
    page.focus('[data-group="noise"]')
    press(page, "")
    for _ in range(4):
        page.keyboard.down(key)
    assert page.inner_text("#progress") == "1 of 4 labelled"


def test_a_saved_file_keeps_the_unreviewed_apart_from_the_unknown(show, tmp_path):
    page = show()
    press(page, "jun")
    path = save(page, tmp_path)
    assert read_labels(path).labels == {1: [], 2: ["Unknown"], 3: ["Unclassified noise"], 4: []}
    page.evaluate("localStorage.clear()")
    load(show(), path)
    assert labels(page) == ["signal?", "unknown", "noise", ""]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Cancel", ["cardiac", "noise?", "", ""]),
        ("Keep mine", ["cardiac", "noise", "signal", "signal"]),
        ("Replace mine", ["signal", "noise", "signal", "signal"]),
    ],
)
def test_loading_over_labels_asks_first(show, tmp_path, answer, expected):
    page = show()
    press(page, "2")
    (tmp_path / "fix.txt").write_text("[2]")
    load(page, tmp_path / "fix.txt", answer)
    assert labels(page) == expected


def test_suggestions_are_accepted_only_for_the_rows_shown(show):
    page = show()
    page.select_option("#verdict-filter", "reliable")
    page.get_by_role("button", name="Accept 2 suggestions").click()
    page.select_option("#verdict-filter", "all")
    assert labels(page) == ["signal", "movement", "", ""]


def test_the_page_reads_every_example_file_as_denoising_does(show, tmp_path, monkeypatch):
    examples = json.loads((LABEL_FILES / "expected.json").read_text())
    monkeypatch.setattr(pages, "fingerprint", lambda _: examples["decomposition"]["fingerprint"])
    page = show(made_up(order=examples["decomposition"]["order"]))
    for name, expected in examples["files"].items():
        page.evaluate("localStorage.clear(); dispatchEvent(new Event('storage'))")
        message = load(page, LABEL_FILES / name)
        assert ("not loaded" in message) == ("refused" in expected), message
        if "refused" in expected:
            assert ("another decomposition" in message) == (expected["refused"] == "foreign"), name
            assert page.locator("#table .label").count() == 0
            continue
        assert ("check that it is this one" not in message) == expected["fingerprint"], name
        rows = page.eval_on_selector_all(
            "#table tbody tr",
            "rows => rows.map(row => row.querySelector('.label') ?? {title: '', className: ''})"
            ".map(label => [label.title, label.className])",
        )
        assert [n for n, (_, kind) in enumerate(rows, 1) if "noise" in kind] == expected["noise"]
        for number, names in expected["labels"].items():
            assert rows[int(number) - 1][0] == ", ".join(names), name
