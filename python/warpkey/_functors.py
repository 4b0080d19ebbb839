"""The built-in operators and comparisons, and the numbers that go with them."""

from typing import Any, Literal

import numpy as np

from . import _native
from ._arguments import choose
from ._errors import InvalidArgumentError, UnsupportedTypeError

Operation = Literal["plus", "multiplies", "minimum", "maximum", "bit_and", "bit_or", "bit_xor"]
Relation = Literal["<", "<=", "==", "!=", ">=", ">"]
Number = int | float | np.integer[Any] | np.floating[Any]


def comparison(test: str, bound: object) -> _native.Comparison:
    return _native.Comparison(choose(_native.Relation, test, "test"), scalar(bound, "bound"))


def scalar(number: object, argument: str, beside: _native.Column | None = None) -> _native.Column:
    """Return a number as an array of one. NumPy's keep their type; Python's get the widest that suits `beside`."""
    if isinstance(number, np.integer | np.float32):
        return _native.Column.borrow_array(np.array([number]))
    if not isinstance(number, int | float | np.bool_ | np.float16):
        raise UnsupportedTypeError(f"{argument} must be an integer or a float, not {number!r}")
    values_type = None if beside is None else beside.type.id
    if isinstance(number, float | np.float16) or values_type in (_native.TypeId.float32, _native.TypeId.float64):
        dtype = "float64"
    else:
        dtype = "uint64" if int(number) >= (0 if values_type is _native.TypeId.uint64 else 2**63) else "int64"
    try:
        return _native.Column.borrow_array(np.array([number], dtype))
    except OverflowError:
        raise InvalidArgumentError(f"{argument} does not fit in 64 bits: {number}") from None
