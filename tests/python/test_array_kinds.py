"""What the array functions take, give back and refuse."""

import numpy as np
import pyarrow as pa
import pytest

import warpkey as wk
from numpy_reference import assert_same

VALUES = [3, 1, 1, 2]
# A call on VALUES as int32, and its results with their types.
CALLS = {
    "sort": (lambda x: [wk.sort(x)], [([1, 1, 2, 3], "int32")]),
    "argsort": (lambda x: [wk.argsort(x)], [([1, 2, 3, 0], "int64")]),
    "sort_pairs": (lambda x: wk.sort_pairs(x, x > 1), [([1, 1, 2, 3], "int32"), ([False, False, True, True], "bool")]),
    "top_k": (lambda x: wk.top_k(x, 2), [([3, 2], "int32"), ([0, 3], "int64")]),
    "inclusive_scan": (lambda x: [wk.inclusive_scan(x)], [([3, 4, 5, 7], "int32")]),
    "exclusive_scan": (lambda x: [wk.exclusive_scan(x)], [([0, 3, 4, 5], "int32")]),
    "copy_if": (lambda x: [wk.copy_if(x, x > 1), wk.copy_if(x, ">", 9)], [([3, 2], "int32"), ([], "int32")]),
    "gather": (lambda x: [wk.gather(x, x)], [([2, 1, 1, 1], "int32")]),
    "run_length_encode": (wk.run_length_encode, [([3, 1, 2], "int32"), ([1, 2, 1], "int64")]),
    "distinct_by_key": (lambda x: wk.distinct_by_key(x > 1, x), [([True, False], "bool"), ([3, 1], "int32")]),
    "reduce_by_key": (lambda x: wk.reduce_by_key(x, x), [([3, 1, 2], "int32"), ([3, 2, 2], "int64")]),
    "any by key": (lambda x: wk.reduce_by_key(x, x > 1, "any")[1:], [([True, False, True], "bool")]),
    "no keys": (lambda x: wk.reduce_by_key(x[:0], x[:0]), [([], "int32"), ([], "int64")]),
    "strided": (lambda x: [wk.sort(x[::3]), wk.unique_consecutive(x[1:])], [([2, 3], "int32"), ([1, 2], "int32")]),
}


def describe(array):
    return array.tolist(), str(array.dtype).removeprefix("torch.")


def assert_same_kind(results, source):
    for result in results:
        assert (type(result), result.__dlpack_device__()) == (type(source), source.__dlpack_device__())


@pytest.mark.parametrize(("call", "expected"), CALLS.values(), ids=CALLS)
def test_results_are_of_the_inputs_library(library, call, expected):
    place, _ = library
    source = place(np.array(VALUES, "int32"))
    results = call(source)
    assert [describe(result) for result in results] == expected
    assert_same_kind(results, source)
    assert source.tolist() == VALUES


@pytest.mark.parametrize(("call", "expected"), CALLS.values(), ids=CALLS)
def test_numpy_results_are_new_and_writable(call, expected):
    source = np.array(VALUES, "int32")
    source.flags.writeable = False
    results = call(source)
    assert [describe(result) for result in results] == expected
    assert all(result.flags.writeable and not np.shares_memory(result, source) for result in results)
    assert source.tolist() == VALUES


def test_points_of_each_library(library):
    place, _ = library
    cloud = place(np.array([[1, 1, 1, 9], [7, 7, 7, 9], [2, 3, 2, 9]], "float32"))
    results = wk.voxel_downsample(cloud[:, :3], 4, return_counts=True, return_inverse=True)
    expected = [([[1.5, 2, 1.5], [7, 7, 7]], "float32"), ([2, 1], "int64"), ([0, 1, 0], "int64")]
    assert [describe(result) for result in results] == expected
    assert_same_kind(results, cloud)
    assert wk.voxel_downsample(cloud[:, :3].T, 4, "first").tolist() == [[1, 7, 2]]
    assert tuple(wk.voxel_downsample(cloud[:0, :3], 4).shape) == (0, 3)


def test_totals_past_32_bits_survive_in_each_library(library):
    place, _ = library
    values = place(np.array([2 * 10**9] * 2, "int32"))
    assert wk.reduce_by_key(values, values)[1].tolist() == [wk.sum(values)] == [4 * 10**9]


def test_columns_give_columns(device):
    result = wk.sort(wk.Table({"v": pa.array([9, 3, 1, 2]).slice(1)}, device=device)["v"])
    assert (result.device, result.to_pylist()) == (device, [1, 2, 3])


