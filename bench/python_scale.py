"""Time inputs of more than 2^32 rows on a GPU, and host inputs of ten times the memory limit.

It needs 45 GB on the GPU and 64 GB on the host. Without a GPU, a fiftieth of the second part runs on the CPU.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from timing import median_ms

import warpkey as wk

BLOCK_ROWS = 10**8
SUM = {"total": ("v", "sum")}


def drawn(rows: int, keys: int, dtype: type) -> Any:
    """A multiplication spreads the ids over the type."""
    ids = np.empty(rows, dtype)

    def fill(first: int) -> None:
        part = ids[first : first + 10**6]
        np.multiply(np.random.default_rng(first).integers(keys, size=len(part), dtype=dtype), dtype(0x2545F491), part)

    with ThreadPoolExecutor() as pool:
        list(pool.map(fill, range(0, rows, 10**6)))
    return ids


def past_32_bits() -> None:
    block = wk.Table({"k": drawn(BLOCK_ROWS, 10**6, np.int32), "v": np.ones(BLOCK_ROWS, np.float32)}, device="cuda")
    whole = wk.concat([block] * 50)
    jobs: dict[str, Callable[[wk.Table], wk.Table]] = {
        '`distinct`, `keep="any"`': lambda table: wk.distinct(table.select("k"), keep="any"),
        "`distinct`": lambda table: wk.distinct(table.select("k")),
        "`sum`": lambda table: wk.group_by(table, "k", SUM),
    }
    print("| Job | 1e8 rows, ms | 5e9 rows, ms | Per row |\n|---|--:|--:|--:|")
    for name, job in jobs.items():
        result = job(whole)
        if len(result) != 10**6 or ("total" in result and result["total"].to_numpy().sum() != len(whole)):
            raise SystemExit(f"{name} is wrong")
        short, long = median_ms(partial(job, block)), median_ms(partial(job, whole))
        print(f"| {name} | {short:.2f} | {long:.1f} | {long / short / 50:.2f}x |", flush=True)


def from_the_host(device: str, rows: int) -> None:
    ones, limit = np.ones(rows), {"device": device, "memory_limit": 16 * rows // 10}
    few, many = ({"k": drawn(rows, keys, np.int64), "v": ones} for keys in (100, rows))
    tenth = {"k": many["k"][: rows // 10]}

    def adds_up(result: wk.Table) -> bool:
        return bool(result["total"].to_numpy().sum() == rows)

    def is_sorted(result: wk.Table) -> bool:
        keys = result["k"].to_numpy()
        return len(keys) == rows and bool((keys[1:] >= keys[:-1]).all())

    groups = len(wk.group_by(many, "k", SUM, device=device))
    matches = len(wk.join(many, tenth, "k", "semi", device=device))
    jobs = [
        ("`sum`, 100 keys", partial(wk.group_by, few, "k", SUM), adds_up, 15),
        (
            "`sum`, as many keys as rows",
            partial(wk.group_by, many, "k", SUM),
            lambda own: adds_up(own) and len(own) == groups,
            5,
        ),
        ("`distinct`, likewise", partial(wk.distinct, many, "k"), lambda own: len(own) == groups, None),
        ("`sort`", partial(wk.sort, many, "k"), is_sorted, None),
        (
            "semi `join` to a tenth of the keys",
            partial(wk.join, many, tenth, "k", "semi"),
            lambda own: len(own) == matches,
            None,
        ),
    ]
    print(f"| {16 * rows / 1e9:g} GB on the host | Seconds | GB/s | Target |\n|---|--:|--:|--:|")
    for name, job, is_right, target in jobs:
        seconds = []
        for _ in range(3 if target else 1):
            result = None  # Freeing the last result is no part of the next call.
            start = time.perf_counter()
            result = job(**limit)
            seconds.append(time.perf_counter() - start)
        if not is_right(result):
            raise SystemExit(f"{name} is wrong")
        speed = 16 * rows / 1e9 / np.median(seconds)
        verdict = f"{target}{' missed' * int(speed < target)}" if target and device != "cpu" else ""
        print(f"| {name} | {np.median(seconds):.2f} | {speed:.1f} | {verdict} |", flush=True)


def main() -> None:
    if not wk.cuda_device_count():
        return from_the_host("cpu", 10**7)
    past_32_bits()
    return from_the_host("cuda", 5 * 10**8)


if __name__ == "__main__":
    main()
