import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import icaneuro

pytestmark = pytest.mark.filterwarnings("error")

SIGNS = np.tile(np.array(list(product([-1.0, 1.0], repeat=2))).T, 250)
METHODS = [
    {},
    {"orthogonal": False},
    {"algorithm": "fastica"},
    {"contrast": "exp"},
    {"contrast": "kurtosis"},
    {"restarts": 4},
]


def rotation(degrees):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, -sin], [sin, cos]])


def recovery(found, truth):
    """Each true source's best |r| with a found one."""
    return np.abs(np.corrcoef(found, truth)[: len(found), len(found) :]).max(axis=0)


def three_kinds(seed, samples=5000):
    rng = np.random.default_rng(seed)
    sources = [rng.laplace(size=samples), rng.uniform(-1, 1, samples), rng.normal(size=samples)]
    return np.array(sources), (rng.normal(size=(3, 3)) + 2 * np.eye(3)) @ sources


@pytest.mark.parametrize("seed", range(4))
def test_the_sum_and_difference_of_two_sources_are_unmixed(seed):
    mixing = np.array([[1, 1], [1, -1]])
    found = icaneuro.ica(mixing @ SIGNS, seed=seed)
    # ICA leaves sign and order open, and the sources settle both.
    relabel = np.rint(SIGNS @ found.sources.T / SIGNS.shape[1])
    np.testing.assert_allclose(relabel @ found.unmixing @ [3, 1], [2, 1], atol=1e-4)
    np.testing.assert_allclose(relabel @ found.unmixing @ [1, 5], [3, -2], atol=1e-4)


def test_every_undo_angle_decorrelates_but_only_one_gives_independence():
    mixed = rotation(30) @ SIGNS
    for angle in range(0, 180, 15):
        assert np.cov(rotation(-angle) @ mixed)[0, 1] == pytest.approx(0, abs=1e-12)
    np.testing.assert_allclose(icaneuro.excess_kurtosis(mixed), -1.25)
    assert icaneuro.mutual_information(*rotation(-75) @ mixed) == pytest.approx(np.log(2))
    found = icaneuro.ica(mixed)
    angles = np.degrees(np.arctan2(found.unmixing[:, 1], found.unmixing[:, 0])) % 90
    np.testing.assert_allclose(angles, 30, atol=0.01)
    assert icaneuro.mutual_information(*found.sources) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_two_sines_are_recovered_by_ica_and_not_by_pca(seed):
    theta = np.linspace(0, 2 * np.pi, 1000, endpoint=False)
    sources = np.array([np.sin(2 * theta), np.sin(theta)])
    mixed = np.array([[2, 0.3], [2.73, 2.41]]) @ sources
    assert recovery(icaneuro.ica(mixed, seed=seed).sources, sources).min() > 0.999
    assert recovery(icaneuro.pca(mixed).scores, sources).max() < 0.9


def test_deflation_on_kurtosis_recovers_two_uniform_sources():
    sources = np.random.default_rng(0).uniform(-1, 1, (2, 5000))
    found = icaneuro.ica([[2, 3], [2, 1]] @ sources, contrast="kurtosis", deflation=True)
    assert found.converged and recovery(found.sources, sources).min() > 0.999


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_laplace_uniform_and_one_gaussian_source_are_recovered(method):
    sources, mixed = three_kinds(0)
    found = icaneuro.ica(mixed, **method)
    assert found.converged and found.identifiable.all()
    assert recovery(found.sources, sources).min() > 0.99
    assert (found.stability > 0.95).all() == ("restarts" in method)


