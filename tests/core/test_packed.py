import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from icaneuro.core.packed import pack
from icaneuro.core.products import along, product


@given(st.integers(0, 99), st.integers(-20, 20), st.sampled_from([np.int8, np.int16]))
def test_values_come_back_within_half_a_level_of_their_own_voxels_range(seed, power, levels):
    rng = np.random.default_rng(seed)
    values = (rng.standard_cauchy((7, 50)) * 10.0 ** (power + rng.uniform(-3, 3, 50))).astype("f4")
    level = np.abs(values).max(axis=0) / np.iinfo(levels).max
    assert (np.abs(pack(values, levels, axis=0)[:] - values) <= 0.51 * level).all()


@pytest.mark.filterwarnings("error")
def test_blank_and_missing_maps_stay_so():
    values = np.array([[0, 0, 0], [np.nan] * 3, [-127, 3, 64]], np.float32)
    np.testing.assert_array_equal(pack(values, np.int8, axis=-1)[:], values)


def test_products_of_packed_data_are_those_of_the_data():
    rng = np.random.default_rng(0)
    data, maps = (rng.standard_normal((rows, 9000), np.float32) for rows in (30, 4))
    packed, weights = pack(data, np.int16, axis=0), rng.standard_normal((4, 30))
    np.testing.assert_allclose(product(weights, packed), weights @ data, atol=2e-3)
    np.testing.assert_allclose(along(packed, maps), data @ maps.T, atol=2e-2)
