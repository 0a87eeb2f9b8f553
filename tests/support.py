"""What several test modules share: the real data's place, the command, and small made-up inputs."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import oncorigin
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES
from oncorigin.engine.genome.exons import cancer_genes, coding_exons

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("ONCORIGIN_DATA") or ROOT.parent / "shared" / "data")
COMMAND = [sys.executable, "-m", "oncorigin"]
needs_data = pytest.mark.skipif(not DATA.exists(), reason="the real data is absent; set ONCORIGIN_DATA")


def run(*arguments, cwd=None, **environment):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=300)


def succeed(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def start(*arguments, **environment):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=os.environ | environment)


def wait_until(condition, process=None):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.stderr.read()
        time.sleep(0.005)


def vcf(records, samples=(), header="##reference=GRCh37\n"):
    """Each record is its cells from CHROM on, without ID and QUAL, with spaces between them."""
    columns = [
        "#CHROM",
        "POS",
        "ID",
        "REF",
        "ALT",
        "QUAL",
        "FILTER",
        "INFO",
        *(["FORMAT", *samples] if samples else []),
    ]
    lines = []
    for record in records:
        cells = record.split()
        cells += ["PASS", "."][len(cells) - 4 :]
        lines.append("\t".join([*cells[:2], ".", *cells[2:4], ".", *cells[4:]]))
    return "##fileformat=VCFv4.2\n" + header + "\n".join(["\t".join(columns), *lines, ""])


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def random_calls(sizes, seed=0, build="GRCh37"):
    """A table of distinct SNVs with contexts, spread over the genome. `sizes` maps samples to their counts."""
    rng, ends, total = np.random.default_rng(seed), np.cumsum(BUILDS[build].lengths), sum(sizes.values())
    offsets = rng.choice(ends[-1], total, replace=False)
    on, bases = np.searchsorted(ends, offsets, side="right"), np.array(list("ACGT"))
    left, ref, right = rng.integers(0, 4, (3, total))
    return pa.table(
        {
            "sample": np.repeat(list(sizes), list(sizes.values())),
            "chrom": np.array(CHROMOSOMES)[on],
            "pos": offsets - (ends - BUILDS[build].lengths)[on] + 1,
            "ref": bases[ref],
            "alt": bases[ref ^ rng.integers(1, 4, total)],
            "context": bases[left] + bases[ref] + bases[right],
        }
    )


def random_cohort(sizes, output=None, **options):
    return oncorigin.ingest(random_calls(sizes), output, build="GRCh37", **options)


def counts_of(cohort, sample=0):
    """One sample's features that are not zero."""
    row = cohort.features([sample])[0]
    return {cohort.feature_names[at]: int(row[at]) for at in np.flatnonzero(row)}


def stacked(batches):
    return np.concatenate([batch.counts for batch in batches])


def real_cohort(name):
    table = DATA / "cohorts" / f"{name}.parquet"
    return oncorigin.ingest(table, samples=table.with_suffix(".samples.tsv"), build="GRCh37")


def with_sheet(cohort, **columns):
    sheet = pa.table({**cohort.sheet.to_pydict(), **{name: list(cells) for name, cells in columns.items()}})
    return type(cohort)({**cohort.tables, "sheet": sheet}, cohort.layout, cohort.notes)


def calls(*lines, build="GRCh37", **options):
    """A cohort of `sample chrom pos ref alt` lines, with more columns if a first line names them."""
    header = lines[0].split() if lines[0].startswith("sample") else ["sample", "chrom", "pos", "ref", "alt"]
    rows = [line.split() for line in lines if not line.startswith("sample")]
    return oncorigin.ingest(pa.table(dict(zip(header, zip(*rows, strict=True), strict=True))), build=build, **options)


def random_exomes(sizes, seed=0):
    """A table of SNVs and a fifth as many indels in the cancer genes' exons, with contexts and allele fractions."""
    rng, table = np.random.default_rng(seed), random_calls(sizes, seed).to_pydict()
    exons, total = coding_exons(BUILDS["GRCh37"]).select(cancer_genes()), sum(sizes.values())
    exon = rng.choice(len(exons.first), total)
    places = rng.integers(exons.first[exon], exons.last[exon] + 1)
    for row in np.flatnonzero(rng.random(total) < 0.2):
        alleles = ["ACGTACG"[: rng.integers(1, 7)], "-"]
        table["ref"][row], table["alt"][row] = rng.permutation(alleles).tolist()
    placed = {"chrom": np.array(CHROMOSOMES)[places >> 32], "pos": places & 0xFFFFFFFF}
    return pa.table({**table, **placed, "vaf": rng.uniform(0.02, 0.6, total)})


def exome_calls(sizes, seed=0, build="GRCh37"):
    """A table of SNVs with contexts, in the coding exons of any gene."""
    exons = coding_exons(BUILDS[build]).spans
    places = np.random.default_rng(seed).choice(exons.first, sum(sizes.values()), replace=False)
    placed = {"chrom": np.array(CHROMOSOMES)[places >> 32], "pos": places & 0xFFFFFFFF}
    return pa.table({**random_calls(sizes, seed).to_pydict(), **placed})
