"""What the readers of call files have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from oncorigin.engine.variants.records import Records

type Block = bytes | pa.Table  # whole lines of text, or rows of a Parquet or Arrow table


@dataclass(frozen=True)
class ReadOptions:
    tumour_column: str | None = None
    all_samples: bool = False
    sample_column: str | None = None
    label_column: str | None = None
    donor_column: str | None = None
    filters: tuple[str, ...] | None = None
    format: str | None = None


class Reader(Protocol):
    """Equal readers can read several small files' lines as one block."""

    def read(self, blocks: Sequence[Block], samples: Sequence[Sequence[str]]) -> Records: ...


@dataclass(eq=False)
class Source:
    """One input of calls: how to read it, and what it says of itself."""

    name: str
    path: Path | None
    reader: Reader
    blocks: Iterator[Block]
    line: int  # where the next block starts
    samples: Sequence[str] = ()  # those that its header names
    builds: set[str] = field(default_factory=set)
    lengths: dict[int, int] = field(default_factory=dict)
    joinable: bool = False
    unit: str = "line"
    format: str = "table"
    callers: Sequence[str] = ()
    options: set[str] = field(default_factory=set)  # those of `ReadOptions` that can change how it is read