def test_two_gaussian_sources_are_flagged_and_the_third_is_not():
    rng = np.random.default_rng(0)
    sources = np.vstack([rng.normal(size=(2, 5000)), rng.laplace(size=5000)])
    with pytest.warns(icaneuro.IdentifiabilityWarning, match="not identifiable"):
        found = icaneuro.ica(rng.normal(size=(3, 3)) @ sources)
    assert found.identifiable.sum() == 1
    assert recovery(found.sources[found.identifiable], sources)[2] > 0.99


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.integers(0, 10_000), st.sampled_from([2, 3]), st.sampled_from(METHODS[:5]))
def test_scaling_offsets_and_reordering_change_nothing(seed, order, method):
    rng, (_, mixed) = np.random.default_rng(seed), three_kinds(seed)
    rows, samples = rng.permutation(3), rng.permutation(mixed.shape[1])
    changed = (mixed + rng.normal(0, 100, (3, 1))) * 10 ** rng.uniform(-8, 8, (3, 1))
    first = icaneuro.ica(mixed, order, **method)
    second = icaneuro.ica(changed[rows][:, samples], order, **method)
    np.testing.assert_allclose(second.sources, first.sources[:, samples], atol=5e-3)


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_mixing_times_sources_plus_the_mean_is_the_data(method):
    mixed = three_kinds(1)[1] + [[5], [-3], [100]]
    found = icaneuro.ica(mixed, **method)
    np.testing.assert_allclose(found.mixing @ found.sources + found.mean[:, None], mixed)
    np.testing.assert_allclose(found.unmixing @ (mixed - found.mean[:, None]), found.sources, 1e-6)
    np.testing.assert_allclose(found.sources.var(axis=1), 1)


def test_fewer_sources_than_mixtures_are_found_beside_a_dead_channel():
    sources = three_kinds(2)[0][:2]
    mixed = np.vstack([[[1, 2], [3, 1], [1, 1]] @ sources, np.full(5000, 0.1)])
    found = icaneuro.ica(mixed.astype(np.float32), 2)
    assert recovery(found.sources, sources).min() > 0.999
    np.testing.assert_allclose(found.mixing @ found.sources + found.mean[:, None], mixed, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "options", "error", "words"),
    [
        (lambda x: x[[0, 1, 1]], {}, icaneuro.RankError, "rank 2"),
        (lambda x: x * 0, {}, icaneuro.RankError, "rank 0"),
        (lambda x: x, {"n_components": 4}, icaneuro.RankError, "rank 3"),
        (lambda x: x.T, {}, icaneuro.InputError, "transposed"),
        (lambda x: np.where(x > 5, np.nan, x), {}, icaneuro.InputError, "NaN"),
        (lambda x: x[0], {}, icaneuro.InputError, "2D"),
        (lambda x: x + 1j, {}, icaneuro.InputError, "real numbers"),
        (lambda x: x, {"algorithm": "jade"}, icaneuro.InputError, "algorithm.*fastica"),
        (lambda x: x, {"algorithm": "infomax", "deflation": True}, icaneuro.InputError, "fastica"),
        (lambda x: x, {"restarts": 3, "max_iterations": 1}, icaneuro.ConvergenceError, "converged"),
    ],
)
def test_what_cannot_work_is_refused_by_name(change, options, error, words):
    with pytest.raises(error, match=words):
        icaneuro.ica(change(three_kinds(0)[1]), **options)


def test_a_solver_that_runs_out_of_steps_says_so():
    with pytest.warns(icaneuro.ConvergenceWarning, match="did not converge"):
        assert not icaneuro.ica(three_kinds(0)[1], max_iterations=1).converged


def test_importing_the_package_imports_no_dependency():
    code = "import sys, icaneuro; sys.exit('numpy' in sys.modules or 'pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 6), st.integers(1, 4), st.sampled_from([300, 40_000]), st.booleans())
def test_mixtures_of_fewer_sources_are_refused_with_their_rank(rank, more, samples, single):
    rng = np.random.default_rng([rank, more])
    x = rng.standard_normal((rank + more, rank)) @ rng.laplace(size=(rank, samples))
    for call in (icaneuro.ica, icaneuro.whiten):
        with pytest.raises(icaneuro.RankError, match=f"rank {rank},"):
            call(x.astype(np.float32) if single else x)
