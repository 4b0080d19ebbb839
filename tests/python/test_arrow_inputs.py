"""Arrow's layouts and protocols."""

import gc

import numpy as np
import pyarrow as pa
import pytest

import warpkey as wk
from arrow_samples import SAMPLES


def counts(keys, device):
    result = wk.group_by({"k": keys}, "k", {"n": (None, "count")}, "first_seen", device=device)
    return list(zip(result["k"].to_pylist(), result["n"].to_pylist(), strict=True))


@pytest.mark.parametrize(("type_", "values"), SAMPLES, ids=[str(type_) for type_, _ in SAMPLES])
def test_every_type_survives_a_round_trip(device, type_, values):
    whole = pa.chunked_array([pa.array([None, *values] * 5, type_)])
    for column in (whole, whole.slice(3), whole.slice(2, 0), pa.chunked_array([], type_)):
        exported = pa.array(wk.Table({"x": column}, device=device)["x"])
        exported.validate(full=True)
        assert exported.type == type_
        assert repr(exported.to_pylist()) == repr(column.to_pylist())


def test_slice_offset_counts_bits(device):
    sliced = pa.array(range(70), mask=np.arange(70) == 65).slice(30)
    result = wk.distinct({"k": sliced}, device=device)["k"]
    assert result.to_pylist() == [*range(30, 65), None, *range(66, 70)]
    assert result.null_count == wk.Table({"k": sliced})["k"].null_count == 1


def test_bytes_under_nulls_are_ignored(device):
    nulls = pa.Array.from_buffers(pa.int64(), 100, [pa.py_buffer(bytes(13)), pa.py_buffer(np.arange(100))])
    assert wk.distinct_count({"a": np.full(100, 7), "b": nulls}, device=device) == 1


def test_misaligned_buffers(device):
    def shifted(values):
        return pa.py_buffer(b"\0" + values.tobytes())[1:]

    numbers = pa.Array.from_buffers(pa.int64(), 3, [None, shifted(np.array([5, 6, 5]))])
    offsets = shifted(np.array([1, 3, 4, 6], np.int32))
    strings = pa.Array.from_buffers(pa.string(), 3, [None, offsets, pa.py_buffer(b"-abcab")])
    assert counts(numbers, device) == [(5, 2), (6, 1)]
    assert counts(strings, device) == [("ab", 2), ("c", 1)]


def dictionary(codes, entries):
    return pa.DictionaryArray.from_arrays(pa.array(codes, pa.int8()), entries)


def test_dictionaries_compare_by_value(device):
    chunks = [dictionary([0, 1, 2, None], ["a", "b", "a"]), dictionary([0, 1, 2], ["b", None, "c"])]
    assert counts(chunks[0], device) == [("a", 2), ("b", 1), (None, 1)]
    assert counts(pa.chunked_array(chunks), device) == [("a", 2), ("b", 2), (None, 2), ("c", 1)]


def test_dictionaries_whose_union_outgrows_their_codes(device):
    chunks = [dictionary(range(100), list(range(start, start + 100))) for start in (0, 90)]
    expected = [(value, 2 if 90 <= value < 100 else 1) for value in range(190)]
    assert counts(pa.chunked_array(chunks), device) == expected


def test_string_views_over_several_buffers(device):
    texts = [f"a string too long to be inline, {number}" for number in range(3)]
    views = pa.concat_arrays([pa.array([text, texts[0]], pa.string_view()) for text in texts])
    assert len(views.buffers()) > 3
    assert counts(views, device) == [(texts[0], 4), (texts[1], 1), (texts[2], 1)]


MEBIBYTE = "x" * 2**20


def test_chunks_that_pass_2_gib_together(device):
    chunks = pa.chunked_array([pa.array([MEBIBYTE] * 8)] * 257 + [pa.array(["last"])])
    result = wk.distinct({"id": np.arange(len(chunks)) == len(chunks) - 1, "text": chunks}, "id", device=device)
    assert result["text"].to_arrow().equals(pa.array([MEBIBYTE, "last"]))


def test_results_past_2_gib_have_64_bit_offsets(device):
    result = wk.Table({"text": [MEBIBYTE, "last"]}, device=device).take([0] * 2049 + [1])["text"].to_arrow()
    assert result.type == pa.large_string()
    assert result.slice(2048).to_pylist() == [MEBIBYTE, "last"]


@pytest.mark.parametrize("method", ["__arrow_c_stream__", "__arrow_c_array__", "__arrow_c_device_array__"])
def test_objects_with_only_a_capsule_method(device, method):
    def foreign(source):
        return type("Foreign", (), {method: staticmethod(getattr(source, method))})()

    keys = pa.array(["b", None, "b"])
    column = pa.chunked_array([keys]) if "stream" in method else keys
    for table in (foreign(pa.record_batch({"k": keys})), {"k": foreign(column)}):
        assert wk.distinct(table, device=device)["k"].to_pylist() == ["b", None]


def test_a_stream_is_read_once(device):
    batch = pa.record_batch({"k": [1, 2], "v": [10, 20]})
    reader = pa.RecordBatchReader.from_batches(batch.schema, [batch, batch])
    result = wk.group_by(reader, "k", {"total": ("v", "sum")}, "first_seen", device=device)
    assert result["total"].to_pylist() == [20, 40]


def test_unused_columns_are_not_converted(device):
    table = pa.table({"k": [1, 1], "nested": [[1], [2]]})
    assert wk.distinct_count(table, "k", device=device) == 1
    assert wk.distinct_indices(table, "k", device=device).to_pylist() == [0]
    assert len(wk.group_by(table, "k", device=device)) == 1


def test_a_table_keeps_borrowed_memory_alive_and_no_longer():
    gc.collect()
    before = pa.total_allocated_bytes()
    table = wk.Table({"k": pa.array(range(100_000))})
    exported = pa.table(table)
    del table
    assert pa.total_allocated_bytes() >= before + 800_000
    assert exported["k"][99_999].as_py() == 99_999
    del exported
    assert pa.total_allocated_bytes() == before


def test_views_of_only_short_strings_can_be_exported(device):
    views = pa.array(["b", None, "twelve bytes"], pa.string_view())
    assert pa.table(wk.distinct({"k": views}, device=device))["k"].chunk(0).equals(views)
