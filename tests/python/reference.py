"""Distinct, group-by and sort in plain Python, over lists."""

import math
import statistics


def order_key(value):
    """Make all NaNs one value, above every other."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return (is_nan, 0 if is_nan else value)


def groups(columns, by):
    """Return each group's row numbers, in order of first appearance."""
    rows_by_key = {}
    for row, key in enumerate(zip(*(columns[name] for name in by), strict=True)):
        rows_by_key.setdefault(tuple(map(order_key, key)), []).append(row)
    return list(rows_by_key.values())


def distinct_rows(columns, on, keep):
    kept = [rows for rows in groups(columns, on) if keep != "none" or len(rows) == 1]
    return sorted(rows[-1 if keep == "last" else 0] for rows in kept)


def sorted_rows(columns, keys):
    """Return the row numbers in order of (name, descending, nulls_last) keys."""
    rows = list(range(len(columns[keys[0][0]])))
    for name, descending, nulls_last in reversed(keys):
        cells = columns[name]
        nulls = [row for row in rows if cells[row] is None]
        rows = [row for row in rows if cells[row] is not None]
        rows.sort(key=lambda row: order_key(cells[row]), reverse=descending)
        rows = rows + nulls if nulls_last else nulls + rows
    return rows


def aggregate(function, column, rows):
    if function in ("first", "last"):
        return column[rows[0 if function == "first" else -1]]
    rows = [row for row in rows if column[row] is not None]
    if function == "count":
        return len(rows)
    if len(rows) < (2 if function in ("var", "std") else 1):
        return None
    if function in ("min", "max", "argmin", "argmax"):
        row = (min if function.endswith("min") else max)(rows, key=lambda row: order_key(column[row]))
        return row if function.startswith("arg") else column[row]
    reducers = {
        "sum": sum,
        "product": math.prod,
        "mean": statistics.fmean,
        "var": statistics.variance,
        "std": statistics.stdev,
        "any": any,
        "all": all,
    }
    return reducers[function]([column[row] for row in rows])
