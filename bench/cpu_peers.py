"""Time the operators on CPU threads beside DuckDB and Polars, and `unique` beside NumPy.

Each library starts from the data in its own memory, and leaves its result there. All use every core.
"""

import argparse
import importlib
import re
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from timing import median_ms

import warpkey as wk

duckdb, polars = importlib.import_module("duckdb"), importlib.import_module("polars")
random = np.random.default_rng(0)
MULTI = [(name, function) for name in ("v", "w", "x") for function in ("sum", "min", "max", "mean")]


class Job(NamedTuple):
    """`ours` and `by_polars` take the tables, which `sql` knows as `a` and `b`."""

    operator: str
    name: str
    tables: Callable[[], list[dict[str, Any]]]
    ours: Callable[..., wk.Table]
    sql: str
    by_polars: Callable[..., Any]


def encoded(ids: np.ndarray, kind: str) -> Any:
    """Spreads the ids over the type. Strings have 8 to 24 bytes."""
    if kind != "string":
        return ids.astype(kind) * np.dtype(kind).type(0x2545F491 if kind == "int32" else 0x2545F4914F6CDD1D)
    count = int(ids.max()) + 1
    offsets = np.append(0, random.integers(8, 25, count).cumsum()).astype(np.int32)
    letters = random.integers(48, 123, offsets[-1], np.uint8)
    return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(letters)).take(ids)


def drawn(rows: int, keys: int, kinds: list[str], values: str = "") -> list[dict[str, Any]]:
    ids = random.integers(keys, size=rows)
    columns = {f"k{at}": encoded(ids, kind) for at, kind in enumerate(kinds)}
    return [columns | {name: random.random(rows) for name in values}]


def sides(rows: int, build_rows: int, kind: str, keys: int) -> list[dict[str, Any]]:
    both = encoded(np.append(random.permutation(build_rows), random.integers(keys, size=rows)), kind)
    return [
        {"k0": both[build_rows:], "v": random.random(rows)},
        {"k0": both[:build_rows], "w": random.random(build_rows)},
    ]


def group_by_job(name: str, tables: Any, by: list[str], aggs: list[tuple[str, str]]) -> Job:
    named = {f"{function}_{source}": (source, function) for source, function in aggs}
    return Job(
        "group-by",
        name,
        tables,
        partial(wk.group_by, by=by, aggs=named),
        f"SELECT {', '.join(by + [f'{function}({source})' for source, function in aggs])} FROM a GROUP BY ALL",
        lambda a: a.group_by(by).agg(**{own: getattr(polars.col(call[0]), call[1])() for own, call in named.items()}),
    )


def jobs(rows: int) -> Iterator[Job]:
    inputs = [(["int64"], keys) for keys in (100, rows // 1000, rows // 10, rows)]
    inputs += [(["int32", "int64"], rows // 10), (["string"], 1000), (["string"], rows // 10), (["string"], rows)]
    shapes = [(f"{', '.join(kinds)}; {keys:,} keys", kinds, keys) for kinds, keys in inputs]
    for name, kinds, keys in shapes:
        tables, ours = partial(drawn, rows, keys, kinds), partial(wk.distinct, keep="any")
        yield Job("distinct", name, tables, ours, "SELECT DISTINCT * FROM a", lambda a: a.unique())
    for name, kinds, keys in shapes:
        by = [f"k{at}" for at in range(len(kinds))]
        yield group_by_job(f"sum by {name}", partial(drawn, rows, keys, kinds, "v"), by, [("v", "sum")])
    for keys in (100, rows // 100):
        tables = partial(drawn, rows, keys, ["int32"], "vwx")
        yield group_by_job(f"12 aggregates by int32; {keys:,} keys", tables, ["k0"], MULTI)
    joins = [("inner", "int64", build) for build in (100, rows // 100, rows // 10, rows)]
    for how, kind, build in [*joins, ("inner", "string", rows // 100), ("semi", "int64", rows // 10)]:
        yield Job(
            "join",
            f"{how} on {kind}; {build:,} right rows",
            partial(sides, rows, build, kind, 2 * build if how == "semi" else build),
            partial(wk.join, on="k0", how=how),
            f"SELECT * FROM a {how} JOIN b USING (k0)",
            partial(polars.DataFrame.join, on="k0", how=how),
        )
    for name, kinds, keys in (shapes[at] for at in (0, 3, 4, 7)):
        by = [f"k{at}" for at in range(len(kinds))]
        tables, sql = partial(drawn, rows, keys, kinds, "v"), f"FROM a ORDER BY {', '.join(by)}"
        yield Job("sort", f"by {name}", tables, partial(wk.sort, by=by), sql, partial(polars.DataFrame.sort, by=by))


def check(job: Job, actual: Any, expected: Any) -> None:
    expected.columns = actual.columns
    if job.operator == "sort":
        actual, expected = actual.drop("v"), expected.drop("v")
    else:
        actual, expected = actual.sort(actual.columns), expected.sort(actual.columns)
    importlib.import_module("polars.testing").assert_frame_equal(actual, expected)


def measure(job: Job) -> list[float]:
    tables = [pa.table(columns) for columns in job.tables()]
    database = duckdb.connect()
    for name, table in zip("ab", tables, strict=False):
        database.from_arrow(table).create(name)
    ours = partial(job.ours, *map(wk.Table, tables))
    by_polars = partial(job.by_polars, *map(polars.from_arrow, tables))
    check(job, ours().to_polars(), by_polars())
    by_duckdb = partial(database.execute, f"CREATE OR REPLACE TABLE answer AS {job.sql}")
    return [median_ms(call) for call in (ours, by_duckdb, by_polars)]


def compare_unique(rows: int) -> None:
    print("\n| `unique` | Ours, ms | NumPy | Ratio |\n|---|--:|--:|--:|")
    for keys, has_extras in [(100, False), (rows // 10, False), (rows, False), (100, True), (rows, True)]:
        x = encoded(random.integers(keys, size=rows), "int64")
        options = {"return_inverse": has_extras, "return_counts": has_extras}
        calls = [partial(library.unique, x, **options) for library in (wk, np)]
        np.testing.assert_equal(*(call() for call in calls))
        own, peer = map(median_ms, calls)
        print(f"| {keys:,} keys{', inverse and counts' * has_extras} | {own:.1f} | {peer:.1f} | {peer / own:.1f}x |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=float, default=1e7)
    parser.add_argument("--jobs", default="", help="a regular expression for their names")
    options = parser.parse_args()
    chosen = [job for job in jobs(int(options.rows)) if re.search(options.jobs, f"{job.operator} {job.name}")]
    print("| Job | Ours, ms | DuckDB | Polars | Ratio to the faster |\n|---|--:|--:|--:|--:|")
    for operator, own in groupby(chosen, lambda job: job.operator):
        ratios = []
        for job in own:
            times = measure(job)
            ratios.append(min(times[1:]) / times[0])
            cells = " | ".join(f"{ms:.1f}" for ms in times)
            print(f"| {operator}, {job.name} | {cells} | {ratios[-1]:.1f}x |", flush=True)
        print(f"| **{operator}, geometric mean** | | | | **{statistics.geometric_mean(ratios):.1f}x** |")
    if re.search(options.jobs, "unique"):
        compare_unique(int(options.rows))


if __name__ == "__main__":
    main()
