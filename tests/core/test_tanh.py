import numpy as np
import pytest

from icaneuro.core.ica.tanh import tanh_and_logcosh, tanh_in_place

VALUES = np.array([np.linspace(-12, 12, 10_001), np.geomspace(1e-20, 1e20, 10_001)])


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-7), (np.float32, 1e-6)])
def test_tanh_and_its_slope_are_numpys(dtype, error):
    y = VALUES.astype(dtype)
    slopes = tanh_in_place(y)
    np.testing.assert_allclose(y, np.tanh(VALUES), rtol=error, atol=1e-15)
    np.testing.assert_allclose(slopes, (1 - np.tanh(VALUES) ** 2).sum(axis=1), rtol=1e-4)


def test_log_cosh_is_summed_without_overflow():
    values = np.random.default_rng(0).laplace(size=(3, 1001)) * [[0.3], [1], [100]]
    y = values.astype(np.float32)
    expected = (np.logaddexp(values, -values) - np.log(2)).sum(axis=1)
    np.testing.assert_allclose(tanh_and_logcosh(y), expected, rtol=1e-5)
    np.testing.assert_allclose(y, np.tanh(values), atol=1e-6)
