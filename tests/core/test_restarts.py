import numpy as np
import pytest
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

from icaneuro.core.arrays import unit_rows
from icaneuro.core.ica.matching import match
from icaneuro.core.ica.restarts import Restarts, consensus, most_automatic
from icaneuro.core.ica.solve import Method
from icaneuro.core.ica.stability import cluster, flatten
from icaneuro.core.ica.whitening import whiten
from icaneuro.core.parallel import using_cores
from icaneuro.errors import ConvergenceError, InputError


@pytest.fixture(scope="module")
def sources():
    """Four sparse sources, then four Gaussian ones."""
    rng = np.random.default_rng(0)
    return np.vstack([rng.laplace(size=(4, 8000)), rng.standard_normal((4, 8000))])


@pytest.fixture(scope="module")
def white(sources):
    return whiten(sources.astype(np.float32), 8).scores


def test_clusters_and_iq_follow_their_definitions():
    rng = np.random.default_rng(0)
    estimates = (np.eye(5) + 0.25 * rng.standard_normal((12, 5, 5))) * rng.choice(
        [-1, 1], (12, 5, 1)
    )
    rows = unit_rows(estimates.reshape(-1, 5))
    r = np.abs(rows @ rows.T)
    found = cluster(estimates)
    expected = AgglomerativeClustering(5, metric="precomputed", linkage="average").fit(1 - r)
    assert adjusted_rand_score(found.labels, expected.labels_) == 1
    for label, iq in enumerate(found.stability):
        own = found.labels == label
        within = r[own][:, own][~np.eye(own.sum(), dtype=bool)]
        assert iq == pytest.approx(within.mean() - r[own][:, ~own].mean())


def test_estimates_that_agree_are_drawn_as_one_dot():
    estimates = np.stack([np.eye(4), -np.eye(4)[::-1]])
    points = flatten(estimates, cluster(estimates))
    np.testing.assert_allclose(points[:4], points[4:][::-1], atol=1e-7)
    assert len(np.unique(points.round(5), axis=0)) == 4


@pytest.mark.parametrize("resampling", ["starts", "bootstrap", "both"])
def test_each_kind_of_restart_finds_the_sparse_sources_stable(sources, white, resampling):
    found = consensus(white, Method(), Restarts(8, 0, resampling))
    pairs = match(sources[:4], found.unmixing @ white)
    assert np.abs(pairs.r).min() > 0.99
    assert found.clustering.stability[pairs.second].min() > 0.9
    np.testing.assert_allclose(found.unmixing @ found.unmixing.T, np.eye(8), atol=1e-6)
    if resampling != "starts":
        assert np.delete(found.clustering.stability, pairs.second).max() < 0.9


def test_restarts_are_identical_on_any_number_of_cores(white):
    def on(cores):
        with using_cores(cores):
            return consensus(white, Method(), Restarts(7)).estimates

    np.testing.assert_array_equal(on(1), on(3))


def test_automatic_restarts_stop_early_when_all_agree(sources):
    assert consensus(whiten(sources[:4], 4).scores, Method(), Restarts(None)).attempted == 20


def test_automatic_restarts_stop_at_what_can_be_clustered():
    assert [most_automatic(order) for order in (40, 250, 300, 500)] == [100, 100, 80, 50]


def test_restarts_that_did_not_converge_are_left_out(white):
    found = consensus(white[:, :3000], Method(max_iterations=22), Restarts(12))
    assert 0 < len(found.estimates) < found.attempted == 12


def test_no_converged_restart_is_an_error(white):
    with pytest.raises(ConvergenceError, match="None of the 3"):
        consensus(white, Method(max_iterations=1, tolerance=1e-9), Restarts(3))


def test_restarts_on_thinned_samples_end_in_the_solution_of_all_samples(sources):
    white = whiten(np.repeat(sources[:4], 8, axis=1).astype(np.float32), 4).scores
    methods = Method(), Method(distinct_samples=24_000)
    plain, thinned = (consensus(white, method, Restarts(4)) for method in methods)
    assert np.abs(match(plain.unmixing @ white, thinned.unmixing @ white).r).min() > 0.99999


def test_more_estimates_than_can_be_clustered_are_refused_before_any_work():
    with pytest.raises(InputError, match="at most 625 restarts"):
        consensus(np.zeros((40, 10)), Method(), Restarts(1000))


def test_sparing_a_large_space_of_noise_finds_the_same_sources_and_leaves_it_unstable():
    rng = np.random.default_rng(1)
    true = np.vstack([rng.laplace(size=(6, 6000)), rng.standard_normal((20, 6000))])
    white = whiten((rng.standard_normal((26, 26)) @ true).astype(np.float32), 26).scores
    full, spared = (consensus(white, Method(distinct_samples=n), Restarts(6)) for n in (None, 6000))
    found = [match(true[:6], x.unmixing @ white) for x in (full, spared)]
    assert (np.abs(found[1].r) > np.abs(found[0].r) - 0.001).all()
    assert spared.clustering.stability[found[1].second].min() > 0.95
    noise = [
        np.delete(x.clustering.stability, pairs.second).mean()
        for x, pairs in zip((full, spared), found, strict=True)
    ]
    assert noise[1] <= noise[0]
