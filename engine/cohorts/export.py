"""Writing a cohort's features, or its augmented samples, to files."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from oncorigin.engine.arrays import to_table
from oncorigin.engine.cohorts.base import Cohort, as_cohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.executor import open_executor, run_jobs
from oncorigin.engine.io.output import Output, PathLike, staging
from oncorigin.engine.io.resume import job_key, resumable
from oncorigin.engine.io.tsv import write_matrix
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.noise import NoiseSpectrum, spectrum_weights

MOST_SHARDS = 1_000_000
_VALUES_A_SHARD, _VALUES_A_GROUP = 1 << 26, 1 << 19


def write_wide_parquet(path: Path, keys: Mapping[str, Any], names: Sequence[str], matrix: np.ndarray) -> None:
    """The columns `keys`, then one named column for each of the matrix's."""
    columns = [*map(pa.array, keys.values()), *to_table(**{str(at): own for at, own in enumerate(matrix.T)}).columns]
    table = pa.Table.from_arrays(columns, [*keys, *names])
    pq.write_table(table, path, compression="zstd", use_dictionary=False, write_statistics=False)


def write_features(
    cohort: Cohort | PathLike, output: PathLike, *, threads: int | None = None, force: bool = False
) -> None:
    """One row a sample: `sample`, then one named column a feature. `output` ends in .parquet or .tsv."""
    writers = {".parquet": write_wide_parquet, ".tsv": write_matrix}
    if (suffix := Path(output).suffix.lower()) not in writers:
        raise InputError(f"{output}: the name must end in .parquet or .tsv")
    cohort = as_cohort(cohort)
    with Output(output, "features", force, (cohort,), lambda _: False).writing() as file:
        values = cohort.features(threads=threads)
        # Signed and wide enough that sums and differences of columns do not wrap.
        values = values if values.dtype.kind == "f" else values.astype(np.int32)
        writers[suffix](file, {"sample": cohort.samples}, cohort.layout.names, values)


def _write_shard(cohort: Cohort, settings: dict[str, Any], key: str, rows: range, path: Path) -> None:
    draws, names = cohort.augment(**settings, threads=1), cohort.sheet["sample"].combine_chunks()
    counts = pa.list_(pa.field("item", pa.from_numpy_dtype(draws.dtype), nullable=False), cohort.layout.width)
    fields = [("sample", pa.string(), False), ("copy", pa.int64(), False), ("counts", counts, False)]
    metadata = {"feature_names": json.dumps(cohort.layout.names), "settings": json.dumps(settings), "job": key}
    schema = pa.schema([pa.field(*field) for field in fields], metadata)
    step = _VALUES_A_GROUP // cohort.layout.width + 1
    options = {"compression": "zstd", "use_dictionary": ["sample"], "write_statistics": ["sample", "copy"]}
    with staging(path) as file, pq.ParquetWriter(file, schema, **options) as writer:
        for batch in draws.batches(np.arange(start, min(start + step, rows.stop)) for start in rows[::step]):
            values = pa.FixedSizeListArray.from_arrays(pa.array(batch.counts.ravel()), type=counts)
            writer.write_table(pa.table([names.take(batch.sample), batch.copy, values], schema=schema))


def _made_by(shard: Path) -> str | None:
    with suppress(OSError, pa.ArrowException):
        return (pq.read_schema(shard).metadata or {}).get(b"job", b"").decode()
    return None


def write_augmented(
    cohort: Cohort | PathLike,
    output: PathLike,
    *,
    rate: float,
    copies: int = 1,
    seed: int = 0,
    noise: float = 0.0,
    noise_spectrum: NoiseSpectrum = "flat",
    scheduler: str | None = None,
    threads: int | None = None,
    force: bool = False,
) -> list[Path]:
    """Write the rows of `Cohort.augment` as Parquet shards, and return their paths.

    The folder appears only when every shard is there. The same call again writes just those that are missing.
    """
    cohort, spectrum = as_cohort(cohort), spectrum_weights(noise_spectrum).tolist()
    total = cohort.augment(rate, copies, seed=seed, noise=noise, noise_spectrum=spectrum).rows
    settings = {"rate": float(rate), "copies": int(copies), "seed": int(seed)}
    settings |= {"noise": float(noise), "noise_spectrum": spectrum} if noise else {}
    size = _VALUES_A_SHARD // cohort.layout.width
    if (count := -(-total // size)) > MOST_SHARDS:
        raise InputError(f"{total:,} rows would need over {MOST_SHARDS:,} shards, the limit; stream them instead")
    shards = {
        f"part-{at + 1:0{max(len(str(count)), 5)}}-of-{count}.parquet": range(total)[at * size :][:size]
        for at in range(count)
    }
    job, target = [cohort.fingerprint, settings], Path(output).resolve()
    key = job_key(job)

    def complete(folder: Path) -> None:
        missing = [
            (cohort, settings, key, rows, folder / name)
            for name, rows in shards.items()
            if _made_by(folder / name) != key
        ]
        if len(missing) < count:
            log.info("%d of %d shards are already written", count - len(missing), count)
        with open_executor(scheduler, threads) as pool:
            run_jobs(pool, "Augmenting", _write_shard, missing)

    if not force and {_made_by(shard) for shard in target.glob("*.parquet")} - {None} == {key}:
        complete(target)
    else:
        destination = Output(output, "augment", force, (cohort, noise_spectrum))
        with resumable(output, job) as work:
            complete(work)
            with destination.writing() as folder:
                for name in shards:
                    (work / name).rename(folder / name)
    return [Path(output) / name for name in shards]
