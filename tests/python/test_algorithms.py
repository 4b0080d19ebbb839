"""The by-key operators, against NumPy."""

import numpy as np
from hypothesis import given

import warpkey as wk
from numpy_reference import assert_same, first_appearances, ranks
from strategies import PLAIN, pairs


@given(pairs())
def test_distinct_by_key_keeps_first_pairs(put, case):
    keys, values = case
    firsts, _ = first_appearances(ranks(keys))
    kept_keys, kept_values = wk.distinct_by_key(put(keys), put(values))
    assert_same(kept_keys, keys[firsts])
    assert_same(kept_values, values[firsts])


@given(pairs(PLAIN, ["int8", "int32"]))
def test_reduce_by_key_sums_in_order_of_appearance(put, case):
    keys, values = case
    firsts, groups = first_appearances(ranks(keys))
    found, totals = wk.reduce_by_key(put(keys), put(values))
    np.testing.assert_array_equal(found, keys[firsts], strict=True)
    assert_same(totals, np.array([values[groups == group].sum() for group in range(len(firsts))], "int64"))


def test_reduce_by_key_gives_plain_arrays_for_nulls_and_booleans(put):
    keys = put(np.array([9, 2, 9]))
    np.testing.assert_array_equal(wk.reduce_by_key(keys, put(np.array([1, 5, 3])), "var")[1], [2, np.nan])
    assert_same(wk.reduce_by_key(keys, put(np.array([True, True, False])), "all")[1], np.array([False, True]))


def test_large_arrays(put):
    random = np.random.default_rng(2)
    keys = random.permutation(np.arange(110_000) % 30_000) << 32
    values = random.integers(-3, 3, len(keys), "int32")
    assert_same(wk.distinct_by_key(put(keys), put(values))[1], values[first_appearances(keys)[0]])
