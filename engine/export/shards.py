"""Writing augmented samples as shards of Parquet or Arrow."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Unpack

import numpy as np
import pyarrow as pa

from oncorigin.engine.cohorts.base import Cohort, as_cohort
from oncorigin.engine.cohorts.drawing import Blocks, RowOptions
from oncorigin.engine.cohorts.steps import StepOptions, Steps
from oncorigin.engine.errors import InputError, check_choice, refuse_given
from oncorigin.engine.executor import open_executor, run_jobs
from oncorigin.engine.genome.assays import resolve_assay
from oncorigin.engine.io.output import Output, PathLike, staging
from oncorigin.engine.io.resume import job_key, resumable
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.batches import Batch, SparseBatch
from oncorigin.engine.sampling.noise import NoiseSpectrum, spectrum_weights
from oncorigin.engine.sampling.stream import Draws

MOST_SHARDS = 1_000_000
FORMATS = ("parquet", "arrow")
_VALUES_A_SHARD, _VALUES_A_GROUP = 1 << 26, 1 << 19
_SPARSE_VALUES_A_SHARD, _MOST_ROWS_A_SHARD = 1 << 23, 1 << 18


def _checksum(file: Path) -> str:
    checksum = 0
    with file.open("rb") as source:
        while block := source.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return f"{checksum:08x}"


@dataclass(frozen=True)
class _Shards:
    """One job. It can be sent to another process, which then makes its own sampler."""

    cohort: Cohort
    rate: float
    copies: int
    options: RowOptions
    sparse: bool
    format: str
    settings: dict[str, object]  # all of the above that the rows depend on, as plain values

    def __getstate__(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    @cached_property
    def draws(self) -> Draws[Batch] | Draws[SparseBatch]:
        if self.sparse:
            return self.cohort.augment(self.rate, self.copies, layout="sparse", **self.options)
        return self.cohort.augment(self.rate, self.copies, **self.options)

    @cached_property
    def key(self) -> str:
        return job_key([self.cohort.fingerprint, self.settings, self.sparse, self.format])

    @cached_property
    def _values_a_row(self) -> int:
        """About how many numbers a row is written as."""
        width, kept = self.cohort.layout.width, self.cohort.sizes * self.rate
        return int(np.minimum(2 * kept, width).mean()) + 8 if self.sparse else width

    def rows_by_name(self) -> dict[str, range]:
        """A shard's file is named by this, then by the checksum of its bytes, so damage shows on a rerun."""
        room = _SPARSE_VALUES_A_SHARD if self.sparse else _VALUES_A_SHARD
        size, rows = min(max(room // self._values_a_row, 1), _MOST_ROWS_A_SHARD), range(self.draws.rows)
        if (count := -(-len(rows) // size)) > MOST_SHARDS:
            raise InputError(
                f"{len(rows):,} rows would need over {MOST_SHARDS:,} shards, the limit; stream them instead"
            )
        digits = max(len(str(count)), 5)
        return {f"part-{at + 1:0{digits}}-of-{count}-{self.key}": rows[at * size :][:size] for at in range(count)}

    @cached_property
    def _metadata(self) -> dict[str, str]:
        names = {"feature_names": self.draws.feature_names, "covariate_names": self.draws.covariate_names}
        return {name: json.dumps(value) for name, value in {**names, "settings": self.settings}.items()}

    def _record_batches(self, rows: range) -> Iterator[pa.RecordBatch]:
        names, step = self.cohort.sheet["sample"].combine_chunks(), _VALUES_A_GROUP // self._values_a_row + 1
        for batch in self.draws.batches(np.arange(start, min(start + step, rows.stop)) for start in rows[::step]):
            columns = batch.to_arrow().drop_columns(["sample", "copy", "rate"])
            arrays = [names.take(batch.sample), pa.array(batch.copy), *columns.columns]
            fields = [
                pa.field(name, _without_nulls(array.type), nullable=False)
                for name, array in zip(["sample", "copy", *columns.column_names], arrays, strict=True)
            ]
            arrays = [array.view(field.type) for array, field in zip(arrays, fields, strict=True)]
            yield pa.record_batch(arrays, schema=pa.schema(fields))

    @contextmanager
    def _writer(self, file: Path, schema: pa.Schema) -> Iterator[pa.ipc.RecordBatchFileWriter]:
        if self.format == "arrow":
            writer = pa.ipc.new_file(
                file, schema, options=pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
            )
        else:
            import pyarrow.parquet as pq

            writer = pq.ParquetWriter(
                file, schema, compression="zstd", use_dictionary=["sample"], write_statistics=["sample", "copy"]
            )
        with writer:
            yield writer

    def write(self, rows: range, stem: Path) -> None:
        batches = self._record_batches(rows)
        first = next(batches)
        with (
            staging(stem, lambda file: f"-{_checksum(file)}.{self.format}") as file,
            self._writer(file, first.schema.with_metadata(self._metadata)) as writer,
        ):
            writer.write_batch(first)
            for batch in batches:
                writer.write_batch(batch)

    def found_in(self, folder: Path) -> dict[str, Path]:
        return {
            file.stem.rpartition("-")[0]: file for file in sorted(folder.glob(f"part-*-{self.key}-*.{self.format}"))
        }

    def complete(self, folder: Path, scheduler: str | None, threads: int | None) -> list[Path]:
        """Write the shards that the folder lacks, or has damaged. Returns all of them."""
        wanted = self.rows_by_name()
        whole = {name for name, file in self.found_in(folder).items() if file.stem.endswith(_checksum(file))}
        if whole:
            log.info("%d of %d shards are already written", len(whole), len(wanted))
        missing = [(rows, folder / name) for name, rows in wanted.items() if name not in whole]
        with open_executor(scheduler, threads) as pool:
            run_jobs(pool, "Augmenting", self.write, missing)
        return list(self.found_in(folder).values())


def _without_nulls(kind: pa.DataType) -> pa.DataType:
    """A list whose items cannot be null needs no level for each item in Parquet."""
    if not pa.types.is_nested(kind):
        return kind
    return pa.list_(pa.field("item", kind.value_type, nullable=False), getattr(kind, "list_size", -1))


def _described(steps: Steps, cohort: Cohort) -> dict[str, object]:
    """The steps as plain values, which change with the contents of a BED file or a cohort of donors."""
    described: dict[str, object] = {}
    if steps.targets is not None:
        assay = resolve_assay(steps.targets, cohort.layout.genome)
        described["targets"] = assay.name if assay.bed is None else f"{assay.name} {job_key(list(assay.bed))}"
    if steps.depth:
        fractions = list(map(float, steps.tumour_fractions))
        described |= {"tumour_fraction": fractions, "depth": int(steps.depth), "min_reads": int(steps.fewest_reads)}
    if steps.blood is not None:
        described |= {"blood": as_cohort(steps.blood).fingerprint, "blood_share": float(steps.blood_share)}
    return described


def write_augmented(
    cohort: Cohort | PathLike,
    output: PathLike,
    *,
    rate: float | None = None,
    copies: int = 1,
    seed: int = 0,
    noise: float = 0.0,
    noise_spectrum: NoiseSpectrum | None = None,
    blocks: Blocks | None = None,
    sparse: bool = False,
    format: str = "parquet",
    scheduler: str | None = None,
    threads: int | None = None,
    force: bool = False,
    **steps: Unpack[StepOptions],
) -> list[Path]:
    """Write the rows of `Cohort.augment` as shards, and return their paths.

    The folder appears only when every shard is there. The same call again writes only the missing or damaged ones.

    Parameters
    ----------
    rate, copies, seed, noise, noise_spectrum, blocks, targets, tumour_fraction, depth, min_reads, blood
        As in `Cohort.augment`.
    sparse
        Write the list columns `indices` and `values` in place of `counts`.
    format
        `parquet` or `arrow`.
    scheduler
        The address of a Dask cluster to spread the work over.

    >>> len(write_augmented(cohort, "shards", rate=0.1, copies=20, sparse=True))
    1
    """
    cohort, chain = as_cohort(cohort), Steps(**steps)
    reads = cohort, noise_spectrum, chain.targets, chain.blood
    if not noise:
        refuse_given("draws with --noise", noise_spectrum=noise_spectrum)
    spectrum = spectrum_weights("flat" if noise_spectrum is None else noise_spectrum).tolist()
    cohort, facts = cohort.counts_and_facts(blocks, threads)
    options: RowOptions = {"seed": seed, "noise": noise, "noise_spectrum": spectrum, "covariates": facts, **steps}
    options |= {"threads": 1, "batch_size": 1}  # each shard is one thread's job, in batches of its own size
    shards = _Shards(
        cohort,
        chain.rate_or_default(rate),
        copies,
        options,
        bool(sparse),
        check_choice("--format", format, FORMATS),
        {},
    )
    settings = shards.settings
    settings["covariates"] = shards.draws.covariate_names  # making the draws checks every argument
    settings |= {"rate": float(shards.rate), "copies": int(copies), "seed": int(seed), **_described(chain, cohort)}
    settings |= {"noise": float(noise), "noise_spectrum": spectrum} if noise else {}
    shards.rows_by_name()

    target = Path(output).resolve()
    if not force and shards.found_in(target):
        return [Path(output) / file.name for file in shards.complete(target, scheduler, threads)]
    destination = Output(output, "augment", force, reads)
    with resumable(output, shards.key) as work:
        files = shards.complete(work, scheduler, threads)
        with destination.writing() as folder:
            for file in files:
                file.rename(folder / file.name)
    return [Path(output) / file.name for file in files]
