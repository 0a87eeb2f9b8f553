"""Rebuild the ready-trained models and the figures of their cards: `python scripts/build_ready_models.py DATA`.

DATA is a folder with `cohorts/{exomes,spectra}.parquet`, their sheets, and `reference/hg19ToHg38.over.chain.gz`.
"""

import json
import logging
import sys
from pathlib import Path

import oncorigin
from oncorigin.models.domain import DENSITY_FILE
from oncorigin.models.model import READY_FOLDER


def read_cohorts(data: Path) -> dict[str, oncorigin.Cohort]:
    def read(name: str, chain: Path | None = None) -> oncorigin.Cohort:
        table = data / "cohorts" / f"{name}.parquet"
        return oncorigin.ingest(table, samples=table.with_suffix(".samples.tsv"), build="GRCh37", chain=chain)

    lifted = read("exomes", data / "reference" / "hg19ToHg38.over.chain.gz")
    return {"exome-GRCh37": read("exomes"), "exome-GRCh38": lifted, "spectrum": read("spectra")}


def write_density(cohorts: dict[str, oncorigin.Cohort]) -> None:
    """The SNVs of the training exomes in each bin, by which an exome is told from a genome."""
    density = {}
    for cohort in (cohort for cohort in cohorts.values() if cohort.layout.genome):
        counts = cohort.features(cohort.column("split1") == "train")[:, : cohort.layout.bins]
        density[cohort.layout.genome.name] = counts.sum(axis=0).tolist()
    (READY_FOLDER / DENSITY_FILE).write_text(json.dumps(density, separators=(",", ":")) + "\n")


def main(data: Path) -> None:
    cohorts = read_cohorts(data)
    write_density(cohorts)
    for name, cohort in cohorts.items():
        oncorigin.train(cohort, READY_FOLDER / name, split="split1", force=True)


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    main(Path(sys.argv[1]))
