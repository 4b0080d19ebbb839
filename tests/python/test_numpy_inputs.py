"""Dicts of NumPy arrays and lists."""

import datetime as dt
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import warpkey as wk
from arrow_samples import INTEGERS


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS, "float16", "float32", "float64"])
def test_number_types_are_kept(device, dtype):
    result = wk.distinct({"k": np.array([1, 0, 1], dtype)}, device=device)["k"]
    assert result.type == pa.from_numpy_dtype(dtype)
    np.testing.assert_array_equal(result.to_numpy(), np.array([1, 0], dtype), strict=True)


CASES = {
    "every third": (np.arange(10, 17)[::3], [10, 13, 16]),
    "reversed": (np.arange(3)[::-1], [2, 1, 0]),
    "matrix column": (np.arange(6).reshape(3, 2).T[1], [1, 3, 5]),
    "broadcast": (np.broadcast_to(7, 5), [7]),
    "read-only": (np.frombuffer(b"\3\1\3", np.uint8), [3, 1]),
    "misaligned": (np.frombuffer(b"\0" + np.array([5, 6, 5]).tobytes(), np.int64, offset=1), [5, 6]),
    "record field": (np.array([(1, 5), (2, 6), (3, 5)], "i1,i4")["f1"], [5, 6]),
    "byte-swapped": (np.array([1, 256, 1], ">i4"), [1, 256]),
    "empty": (np.array([], np.int32), []),
    "any true byte": (np.array([2, 0, 1, 255], np.uint8).view(bool), [True, False]),
    "masked": (np.ma.array([1, 2, 3, 1], mask=[0, 1, 1, 0]), [1, None]),
    "masked, strided": (np.ma.array([1.0, 0, 2, 0, 3], mask=[0, 0, 1, 0, 0])[::2], [1.0, None, 3.0]),
    "masked, no mask": (np.ma.array([1, 2, 1]), [1, 2]),
    "masked strings": (np.ma.array(["a", "b", "c"], mask=[0, 1, 1]), ["a", None]),
    "unicode": (np.array(["é", "a\0b", "a\0c", "é"]), ["é", "a\0b", "a\0c"]),
    "bytes": (np.array([b"\0a", b"\0b", b"\0a"]), [b"\0a", b"\0b"]),
    "variable strings": (np.array(["a", None, "a"], np.dtypes.StringDType(na_object=None)), ["a", None]),
    "objects": (np.array(["a", None, "a"], object), ["a", None]),
    "months": (np.array(["2024-02", "NaT", "2024-02"], "M8[M]"), [dt.date(2024, 2, 1), None]),
    "hours": (np.array(["2024-02-01T05", "NaT"], ">M8[h]"), [dt.datetime(2024, 2, 1, 5), None]),
    "tens of milliseconds": (np.array([1, 1], "m8[10ms]"), [dt.timedelta(milliseconds=10)]),
    "days apart": (np.array([2, 9, 2], "m8[D]")[::2], [dt.timedelta(days=2)]),
    "list": ([3, None, 3], [3, None]),
    "range": (range(2), [0, 1]),
}


@pytest.mark.parametrize(("values", "expected"), CASES.values(), ids=CASES)
def test_arrays_give_their_logical_values(device, values, expected):
    assert wk.distinct({"k": values}, device=device)["k"].to_pylist() == expected


def test_contiguous_numbers_are_shared():
    values = np.arange(10)[3:]
    assert np.shares_memory(wk.Table({"k": values})["k"].to_numpy(), values)


def test_number_arrays_do_not_load_pyarrow():
    program = (
        "import sys, numpy, warpkey\n"
        "result = warpkey.group_by({'k': numpy.arange(3)}, 'k', {'n': (None, 'count')})\n"
        "print(numpy.from_dlpack(result['n']), {'pyarrow', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[1 1 1] set()\n"


@pytest.mark.parametrize("unit", ["M8[s]", "M8[D]", "m8[ms]"])
def test_nat_in_a_masked_array_is_null(unit):
    values = np.ma.array(np.array([1, "NaT", 3], unit), mask=[False, False, True])
    assert wk.Table({"k": values})["k"].null_count == 2
