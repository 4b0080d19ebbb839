"""Native columns in host memory as Arrow arrays. Only byte booleans and changed string layouts are copied."""

import pyarrow as pa

from ._arrow_types import NESTED, arrow_type, exported_type
from ._device import CPU
from ._native import Column, TypeId


def export_arrow(column: Column, logical: pa.DataType | None) -> pa.Array:
    if column.type.id in (TypeId.string_view, TypeId.binary_view):
        # A copy has no view buffers, which only their owner could hand on.
        column = column.copy_to(CPU)
    return _as_type(column, exported_type(column, logical))


def _as_type(column: Column, target: pa.DataType) -> pa.Array:
    if pa.types.is_null(target):
        return pa.nulls(column.size)
    if isinstance(target, pa.BaseExtensionType):
        return pa.ExtensionArray.from_storage(target, _as_type(column, target.storage_type))
    if column.type.id in NESTED:
        children = [export_arrow(child, target.field(at).type) for at, (_, child) in enumerate(column.children)]
        return _wrap_buffers(column, target, children)
    array = _wrap_buffers(
        column, pa.uint8() if column.type.id is TypeId.boolean_byte else arrow_type(column.type), None
    )
    if column.dictionary is not None:
        entries = export_arrow(column.dictionary, target.value_type)
        return pa.DictionaryArray.from_arrays(array, entries, ordered=target.ordered, safe=False)
    return array if array.type == target else _cast(array, target)


def _cast(array: pa.Array, target: pa.DataType) -> pa.Array:
    result = array.cast(target)
    buffers = result.buffers()
    if target in (pa.string_view(), pa.binary_view()) and len(buffers) == 3 and buffers[2] is None:
        # Where all strings are inline, some pyarrow versions leave a null buffer that crashes their own C export.
        return pa.Array.from_buffers(target, len(result), buffers[:2], offset=result.offset)
    return result


def _wrap_buffers(column: Column, type_: pa.DataType, children: list[pa.Array] | None) -> pa.Array:
    def share(address: int, size: int) -> pa.Buffer:
        return pa.foreign_buffer(address, size, column) if size else pa.allocate_buffer(0)

    if column.size == 0:
        return pa.nulls(0, type_)
    buffers = [share(*column.validity) if column.validity[0] else None]
    if column.type.offset_width:
        buffers.append(share(*column.offsets))
    if children is None:
        buffers.append(share(*column.data))
    return pa.Array.from_buffers(type_, column.size, buffers, offset=column.offset, children=children)
