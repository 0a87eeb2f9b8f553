"""A cohort's samples: their names, their sheet, and choosing among them."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Integers, Texts
from oncorigin.engine.errors import InputError, name_some

type Selection = Sequence[str] | Sequence[int] | np.ndarray | None


def donor_in_name(sample: str) -> str:
    """A TCGA barcode starts with its participant. Any other sample is its own donor."""
    return sample[:12] if re.match(r"TCGA-\w\w-\w{4}-\d\d", sample) else sample


class Samples:
    """The part of a cohort that does not depend on its kind of data."""

    tables: Mapping[str, pa.Table]

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def sheet(self) -> pa.Table:
        """The sample sheet, a row a sample, every column as text."""
        return self.tables["sheet"]

    @cached_property
    def samples(self) -> list[str]:
        """The samples' names, in order."""
        return self.sheet["sample"].to_pylist()

    def column(self, name: str) -> Texts:
        """A sheet column, named in any letter case, as an array of strings; "" where a cell is empty."""
        for spelling in (str, str.lower):
            for column in self.sheet.column_names:
                if spelling(column) == spelling(name):
                    return np.array([cell or "" for cell in self.sheet[column].to_pylist()], object)
        raise InputError(f"the cohort's sheet has no column {name!r}, only {name_some(self.sheet.column_names)}")

    def column_or(self, name: str, default: str | Texts) -> Texts:
        """A sheet column, with `default` in its empty cells, or throughout if there is no such column."""
        cells = self.column(name) if name in self.sheet.column_names else np.full(len(self), "", object)
        return np.where(cells == "", default, cells)

    @cached_property
    def labels(self) -> Texts:
        """Each sample's cancer type; "" where it has none."""
        return self.column_or("cancer_type", "")

    @cached_property
    def donors(self) -> Texts:
        """Each sample's donor; where the sheet gives none, what its name says."""
        return self.column_or("donor", np.array(list(map(donor_in_name, self.samples)), object))

    @cached_property
    def name_keys(self) -> Integers:
        """A hash of each name, which seeds that sample's draws."""
        digests = (hashlib.blake2b(name.encode(), digest_size=8).digest() for name in self.samples)
        return np.frombuffer(b"".join(digests), "<u8")

    def indices(self, samples: Selection = None) -> Integers:
        """The positions in `self.samples` of names, of positions or of a mask; by default, all."""
        if samples is None:
            return np.arange(len(self))
        chosen = np.array(sorted(samples) if isinstance(samples, set | frozenset) else samples, ndmin=1)
        if _is_mask(chosen, len(self)):
            if chosen.shape != (len(self),):
                raise InputError(f"a mask of samples must have shape ({len(self)},), and this has {chosen.shape}")
            return np.flatnonzero(chosen)
        if chosen.dtype.kind in "iu" and chosen.ndim == 1:
            if len(unknown := chosen[(chosen < 0) | (chosen >= len(self))]):
                raise InputError(f"the cohort has no sample {name_some(unknown)}")
            return chosen.astype(np.int64)
        index = {name: at for at, name in enumerate(self.samples)}
        if strangers := [name for name in chosen.ravel().tolist() if name not in index]:
            raise InputError(f"the cohort has no sample {name_some(strangers)}")
        return np.array([index[name] for name in chosen.ravel().tolist()], np.int64)


def _is_mask(chosen: np.ndarray, samples: int) -> bool:
    """Booleans, or 0s and 1s that make no sense as positions, since they repeat or are past the end."""
    if chosen.dtype.kind not in "iuf" or not chosen.size or not np.isin(chosen, (0, 1)).all():
        return chosen.dtype == bool
    repeats = len(np.unique(chosen)) < chosen.size
    return chosen.size > 2 or (chosen.size == samples and (repeats or chosen.max() >= samples))
