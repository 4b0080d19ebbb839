"""Any supported array as a column."""

import sys
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._column import DLPACK_CUDA, Column
from ._errors import InvalidArgumentError, UnsupportedTypeError

_DLPACK_CUDA_MANAGED = 13
# DLPack's number for the stream that all our work runs on. The producer orders its pending writes before it.
_LEGACY_DEFAULT_STREAM = 1
_ARROW_METHODS = ("__arrow_c_array__", "__arrow_c_stream__", "__arrow_c_device_array__", "__arrow_array__")


def import_column(values: Any, name: str) -> Column:
    """Borrow the values where their layout allows, or else copy them. Errors mention `name`."""
    if isinstance(values, Column):
        return values
    try:
        if getattr(values, "ndim", 1) != 1:
            raise InvalidArgumentError(f"the array must be one-dimensional, but its shape is {tuple(values.shape)}")
        return _import(values)
    except (TypeError, NotImplementedError) as error:
        raise UnsupportedTypeError(f"column {name!r}: {error}") from error
    except (ValueError, OverflowError, BufferError) as error:
        raise InvalidArgumentError(f"column {name!r}: {error}") from error


def _import(values: Any) -> Column:
    if isinstance(values, np.ndarray):
        return _from_numpy(values)
    # A library that is not loaded cannot have made the values, so none is imported here.
    if (torch := sys.modules.get("torch")) and isinstance(values, torch.Tensor):
        return _from_torch(torch, values)
    if (polars := sys.modules.get("polars")) and isinstance(values, polars.Series):
        # Polars exports objects as their addresses, and 128-bit integers in a format of its own.
        if str(values.dtype) in ("Object", "Int128", "UInt128"):
            raise UnsupportedTypeError(f"type {values.dtype} is not supported")
    elif (pandas := sys.modules.get("pandas")) and isinstance(values, pandas.Series):
        return _from_pandas(pandas, values)
    if any(hasattr(values, method) for method in _ARROW_METHODS):  # First: pyarrow's DLPack refuses nulls.
        return _through_arrow(values)
    if hasattr(values, "__dlpack__"):
        return _from_dlpack(values)
    if isinstance(values, list | tuple | range) or hasattr(values, "__array__"):
        return _through_arrow(values)
    raise UnsupportedTypeError(f"expected an array or a list, not {type(values).__name__}")


def _through_arrow(values: Any) -> Column:
    from ._arrow_import import import_arrow

    return import_arrow(values)


def _from_pandas(pandas: ModuleType, series: Any) -> Column:
    """Convert the layouts that pyarrow refuses."""
    if isinstance(series.dtype, pandas.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, np.dtype) and not series.dtype.isnative:
        series = series.astype(series.dtype.newbyteorder("="))
    return _through_arrow(series)


def _from_numpy(array: NDArray[Any]) -> Column:
    dtype = array.dtype
    if dtype.kind in "cV" or dtype.char == "g":
        raise UnsupportedTypeError(f"type {dtype} is not supported")
    if not dtype.isnative:
        return _from_numpy(array.astype(dtype.newbyteorder("=")))
    if dtype.kind in "biuf" and (type(array) is np.ndarray or not np.ma.is_masked(array)):
        flags = array.flags
        return Column(_native.Column.borrow_array(array if flags.c_contiguous and flags.aligned else array.copy()))
    return _through_arrow(_numpy_to_arrow(array))


def _numpy_to_arrow(array: NDArray[Any]) -> Any:
    import pyarrow as pa

    values, kind = np.asarray(array), array.dtype.kind
    mask = np.ma.getmaskarray(array) if np.ma.is_masked(array) else None
    if kind in "SUT":
        # As objects, because pyarrow cuts NumPy's fixed-width strings at their first zero.
        return pa.array(values.astype(object), pa.binary() if kind == "S" else pa.string(), mask, from_pandas=True)
    if kind in "mM":
        unit, _ = np.datetime_data(values.dtype)
        if kind == "M" and unit in ("Y", "M", "W", "D"):
            unit = "D"
        elif unit in ("W", "D", "h", "m"):
            unit = "s"
        values = values.astype(f"{kind}8[{unit}]", copy=False)  # Arrow lacks the coarse units and their multiples.
        mask = np.isnat(values) if mask is None else mask | np.isnat(values)  # Given a mask, pyarrow ignores NaT.
        if unit == "D":  # pyarrow would wrap the days that do not fit 32 bits.
            return pa.array(values.view(np.int64), mask=mask).cast(pa.int32()).view(pa.date32())
    return pa.array(values, mask=mask)


def _from_torch(torch: ModuleType, tensor: Any) -> Column:
    tensor = tensor.resolve_neg() if tensor.is_neg() else tensor
    tensor = tensor.contiguous()
    if tensor.is_cuda and not _on_default_stream(torch, tensor.get_device()):
        with torch.cuda.device(tensor.device):
            return _from_dlpack(tensor.detach())
    # There is nothing to order, and Tensor.__dlpack__ takes several microseconds to find that out.
    return Column(_native.Column.borrow_array(torch.utils.dlpack.to_dlpack(tensor)))


def _on_default_stream(torch: ModuleType, device: int) -> bool:
    current_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
    return current_stream is not None and current_stream(device) == 0


def _from_dlpack(array: Any) -> Column:
    if array.__dlpack_device__()[0] not in (DLPACK_CUDA, _DLPACK_CUDA_MANAGED):
        try:
            return _from_numpy(np.from_dlpack(array))
        except (RuntimeError, BufferError) as error:  # How NumPy refuses a device or an element type.
            raise UnsupportedTypeError(str(error)) from error
    if hasattr(array, "flags") and not array.flags.c_contiguous:
        array = array.copy()
    try:
        capsule = array.__dlpack__(stream=_LEGACY_DEFAULT_STREAM, max_version=(1, 0))
    except TypeError:  # A producer older than DLPack 1.0.
        capsule = array.__dlpack__(stream=_LEGACY_DEFAULT_STREAM)
    return Column(_native.Column.borrow_array(capsule))
