"""From files of calls to stored counts, against SigProfilerMatrixGenerator and `bcftools query`."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from Bio import bgzf

import oncorigin
from bench import sigprofiler
from bench.call_files import Genome
from bench.cohorts import GENOME, burdens
from bench.measure import Row, Setting, cli, race, watched


def _query(files: Sequence[Path]) -> None:
    for file in files:
        subprocess.run(
            ["bcftools", "query", "-f", "%CHROM\t%POS\t%REF\t%ALT\t%FILTER\n", file],
            stdout=subprocess.DEVNULL,
            check=True,
        )


def run(setting: Setting) -> Iterator[Row]:
    folder, genome = setting.scratch / "large", Genome([length // setting.pick(100, 1) for length in GENOME.lengths])
    reference, stored, scale = genome.write(folder / "genome.fa"), folder / "cohort", setting.pick(100, 1)

    def timed(source: Path, files: Sequence[Path]) -> list[list[float]]:
        ingest = partial(oncorigin.ingest, source, stored, reference=reference, force=True)
        records = ingest().info()["records"]  # this also indexes the FASTA
        command = partial(cli, "ingest", source, "--reference", reference, "-o", stored, "--force")
        peer = (records, partial(_query, files)) if files and shutil.which("bcftools") else None
        return race(setting.repeats, (records, command), (records, ingest), peer)

    def rows(
        case: str, rates: list[list[float]], peer: str, theirs: Sequence[float], target: str, note: str = ""
    ) -> Iterator[Row]:
        yield Row(f"{case}, command", rates[0], "records/s", peer, theirs, target, note)
        yield Row(f"{case}, Python", rates[1], "records/s", peer, theirs, target)

    short = timed(folder / "short", list(genome.vcfs(folder / "short", [100_000] * (100 // scale))))
    theirs, note = [], ""
    if sigprofiler.interpreter():
        peer = sigprofiler.SigProfiler(folder / "peer", [100_000 // scale] * 5)
        theirs = [peer.rate() for _ in range(setting.repeats)]
        note = (
            f"its 96 counts of {peer.cohort.sizes.sum():,} SNVs on {peer.sequence} chromosome 20 differ from ours "
            f"by {peer.disagreement()}"
        )
    yield from rows("10 M short records", short, "SigProfiler", theirs, "100x", note)
    yield from rows("10 M short records", short, "bcftools", short[2], "1x")
    annotated = list(genome.vcfs(folder / "annotated", [85_000 // scale] * 10, annotated=True))
    rates = timed(folder / "annotated", annotated)
    yield from rows("1 GB annotated", rates, "bcftools", rates[2], "1x")
    for file in annotated:
        with bgzf.BgzfWriter(f"{file}.gz") as packed, file.open("rb") as plain:
            while block := plain.read(60_000):
                packed.write(block)
        file.unlink()
    rates = timed(folder / "annotated", sorted((folder / "annotated").iterdir()))
    yield from rows("1 GB annotated, bgzip", rates, "bcftools", rates[2], "1x")
    rates = timed(folder / "small", list(genome.vcfs(folder / "small", [100] * (5000 // scale))))
    yield from rows("5,000 small files", rates, "bcftools", rates[2], "")
    genome.maf(folder / "all.maf", [3000] * (1000 // scale))
    yield from rows("a MAF of 3 M rows", timed(folder / "all.maf", []), "", [], "")
    sizes = sorted(burdens()[0].tolist())[: setting.pick(50, None)]
    for name, part in (("a tenth of PCAWG", sizes[5::10]), ("PCAWG-sized", sizes)):
        list(genome.vcfs(folder / name, part))
        elapsed, _, peak = watched(
            f"oncorigin.ingest({str(folder / name)!r}, {str(stored)!r}, reference={str(reference)!r}, force=True)"
        )
        yield Row(
            f"peak memory, {name}", [peak], "MB", target="under 4,000", note=f"{sum(part):,} SNVs in {elapsed:.1f} s"
        )
