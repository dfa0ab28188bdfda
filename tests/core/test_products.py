import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from icaneuro.core.parallel import using_cores
from icaneuro.core.products import correlate, product


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.integers(1, 5), st.integers(3, 70_000))
def test_blocked_products_are_numpys_on_any_number_of_cores(rows, columns, voxels):
    rng = np.random.default_rng(voxels)
    first, second = (rng.normal(100, 1, (n, voxels)).astype(np.float32) for n in (rows, columns))
    weights, mean = rng.standard_normal((3, rows)), first.mean(axis=1)
    r, scores = correlate(first, second), product(weights, first, mean)
    np.testing.assert_allclose(r, np.corrcoef(first, second)[:rows, rows:], atol=1e-4)
    np.testing.assert_allclose(scores, weights @ (first - mean[:, None]), atol=1e-4)
    with using_cores(3):
        assert np.array_equal(correlate(first, second), r)
        assert np.array_equal(product(weights, first, mean), scores)


def test_a_constant_row_correlates_with_nothing():
    assert correlate(np.ones((1, 10)), np.arange(10.0)[None]) == 0
