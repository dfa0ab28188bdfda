import numpy as np
import pytest
from scipy import stats
from sklearn.decomposition import PCA

import icaneuro


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_variance_divides_by_the_number_of_samples():
    assert icaneuro.pca([[1, 3]]).variances == pytest.approx([1])
    np.testing.assert_allclose(icaneuro.whiten([1, 3]).scores, [[-1, 1]])
    np.testing.assert_allclose(icaneuro.centre([1, 3]), [-1, 1])


def test_pca_is_scikit_learns(rng):
    x = rng.normal(size=(4, 4)) @ rng.normal(size=(4, 500)) + 3
    ours, theirs = icaneuro.pca(x, 3), PCA(3).fit(x.T)
    np.testing.assert_allclose(ours.variances, theirs.explained_variance_ * 499 / 500)
    np.testing.assert_allclose(abs(ours.scores), abs(theirs.transform(x.T).T), atol=1e-9)
    np.testing.assert_allclose(np.cov(icaneuro.whiten(x).scores, ddof=0), np.eye(4), atol=1e-9)


def test_kurtosis_is_scipys(rng):
    x = rng.laplace(size=(2, 300))
    np.testing.assert_allclose(icaneuro.excess_kurtosis(x), stats.kurtosis(x, axis=1))


@pytest.mark.parametrize("law", [stats.gamma(60), stats.gennorm(2.4), stats.gennorm(1.7)])
def test_negentropy_is_close_to_the_true_one_near_a_gaussian(law):
    quantiles = (np.arange(20_000) + 0.5) / 20_000
    true = stats.norm(scale=law.std()).entropy() - law.entropy()
    assert icaneuro.negentropy(law.ppf(quantiles)) == pytest.approx(true, rel=0.35)
    assert icaneuro.negentropy(stats.norm.ppf(quantiles)) < 1e-7


@pytest.mark.parametrize("r", [0, 0.3, 0.8])
def test_mutual_information_of_gaussians_follows_from_their_correlation(rng, r):
    pair = rng.multivariate_normal([0, 5], [[1, r], [r, 1]], 20_000).T
    assert icaneuro.mutual_information(*pair) == pytest.approx(-np.log(1 - r**2) / 2, abs=0.015)


def test_matching_allows_for_sign_scale_and_order(rng):
    x = rng.normal(size=(3, 100))
    pairs = icaneuro.match(x, [-2 * x[2], 5 * x[0] + 1, x[1]])
    assert list(pairs.second) == [1, 2, 0]
    np.testing.assert_allclose(pairs.r, [1, 1, -1])


def test_gain_and_amari_index_measure_what_leaks(rng):
    mixing = rng.normal(size=(2, 2))
    perfect = [[0, -3], [2, 0]] @ np.linalg.inv(mixing)
    np.testing.assert_allclose(icaneuro.gain_matrix(perfect, mixing), [[0, 1], [1, 0]], atol=1e-12)
    assert icaneuro.amari_index(perfect, mixing) == pytest.approx(0, abs=1e-12)
    assert icaneuro.amari_index(np.eye(2), np.ones((2, 2))) == 1
    assert icaneuro.amari_index(np.eye(2), [[1, 0.2], [0, 1]]) == pytest.approx(0.1)


def test_stability_is_high_only_for_the_source_that_recurs(rng):
    estimates = rng.normal(size=(6, 2, 2000))
    estimates[:, 0] = rng.choice([-2, 1], (6, 1)) * estimates[0, 0] + 7
    estimates[:, 1] += estimates[0, 1].copy()
    stability = icaneuro.stability(estimates).stability
    assert stability[0] > 0.95 and 0.4 < stability[1] < 0.65


def test_a_constant_row_has_no_kurtosis():
    with pytest.raises(icaneuro.InputError, match="constant"):
        icaneuro.excess_kurtosis([[1, 2, 3], [2, 2, 2]])
