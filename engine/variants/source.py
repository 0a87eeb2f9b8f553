"""What the readers of call files have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from oncorigin.engine.variants.rules import Records


@dataclass(frozen=True)
class ReadOptions:
    tumour_column: str | None = None
    all_samples: bool = False
    sample_column: str | None = None
    label_column: str | None = None
    donor_column: str | None = None


class Reader(Protocol):
    """Equal readers can read several small files' lines as one block."""

    def read(self, blocks: Sequence[Any], samples: Sequence[Sequence[str]]) -> Records: ...


@dataclass(eq=False)
class Source:
    """One input of calls: how to read it, and what it says of its build."""

    name: str
    path: Path | None
    reader: Reader
    blocks: Iterator[Any]
    line: int  # where the next block starts
    samples: Sequence[str] = ()  # those that its header names
    builds: set[str] = field(default_factory=set)
    lengths: dict[int, int] = field(default_factory=dict)
    joinable: bool = False
    unit: str = "line"
