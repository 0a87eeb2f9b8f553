"""The details of all the variants read so far. A variant knows its own by a row number, its origin."""

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import to_table
from oncorigin.engine.variants.records import Details

_UNKNOWN: dict[str, np.generic] = {
    "allele_fraction": np.float32("nan"),
    "depth": np.uint32(0),
    "consequence": np.uint8(0),
}


def join_details(parts: list[tuple[int, Details]]) -> Details:
    """One set of columns from blocks, each with its number of rows. The blocks are emptied, to keep memory low.

    A block that lacks a column is unknown there, and a column of which nothing is known is left out.
    """
    joined: Details = {}
    for name, unknown in _UNKNOWN.items():
        if any(name in details for _, details in parts):
            blocks = [details.pop(name, np.broadcast_to(unknown, rows)) for rows, details in parts]
            column: np.ndarray = np.concatenate(blocks, dtype=unknown.dtype)
            if (column >= 0).any() if name == "allele_fraction" else column.any():
                joined[name] = column
    if any("protein_change" in details for _, details in parts):
        texts = [details.pop("protein_change", None) or pa.nulls(rows, pa.string()) for rows, details in parts]
        if (changes := pa.concat_arrays(texts)).null_count < len(changes):
            joined["protein_change"] = changes
    return joined


def take_details(details: Details, origins: np.ndarray) -> Details:
    return {name: column.take(origins) for name, column in details.items()}


def details_table(columns: Details) -> pa.Table:
    """NumPy and Arrow columns as one table, without a copy."""
    arrays = [one if isinstance(one, pa.Array) else to_table(one=one)["one"] for one in columns.values()]
    return pa.Table.from_arrays(arrays, list(columns))


def preference(details: Details) -> np.ndarray:
    """Of the repeats of a variant, the one with the highest number here is kept, and then the first read.

    Annotators repeat a variant for each transcript, so the worst consequence wins; then a known allele fraction.
    """
    ranks = np.zeros(max(map(len, details.values()), default=0), np.uint8)
    if "consequence" in details:
        ranks += details["consequence"] * np.uint8(2)
    if "allele_fraction" in details:
        ranks += details["allele_fraction"] >= 0
    return ranks
