"""Probe selection against SciPy, the paper's recipe against scikit-learn, and memory on whole 450K arrays."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import stats

import oncorigin
from bench.cohorts import split_column
from bench.measure import Row, Setting, race, watched
from oncorigin.engine.cohorts.methylation import MethylationCohort
from oncorigin.engine.methylation.selection import compare_tissues

_TISSUES, _PROBES_A_GROUP = 18, 16_384
_TELLING = 0.4  # the paper kept 10,360 of 25,978 probes


def simulate_arrays(path: Path, samples: int, probes: int) -> pa.Table:
    """Write betas with a row a probe, and return the sheet."""
    rng, names = np.random.default_rng(0), [f"S{at:05}" for at in range(samples)]
    tissues = np.arange(samples) % _TISSUES
    schema = pa.schema([("probe", pa.string()), *((name, pa.float32()) for name in names)])
    path.parent.mkdir(exist_ok=True)
    with pq.ParquetWriter(path, schema, use_dictionary=False, write_statistics=False) as writer:
        for first in range(0, probes, _PROBES_A_GROUP):
            count = min(_PROBES_A_GROUP, probes - first)
            means = (rng.random((_TISSUES, count)) * 0.4 * (rng.random(count) < _TELLING)).astype(np.float32)
            betas = means[tissues] + rng.random((samples, count), np.float32) * np.float32(0.6)
            writer.write_table(pa.table([[f"cg{at:08}" for at in range(first, first + count)], *betas], schema=schema))
    parts = split_column(samples, _TISSUES)
    return pa.table({"sample": names, "donor": names, "cancer_type": tissues.astype(str), "split": parts})


def _with_scikit_learn(path: Path, sheet: pa.Table) -> None:
    import polars as pl
    from sklearn.feature_selection import f_classif
    from sklearn.neural_network import MLPClassifier

    training = sheet["split"].to_numpy() == "train"
    betas = np.ascontiguousarray(pl.read_parquet(path).drop("probe").to_numpy().T[training])
    labels = sheet["cancer_type"].to_numpy()[training]
    means = [betas[labels == name].mean(axis=0) for name in set(labels)]
    kept = (f_classif(betas, labels)[1] <= 0.01) & (np.ptp(means, axis=0) >= 0.15)
    with warnings.catch_warnings(action="ignore"):
        MLPClassifier((64, 64), alpha=0, batch_size=128, max_iter=30, n_iter_no_change=30).fit(betas[:, kept], labels)


def run(setting: Setting) -> Iterator[Row]:
    path, stored = setting.scratch / "large" / "betas.parquet", setting.scratch / "large" / "cohort"
    samples, probes = setting.pick((360, 2000), (7339, 25_978))
    sheet = simulate_arrays(path, samples, probes)

    def whole_job() -> None:
        oncorigin.train(oncorigin.ingest(path, samples=sheet), recipe="paper", split="split")

    cohort = oncorigin.ingest(path, stored, samples=sheet)
    assert isinstance(cohort, MethylationCohort)
    tissues = cohort.labels.astype(int)
    select = partial(compare_tissues, cohort.betas, np.arange(samples), tissues)
    groups = [cohort.betas[tissues == at] for at in range(_TISSUES)]
    select()
    ours, theirs = race(setting.repeats, (probes, select), (probes, partial(stats.f_oneway, *groups)))
    yield Row(f"selection, {samples:,} x {probes:,}", ours, "probes/s", "SciPy", theirs, "5x")
    ours, theirs = race(setting.repeats, (60, whole_job), (60, partial(_with_scikit_learn, path, sheet)))
    yield Row("Parquet to the paper's model", ours, "models/min", "scikit-learn", theirs, "2x")
    samples, probes = setting.pick((90, 20_000), (2000, 485_577))
    simulate_arrays(path, samples, probes)
    work = (
        f"cohort = oncorigin.ingest({str(path)!r}, {str(stored)!r}, force=True); rows = cohort.indices()\n"
        "from oncorigin.engine.methylation.selection import compare_tissues; compare_tissues(cohort.betas, rows, "
        f"rows % {_TISSUES})"
    )
    elapsed, _, peak = watched(work, mapped_is_free=True)
    yield Row(
        f"ingest and selection, {samples:,} x {probes:,}",
        [peak],
        "MB",
        target="under 2,000",
        note=f"beyond mapped files; {elapsed:.0f} s",
    )
