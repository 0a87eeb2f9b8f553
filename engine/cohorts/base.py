"""What mutation and methylation cohorts share: samples, a sheet, storage and streams of draws."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, ClassVar, Protocol

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import to_numpy
from oncorigin.engine.errors import InputError, check_whole, name_some
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.plans import ENDLESS, Copies, Plan, RandomDraws, noise_to_ppm, rate_to_ppm
from oncorigin.engine.sampling.stream import Batch, Draws, Sampler
from oncorigin.engine.storage import folders

Selection = Sequence[str] | Sequence[int] | np.ndarray | None
_KINDS = {
    "mutations": ("oncorigin.engine.cohorts.mutations", "MutationCohort"),
    "methylation": ("oncorigin.engine.cohorts.methylation", "MethylationCohort"),
}
_BULK_BYTES = 8 << 20
_DISTINCTIVE = 10  # two donors can well share all of fewer SNVs than this


class Features(Protocol):
    """The layout of either kind of cohort."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def width(self) -> int: ...

    @property
    def spans(self) -> dict[str, slice]: ...

    def sizes(self, rows: np.ndarray) -> np.ndarray:
        """The SNVs or probes that each row holds."""

    def describe(self) -> dict[str, Any]: ...

    def to_json(self) -> dict[str, Any]: ...


def cohort_class(kind: str) -> type[Cohort]:
    module, name = _KINDS[kind]
    return getattr(import_module(module), name)


def donor_in_name(sample: str) -> str:
    """A TCGA barcode starts with its participant. Any other sample is its own donor."""
    return sample[:12] if re.match(r"TCGA-\w\w-\w{4}-\d\d", sample) else sample


def check_seed(seed: int) -> int:
    return check_whole("the seed", seed, 0)


def as_cohort(cohort: Cohort | PathLike) -> Cohort:
    return cohort if isinstance(cohort, Cohort) else Cohort.load(cohort)


