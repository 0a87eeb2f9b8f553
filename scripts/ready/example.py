"""The example file of the README."""

from pathlib import Path

import numpy as np
import polars as pl

from oncorigin.engine.genome.builds import CHROMOSOMES
from scripts.ready.data import Data
from scripts.ready.false_calls import false_calls, shape_of

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "simulated_exome.vcf"
_DOUBLETS = 12  # CC>TT: without contexts, they are what tells sunlight from formalin
_BRAF_V600E = {"sample": "", "chrom": "7", "pos": 140453136, "ref": "A", "alt": "T", "context": "CAC"}


def write_example(data: Data) -> None:
    """A simulated melanoma exome: BRAF V600E, and SNVs in coding exons, most of them as from ultraviolet light.

    Each megabase has about its share of the SNVs of the training melanomas.
    """
    exomes, sheet = data.part("cohorts/exomes", "train")
    megabase = pl.format("{} {}", "chrom", pl.col("pos") // 1_000_000).alias("megabase")
    density = exomes.join(sheet.filter(cancer_type="SKCM"), on="sample", how="semi").group_by(megabase).len("snvs")
    sunlight = shape_of(lambda channel: 0.02 + ("C>T" in channel) * {"C": 1.2, "T": 2.5}.get(channel[0], 0.05))
    even = false_calls([""], np.array([100_000]), sunlight, "exome")
    weighted = even.with_columns(megabase).join(density, on="megabase", how="left", maintain_order="left")
    weights = weighted.select(pl.col("snvs").fill_null(0) / pl.len().over("megabase")).to_series().to_numpy()
    chosen = np.random.default_rng(0).choice(len(even), 300, replace=False, p=weights / weights.sum())
    doublets = even[chosen].filter(ref="C", alt="T").head(_DOUBLETS).with_columns(pl.col("pos") + 1)
    calls = pl.concat([even[chosen], doublets, pl.DataFrame([_BRAF_V600E])])
    rows = sorted(calls.drop("sample", "context").rows(), key=lambda row: (CHROMOSOMES.index(row[0]), row[1]))
    lines = [
        "##fileformat=VCFv4.2",
        "##source=simulated, from no patient; most REF bases are not the genome's",
        "##reference=GRCh37",
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO",
        *("{}\t{}\t.\t{}\t{}\t.\tPASS\t.".format(*row) for row in rows),
    ]
    EXAMPLE.write_text("\n".join(lines) + "\n")
