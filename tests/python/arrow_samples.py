"""A few values of every supported Arrow type."""

import datetime as dt
import math
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa

TEXTS = ["", "a", "a\0", "é", "twelve bytes", "a long string, with a tail", "a long string, with a tale"]
FLOATS = [0.0, -0.0, 1.5, -2.0, math.inf, -math.inf, math.nan]
DECIMALS = [Decimal("0"), Decimal("-1.25"), Decimal("1.25"), Decimal("9999999.99")]
INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]

# Type and values. A null is added to each.
SAMPLES = [
    (pa.null(), []),
    (pa.bool_(), [False, True]),
    *((pa.type_for_alias(name), [0, 1, np.iinfo(name).min, np.iinfo(name).max]) for name in INTEGERS),
    *((type_, FLOATS) for type_ in (pa.float16(), pa.float32(), pa.float64())),
    *((type_, [dt.date(1969, 12, 31), dt.date(2024, 2, 29)]) for type_ in (pa.date32(), pa.date64())),
    *((type_, [dt.time(0), dt.time(23, 59, 1)]) for type_ in (pa.time32("ms"), pa.time64("ns"))),
    *((type_, [-1, 0, 10**9]) for type_ in (pa.timestamp("s"), pa.timestamp("us", "Asia/Tokyo"), pa.duration("ms"))),
    *((make(9, 2), DECIMALS) for make in (pa.decimal32, pa.decimal64, pa.decimal128, pa.decimal256)),
    *((type_, TEXTS) for type_ in (pa.string(), pa.large_string(), pa.string_view())),
    *((type_, [text.encode() for text in TEXTS]) for type_ in (pa.binary(), pa.large_binary(), pa.binary_view())),
    (pa.binary(3), [b"\0\0\0", b"\0\0\1", b"\xff\0\0"]),
    (pa.dictionary(pa.int8(), pa.string(), ordered=True), TEXTS),
    (pa.dictionary(pa.int32(), pa.int64()), [5, -1, 2**40]),
    (pa.uuid(), [uuid.UUID(int=1).bytes, uuid.UUID(int=2**100).bytes]),
    (pa.json_(), ["1", '{"a": 2}']),
]