class Cohort(ABC):
    """Samples, in order of name, with their sheet and their data. Make one with `oncorigin.ingest`."""

    kind: ClassVar[str]
    unit: ClassVar[str]  # what `sizes` counts
    layout_class: ClassVar[Any]

    def __init__(self, tables: Mapping[str, pa.Table], layout: Any, notes: Mapping[str, Any]) -> None:
        self.tables, self.layout, self.notes = tables, layout, dict(notes)

    @staticmethod
    def load(path: PathLike) -> Cohort:
        """Open a stored cohort. Its data is mapped, not read."""
        stored = folders.Stored(path, "cohort")
        kind = cohort_class(stored.manifest["kind"])
        return kind(stored, kind.layout_class.from_json(stored.manifest["layout"]), stored.manifest["notes"])

    @property
    def path(self) -> Path | None:
        """The folder that the cohort was opened from."""
        return self.tables.path if isinstance(self.tables, folders.Stored) else None

    def save(self, path: PathLike, *, force: bool = False) -> None:
        self.stored_at(Output(path, "ingest", force, (self,)))

    def stored_at(self, output: Output) -> Cohort:
        """Save and reopen, which frees the memory. Without a path, the cohort as it is."""
        if output.path is None:
            return self
        folders.save(
            output, "cohort", {"kind": self.kind, "layout": self.layout.to_json(), "notes": self.notes}, self.tables
        )
        return Cohort.load(output.path)

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self.tables, folders.Stored):  # other processes map the same files
            return Cohort.load, (self.tables.path.resolve(),)
        return type(self), (dict(self.tables), self.layout, self.notes)

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"<Cohort of {len(self):,} samples: {self.kind}, {self.layout.width:,} features>"

    @property
    def sheet(self) -> pa.Table:
        """The sample sheet, a row a sample, every column as text."""
        return self.tables["sheet"]

    @cached_property
    def samples(self) -> list[str]:
        return self.sheet["sample"].to_pylist()

    @property
    def feature_names(self) -> list[str]:
        return list(self.layout.names)

    def column(self, name: str) -> np.ndarray:
        """A sheet column, named in any letter case, as an array of strings; "" where a cell is empty."""
        for spelling in (str, str.lower):
            for column in self.sheet.column_names:
                if spelling(column) == spelling(name):
                    return np.array([cell or "" for cell in self.sheet[column].to_pylist()], object)
        raise InputError(f"the cohort's sheet has no column {name!r}, only {name_some(self.sheet.column_names)}")

    def _column_or(self, name: str, default: Any) -> np.ndarray:
        cells = self.column(name) if name in self.sheet.column_names else np.full(len(self), "", object)
        return np.where(cells == "", default, cells)

    @cached_property
    def labels(self) -> np.ndarray:
        """Each sample's cancer type; "" where it has none."""
        return self._column_or("cancer_type", "")

    @cached_property
    def donors(self) -> np.ndarray:
        """Each sample's donor; where the sheet gives none, what its name says."""
        return self._column_or("donor", np.array(list(map(donor_in_name, self.samples)), object))

    def copies_of(self, signatures: np.ndarray) -> np.ndarray:
        """Which samples have the very data of one of these signatures."""
        return np.isin(self.signatures, signatures) & (self.sizes >= _DISTINCTIVE)

    @cached_property
    def name_keys(self) -> np.ndarray:
        """A hash of each name, which seeds that sample's draws."""
        digests = (hashlib.blake2b(name.encode(), digest_size=8).digest() for name in self.samples)
        return np.frombuffer(b"".join(digests), "<u8")

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the data, the layout or the sheet. It tells whether saved work may be resumed."""
        described = json.dumps([self.layout.to_json(), self.sheet.to_pydict()], sort_keys=True).encode()
        return hashlib.blake2b(described + self.signatures.tobytes(), digest_size=16).hexdigest()

    def indices(self, samples: Selection = None) -> np.ndarray:
        """The positions in `self.samples` of names, of positions or of a mask; by default, all."""
        if samples is None:
            return np.arange(len(self))
        chosen = np.array(samples, ndmin=1)
        if chosen.dtype == bool and chosen.shape == (len(self),):
            return np.flatnonzero(chosen)
        index: dict[Any, int] = {name: at for at, name in enumerate(self.samples)}
        if chosen.dtype.kind in "iu":
            index = {at: at for at in range(len(self))}
        if unknown := [one for one in chosen.tolist() if one not in index]:
            raise InputError(f"the cohort has no sample {name_some(unknown)}")
        return np.array([index[one] for one in chosen.tolist()], np.int64)

    def draws(
        self,
        plan: Plan,
        seed: int = 0,
        batch_size: int | None = None,
        threads: int | None = None,
        noise_spectrum: NoiseSpectrum = "flat",
    ) -> Draws:
        """The batches of any plan; by default of a few megabytes each."""
        sampler = self._sampler(check_seed(seed), noise_spectrum if plan.extremes[2] else None)
        size = max(_BULK_BYTES // (4 * sampler.width), 1) if batch_size is None else batch_size
        return Draws(sampler, plan, size, threads)

    def features(self, samples: Selection = None, *, threads: int | None = None) -> np.ndarray:
        """The full data as a matrix: a row a sample, a column for each of `feature_names`."""
        chosen = self.indices(samples)
        if not len(chosen):
            return np.zeros((0, self.layout.width), np.uint32)
        return next(iter(self.draws(Copies(chosen), 0, len(chosen), threads))).counts

    def augment(
        self,
        rate: float,
        copies: int = 1,
        *,
        seed: int = 0,
        batch_size: int | None = 512,
        shuffle: bool = False,
        samples: Selection = None,
        noise: float = 0.0,
        noise_spectrum: NoiseSpectrum = "flat",
        threads: int | None = None,
    ) -> Draws:
        """`copies` subsamples of each sample, keeping the share `rate` of its SNVs or probes.

        A draw depends only on the seed, the sample's name, the rate and the copy's number. `noise` is the
        share of each row's calls that are false ones, added at random positions.
        """
        chosen = self.indices(samples)
        copies = check_whole("copies", copies, 1, ENDLESS // max(len(chosen), 1))
        plan = Copies(chosen, rate_to_ppm(rate), copies, noise_to_ppm(noise), seed if shuffle else None)
        return self.draws(plan, seed, batch_size, threads, noise_spectrum)

    def stream(
        self,
        rates: Sequence[float] | None = None,
        *,
        seed: int = 0,
        batch_size: int = 512,
        samples: Selection = None,
        noise: float = 0.0,
        noise_spectrum: NoiseSpectrum = "flat",
        threads: int | None = None,
    ) -> Iterator[Batch]:
        """Endless shuffled batches of new draws, each row at one of `rates` (log-uniform from 1% to 100%)."""
        picks = np.geomspace(0.01, 1, 256) if rates is None else np.array(rates, ndmin=1)
        plan = RandomDraws([self.indices(samples)], picks.tolist(), [noise], check_seed(seed))
        return iter(self.draws(plan, seed, batch_size, threads, noise_spectrum))

    def info(self) -> dict[str, Any]:
        """What `oncorigin info --json` prints."""
        rows = zip(self.samples, self.sizes.tolist(), self.labels, self.donors, strict=True)
        return {
            "kind": self.kind,
            **self.layout.describe(),
            "features": self.layout.width,
            f"total_{self.unit}": int(self.sizes.sum()),
            "cancer_types": dict(sorted(Counter(self.labels[self.labels != ""]).items())),
            "columns": self.sheet.column_names,
            **self.notes,
            "samples": [
                {"sample": name, self.unit: size, "cancer_type": label or None, "donor": donor}
                for name, size, label, donor in rows
            ],
        }

    @property
    @abstractmethod
    def sizes(self) -> np.ndarray:
        """Each sample's number of SNVs, or of probes with a value."""

    @property
    def signatures(self) -> np.ndarray:
        """A hash of each sample's data, which recognises it under another name."""
        return to_numpy(self.tables["samples"], "signature")

    @abstractmethod
    def matching(self, layout: Any, threads: int | None = None) -> Cohort:
        """This cohort in a model's layout. Raises an error that names the difference if it cannot be."""

    @abstractmethod
    def _sampler(self, seed: int, noise_spectrum: NoiseSpectrum | None) -> Sampler: ...
