import zlib
from base64 import b64decode

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from icaneuro.report.packing import KEPT, LEVELS, ZERO, pack_map


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 1000), st.floats(0.5, 30), st.sampled_from([1e-4, 1, 1e4]))
def test_a_packed_map_keeps_its_threshold_exactly_and_its_values_closely(seed, cut, unit):
    values = unit * np.random.default_rng(seed).laplace(0, 2, 500)
    kept = np.abs(values) > cut * unit
    packed = pack_map(values, kept, step=0.1)
    codes = np.frombuffer(zlib.decompress(b64decode(packed["codes"])), np.uint8).astype(int)
    sizes = np.geomspace(packed["least"], packed["most"], LEVELS)
    table = np.concatenate([(np.arange(KEPT) - ZERO) * packed["step"], sizes, -sizes])

    assert ((codes >= KEPT) == kept).all()
    np.testing.assert_allclose(table[codes][kept], values[kept], rtol=0.03)
    np.testing.assert_allclose(table[codes][~kept], values[~kept], atol=unit * max(cut, 2) / 50)
