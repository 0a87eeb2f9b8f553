"""The public cohorts that the ready models are built from and tested on."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

import oncorigin
from oncorigin.engine.genome.chain import Chain

SPLIT = "split1"
BUILDS = ("GRCh37", "GRCh38")
_CHAINS = {"GRCh38": "hg19ToHg38.over.chain.gz", "GRCh37": "hg38ToHg19.over.chain.gz"}


@dataclass
class Data:
    """A folder with `cohorts/`, `outside/` and `reference/`. A name is a path in it without the suffix.

    A `draft` is scored on validation donors, so that trying things out never looks at a test set.
    """

    folder: Path
    draft: bool = False
    _kept: dict[str, object] = field(default_factory=dict)

    @property
    def scored_part(self) -> str:
        return "validation" if self.draft else "test"

    def once[Value](self, key: str, make: Callable[[], Value]) -> Value:
        """What several models share is made only once."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]  # type: ignore[return-value]

    def _path(self, name: str, suffix: str) -> Path:
        if self.draft and name.startswith(("outside/", "cohorts/plasma")):
            raise ValueError(f"{name} is for testing only, and this is a draft")
        return self.folder / f"{name}{suffix}"

    def table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self._path(name, ".parquet"))

    def sheet(self, name: str) -> pl.DataFrame:
        return pl.read_csv(self._path(name, ".samples.tsv"), separator="\t", infer_schema=False)

    def part(self, name: str, part: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The table and the sheet of a cohort's `train`, `validation` or `test` donors."""
        sheet = self.sheet(name).filter(pl.col(SPLIT) == part)
        return self.table(name).join(sheet, on="sample", how="semi", maintain_order="left"), sheet

    def chain_file(self, to_build: str) -> Path:
        return self.folder / "reference" / _CHAINS[to_build]

    def chain(self, to_build: str) -> Chain:
        return self.once(f"chain to {to_build}", lambda: Chain(self.chain_file(to_build)))

    def ingest(self, calls: pl.DataFrame, sheet: pl.DataFrame | None = None, build: str = "GRCh37") -> oncorigin.Cohort:
        """Calls on GRCh37, as a cohort on `build`."""
        chain = None if build == "GRCh37" else self.chain_file(build)
        return oncorigin.ingest(calls, samples=sheet, build="GRCh37", chain=chain)

    def cohort(self, name: str, build: str = "GRCh37") -> oncorigin.Cohort:
        return self.once(f"{name} on {build}", lambda: self.ingest(self.table(name), self.sheet(name), build))
