"""Simulated references and files of calls."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from oncorigin.engine.genome.builds import CHROMOSOMES

LETTERS = np.array(list("ACGT"))
_LINE = 60
_PERIOD = _LINE * 50_021
_ANNOTATION = (
    "missense_variant&splice_region_variant|MODERATE|GENE|ENSG00000141510|Transcript|ENST00000269305|protein_coding"
)
_DEFINITIONS = (
    '##INFO=<ID=DP,Number=1,Type=Integer,Description="Depth">\n##INFO=<ID=CSQ,Number=.,Type=String,Description="Effects">\n'
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n##FORMAT=<ID=AD,Number=R,Type=Integer,Description="Depths">\n'
)


class Genome:
    """Chromosomes that each repeat one random sequence, so that any base is known without reading the file."""

    def __init__(self, lengths: Sequence[int], bases: np.ndarray | None = None) -> None:
        self.lengths, self.rng = lengths, np.random.default_rng(0)
        self.bases = self.rng.integers(0, 4, _PERIOD, np.uint8) if bases is None else bases

    def write(self, path: Path) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            for name, length in (
                (name, length) for name, length in zip(CHROMOSOMES, self.lengths, strict=True) if length
            ):
                letters = np.resize(np.frombuffer(b"ACGTN", np.uint8)[self.bases], length)
                lines = np.pad(
                    letters[: length // _LINE * _LINE].reshape(-1, _LINE), ((0, 0), (0, 1)), constant_values=10
                )
                file.writelines([f">{name}\n".encode(), lines.data, letters[length // _LINE * _LINE :].data, b"\n"])
        return path

    def calls(self, count: int) -> pl.DataFrame:
        """Sorted SNVs that agree with the genome, none next to another."""
        ends = np.cumsum(self.lengths)
        offsets = np.unique(self.rng.integers(2, ends[-1] // 4 - 1, count)) * 4
        on = np.searchsorted(ends, offsets, side="right")
        places = offsets - (ends - self.lengths)[on]
        ref = self.bases[places % len(self.bases)]
        columns = {"chrom": on, "pos": places + 1, "ref": ref, "alt": ref ^ self.rng.integers(1, 4, len(ref))}
        names = {"chrom": pl.Series(CHROMOSOMES), "ref": pl.Series(LETTERS), "alt": pl.Series(LETTERS)}
        return pl.DataFrame(
            {
                key: names[key].gather(cells[ref < 4]) if key in names else cells[ref < 4]
                for key, cells in columns.items()
            }
        )

    def _effects(self, rows: int) -> pl.Series:
        """About a kilobyte a record, varied enough that it compresses as real annotations do."""
        numbers = self.rng.integers(0, 10**9, (500, 8, 2))
        texts = ["CSQ=" + ",".join(f"T|{_ANNOTATION}|{first}|{second}" for first, second in own) for own in numbers]
        return pl.Series(texts).gather(self.rng.integers(0, len(texts), rows))

    def vcfs(self, folder: Path, sizes: Sequence[int], annotated: bool = False) -> Iterator[Path]:
        folder.mkdir(parents=True)
        contigs = "".join(
            f"##contig=<ID={name},length={size}>\n"
            for name, size in zip(CHROMOSOMES, self.lengths, strict=True)
            if size
        )
        for at, size in enumerate(sizes):
            calls, blank = self.calls(size), pl.lit(".")
            cells: dict[str, pl.Expr | str] = {
                "#CHROM": "chrom",
                "POS": "pos",
                "ID": blank,
                "REF": "ref",
                "ALT": "alt",
                "QUAL": blank,
                "FILTER": pl.lit("PASS"),
                "INFO": pl.lit("DP=60"),
            }
            if annotated:
                cells |= {
                    "INFO": pl.lit(self._effects(len(calls))),
                    "FORMAT": pl.lit("GT:AD"),
                    "NORMAL": pl.lit("0/0:30,0"),
                    "TUMOR": pl.lit("0/1:40,20"),
                }
            with (path := folder / f"S{at:05}.vcf").open("wb") as file:
                file.write(f"##fileformat=VCFv4.2\n{_DEFINITIONS}{contigs}".encode())
                calls.select(**cells).write_csv(file, separator="\t", quote_style="never")
            yield path

    def maf(self, path: Path, sizes: Sequence[int]) -> None:
        names = {"chrom": "Chromosome", "pos": "Start_Position", "ref": "Reference_Allele", "alt": "Tumor_Seq_Allele2"}
        with path.open("wb") as file:
            for at, size in enumerate(sizes):
                more = {f"note{column}": pl.lit("intron") for column in range(30)}
                calls = (
                    self.calls(size)
                    .rename(names)
                    .with_columns(
                        Tumor_Seq_Allele1="Reference_Allele", Tumor_Sample_Barcode=pl.lit(f"S{at:05}"), **more
                    )
                )
                calls.write_csv(file, separator="\t", include_header=not at)
