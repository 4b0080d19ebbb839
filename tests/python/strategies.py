"""Random tables and arrays, with few values so that keys repeat."""

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from arrow_samples import FLOATS, INTEGERS, SAMPLES

NUMBERS = [*INTEGERS, "float32", "float64"]
ORDERED = [*NUMBERS, "bool"]
PLAIN = [*ORDERED, "float16"]


@st.composite
def columns(draw, rows, samples):
    type_, values = draw(st.sampled_from(samples))
    skipped = draw(st.integers(0, 9))
    cells = draw(st.lists(st.sampled_from([*values, None]), min_size=rows + skipped, max_size=rows + skipped))
    cut = draw(st.none() | st.integers(0, len(cells)))
    chunks = [cells] if cut is None else [cells[:cut], cells[cut:]]
    return pa.chunked_array([pa.array(chunk, type_) for chunk in chunks]).slice(skipped)


@st.composite
def tables(draw, values=SAMPLES):
    """One to three key columns, and a column v."""
    rows = draw(st.integers(0, 40))
    keys = {name: draw(columns(rows, SAMPLES)) for name in "abc"[: draw(st.integers(1, 3))]}
    return pa.table({**keys, "v": draw(columns(rows, values))}), list(keys)


@st.composite
def arrays(draw, dtypes, size=None, min_size=0):
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [0, 1, 2, 100, limits.min, limits.min + 1, limits.max - 1, limits.max]
    else:
        values = [*FLOATS, -np.nan] if dtype.kind == "f" else [False, True]
    size = draw(st.integers(min_size, 70)) if size is None else size
    return np.array(draw(st.lists(st.sampled_from(values), min_size=size, max_size=size)), dtype)


@st.composite
def pairs(draw, key_dtypes=ORDERED, value_dtypes=PLAIN):
    keys = draw(arrays(key_dtypes))
    return keys, draw(arrays(value_dtypes, len(keys)))
