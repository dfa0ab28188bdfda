import numpy as np

from icaneuro.stages.folders import LARGE_BYTES, Folders, kept


def test_large_and_small_arrays_come_back_in_their_places(tmp_path):
    rng = np.random.default_rng(0)
    large = rng.standard_normal((LARGE_BYTES // 80 + 1, 10))
    value = [large[:2].copy(), large, "text", large.T + 1, *(large + n for n in range(10))]
    Folders(tmp_path, tmp_path, tmp_path).keep(value)
    assert len(list(tmp_path.glob("*.array"))) == 12
    for found, given in zip(kept(tmp_path), value, strict=True):
        np.testing.assert_array_equal(found, given)
