"""Rows as aligned text."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pyarrow as pa

_MAX_CELL_WIDTH = 32


def format_rows(schema: pa.Schema, rows: pa.Table) -> list[str]:
    """Return a line of names, a line of types, and one line per row."""
    columns = []
    for field, values in zip(schema, rows.columns, strict=True):
        cells = [_fit(text) for text in (field.name, str(field.type), *map(_format_value, values))]
        width = max(map(len, cells))
        columns.append([cell.rjust(width) for cell in cells])
    return ["  ".join(line) for line in zip(*columns, strict=True)]


def _format_value(scalar: pa.Scalar) -> str:
    try:
        value = scalar.as_py()
    except (ValueError, OverflowError):  # A time that Python's classes cannot hold.
        return str(scalar.value) if isinstance(scalar.value, int) else _format_value(scalar.value)
    if value is None:
        return "null"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _fit(text: str) -> str:
    line = text[: _MAX_CELL_WIDTH + 1].replace("\n", "\\n")
    return line if len(line) <= _MAX_CELL_WIDTH else line[: _MAX_CELL_WIDTH - 3] + "..."
