"""Distinct, group-by, sort and array algorithms, on a GPU or on CPU threads."""

from ._by_key import distinct_by_key, reduce_by_key
from ._column import Column
from ._device import cuda_device_count, device_name
from ._errors import (
    DeviceError,
    Error,
    InvalidArgumentError,
    LimitError,
    OutOfMemoryError,
    ResultOverflowError,
    UnknownColumnError,
    UnsupportedTypeError,
)
from ._native import version as __version__
from ._operators import distinct, distinct_count, distinct_indices, group_by
from ._sort import argsort, sort, sort_pairs, top_k
from ._table import Table
from ._voxel import voxel_downsample

__all__ = [
    "Column",
    "DeviceError",
    "Error",
    "InvalidArgumentError",
    "LimitError",
    "OutOfMemoryError",
    "ResultOverflowError",
    "Table",
    "UnknownColumnError",
    "UnsupportedTypeError",
    "__version__",
    "argsort",
    "cuda_device_count",
    "device_name",
    "distinct",
    "distinct_by_key",
    "distinct_count",
    "distinct_indices",
    "group_by",
    "reduce_by_key",
    "sort",
    "sort_pairs",
    "top_k",
    "voxel_downsample",
]
