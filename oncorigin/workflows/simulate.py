"""Small simulated cohorts, written as the files that users have, with known signals planted in them."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oncorigin.engine.genome.channels import CHANNELS
from oncorigin.engine.io.tsv import write_matrix, write_records

# For each simulated type, the channels that it favours.
SIGNATURES = {
    "sim-bladder": ("T[C>G]A", "T[C>G]T", "T[C>T]A"),
    "sim-colon": ("A[C>T]G", "C[C>T]G", "G[C>T]G"),
    "sim-liver": ("A[T>C]A", "A[T>C]G", "A[T>C]T"),
    "sim-lung": ("C[C>A]A", "C[C>A]C", "C[C>A]T"),
    "sim-skin": ("C[C>T]C", "T[C>T]C", "T[C>T]T"),
}
BIN_SIZE = 50_000
_CHROMOSOMES, _LENGTH, _GENES, _GENE_LENGTH = 4, 500_000, 10, 1_000
_PROBES, _MARKERS = 400, 8
_BASES = "ACGT"


class Simulation(NamedTuple):
    inputs: Path
    options: dict[str, Any]  # for `ingest`
    planted: dict[str, list[str]]  # each type's telling features
    patient: Path  # one more sample, sparse, of the last type


def _write_sheet(folder: Path, per_type: int) -> list[tuple[str, str]]:
    samples = [(f"SIM{at + 1:04}", name) for at, name in enumerate(list(SIGNATURES) * per_type)]
    write_records(
        folder / "samples.tsv", [{"sample": sample, "donor": sample, "cancer_type": name} for sample, name in samples]
    )
    return samples


class _Genome:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self.bases = rng, rng.integers(0, 4, _CHROMOSOMES * _LENGTH)
        self.genes = np.arange(_GENES) * (len(self.bases) // _GENES) + 70_000
        inner = np.flatnonzero((np.arange(len(self.bases)) + 1) % _LENGTH > 1)
        triplets = self.bases[inner - 1] * 16 + self.bases[inner] * 4 + self.bases[inner + 1]
        self.places = [inner[triplets == triplet] for triplet in range(64)]

    def write(self, folder: Path) -> None:
        letters = np.frombuffer(_BASES.encode(), np.uint8)[self.bases].reshape(_CHROMOSOMES, -1, 50)
        lines = (b">chr%d\n%s\n" % (at + 1, b"\n".join(map(bytes, rows))) for at, rows in enumerate(letters))
        (folder / "genome.fa").write_bytes(b"".join(lines))
        spans = (divmod(start, _LENGTH) for start in self.genes)
        bed = (f"chr{on + 1}\t{start}\t{start + _GENE_LENGTH}\tGENE{at + 1}\n" for at, (on, start) in enumerate(spans))
        (folder / "genes.bed").write_text("".join(bed))

    def mutate(self, spectrum: np.ndarray, density: np.ndarray, count: int) -> dict[int, int]:
        """The new base at each of about `count` places, by channel and then by the density of the place's bin."""
        changes, rng = {}, self.rng
        for channel, wanted in zip(CHANNELS, rng.multinomial(count, spectrum), strict=True):
            left, ref, alt, right = (_BASES.index(channel[at]) for at in (0, 2, 4, 6))
            forward, reverse = self.places[left * 16 + ref * 4 + right], self.places[63 - right * 16 - ref * 4 - left]
            offered = np.concatenate([rng.choice(forward, 4 * wanted + 1), rng.choice(reverse, 4 * wanted + 1)])
            weights = density[offered // BIN_SIZE]
            for place in rng.choice(offered, wanted, p=weights / weights.sum()).tolist():
                changes[place] = alt if self.bases[place] == ref else 3 - alt
        return changes

    def write_vcf(self, path: Path, changes: dict[int, int]) -> None:
        lines = ["##fileformat=VCFv4.2", "##source=oncorigin simulation"]
        lines += [f"##contig=<ID=chr{at + 1},length={_LENGTH}>" for at in range(_CHROMOSOMES)]
        lines.append("#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO")
        for place, alt in sorted(changes.items()):
            on, at = divmod(place, _LENGTH)
            lines.append(f"chr{on + 1}\t{at + 1}\t.\t{_BASES[self.bases[place]]}\t{_BASES[alt]}\t.\tPASS\t.")
        path.write_text("\n".join([*lines, ""]))


def simulate_mutations(folder: Path, per_type: int = 40, seed: int = 0) -> Simulation:
    """VCFs, a FASTA, a BED file and a sheet. Each type has its own channels, dense bin and driver gene."""
    rng = np.random.default_rng(seed)
    genome, bins, each = _Genome(rng), _CHROMOSOMES * _LENGTH // BIN_SIZE, _LENGTH // BIN_SIZE
    (folder / "calls").mkdir(parents=True)
    genome.write(folder)
    dense = {name: at * 8 + 3 for at, name in enumerate(SIGNATURES)}

    def tumour(name: str, count: int) -> dict[int, int]:
        spectrum = rng.dirichlet(np.full(96, 5.0)) + np.isin(CHANNELS, SIGNATURES[name]) * rng.uniform(0.02, 0.08)
        density = rng.gamma(30, 1 / 30, bins) * np.where(np.arange(bins) == dense[name], 3, 1)
        changes = genome.mutate(spectrum / spectrum.sum(), density, count)
        for place in genome.genes[list(SIGNATURES).index(name)] + rng.integers(
            0, _GENE_LENGTH, rng.poisson(count / 200)
        ):
            changes[int(place)] = genome.bases[place] ^ 2
        return changes

    for sample, name in _write_sheet(folder, per_type):
        genome.write_vcf(folder / "calls" / f"{sample}.vcf", tumour(name, int(rng.lognormal(6.5, 0.5))))
    genome.write_vcf(folder / "patient.vcf", tumour(name, 150))
    options = {
        "samples": folder / "samples.tsv",
        "reference": folder / "genome.fa",
        "genes": folder / "genes.bed",
        "bin_size": BIN_SIZE,
    }
    planted = {
        name: [*channels, f"chr{dense[name] // each + 1}.{dense[name] % each}", f"GENE{at + 1}"]
        for at, (name, channels) in enumerate(SIGNATURES.items())
    }
    return Simulation(folder / "calls", options, planted, folder / "patient.vcf")


def simulate_methylation(folder: Path, per_type: int = 40, seed: int = 0) -> Simulation:
    """A matrix of betas with a few missing, a manifest and a sheet. Each type has its own marker probes."""
    rng, probes = np.random.default_rng(seed), [f"cg{at + 1:08}" for at in range(_PROBES)]
    folder.mkdir(parents=True, exist_ok=True)
    samples, types = _write_sheet(folder, per_type), list(SIGNATURES)
    markers = rng.permutation(_PROBES)[: len(types) * _MARKERS].reshape(len(types), -1)
    usual = np.array([-2.0, 2.0])[rng.choice(2, _PROBES)]
    means = np.tile(usual, (len(types), 1))
    means[np.arange(len(types))[:, None], markers] *= -0.5
    labels = [*(types.index(name) for _, name in samples), len(types) - 1]
    betas = (1 / (1 + np.exp(-rng.normal(means[labels], 1)))).round(3)
    betas[rng.random(betas.shape) < np.r_[[0.01] * len(samples), 0.5][:, None]] = np.nan
    write_matrix(folder / "betas.tsv", {"probe": probes}, [sample for sample, _ in samples], betas[:-1].T)
    write_matrix(folder / "patient.tsv", {"probe": probes}, ["patient"], betas[-1:].T)
    write_records(
        folder / "manifest.tsv", [{"probe": probe, "gene": f"GENE{at // 4 + 1}"} for at, probe in enumerate(probes)]
    )
    options = {"samples": folder / "samples.tsv", "manifest": folder / "manifest.tsv"}
    planted = {name: [probes[at] for at in own] for name, own in zip(types, markers, strict=True)}
    return Simulation(folder / "betas.tsv", options, planted, folder / "patient.tsv")
