"""Lazy chains of steps on partitions, and Dask's shuffle between them.

The shuffle gets one row for each piece of a partition, which holds the piece in Arrow's IPC format. So it costs the
same for any number of rows and columns, and changes no type.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa

from .._device import empty_cache
from . import _frames

Pieces = tuple[pa.Table, Sequence[int]]
"""Rows, and where those for each target start, and then the end."""

_PARCELS = _frames.meta_of(
    {"target": np.int64, "side": np.int8, "source": np.int64, "rows": pd.ArrowDtype(pa.large_binary())}
)


class Parts(NamedTuple):
    """A Dask DataFrame, and a function that computes a value from each of its partitions and that one's number."""

    frame: Any
    compute: Callable[..., Any]
    shared: tuple[Any, ...] = ()
    """Delayed values, which `compute` also gets."""

    @staticmethod
    def of(frame: Any) -> "Parts":
        schema = _frames.empty_table(frame).schema
        return Parts(frame, lambda partition, _: _frames.to_arrow(partition, schema))

    def then(self, step: Callable[[Any], Any]) -> "Parts":
        return self.then_numbered(lambda value, _: step(value))

    def then_numbered(self, step: Callable[[Any, int], Any]) -> "Parts":
        before = self.compute
        return self._replace(
            compute=lambda partition, number, *shared: step(before(partition, number, *shared), number)
        )

    def then_with(self, other: "Parts", step: Callable[[Any, Any], Any]) -> "Parts":
        """Broadcast the value of `other`, which has one partition and shares none itself."""
        before = self.compute
        # As a second frame, it would make Dask align the result with its own columns by index, which repeats.
        whole = dask.delayed(other.compute)(other.frame.to_delayed()[0], 0)

        def compute(partition: Any, number: int, *shared: Any) -> Any:
            return step(before(partition, number, *shared[:-1]), shared[-1])

        return Parts(self.frame, compute, (*self.shared, whole))

    def gathered(self, empty: pa.Table) -> "Parts":
        """Return one partition, with all these tables in order."""
        return shuffled([self.then(lambda rows: (rows, [0, len(rows)]))], [empty], 1).then(lambda sides: sides[0])

    def to_frame(self, dtypes: dict[str, Any]) -> Any:
        return self.then(partial(_frames.to_pandas, dtypes=dtypes))._mapped(_frames.meta_of(dtypes))

    def _mapped(self, meta: pd.DataFrame) -> Any:
        compute = self.compute

        def apply(partition: Any, *shared: Any, partition_info: Any = None) -> Any:
            try:
                return compute(partition, partition_info["number"], *shared)
            finally:
                # A worker would count the memory that is kept for later calls against its limit, and pause.
                empty_cache("cpu")

        options = {"align_dataframes": False, "enforce_metadata": False, "clear_divisions": True}
        return self.frame.map_partitions(apply, *self.shared, meta=meta, **options)


def shuffled(sides: list[Parts], empties: list[pa.Table], targets: int) -> Parts:
    """From `Pieces`, return for each target a list with each side's rows, in the order of their partitions."""
    frames = [own.then_numbered(partial(_packed, side))._mapped(_PARCELS) for side, own in enumerate(sides)]
    parcels = frames[0] if len(frames) == 1 else dd.concat(frames)
    if targets == 1:
        parcels = parcels.repartition(npartitions=1)
    else:
        parcels = parcels.set_index("target", divisions=list(range(targets + 1)))
    return Parts(parcels, lambda partition, _: [_unpacked(partition, *own) for own in enumerate(empties)])


def _packed(side: int, pieces: Pieces, source: int) -> pd.DataFrame:
    rows, offsets = pieces
    targets, ends, sink = np.flatnonzero(np.diff(offsets)), [0], pa.BufferOutputStream()
    for target in targets.tolist():
        with pa.ipc.new_stream(sink, rows.schema) as writer:
            writer.write_table(rows[offsets[target] : offsets[target + 1]])
        ends.append(sink.tell())
    packed = pa.Array.from_buffers(
        pa.large_binary(), len(targets), [None, pa.py_buffer(np.array(ends)), sink.getvalue()]
    )
    return pd.DataFrame(
        {"target": targets, "side": np.int8(side), "source": source, "rows": pd.arrays.ArrowExtensionArray(packed)}
    )


def _unpacked(parcels: pd.DataFrame, side: int, empty: pa.Table) -> pa.Table:
    contents = []
    for chunk in pa.table(parcels[["rows"]])["rows"].chunks if len(parcels) else []:
        # Taking an element would copy it.
        _, offsets, content = chunk.buffers()
        ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset).tolist()
        contents += [content[begin:end] for begin, end in pairwise(ends)]
    order = [at for at in np.argsort(parcels["source"].to_numpy()).tolist() if parcels["side"].iat[at] == side]
    return pa.concat_tables([pa.ipc.open_stream(contents[at]).read_all() for at in order] or [empty])
