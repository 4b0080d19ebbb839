"""Files of any format as one dataset."""

import codecs
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from .._errors import SpillError
from . import stash
from .csv_reading import read_delimited
from .dataset import Dataset, ReadOptions, UserError, chosen
from .files import POINT_FORMATS, content_of, expand, format_of
from .implied_columns import folder_values, with_pandas_index, without_pandas_types
from .json_reading import read_json_lines
from .numbers import as_type
from .point_files import read_points
from .progress import progress

_BATCH_ROWS = 1 << 17


def read(patterns: Sequence[str], options: ReadOptions, keys: Sequence[str]) -> Dataset:
    """Read `keys` and those of `options.columns` that there are, and convert them as `options.types` asks."""
    if options.columns is not None:
        options = replace(options, columns=list(dict.fromkeys([*options.columns, *keys])))
    paths = expand(patterns)
    parts = [_read_one(path, options) for path in paths]
    for name, values in folder_values(paths, parts[0].delimiter is not None).items():
        for part, value in zip(parts, values, strict=True):
            if part.available and name not in part.available:
                part.available = [*part.available, name]
                if chosen([name], options.columns):
                    part.table = part.table.append_column(name, _repeated(value, len(part.table)))
    # Empty JSON has whatever columns are asked of it.
    nothing = Dataset(pa.table({name: pa.nulls(0) for name in keys}), list(keys), files=parts[0].files)
    data = _combined([part for part in parts if part.available] or [nothing], options)
    data.require(keys)
    for at, field in enumerate(data.table.schema):
        if options.null and (pa.types.is_string(field.type) or pa.types.is_large_string(field.type)):
            texts = stash.mapped(data.table[at], partial(_without, options.null))
            data.table = data.table.set_column(at, field.with_nullable(True), texts)
        if field.name in options.types:
            converted = as_type(data, field.name, options.types[field.name], options.decimal)
            data.table = without_pandas_types(data.table.set_column(at, field.name, converted))
    return data


def _repeated(value: pa.Scalar, rows: int) -> pa.ChunkedArray:
    block = pa.repeat(value, min(rows, _BATCH_ROWS))
    return pa.chunked_array([block[: rows - first] for first in range(0, rows, _BATCH_ROWS)], value.type)


def _without(markers: tuple[str, ...], texts: pa.Array) -> pa.Array:
    return pc.if_else(pc.is_in(texts, pa.array(markers, texts.type)), None, texts)


def _read_one(name: str, options: ReadOptions) -> Dataset:
    label = "standard input" if name == "-" else name
    kind = options.format or format_of(name) or "csv"
    try:
        with progress(f"opening {label}"):
            content = content_of(name)
        if options.encoding is not None and kind in ("csv", "tsv", "jsonl", "xyz"):
            content = stash.read_all(codecs.EncodedFile(pa.BufferReader(content), "utf-8", options.encoding))
        data = _parse(content, kind, options)
    except SpillError:
        raise
    except OSError as error:
        raise UserError(f"{label}: {error.strerror or error}") from None
    except (UserError, pa.ArrowException, UnicodeError) as error:
        raise UserError(f"{label}: {error}") from None
    if len(set(data.available)) < len(data.available):
        raise UserError(f"{label}: two columns have the same name")
    data.table = data.table.select(chosen(data.available, options.columns))
    data.files = [(label, len(data.table))]
    return data


def _parse(content: pa.Buffer, kind: str, options: ReadOptions) -> Dataset:
    if kind in ("csv", "tsv"):
        return read_delimited(content, "\t" if kind == "tsv" else None, options)
    if kind == "jsonl":
        return read_json_lines(content, options)
    with progress("reading"):
        if kind in POINT_FORMATS:
            return read_points(content, kind, options)
        if kind == "parquet":
            file = pq.ParquetFile(pa.BufferReader(content))
            stored = file.schema_arrow.names
            wanted = chosen(stored, options.columns)
            schema = pa.schema(map(file.schema_arrow.field, wanted), file.schema_arrow.metadata)
            batches = (own.select(wanted) for own in file.iter_batches(_BATCH_ROWS, columns=wanted))
            return Dataset(*with_pandas_index(stash.held(batches, schema) if wanted else file.read([]), stored))
        is_file = content[:6].to_pybytes() == b"ARROW1"
        reader = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(content)
        table = stash.held(
            map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader, reader.schema
        )
        # pyarrow trusts offsets, which a damaged file could point anywhere.
        table.select(chosen(table.column_names, options.columns)).validate(full=True)
        return Dataset(*with_pandas_index(table, table.column_names))


def _combined(parts: list[Dataset], options: ReadOptions) -> Dataset:
    first = parts[0]
    if len(parts) == 1:
        return first
    for part in parts:
        if odd := set(first.table.column_names) ^ set(part.table.column_names):
            raise UserError(
                f"only one of {first.name} and {part.name} has column {min(odd)!r}; --columns picks the shared ones"
            )
        if (part.delimiter is None) != (first.delimiter is None):
            raise UserError(f"only one of {first.name} and {part.name} is CSV or TSV, whose columns have no types")
    tables = [part.table for part in parts]
    for name in first.table.column_names:
        types = {table[name].type for table in tables}
        if len(types) == 1:
            continue
        if name in options.types:  # Any type converts from text.
            tables = [own.set_column(own.column_names.index(name), name, own[name].cast(pa.string())) for own in tables]
        elif any(map(pa.types.is_decimal, types)) and any(map(pa.types.is_floating, types)):
            raise UserError(
                f"column {name!r} has decimals in one file and floats in another; pass --types {name}=float"
            )
        tables[0] = without_pandas_types(tables[0])
    try:
        table = pa.concat_tables(tables, promote_options="permissive")
    except pa.ArrowException as error:
        raise UserError(f"the files' types differ; --types converts them: {error}") from None
    # Semicolons cast doubt on a decimal point.
    delimiter = ";" if any(part.delimiter == ";" for part in parts) else first.delimiter
    return replace(first, table=table, delimiter=delimiter, files=[part.files[0] for part in parts])
