"""The `predict` command, against the cost of its imports and of merely reading the files."""

import sys
from collections.abc import Iterator
from functools import partial
from statistics import median

from bench.call_files import Genome
from bench.cohorts import GENOME
from bench.measure import Row, Setting, cli, execute, race


def run(setting: Setting) -> Iterator[Row]:
    folder = setting.scratch / "large"
    files = list(Genome(GENOME.lengths).vcfs(folder / "calls", [3000] * setting.pick(20, 1000)))
    one = partial(cli, "predict", "genome", files[0])
    imports = partial(execute, sys.executable, "-c", "import jax, flax, polars")
    every = partial(cli, "predict", "genome", folder / "calls")
    ingest = partial(cli, "ingest", folder / "calls", "-o", folder / "cohort", "--force")
    entries = (1, one), (1, imports), (len(files), every), (len(files), ingest)
    race(1, entries[0], entries[2])  # fills the caches
    rates = race(setting.repeats, *entries)
    extra = [len(files) / median(rates[2]) - 1 / median(rates[0]), len(files) / median(rates[3])]
    note = "{:.1f} s more than for one file; their ingest takes {:.1f} s".format(*extra)
    yield Row("one VCF", rates[0], "runs/s", "importing jax, flax, polars", rates[1], "0.5x")
    yield Row(f"{len(files):,} VCFs", rates[2], "files/s", "their ingest", rates[3], note=note)
