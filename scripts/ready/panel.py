"""The ready model `panel`, for tumour panels and plasma."""

import numpy as np
import polars as pl

import oncorigin
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.engine.genome.assays import Assay, resolve_assay
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES
from oncorigin.engine.genome.exons import cancer_genes, coding_exons
from oncorigin.engine.genome.stretches import Spans
from oncorigin.engine.variants.consequences import SILENT
from oncorigin.models.inference.assay_guess import PANEL
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.model import Model
from oncorigin.models.recipes.views import TARGET_MARGIN, View
from scripts.ready.cards import Card, Scores, recall_table, share_called, summary_table
from scripts.ready.data import Data
from scripts.ready.false_calls import guard_table
from scripts.ready.targeted import (
    COPY_NUMBERS,
    PLAIN_COLUMNS,
    Plan,
    blood_alone,
    blood_to_add,
    diluted,
    donors,
    exome_calls,
    ingested,
    not_empty,
    predicted,
    training_part,
    with_blood,
)

_GENOME = BUILDS["GRCh37"]
_PLASMA_PANEL = "ACCESS129"
_TERT_PROMOTER = (CHROMOSOMES.index("5") << 32) + np.array([1_295_150, 1_295_350])
_MADE_UP_PANELS = 12
_CALL_AT = 0.72  # on validation donors, 0.8 calls under 40% of the samples, and 0.7 gets under 94% of the calls right
_TUMOUR_FRACTIONS = (*[1.0] * 17, 0.02, 0.01, 0.005)  # at 1,000 reads, the last loses a third of the clonal variants


def _panel_of(name: str, genes: list[str], *, promoter: bool) -> Assay:
    first, last, _ = coding_exons(_GENOME).select(genes)
    first, last = np.r_[first, _TERT_PROMOTER[:promoter]], np.r_[last, _TERT_PROMOTER[1:][:promoter]]
    return Assay(name, _GENOME, Spans(first, last, np.zeros_like(first)).merged())


def made_up_panel(calls: pl.DataFrame, seed: int) -> Assay:
    """Whole coding exons of 30 to 300 genes. As on real panels, the often mutated ones are the likeliest."""
    rng = np.random.default_rng(seed)
    counts = calls.filter(pl.col("gene").is_in(cancer_genes()))["gene"].value_counts().sort("gene")
    chances = counts["count"].to_numpy() ** 2.0
    genes = rng.choice(
        counts["gene"].to_numpy(), int(30 * 10 ** rng.random()), replace=False, p=chances / chances.sum()
    )
    return _panel_of(f"made-up panel {seed}", genes.tolist(), promoter=bool(seed % 2))


def _cut(cohort: MutationCohort, assay: Assay | str, repeats: int) -> View:
    return View(not_empty(cohort.cut_to(assay, TARGET_MARGIN)), repeats)


def train(data: Data) -> dict[str, Model]:
    by_tissue = pl.col("tissue").alias("cancer_type")
    sheet = donors(data, "panels", calibrates=True).with_columns(by_tissue)
    calls = data.table("cohorts/panels").join(sheet, on="sample", how="semi")
    panels = ingested(data, calls, sheet, "panels", copy_number=True)
    tissue = training_part(ingested(data, calls, sheet, "panels", copy_number=False))
    plasma = training_part(ingested(data, diluted(calls), sheet, "panels", copy_number=False))
    exomes = donors(data, "exomes", calibrates=False).with_columns(by_tissue)
    exomes = ingested(data, exome_calls(data), exomes, "exomes", copy_number=True)
    exomes = _cut(exomes, _panel_of("cancer genes", list(cancer_genes()), promoter=False), 1).cohort
    reported = exomes.with_variants(exomes.variant_table.consequence != SILENT)
    blood = blood_alone(data, "IMPACT468")

    views = [View(training_part(panels), 4), View(tissue, 5), View(plasma, 1), _cut(plasma, _PLASMA_PANEL, 4)]
    views.append(View(not_empty(tissue.with_variants(~tissue.variant_table.is_indel)), 1))
    for seed in range(_MADE_UP_PANELS):
        some = (plasma if seed % 3 == 0 else tissue).subset(np.arange(len(tissue)) % 4 == seed % 4)
        views.append(_cut(some, made_up_panel(calls, seed), 1))
    views += [
        View(exomes, 1),
        _cut(exomes, "IMPACT410", 1),
        _cut(reported, "IMPACT468", 3),
        _cut(reported, _PLASMA_PANEL, 1),
    ]
    views += [View(blood, 1), _cut(blood, _PLASMA_PANEL, 1)]
    plan = Plan(
        views,
        prior="panels",
        blocks=["allele_fractions"],
        genes=400,
        hotspots=900,
        most_read=2300,
        steps=1500 if data.draft else 3500,
        lowest_rate=0.6,
        draw_steps=Steps(tumour_fraction=_TUMOUR_FRACTIONS, depth=1000, blood=blood_to_add(data), blood_share=0.2),
    )
    return {"panel": plan.model(data, [panels, exomes, blood], fewest=0, assays=[PANEL], call_at=_CALL_AT)}


