import numpy as np
import pytest
from nilearn.connectome import ConnectivityMeasure
from sklearn.covariance import EmpiricalCovariance

from icaneuro.core.arrays import centre, unit_rows
from icaneuro.core.group import subject
from icaneuro.core.group.pooling import stream_pca
from icaneuro.core.products import correlate


def test_streaming_pca_captures_what_an_exact_one_does():
    rng = np.random.default_rng(0)
    maps = rng.standard_normal((10, 800)) * np.geomspace(1, 0.3, 10)[:, None]
    parts = rng.standard_normal((30, 25, 10)) @ maps + rng.standard_normal((30, 25, 800))
    stack = parts.reshape(-1, 800)
    found = stream_pca(parts.astype(np.float32), 20, 800)
    exact = (np.linalg.svd(stack, compute_uv=False)[:10] ** 2).sum()
    assert ((stack @ unit_rows(found.scores[:10]).T) ** 2).sum() > 0.999 * exact
    assert found.total == pytest.approx((stack**2).sum() / 800, rel=1e-5)


def test_dual_regression_is_two_least_squares_fits():
    rng = np.random.default_rng(0)
    data, maps = centre(rng.standard_normal((500, 40))).T, rng.random((3, 500))
    courses = subject.time_courses(data, np.ones(data.shape[1]), centre(maps))
    first = np.linalg.lstsq(np.column_stack([*maps, np.ones(500)]), data.T)[0][:3].T
    np.testing.assert_allclose(courses, first, atol=1e-10)
    second = np.linalg.lstsq(first / first.std(axis=0), data)[0]
    np.testing.assert_allclose(subject.map_filters(courses) @ data, second, atol=1e-10)


def test_guided_maps_are_less_mixed_than_their_references():
    rng = np.random.default_rng(0)
    own = rng.laplace(size=(4, 8000)) ** 3
    own /= own.std(axis=1, keepdims=True)
    references = own + 0.4 * np.roll(own, 1, axis=0) + rng.standard_normal(own.shape)
    scores = rng.standard_normal((6, 6)) @ np.vstack([own, rng.standard_normal((2, 8000))])
    regressed = references @ np.linalg.pinv(scores) @ scores
    guided = subject.guided_unmixing(scores, references) @ scores
    assert (
        1 - correlate(guided, own).diagonal() < 0.6 * (1 - correlate(regressed, own).diagonal())
    ).all()


def test_partial_correlation_is_nilearns():
    rng = np.random.default_rng(0)
    courses = rng.standard_normal((200, 5)) @ rng.standard_normal((5, 5))
    measure = ConnectivityMeasure(
        EmpiricalCovariance(), kind="partial correlation", standardize=False
    )
    found = subject.partial_correlation(np.corrcoef(courses.T))
    np.testing.assert_allclose(found, measure.fit_transform([courses])[0], atol=1e-9)
    assert np.isnan(subject.partial_correlation(np.ones((2, 2)))).all()
