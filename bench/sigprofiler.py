"""SigProfilerMatrixGenerator as a peer, on chromosome 20. It may live in another environment."""

import lzma
import os
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl

import oncorigin
from bench.call_files import Genome
from bench.cohorts import DATA, GENOME
from bench.measure import execute, installed

_RUN = """
import hashlib, pathlib, sys, time
from SigProfilerMatrixGenerator.scripts.reference_genome_manager import CHECKSUMS
from SigProfilerMatrixGenerator.scripts.SigProfilerMatrixGeneratorFunc import SigProfilerMatrixGeneratorFunc as count
folder = pathlib.Path(sys.argv[1])
CHECKSUMS["GRCh37"] = {"20": hashlib.md5((folder / "tsb/GRCh37/20.txt").read_bytes()).hexdigest()}
start = time.perf_counter()
matrices = count("bench", "GRCh37", str(folder / "work"), plot=False, seqInfo=False, volume=str(folder))
print("", time.perf_counter() - start)
matrices["96"].to_csv(folder / "96.csv")
"""


def interpreter() -> str | None:
    return os.environ.get("SIGPROFILER_PYTHON") or (sys.executable if installed("SigProfilerMatrixGenerator") else None)


class SigProfiler:
    def __init__(self, folder: Path, sizes: list[int]) -> None:
        real, bases = DATA / "reference" / "grch37_chr20.fa.xz", None
        if real.exists():
            letters = lzma.decompress(real.read_bytes()).partition(b"\n")[2].replace(b"\n", b"").upper()
            bases = np.frombuffer(letters.translate(bytes("ACGT".find(chr(code)) % 5 for code in range(256))), np.uint8)
        self.folder, self.sequence = folder, "simulated" if bases is None else "real"
        genome = Genome([length * (at == 19) for at, length in enumerate(GENOME.lengths)], bases)
        list(genome.vcfs(folder / "calls", sizes))
        self.cohort = oncorigin.ingest(folder / "calls", reference=genome.write(folder / "genome.fa"))
        # Its own form of a genome is a byte a base: 0 to 3 outside transcripts, and 16 for N.
        (folder / "tsb" / "GRCh37").mkdir(parents=True)
        np.resize(np.where(genome.bases < 4, genome.bases, 16), GENOME.lengths[19]).tofile(
            folder / "tsb" / "GRCh37" / "20.txt"
        )

    def rate(self) -> float:
        """SNVs a second, not counting its imports."""
        shutil.rmtree(self.folder / "work", ignore_errors=True)
        shutil.copytree(self.folder / "calls", self.folder / "work")
        return self.cohort.sizes.sum() / float(execute(interpreter(), "-c", _RUN, self.folder).split()[-1])

    def disagreement(self) -> int:
        """The summed difference between its 96 counts and ours."""
        theirs, block = pl.read_csv(self.folder / "96.csv"), self.cohort.layout.spans["spectrum"]
        order = [theirs[:, 0].to_list().index(name) for name in self.cohort.layout.names[block]]
        return int(
            np.abs(theirs.select(self.cohort.samples).to_numpy()[order].T - self.cohort.features()[:, block]).sum()
        )
