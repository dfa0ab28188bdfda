import html
from pathlib import Path

import numpy as np
import pytest
from fsl.data import fixlabels

from icaneuro.config.model import Report
from icaneuro.io.labels import read_labels
from icaneuro.io.results import fingerprint
from icaneuro.report.pages import render
from tests.report.made_up import made_up

AROMA = Path(__file__).parents[3] / "shared/data/melodic/classified_motion_ICs.txt"


def press(page, keys):
    page.locator("#review").evaluate("section => section.scrollIntoView()")
    for key in keys:
        page.keyboard.press(key)


def labels(page):
    cells = page.locator("#table tbody tr:visible td:last-child")
    return [text.lower() for text in cells.all_inner_texts()]


def save(page, folder):
    with page.expect_download() as waiting:
        page.click("#save")
    path = folder / waiting.value.suggested_filename
    waiting.value.save_as(path)
    return path


def load(page, path):
    page.set_input_files("#label-file", path)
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
    folder, names, listed = fixlabels.loadLabelFile(path, returnIndices=True)
    assert (Path(folder).name, listed, names[2]) == ("sub-01_task-rest.ica", noise, ["Unknown"])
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
        ("", "empty"),
        ("2,9", "component 9"),
        ("0,1", "component 0"),
        ("onset\tduration\n1.5\t2\n3.5\t2\n", "not a component number"),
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
