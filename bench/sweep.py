"""Time distinct, group-by, join and sort over sizes, keys and shapes, and list the cliffs.

It needs PyTorch. At the default size, a GPU needs 80 GB.
"""

import argparse
import json
import math
import re
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

from sweep_inputs import Case, Input, cases, make_input, torch

import warpkey as wk

OPERATORS = ["distinct", "group_by", "join", "sort"]
Job = tuple[Callable[[], wk.Table], Callable[[wk.Table], bool]]


def jobs(case: Case, given: Input) -> dict[str, Job]:
    """Each operator's call, with default options, and the check of its result."""
    table, by = given.table, given.by

    def values(result: wk.Table, name: str = "v0") -> Any:
        return torch.from_dlpack(result[name])

    def rise(ids: Any) -> bool:
        return bool((ids[1:] >= ids[:-1]).all())

    def has_all_of(ids: Any, expected: Any) -> bool:
        return bool(ids.sum(dtype=torch.int64) == expected.sum(dtype=torch.int64))

    is_there = torch.zeros(case.keys + 1, dtype=torch.bool, device=given.ids.device)
    for part in given.ids.split(10**8):
        is_there[part] = True
    present = is_there.nonzero().int()
    matches = int((given.ids < case.keys).sum())
    sums = {name: (name, "sum") for name in given.values}
    return {
        "distinct": (
            lambda: wk.distinct(table, by),
            lambda own: len(own) == len(present) and has_all_of(values(own), present),
        ),
        "group_by": (
            lambda: wk.group_by(table, by, sums),
            lambda own: len(own) == len(present) and has_all_of(values(own), given.ids),
        ),
        "join": (
            lambda: wk.join(table, given.lookup, by),
            lambda own: len(own) == matches and bool((values(own) == values(own, "id")).all()),
        ),
        "sort": (lambda: wk.sort(table, by), lambda own: rise(values(own)) and has_all_of(values(own), given.ids)),
    }


def measure(case: Case, device: str) -> dict[str, float]:
    times = {}
    for name, (call, is_right) in jobs(case, make_input(case, device)).items():
        if name == "join" and not case.has_join:
            times[name] = math.nan
            continue
        if case.rows > 10**8 + 1:
            torch.cuda.empty_cache()
        if not is_right(call()):
            raise SystemExit(f"{name} is wrong for {case}")
        seconds = []
        for _ in range(3 if case.rows >= 10**7 else 21):
            start = time.perf_counter()
            call()
            seconds.append(time.perf_counter() - start)
        times[name] = 1e3 * statistics.median(seconds)
    return times


def cliffs(rows: list[dict[str, Any]], operator: str) -> Iterator[str]:
    """The steps of a curve are about threefold, so the limits are 2.5 per doubling of keys and 12 per tenfold rows."""
    curves = {name: list(own) for name, own in groupby(rows, lambda row: row["curve"])}
    slowest = max((row[operator] for row in curves.get("keys", [])), default=float("inf"))
    for name, own in curves.items():
        limits = []
        if name == "keys":
            limits = [(after, 2.5**1.66 * before[operator]) for before, after in pairwise(own)]
        elif name.startswith("rows"):
            limits = [(after, 12 * before[operator]) for before, after in zip(own, own[2:], strict=False)]
        elif name.startswith("shapes"):
            limits = [(row, 1.25 * own[0][operator] if row["x"] == "10% null" else 1.5 * slowest) for row in own]
        for row, limit in limits:
            if row[operator] > limit:
                yield f"{operator}, {name}: {row['x']} takes {row[operator]:.3g} ms, and should take {limit:.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda" if wk.cuda_device_count() else "cpu")
    parser.add_argument("--rows", type=float, help="of most cases; default: 1e8 on a GPU, and 1e6 on the CPU")
    parser.add_argument("--curves", default="", help="a regular expression for their names")
    parser.add_argument("--out", type=Path, help="also write JSON, for chart.py")
    options = parser.parse_args()
    print("| Curve | At | " + " | ".join(OPERATORS) + " |\n|---|--:|" + "--:|" * len(OPERATORS))
    rows = []
    for case in cases(int(options.rows or (10**6 if options.device == "cpu" else 10**8))):
        if re.search(options.curves, case.curve):
            rows.append(asdict(case) | measure(case, options.device))
            cells = [case.curve, str(case.x), *(f"{rows[-1][name]:.3f}" for name in OPERATORS)]
            print("| " + " | ".join(cells) + " |", flush=True)
    print("", *(f"Cliff: {cliff}" for name in OPERATORS for cliff in cliffs(rows, name)), sep="\n")
    if options.out:
        options.out.write_text(json.dumps(rows))


if __name__ == "__main__":
    main()