@pytest.mark.parametrize("values", [[3, 1, 2], pa.array([9, 3, 1, 2]).slice(1), np.array([2, 1, 3], ">i8")[::-1]])
def test_other_host_inputs_give_numpy(values):
    result = wk.sort(values)
    assert type(result) is np.ndarray
    assert_same(result, np.array([1, 2, 3]))


def test_an_empty_list_needs_no_type():
    assert (wk.sort([]).tolist(), wk.sum([])) == ([], 0)


def test_short_results_give_back_their_room(device):
    keys = wk.Table({"k": np.arange(500_000) // 250_000}, device=device)["k"]
    results = [wk.copy_if(keys, ">", 1), *wk.run_length_encode(keys), *wk.distinct_by_key(keys, keys)]
    assert [len(result) for result in results] == [0, 2, 2, 2, 2]
    assert all(result._values.data[1] < 10_000 for result in results)


def test_keys_and_values_share_a_device(gpu):
    with pytest.raises(wk.InvalidArgumentError, match="keys are on cuda:0, but the values are on cpu"):
        wk.sort_pairs(wk.Table({"k": [1]}, device=gpu)["k"], np.ones(1))


VALUE, TYPE = wk.InvalidArgumentError, wk.UnsupportedTypeError
BAD_CALLS = {
    "matrix": (lambda put: wk.sort(np.zeros((2, 2))), VALUE, r"'data'.*one-dimensional.*\(2, 2\)"),
    "float16 keys": (lambda put: wk.sort(put(np.zeros(1, "float16"))), TYPE, "must hold.*float32"),
    "strings": (lambda put: wk.sum(put(np.array(["a"]))), TYPE, "values must hold.*not string"),
    "times": (lambda put: wk.max(put(np.zeros(1, "M8[s]"))), TYPE, "timestamp"),
    "dictionary": (lambda put: wk.sort(put(pa.array([5]).dictionary_encode())), TYPE, "dictionary"),
    "nulls": (lambda put: wk.sum(put(np.ma.array([1, 2], mask=[0, 1]))), VALUE, "values holds nulls"),
    "empty extreme": (lambda put: wk.argmin(put(np.zeros(0))), VALUE, "empty"),
    "short values": (lambda put: wk.sort_pairs(put([1, 2]), put([1])), VALUE, "2 keys, but 1 values"),
    "short mask": (lambda put: wk.copy_if(put([1, 2]), [True]), VALUE, "mask"),
    "integer mask": (lambda put: wk.copy_if(put([1]), [1]), TYPE, "mask must hold booleans"),
    "mask and bound": (lambda put: wk.copy_if(put([1]), [True], 3), VALUE, "bound"),
    "no bound": (lambda put: wk.copy_if(put([1]), ">"), TYPE, "bound must be"),
    "huge bound": (lambda put: wk.count_if(put([1]), "<", 2**64), VALUE, "bound does not fit"),
    "bad test": (lambda put: wk.count_if(put([1]), "=", 1), VALUE, "test must be one of <, <="),
    "bad op": (lambda put: wk.reduce(put([1]), 0, "sum"), VALUE, "op must be one of plus"),
    "bits of floats": (lambda put: wk.inclusive_scan(put([1.0]), "bit_or"), TYPE, "floats"),
    "init too large": (lambda put: wk.exclusive_scan(put(np.ones(1, "int8")), 300), VALUE, "init"),
    "index past the end": (lambda put: wk.gather(put([1]), [1]), VALUE, "ind"),
    "negative index": (lambda put: wk.gather(put([1]), [-1]), VALUE, "ind"),
    "float indices": (lambda put: wk.gather(put([1]), [0.0]), TYPE, "indices must hold"),
    "negative k": (lambda put: wk.top_k(put([1]), -1), VALUE, "k must not be negative"),
    "fractional limit": (lambda put: wk.sort({"a": put([1])}, "a", limit=1.5), TYPE, "limit must be an integer"),
    "direction as text": (lambda put: wk.sort(put([1]), descending="no"), TYPE, "descending must be True or False"),
    "too many flags": (lambda put: wk.sort({"a": put([1])}, "a", [True, False]), VALUE, "descending has 2 flags"),
    "table without by": (lambda put: wk.sort({"a": put([1])}), VALUE, "by must name"),
    "unknown key": (lambda put: wk.sort({"a": put([1])}, "b"), wk.UnknownColumnError, "'b'"),
    "array with device": (lambda put: wk.argsort(put([1]), device="cpu"), VALUE, "only to tables"),
}


@pytest.mark.parametrize(("call", "error", "message"), BAD_CALLS.values(), ids=BAD_CALLS)
def test_bad_arguments(put, call, error, message):
    with pytest.raises(error, match=message):
        call(put)
