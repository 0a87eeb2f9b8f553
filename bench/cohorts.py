"""The cohorts that benchmarks run on: real ones where the data is at hand, and simulated ones."""

import os
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import oncorigin
from bench.measure import Setting
from oncorigin.engine.arrays import to_table
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.engine.genome.channels import CHANNELS
from oncorigin.engine.variants.snvs import ALT, CONTEXT, PLACE, REF, Snvs

DATA = Path(os.environ.get("ONCORIGIN_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
GENOME = BUILDS["GRCh37"]


def real(name: str, setting: Setting) -> oncorigin.Cohort | None:
    """One of the public cohorts, or None if the data folder lacks it."""
    table, stored = DATA / "cohorts" / f"{name}.parquet", setting.scratch / name
    if table.exists() and not stored.exists():
        oncorigin.ingest(table, stored, samples=table.with_suffix(".samples.tsv"), build="GRCh37")
    return oncorigin.Cohort.load(stored) if stored.exists() else None


def burdens() -> tuple[np.ndarray, str]:
    """The SNV counts of PCAWG's 2,571 tumours, or log-normal ones like them, and which it is."""
    if (table := DATA / "cohorts" / "spectra.parquet").exists():
        return np.array(pq.read_table(table, columns=list(CHANNELS)).columns, np.int64).sum(axis=0), "real"
    return np.random.default_rng(0).lognormal(8.6, 1.5, 2571).astype(np.int64).clip(38, 2_400_000), "simulated"


def random_places(rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Chromosomes and positions spread evenly over the genome, in order."""
    ends = np.cumsum(GENOME.lengths)
    offsets = np.sort(rng.integers(0, ends[-1], count))
    chromosomes = np.searchsorted(ends, offsets, side="right")
    return chromosomes, offsets - (ends - GENOME.lengths)[chromosomes] + 1


def split_column(samples: int, types: int) -> np.ndarray:
    """A stratified 60/20/20 split of samples whose types take turns."""
    return np.array(["train"] * 3 + ["validation", "test"])[np.arange(samples) // types % 5]


def simulated(path: Path, sizes: np.ndarray, types: int = 24) -> oncorigin.Cohort:
    """A stored cohort with these SNV counts, at random positions, with labels that mean nothing."""
    if path.exists():
        return oncorigin.Cohort.load(path)
    rng, offsets = np.random.default_rng(0), np.r_[0, np.cumsum(sizes)]
    snvs = Snvs(np.empty(offsets[-1], np.int64), offsets)
    for start, size in zip(offsets, sizes, strict=False):
        chromosomes, positions = random_places(rng, size)
        ref, change, context = rng.integers(0, 4, size), rng.integers(1, 4, size), rng.integers(0, 16, size)
        place = chromosomes << 32 | positions
        snvs.keys[start : start + size] = place << PLACE | ref << REF | (ref ^ change) << ALT | context << CONTEXT
    names = [f"S{at:06}" for at in range(len(sizes))]
    sheet = pa.table({"sample": names, "cancer_type": [f"T{at % types}" for at in range(len(sizes))]})
    layout = Layout.standard(GENOME)
    MutationCohort.from_snvs(sheet, snvs, layout, to_table(used=np.asarray(sizes, np.int64)), {}, 2).save(path)
    return oncorigin.Cohort.load(path)


def genomes(setting: Setting) -> tuple[oncorigin.Cohort, str]:
    """The 536 real genomes, or a simulated cohort of their size, and which it is."""
    if cohort := real("genomes", setting):
        return cohort, "genomes"
    return simulated(setting.scratch / "genomes-sized", np.full(536, 2600), 6), "536 simulated genomes"


def pcawg_sized(setting: Setting) -> tuple[oncorigin.Cohort, Path]:
    """The user's cohort if given, else one with PCAWG's burdens (every 25th, if quick)."""
    if setting.cohort:
        return oncorigin.Cohort.load(setting.cohort), setting.cohort
    path = setting.scratch / "pcawg-sized"
    return simulated(path, burdens()[0][:: setting.pick(25, 1)], setting.pick(4, 24)), path
