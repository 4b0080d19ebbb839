"""Time float aggregates with and without `reproducible=True`, on normally distributed values and int64 keys."""

from functools import partial

import numpy as np
from timing import median_ms

import warpkey as wk

FUNCTIONS = ("sum", "var", "product")


def main() -> None:
    device, rows = ("cuda", 10**8) if wk.cuda_device_count() else ("cpu", 10**7)
    random = np.random.default_rng(0)
    values = random.standard_normal(rows)
    print(f"{rows:,} rows on {device}; plain / reproducible, ms\n| Keys | {' | '.join(FUNCTIONS)} |")
    for keys in sorted({4, 100, 10**4, rows // 100, rows}):
        table = wk.Table({"k": random.integers(keys, size=rows) * 0x123456789AB, "x": values}, device=device)
        cells = []
        for function in FUNCTIONS:
            calls = [
                partial(wk.group_by, table, "k", {"a": ("x", function)}, reproducible=own) for own in (False, True)
            ]
            np.testing.assert_allclose(*(call(order="sorted")["a"].to_numpy() for call in calls), 1e-6, 1e-9)
            cells.append(" / ".join(f"{median_ms(call):.2f}" for call in calls))
        print(f"| {keys:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
