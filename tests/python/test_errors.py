"""Bad input raises a typed exception that names its cause."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import warpkey as wk

DATA = {"k": [1, 1], "text": ["a", "b"], "big": [2**62, 2**62]}
VALUE = (wk.InvalidArgumentError, ValueError)
KEY = (wk.UnknownColumnError, KeyError)
TYPE = (wk.UnsupportedTypeError, TypeError)
OVERFLOW = (wk.ResultOverflowError, OverflowError)

CASES = {
    "unknown key": (lambda t: wk.distinct(t, "missing"), KEY, "missing"),
    "unknown group key": (lambda t: wk.group_by(t, "missing"), KEY, "^no column is named 'missing'.*'text'"),
    "unknown input": (lambda t: wk.group_by(t, "k", {"n": ("missing", "sum")}), KEY, "missing"),
    "unknown item": (lambda t: t["missing"], KEY, "missing"),
    "no keys": (lambda t: wk.distinct(t, []), VALUE, "on names no column"),
    "repeated key": (lambda t: wk.group_by(t, ["k", "k"]), VALUE, "by names a column twice"),
    "key by number": (lambda t: wk.distinct(t, [0]), TYPE, "on: column names must be strings"),
    "bad keep": (lambda t: wk.distinct(t, keep="all"), VALUE, "keep must be one of first, last, any, none"),
    "bad order": (lambda t: wk.group_by(t, "k", order=None), VALUE, "order must be one of"),
    "bad device": (lambda t: t.to("gpu"), VALUE, "device must be"),
    "bad function": (lambda t: wk.group_by(t, "k", {"n": ("k", "avg")}), VALUE, r"aggs\['n'\].*mean.*'avg'"),
    "aggs as a list": (lambda t: wk.group_by(t, "k", [("k", "sum")]), TYPE, "aggs must map"),
    "function alone": (lambda t: wk.group_by(t, "k", {"big": "sum"}), TYPE, "pair"),
    "input by number": (lambda t: wk.group_by(t, "k", {"n": (0, "sum")}), TYPE, r"aggs\['n'\]: column names"),
    "table as an array": (np.asarray, TYPE, "not an array"),
    "sum of nothing": (lambda t: wk.group_by(t, "k", {"total": (None, "sum")}), VALUE, "total"),
    "result named as a key": (lambda t: wk.group_by(t, "text", {"text": (None, "count")}), VALUE, "text"),
    "sum of strings": (lambda t: wk.group_by(t, "k", {"n": ("text", "sum")}), TYPE, "string"),
    "overflow": (lambda t: wk.group_by(t, "k", {"big_sum": ("big", "sum")}), OVERFLOW, "big"),
    "short column": (lambda t: t.with_column("short", [1]), VALUE, "short"),
    "short mask": (lambda t: t.filter([True]), VALUE, "mask"),
    "integer mask": (lambda t: t.filter([1, 0]), TYPE, "mask"),
    "index past the end": (lambda t: t.take([2]), VALUE, "ind"),
    "float indices": (lambda t: t.take([0.0]), TYPE, "ind"),
}


@pytest.mark.parametrize(("call", "types", "message"), CASES.values(), ids=CASES)
def test_bad_arguments(device, call, types, message):
    table = wk.Table(DATA, device=device)
    ours, built_in = types
    with pytest.raises(ours, match=message) as raised:
        call(table)
    assert isinstance(raised.value, built_in)
    assert pa.table(wk.distinct(table)).to_pydict() == DATA


BAD_COLUMNS = {
    "map type": (pa.array([[("a", 1)]], pa.map_(pa.string(), pa.int8())), TYPE),
    "fixed-size list type": (pa.array([[1]], pa.list_(pa.int8(), 1)), TYPE),
    "complex": (np.zeros(1, complex), TYPE),
    "long double": (np.zeros(1, np.longdouble), TYPE),
    "years apart": (np.zeros(1, "m8[Y]"), TYPE),
    "far date": (np.array([2**32], "M8[D]"), VALUE),
    "a string": ("a", TYPE),
    "a scalar": (5, TYPE),
    "mixed list": ([1, "a"], VALUE),
    "huge integer": ([2**70], VALUE),
    "matrix": (np.zeros((1, 1)), VALUE),
    "no dimension": (np.array(1), VALUE),
    "too long": ([1, 2], VALUE),
}


@pytest.mark.parametrize(("values", "types"), BAD_COLUMNS.values(), ids=BAD_COLUMNS)
def test_bad_columns_are_named(device, values, types):
    with pytest.raises(types[0], match="culprit"):
        wk.distinct({"k": [1], "culprit": values}, device=device)


@pytest.mark.parametrize("data", [None, [1], np.arange(2), pa.array([1]), pa.chunked_array([[1]])], ids=type)
def test_what_is_not_a_table(data):
    with pytest.raises(wk.UnsupportedTypeError, match="expected an Arrow table"):
        wk.distinct(data)


def test_repeated_column_names():
    with pytest.raises(wk.InvalidArgumentError, match="more than one column is named 'k'"):
        wk.distinct(pa.table([[1], [2]], names=["k", "k"]))


def test_mixed_devices_need_a_device(gpu):
    mixed = {"here": [1, 1], "there": wk.Table({"x": [2, 2]}, device=gpu)["x"]}
    with pytest.raises(wk.InvalidArgumentError, match="'there' is on cuda:0, but 'here' is on cpu"):
        wk.distinct(mixed)
    assert wk.distinct_count(mixed, device=gpu) == 1


def test_absent_gpu():
    with pytest.raises(wk.DeviceError):
        wk.distinct(DATA, device=f"cuda:{wk.cuda_device_count()}")


OUT_OF_MEMORY = """
import resource, sys, numpy, warpkey
table = warpkey.Table({"text": ["x" * 2**24]}, device=sys.argv[1])
if table.device == "cpu":  # Whatever the system's overcommit policy is.
    resource.setrlimit(resource.RLIMIT_AS, (2**39, 2**39))
try:
    table.take(numpy.zeros(2**16, int))
except warpkey.OutOfMemoryError as error:
    print(isinstance(error, MemoryError), len(table.take([0, 0])))
"""


def test_a_terabyte_result_runs_out_of_memory(device):
    assert subprocess.check_output([sys.executable, "-c", OUT_OF_MEMORY, device], text=True) == "True 2\n"


def int32s(*values):
    return pa.py_buffer(np.array(values, np.int32))


MALFORMED = {
    "offsets": lambda: pa.Array.from_buffers(pa.string(), 2, [None, int32s(0, 10**9, 3), pa.py_buffer(b"abc")]),
    "the end at 2": lambda: pa.Array.from_buffers(
        pa.list_(pa.int64()), 2, [None, int32s(0, 9, 2)], children=[pa.array([1, 2])]
    ),
    "view": lambda: pa.Array.from_buffers(pa.string_view(), 1, [None, int32s(20, 0, 0, 1), pa.py_buffer(bytes(20))]),
    "out of range": lambda: pa.DictionaryArray.from_arrays([0, 5], ["a"], safe=False),
}


@pytest.mark.parametrize("cause", MALFORMED)
def test_malformed_arrow_is_refused(cause, device):
    values = MALFORMED[cause]()
    with pytest.raises(wk.InvalidArgumentError, match=cause):
        wk.sort({"k": np.zeros(len(values)), "v": values}, "k", device=device)
