"""Names for the kinds of array, and passing them between NumPy and Arrow without a copy."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

type Integers = NDArray[np.integer]
type Floats = NDArray[np.floating]
type Flags = NDArray[np.bool]
type Texts = NDArray[np.object_]


def to_table(**columns: np.ndarray) -> pa.Table:
    """Wrap arrays as a table without copying; a matrix becomes a column of fixed-size lists."""

    def column(array: np.ndarray) -> pa.Array:
        flat = np.ascontiguousarray(array).reshape(-1)
        values = pa.Array.from_buffers(pa.from_numpy_dtype(flat.dtype), len(flat), [None, pa.py_buffer(flat)])
        return pa.FixedSizeListArray.from_arrays(values, array.shape[1]) if array.ndim == 2 else values

    return pa.Table.from_arrays([column(array) for array in columns.values()], list(columns))


def to_numpy(table: pa.Table, name: str) -> np.ndarray:
    """The inverse of `to_table` for one column: a read-only view."""
    column = table[name]
    array = column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
    if pa.types.is_fixed_size_list(array.type):
        return np.asarray(array.flatten().to_numpy()).reshape(len(array), array.type.list_size)
    return array.to_numpy()


def read_only(array: np.ndarray) -> np.ndarray:
    """Numba compiles apart for writable and read-only arrays; mapped ones are read-only."""
    view = array.view()
    view.flags.writeable = False
    return view


def ranges(starts: Integers, lengths: Integers) -> Integers:
    """`arange(start, start + length)` of each pair, joined."""
    lengths = np.asarray(lengths, np.int64)
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


def offsets_of(lengths: Integers) -> Integers:
    """Where each of some joined pieces starts, and where the last ends."""
    return np.r_[0, np.cumsum(lengths, dtype=np.int64)]
