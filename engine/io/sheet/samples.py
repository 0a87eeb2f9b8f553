"""A sample sheet once it is read: each sample's labels, donor, assay, sex, age, files and splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.headers import MISSING
from oncorigin.engine.runtime import log

DONOR_NAMES = ("donor", "donor_id", "icgc_donor_id", "patient", "patient_id", "case_id")
LABEL_NAMES = ("cancer_type", "tumour_type", "tumor_type", "project_code")
MOST_SAMPLES = 1_000_000


@dataclass
class Sheet:
    """`cells` has a row for each of `samples`, and columns of text. The default stands for no sheet."""

    name: str = ""
    samples: dict[str, int] = field(default_factory=dict)  # each one's row
    cells: dict[str, pa.Array] = field(default_factory=dict)
    paths: dict[Path, list[str]] = field(default_factory=dict)  # the samples that each file holds
    other_names: dict[str, str] = field(default_factory=dict)  # such as an array's barcode, with its sample

    @property
    def columns(self) -> list[str]:
        return list(self.cells)

    def cell(self, sample: str, column: str) -> str:
        """One cell; "" if the sheet lacks the sample or the column."""
        return (
            self.cells[column][self.samples[sample]].as_py() if sample in self.samples and column in self.cells else ""
        )

    def column(self, name: str) -> dict[str, str]:
        """Each sample's cell in a column; empty if there is no such column."""
        return dict(zip(self.samples, self.cells[name].to_pylist(), strict=True)) if name in self.cells else {}

    def merges(self, sample: str, files: Iterable[Path | None]) -> bool:
        """Whether the sheet says that these files are all of this sample."""
        return all(file and sample in self.paths.get(file.resolve(), ()) for file in files)

    def table_for(self, samples: Sequence[str], found: Mapping[str, Mapping[str, str]]) -> pa.Table:
        """The cohort's sheet. `found` holds types and donors from the data files, which fill empty cells."""
        if len(samples) > MOST_SAMPLES:
            raise InputError(f"{len(samples):,} samples are more than the limit of {MOST_SAMPLES:,}")
        columns = {"sample": pa.array(list(samples), pa.string())}
        for name in dict.fromkeys([*self.cells, *found]):
            own, fallback = self.column(name), found.get(name, {})
            cells = [own.get(sample) or fallback.get(sample, "") for sample in samples]
            cells = _one_spelling(cells) if name in ("cancer_type", "tissue", "donor") else cells
            columns[name] = pa.array(cells, pa.string())
        return pa.table(columns)

    def compare(self, samples: Sequence[str]) -> dict[str, list[str]]:
        """Name the samples that only the data, or only the sheet, has."""
        if not self.name:
            return {}
        unlisted, absent = sorted(set(samples) - self.samples.keys()), sorted(self.samples.keys() - set(samples))
        if len(unlisted) == len(samples):
            raise InputError(
                f"{self.name}: names none of the samples in the data: it has {name_some(absent, 3)}, "
                f"and the data has {name_some(unlisted, 3)}"
            )
        if unlisted:
            log.warning("Not in the sheet, so kept without a type: %s", name_some(unlisted))
        if absent:
            log.warning("In the sheet but not in the data, so left out: %s", name_some(absent))
        return {"missing_from_sheet": unlisted, "missing_from_data": absent}


def _one_spelling(cells: list[str]) -> list[str]:
    """`Lung` and `lung` are one type, spelled the commoner way."""
    spellings = {cell.casefold(): cell for cell, _ in reversed(Counter(cells).most_common())}
    return ["" if cell.lower() in MISSING else spellings[cell.casefold()] for cell in cells]
