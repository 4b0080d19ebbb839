"""Distinct and group-by over tables, on a GPU or on CPU threads."""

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
from ._table import Table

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
    "cuda_device_count",
    "device_name",
    "distinct",
    "distinct_count",
    "distinct_indices",
    "group_by",
]