def _inside(calls: pl.DataFrame, assay: Assay | str) -> pl.DataFrame:
    chromosomes = calls["chrom"].replace_strict(CHROMOSOMES, range(len(CHROMOSOMES))).to_numpy()
    return calls.filter(resolve_assay(assay, _GENOME).contains(chromosomes, calls["pos"].to_numpy(), TARGET_MARGIN))


def card(data: Data, models: dict[str, Model]) -> Card:
    model = models["panel"]
    calls, sheet = data.part("cohorts/panels", data.scored_part)

    def scores(own: pl.DataFrame, facts: tuple[str, ...] = ("sex", "assay"), **reading: object) -> Scores:
        """Of the samples that have a variant among `own`."""
        scored = reading.pop("sheet", sheet).join(own, on="sample", how="semi").filter(pl.col("tissue") != "Other")
        return Scores.of(predicted(model, own, scored, facts, **reading), scored)

    plain, unseen = calls.select(PLAIN_COLUMNS), made_up_panel(data.part("cohorts/panels", "train")[0], seed=102)
    tests = {
        "`panels`, with sex": scores(calls),
        "and with copy number": scores(calls, copy_number=data.folder / "cohorts" / COPY_NUMBERS["panels"]),
        "places and alleles alone, with sex": scores(plain),
        "and without sex": scores(plain, ("assay",)),
        "and without indels": scores(plain.filter(pl.col("ref") != "-", pl.col("alt") != "-"), ("assay",)),
        "with a blood donor's variants added": scores(with_blood(data, calls)),
        f"cut to {_PLASMA_PANEL}": scores(_inside(calls, _PLASMA_PANEL), ("sex",), assay=_PLASMA_PANEL),
        f"cut to an unseen panel of {unseen.megabases:.1f} Mb": scores(_inside(calls, unseen), ("sex",), assay=unseen),
    }
    first = dict(list(tests.items())[:1])
    record = next(iter(first.values())).track_record("validation donors", outside=False)
    if not data.draft:
        plasma = scores(data.table("cohorts/plasma"), sheet=data.sheet("cohorts/plasma"))
        first = {"**`plasma`, with sex**": plasma} | first
        record = plasma.track_record(f"{len(plasma.frame):,} real plasma samples of other patients", outside=True)

    def predict(own: pl.DataFrame) -> Predictions:
        return oncorigin.predict(model, own, build="GRCh37", assay="IMPACT468")

    blood = predict(data.part("cohorts/blood", data.scored_part)[0])
    sections = {
        "panel": summary_table(first | tests),
        "panel by tissue": recall_table(first),
        "panel guards": f"{guard_table(predict, plain, sheet.join(calls, on='sample', how='semi'), 'IMPACT468')}\n\n"
        f"Of {len(blood.samples):,} donors' blood variants alone, {share_called(blood):.1%} are called.",
    }
    return Card(sections, record)
