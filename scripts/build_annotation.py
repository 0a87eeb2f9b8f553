"""Rebuild the shipped exons, panel targets and cancer genes: `python -m scripts.build_annotation DATA`.

DATA/reference holds the sources. Exons are those of one transcript a gene in GENCODE 19 (GRCh37) and 28 (GRCh38). The
MSK-IMPACT targets are gnomeR's, and the MSK-ACCESS targets are those of mskcc/ACCESS-Pipeline (both MIT). They are
published on GRCh37, and lifted here to GRCh38.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa

from oncorigin.engine.genome import exons as shipped
from oncorigin.engine.genome.assays import PANELS, resolve_assay
from oncorigin.engine.genome.builds import BUILDS, chromosome_code, driver_genes
from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.genome.regions import read_bed, spans_of
from oncorigin.engine.genome.stretches import places_of

FOLDER = Path(shipped.__file__).parent / "data"
# Cancer genes that were renamed between the two releases keep the name that the panels and the drivers use.
RENAMED = {"NSD2": "WHSC1", "NSD3": "WHSC1L1", "ELOC": "TCEB1", "KMT5A": "SETD8"}


def write(file: str, names: list[str], first: np.ndarray, last: np.ndarray) -> None:
    order = np.argsort(first, kind="stable")
    columns = {
        "name": pa.array(np.array(names)[order]).dictionary_encode(),
        "step": np.diff(first[order], prepend=0),
        "length": (last - first + 1)[order].astype(np.uint32),
    }
    table, options = pa.table(columns), pa.ipc.IpcWriteOptions(compression=pa.Codec("zstd", 19))
    with pa.ipc.new_file(FOLDER / f"{file}.arrow", table.schema, options=options) as writer:
        writer.write_table(table)


def write_exons(reference: Path, build: str) -> None:
    exons = pl.read_parquet(reference / f"coding_exons.{build.lower()}.parquet")
    exons = exons.with_columns(pl.col("gene").replace(RENAMED), code=np.array([*map(chromosome_code, exons["chrom"])]))
    exons = exons.filter(pl.col("code") >= 0)
    first, last = (places_of(exons["code"].to_numpy(), exons[end].to_numpy()) for end in ("start", "end"))
    write(f"exons.{build}", exons["gene"].to_list(), first, last)


def write_panels(reference: Path) -> None:
    targets = [spans_of(read_bed(reference / "panels" / f"{name}.bed")).merged() for name in PANELS]
    names = np.repeat(PANELS, [len(spans.first) for spans in targets])
    first, last, _ = map(np.concatenate, zip(*targets, strict=True))
    write("panels.GRCh37", names.tolist(), first, last)
    chain = Chain(reference / "hg19ToHg38.over.chain.gz")
    low, high = np.sort([chain.lift_places(first), chain.lift_places(last)], axis=0)
    whole = (low >= 0) & (abs((high - low) - (last - first)) <= 10)
    print(f"{(~whole).sum()} of {len(whole):,} targets do not lift to GRCh38 in one piece, and are left out")
    write("panels.GRCh38", names[whole].tolist(), low[whole], high[whole])


def write_cancer_genes() -> None:
    genome = BUILDS["GRCh37"]
    genes = np.array(shipped.coding_exons(genome).names)
    on_panel = np.max([resolve_assay(name, genome).covers(genes.tolist()) for name in PANELS], axis=0) > 0.5
    chosen = {*genes[on_panel].tolist(), *(gene.name for gene in driver_genes(genome))}
    on_both = chosen & set(shipped.coding_exons(BUILDS["GRCh38"]).names)
    (FOLDER / "cancer_genes.txt").write_text("\n".join(sorted(on_both)) + "\n")


if __name__ == "__main__":
    sources = Path(sys.argv[1]) / "reference"
    for one in BUILDS:
        write_exons(sources, one)
    write_panels(sources)
    write_cancer_genes()
