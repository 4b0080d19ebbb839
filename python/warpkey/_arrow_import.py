"""Arrow arrays as native columns. Only chunked or misaligned data is copied."""

import math
from typing import Any

import numpy as np
import pyarrow as pa

from . import _native
from ._arrow_types import LARGE_FORM, MAX_SMALL_BYTES, NESTED, native_type
from ._column import Column
from ._errors import InvalidArgumentError


def import_arrow(values: Any) -> Column:
    """Borrow a pyarrow array or chunked array, or anything that pyarrow can make one from."""
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        is_stream = hasattr(values, "__arrow_c_stream__") and not hasattr(values, "__arrow_c_array__")
        values = pa.chunked_array(values) if is_stream else pa.array(values)
    if not values.is_cpu:
        raise InvalidArgumentError("Arrow data on a GPU must be one array or record batch, not chunks")
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    return Column(_borrow(_combine(chunks or [pa.nulls(0, values.type)])), values.type)


def _combine(chunks: list[pa.Array]) -> pa.Array:
    """Return one array with the same values, in a type that can hold them all."""
    type_ = chunks[0].type
    if len(chunks) == 1:
        return chunks[0]
    if isinstance(type_, pa.BaseExtensionType):
        return _combine([chunk.storage for chunk in chunks])
    if pa.types.is_dictionary(type_):
        return _combine_dictionaries(chunks)
    if type_ in (pa.string(), pa.binary()) and sum(chunk.nbytes for chunk in chunks) > MAX_SMALL_BYTES:
        chunks = [chunk.cast(LARGE_FORM[type_]) for chunk in chunks]
    return pa.concat_arrays(chunks)


def _combine_dictionaries(chunks: list[pa.DictionaryArray]) -> pa.DictionaryArray:
    try:
        return pa.concat_arrays(chunks)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowCapacityError):
        # pyarrow cannot unify dictionaries that hold nulls, or whose union outgrows its codes or offsets.
        entries = _combine([chunk.dictionary for chunk in chunks]).dictionary_encode()
        codes, start = [], 0
        for chunk in chunks:
            codes.append(entries.indices.slice(start).take(chunk.indices))
            start += len(chunk.dictionary)
        return pa.DictionaryArray.from_arrays(pa.concat_arrays(codes), entries.dictionary, safe=False)


def _borrow(array: pa.Array) -> _native.Column:
    if isinstance(array.type, pa.BaseExtensionType):
        return _borrow(array.storage)
    if pa.types.is_null(array.type):
        return _borrow(pa.nulls(len(array), pa.bool_()))  # Masks and every aggregate accept booleans.
    if pa.types.is_dictionary(array.type):
        return _borrow_buffers(array.indices, _borrow(array.dictionary), [])
    if pa.types.is_struct(array.type):
        # pyarrow gives the fields of a slice with its offset already applied.
        whole = pa.concat_arrays([array]) if array.offset else array
        return _borrow_buffers(
            whole, None, [(field.name, _borrow(whole.field(at))) for at, field in enumerate(array.type)]
        )
    if pa.types.is_list(array.type) or pa.types.is_large_list(array.type):
        return _borrow_buffers(array, None, [(array.type.value_field.name, _borrow(array.values))])
    return _borrow_buffers(array, None, [])


def _borrow_buffers(
    array: pa.Array, dictionary: _native.Column | None, children: list[tuple[str, _native.Column]]
) -> _native.Column:
    type_ = native_type(array.type)
    if len(array) == 0:
        array = pa.nulls(0, array.type)  # An empty array from elsewhere may lack its one offset.
    validity, *buffers = array.buffers()[: array.type.num_buffers if type_.id in NESTED else None]
    offsets = _aligned(buffers.pop(0), type_.offset_width) if type_.offset_width else None
    data = _aligned(buffers.pop(0), type_.byte_width) if buffers else None
    view_buffers = pa.py_buffer(np.array([*zip(*map(_region, buffers), strict=True)], np.uintp)) if buffers else None
    return _native.Column.borrow_host_buffers(
        type_,
        len(array),
        array.offset,
        _region(validity if array.null_count else None),
        _region(offsets),
        _region(data),
        _region(view_buffers),
        dictionary,
        children,
        (array, offsets, data, view_buffers),
    )


def _aligned(buffer: pa.Buffer | None, element_bytes: int) -> pa.Buffer | None:
    """Arrow promises no alignment, and C++ reads elements through typed pointers."""
    if buffer is None or buffer.address % math.gcd(element_bytes or 1, 16) == 0:
        return buffer
    copy = pa.allocate_buffer(buffer.size)
    np.frombuffer(copy, np.uint8)[:] = np.frombuffer(buffer, np.uint8)
    return copy


def _region(buffer: pa.Buffer | None) -> tuple[int, int]:
    return (0, 0) if buffer is None else (buffer.address, buffer.size)
