"""Rebuild the ready-trained models and the figures of their cards: `python -m scripts.build_ready_models DATA`.

DATA is a folder with `cohorts/{exomes,spectra}.parquet`, their sheets, and `reference/hg19ToHg38.over.chain.gz`.
"""

import json
import sys
import textwrap
from pathlib import Path

import numpy as np

import oncorigin
from bench.results import markdown
from oncorigin.engine.genome.channels import CLASSES
from oncorigin.models.inference.assay_guess import DENSITY_FILE
from oncorigin.models.model import READY_FOLDER

ROOT = Path(__file__).resolve().parents[1]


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


def write_example(model: oncorigin.Model) -> None:
    """A simulated melanoma exome: places and classes drawn from the type's mean profile, and BRAF V600E."""
    rng, layout = np.random.default_rng(0), model.layout
    typical = model.typical[model.types.index("SKCM")].astype(float)
    bins, classes = (
        rng.choice(len(own), 250, p=own / own.sum())
        for own in (typical[layout.spans[name]] for name in ("bins", "spectrum"))
    )
    records = [(7, 140453136, "A", "T")]
    for place, change in zip(bins, classes, strict=True):
        on, index = map(int, layout.names[place].removeprefix("chr").split("."))
        end = min((index + 1) * layout.bin_size, layout.genome.lengths[on - 1])
        position = int(rng.integers(index * layout.bin_size, end)) + 1
        records.append((on, position, *CLASSES[change].split(">")))
    lines = [
        "##fileformat=VCFv4.2",
        "##source=simulated, from no patient; most REF bases are not the genome's",
        "##reference=GRCh37",
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO",
        *("{}\t{}\t.\t{}\t{}\t.\tPASS\t.".format(*record) for record in sorted(records)),
    ]
    (ROOT / "examples" / "simulated_exome.vcf").write_text("\n".join(lines) + "\n")


def card_tables(model: oncorigin.Model, cohort: oncorigin.Cohort) -> str:
    measured = oncorigin.evaluate(model, cohort, split="split1")
    results = {result["rate"]: result for result in measured["results"] if not result["rate_known"]}
    rows = zip(model.details["trained_on"], results[1.0]["per_type"], results[0.1]["per_type"], strict=True)
    by_type = [
        {
            "type": whole["type"],
            "trained on": trained,
            "tested on": whole["donors"],
            "found": whole["sensitivity"],
            "PPV": whole["ppv"],
            "found at 10%": thin["sensitivity"],
        }
        for trained, whole, thin in rows
    ]
    by_size = [
        {
            "SNVs": f"{row['from']:,} to {row['to']:,}",
            "donors": row["donors"],
            "accuracy": row["accuracy"],
            "called": row["called"],
            "calls right": row["call_precision"],
        }
        for row in measured["by_size"]
        if row["donors"] >= 20
    ]
    whole = results[1.0]
    summary = (
        f"On the {whole['donors']:,} test donors' whole samples, the top type is right for "
        f"{whole['accuracy']:.1%} and one of the top three for {whole['top3']:.1%}. "
        f"{whole['called']:.1%} get a call, and {whole['call_precision']:.1%} of the calls are right. It calls "
        f"samples of {model.limits.fewest} to {model.limits.most:,} SNVs."
    )
    return "\n\n".join([textwrap.fill(summary, 120), markdown(by_size), markdown(by_type)])


def main(data: Path) -> None:
    cohorts, page = read_cohorts(data), ROOT / "docs" / "models.md"
    write_density(cohorts)
    for name, cohort in cohorts.items():
        model = oncorigin.train(cohort, READY_FOLDER / name, split="split1", force=True)
        tables = card_tables(model, cohort)
        if name == "exome-GRCh38":  # the same tumours, so its summary is enough
            tables = tables.partition("\n\n")[0]
        before, _, rest = page.read_text().partition(start := f"<!-- {name} -->")
        page.write_text(f"{before}{start}\n{tables}\n<!-- end -->{rest.partition('<!-- end -->')[2]}")
    write_example(oncorigin.Model.load("exome"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
