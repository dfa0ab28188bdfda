import re

import pytest

from icaneuro.report.methods import methods
from icaneuro.report.references import cited_in
from tests.report.made_up import amended, as_group, made_up

CASES = [
    ({}, ["Marchenko", "orthogonality", "two gammas", "below 0.0078 Hz"], ["smoothed", "FastICA"]),
    ({"order": 4, "threshold": 3}, ["set to 4", "|z| = 3"], ["Marchenko", "mixture"]),
    ({"order": [4, 8]}, ["set to 4"], ["Marchenko"]),
    ({"order": 0.9}, ["90% of the variance"], ["Marchenko"]),
    ({"order": "laplace"}, ["Minka"], ["Marchenko"]),
    ({"ica": {"algorithm": "fastica", "contrast": "skew"}}, ["FastICA", "skew"], ["Infomax"]),
    ({"ica": {"algorithm": "extended-infomax", "orthogonal": False}}, ["Lee"], ["orthogonal"]),
    ({"ica": {"resampling": "bootstrap", "seed": 7}}, ["bootstrap", "seed 7"], ["random starts"]),
    ({"clean": {"high_pass_hz": None, "smoothing_fwhm_mm": 6}}, ["6 mm FWHM"], ["Hz"]),
    ({"denoise": {"mode": "aggressive"}}, ["label files", "aggressive regression"], ["rules"]),
]


@pytest.mark.parametrize(("settings", "present", "absent"), CASES)
def test_the_paragraph_says_what_ran_and_lists_what_it_cites(settings, present, absent):
    text = methods(amended(made_up(), settings=settings))
    assert [word for word in present + absent if word in text] == present
    assert len(cited_in(text)) == len(re.findall(r", (?:19|20)\d\d[;)]", text))


def test_the_paragraph_gives_the_counts_of_what_happened():
    text = methods(amended(made_up(), confounds=["csf", "rot_x"], censored_volumes=[5]))
    for fact in (
        "2 leading volumes",
        "2 confounds (csf, rot_x)",
        "1 censored volume",
        "8 restarts",
    ):
        assert fact in text


def test_a_group_has_its_own_order_halves_and_subject_maps():
    text = methods(amended(as_group(made_up()), settings={"group": {"subject_maps": "gig-ica"}}))
    assert "held-out subjects" in text and "halves of the subjects" in text
    assert "Du and Fan" in text and "dual regression" not in text
