"""Draw the cases that have a peer, from the JSON of `warpkey_bench --benchmark_out=FILE`, as an SVG chart."""

import argparse
import json
import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

FAMILIES = {
    "Distinct, against libcudf": ("distinct/",),
    "Group-by, against libcudf": ("groupby/",),
    "Join, against libcudf": ("join/",),
    "Sort, against CUB or libcudf": ("sort/", "argsort/", "bykey/"),
    "Arrays, against CUB": ("array/reduce", "array/exclusive_scan", "array/copy_if", "array/unique"),
    "Hash tables, against cuCollections": ("table/",),
}


def draw(cases: list[dict]) -> Figure:
    figure = Figure(figsize=(13, 9), layout="constrained")
    for axes, (title, prefixes) in zip(figure.subplots(3, 2).flat, FAMILIES.items(), strict=True):
        own = [case for case in cases if case["name"].startswith(prefixes) and "ratio" in case]
        names = [case["name"].partition("/iterations")[0] for case in own]
        colours = ["tab:orange" if "recorded_peer_ms" in case else "tab:blue" for case in own]
        bars = axes.barh(names, [case["ratio"] for case in own], color=colours)
        axes.bar_label(bars, [f" {case['ratio']:.1f}x, {case['real_time']:.3g} ms" for case in own])
        axes.axvline(1, color="black", linewidth=0.6)
        axes.set(title=title, xlim=(0, 1.4 * max((case["ratio"] for case in own), default=1)))
        axes.invert_yaxis()
    figure.suptitle(
        "The peer's time over Warpkey's. Blue: timed in the same run. Orange: the peer's is a recorded figure."
    )
    return figure


def draw_curves(cases: list[dict], sweep: list[dict]) -> Figure:
    figure = Figure(figsize=(13, 8), layout="constrained")
    from_cpp, from_python = figure.subplots(2, 3)
    for axes, axis in zip(from_cpp, ("keys", "rows"), strict=False):
        lines: dict[str, list[tuple[float, float]]] = {}
        for case in cases:
            if found := re.match(rf"curve/{axis}/(.*?)/(?:n\d+/k|b)(\d+)", case["name"]):
                lines.setdefault(found[1], []).append((int(found[2]), case["real_time"]))
        for name, points in lines.items():
            axes.loglog(*zip(*points, strict=True), marker=".", label=name)
        axes.set(title="C++: 1e8 rows" if axis == "keys" else "C++: as many keys as rows", xlabel=axis, ylabel="ms")
        axes.legend()
    panels = {"keys": "1e8 rows", "rows, N keys": "as many keys as rows", "rows, 300 keys": "300 keys"}
    panels["key columns, N keys"] = "1e7 rows, as many keys"
    for axes, (curve, title) in zip([*from_python, from_cpp[2]], panels.items(), strict=True):
        rows = [row for row in sweep if row["curve"] == curve]
        for name in ("distinct", "group_by", "join", "sort"):
            axes.loglog([row["x"] for row in rows], [row[name] for row in rows], marker=".", label=name)
        axes.set(title=f"Python tables: {title}", xlabel=curve.partition(",")[0], ylabel="ms")
        axes.legend()
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("json", type=Path)
    parser.add_argument("svg", type=Path)
    parser.add_argument("--sweep", type=Path, help="the JSON of sweep.py; draws the curves instead")
    options = parser.parse_args()
    # As text and without random names, the file is small and changes only with the figures.
    mpl.rcParams.update({"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "warpkey"})
    cases = json.loads(options.json.read_text())["benchmarks"]
    figure = draw_curves(cases, json.loads(options.sweep.read_text())) if options.sweep else draw(cases)
    figure.savefig(options.svg, metadata={"Date": None})


if __name__ == "__main__":
    main()
