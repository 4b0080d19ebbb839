"""pandas and Polars frames, in and out."""

import datetime as dt

import numpy as np
import pytest

import warpkey as wk


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.fixture
def pl():
    return pytest.importorskip("polars")


def test_pandas_distinct_drops_the_index_and_keeps_types(pd, device):
    frame = pd.DataFrame(
        {
            "text": ["a", None, "a", "b"],
            "size": pd.Categorical(["low", "high", "low", None], ["low", "mid", "high"], ordered=True),
            "when": pd.to_datetime(["2024-01-01", None, "2024-01-01", "2025-06-01"]).tz_localize("Europe/Paris"),
            "real": [1.5, float("nan"), 1.5, 2.0],
        },
        index=pd.Index([7, 3, 5, 1], name="id"),
    )
    result = wk.distinct(frame, device=device).to_pandas()
    pd.testing.assert_frame_equal(result, frame.drop_duplicates().reset_index(drop=True))


def test_pandas_missing_values_are_nulls(pd, device):
    frame = pd.DataFrame({0: pd.array([1, None, 1], "Int64"), "v": [2.0, 5.0, float("nan")], "unused": [1, "a", ()]})
    result = wk.group_by(frame, "0", {"total": ("v", "sum")}, "first_seen", device=device)
    assert result.to_arrow().to_pydict() == {"0": [1, None], "total": [2.0, 5.0]}


def test_pandas_arrays_in_a_dict(pd, device):
    arrays = {"a": pd.Series([1, 2, 1], [9, 8, 7]), "b": pd.Categorical(["x", "y", "x"]), "c": pd.Index([4, 4, 4])}
    assert wk.distinct(arrays, device=device).to_arrow().to_pydict() == {"a": [1, 2], "b": ["x", "y"], "c": [4, 4]}


def test_polars_distinct_keeps_types(pl, device):
    def part(texts):
        return pl.DataFrame(
            {
                "text": texts,
                "category": pl.Series(texts, dtype=pl.Categorical),
                "when": pl.Series([dt.datetime(2024, 1, 1)] * len(texts)).dt.replace_time_zone("Asia/Tokyo"),
                "nothing": [None] * len(texts),
            }
        )

    long = "longer than twelve bytes"
    frame = pl.concat([part(["skipped", long, None]), part(["b", long, None])], rechunk=False).slice(1)
    result, expected = wk.distinct(frame, device=device).to_polars(), frame.unique(keep="first", maintain_order=True)
    assert result.schema == expected.schema
    assert result.rows() == expected.rows()


def test_polars_group_by(pl, device):
    frame = pl.DataFrame({"k": ["a", "b", "a"], "v": [1, None, 3], "unused": [[1], [2], []]})
    result = wk.group_by(frame, "k", {"top": ("v", "max")}, "first_seen", device=device)
    assert pl.DataFrame(result).rows() == [("a", 3), ("b", None)]


def test_pandas_sparse_and_byte_swapped_columns(pd):
    frame = pd.DataFrame({"a": pd.arrays.SparseArray([np.nan, np.nan, 1]), "b": np.array([1, 1, 2], ">i4")})
    assert wk.distinct(frame).to_arrow().to_pydict() == {"a": [None, 1], "b": [1, 2]}


def test_pandas_constructors(pd, device):
    table = wk.Table({"k": [4, 5]}, device=device)
    assert pd.Series(table["k"]).tolist() == list(table["k"]) == [4, 5]
    with pytest.raises(wk.UnsupportedTypeError, match="to_pandas"):
        pd.DataFrame(table)


@pytest.mark.parametrize("dtype", ["Object", "Int128"])
def test_polars_types_that_arrow_lacks(pl, dtype):
    with pytest.raises(wk.UnsupportedTypeError, match=f"'k': type {dtype}"):
        wk.distinct(pl.DataFrame({"k": pl.Series([1, 1], dtype=getattr(pl, dtype))}))
