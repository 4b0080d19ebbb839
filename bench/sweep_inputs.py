"""Inputs that nothing was tuned to, made with PyTorch on the device that they are for."""

import importlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

import warpkey as wk

torch = importlib.import_module("torch")
SHAPES = ["zipf", "hot", "sorted", "clustered", "strided", "halves", "10% null", "all null"]


@dataclass(frozen=True)
class Case:
    """Each row draws one of `keys` ids. `curve` and `x` place the case in the report."""

    curve: str
    x: int | str
    rows: int
    keys: int
    shape: str = "uniform"
    prefix_bytes: int | None = None
    key_columns: int = 1
    value_columns: int = 1

    @property
    def has_join(self) -> bool:
        """Two sides of 1e9 rows, their result and the checks do not fit in 80 GB."""
        return self.keys < 5 * 10**8


def thirds(first: int, last: int) -> list[int]:
    """Odd numbers, each about three times the one before."""
    steps = round(2 * math.log10(last / first))
    return [round(first * 10 ** (step / 2)) | 1 for step in range(steps + 1)]


def cases(rows: int) -> Iterator[Case]:
    for keys in thirds(1, rows):
        yield Case("keys", keys, rows, min(keys, rows))
    for size in thirds(1000, 10 * rows):
        yield Case("rows, 300 keys", size, size, 300)
    for size in thirds(1000, 10 * rows):
        yield Case("rows, N keys", size, size, size)
    for name, keys in {"300": 300, f"{rows // 333:,}": rows // 333, "N": rows}.items():
        for shape in ["uniform", *SHAPES]:
            yield Case(f"shapes, {name} keys", shape, rows, keys, shape)
        short = Case("", 0, rows // 10, min(keys, rows // 10))
        for prefix in (0, 24, 96):
            yield replace(short, curve=f"string bytes, {name} keys", x=prefix + 8, prefix_bytes=prefix)
        for count in (1, 2, 3, 5, 10, 20):
            yield replace(short, curve=f"key columns, {name} keys", x=count, key_columns=count)
        for count in (2, 5, 20):
            yield replace(short, curve=f"value columns, {name} keys", x=count, value_columns=count)


def draw_ids(case: Case, device: str) -> Any:
    """With `keys` itself for null."""

    def uniform(count: int = case.rows, keys: int = case.keys) -> Any:
        return torch.randint(keys, (count,), device=device, dtype=torch.int32)

    def fraction() -> Any:
        return torch.rand(case.rows, device=device, dtype=torch.float64)

    shapes: dict[str, Callable[[], Any]] = {
        "zipf": lambda: (fraction() * math.log(case.keys + 1)).exp().int().clamp(1, case.keys) - 1,
        "hot": lambda: uniform().masked_fill(fraction() < 0.5, 0),
        "sorted": lambda: uniform().sort().values,
        "clustered": lambda: uniform(case.rows // 50 + 1).repeat_interleave(50)[: case.rows],
        "halves": lambda: torch.cat([uniform(case.rows // 2, 10), uniform(case.rows - case.rows // 2)]),
        "10% null": lambda: uniform().masked_fill(fraction() < 0.1, case.keys),
        "all null": lambda: uniform().fill_(case.keys),
    }
    return shapes.get(case.shape, uniform)()


def integer_keys(case: Case, device: str) -> Any:
    """A key for each id, and one to lie under the null. They rise with the id, so that ids tell the right order."""
    ids = torch.arange(case.keys + 1, device=device)
    if case.shape == "strided":
        return ids << 32
    gap = 2**63 // (case.keys + 1)
    return ids.mul_(gap).add_(torch.randint(gap, ids.shape, device=device))


def text_keys(count: int, prefix_bytes: int) -> pa.Array:
    digits = (np.arange(count)[:, None] >> np.arange(28, -1, -4) & 15) + ord("a")
    texts = np.hstack([np.full((count, prefix_bytes), ord("/"), np.uint8), digits.astype(np.uint8)])
    offsets = np.arange(count + 1, dtype=np.int32) * texts.shape[1]
    return pa.StringArray.from_buffers(count, pa.py_buffer(offsets), pa.py_buffer(texts))


def keys_by_id(case: Case, device: str) -> dict[str, Any]:
    if case.prefix_bytes is not None:
        return {"k0": text_keys(case.keys, case.prefix_bytes)}
    first = integer_keys(case, device)
    if "null" in case.shape:
        validity = np.packbits(np.arange(case.keys + 1) < case.keys, bitorder="little")
        buffers = [pa.py_buffer(validity), pa.py_buffer(first.cpu().numpy())]
        return {"k0": pa.Array.from_buffers(pa.int64(), case.keys + 1, buffers)}
    return {f"k{at}": first * (2 * at + 1) if at else first for at in range(case.key_columns)}


@dataclass
class Input:
    """`table` has the keys and, in each value column, the ids. `lookup` has each key once, with its id."""

    table: wk.Table
    lookup: wk.Table
    ids: Any
    by: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)


def make_input(case: Case, device: str) -> Input:
    torch.manual_seed(0)
    ids = draw_ids(case, device)
    pool = wk.Table(keys_by_id(case, device), device=device)
    table, values = pool.take(ids), [f"v{at}" for at in range(case.value_columns)]
    for name in values:
        table = table.with_column(name, ids.double())
    shuffled = torch.randperm(case.keys if case.has_join else 1, device=device, dtype=torch.int32)
    return Input(table, pool.take(shuffled).with_column("id", shuffled), ids, pool.column_names, values)
