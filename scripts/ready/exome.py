"""The ready model `exome`."""

import textwrap

import polars as pl

import oncorigin
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.models.inference.assay_guess import EXOME
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.model import Model
from oncorigin.models.recipes.coding_blocks import assay_kinds
from oncorigin.models.recipes.views import View, caller_views
from scripts.ready.cards import Card, Scores, recall_table, share_called, summary_table
from scripts.ready.data import SPLIT, Data
from scripts.ready.false_calls import guard_table
from scripts.ready.targeted import (
    COPY_NUMBERS,
    PLAIN_COLUMNS,
    Plan,
    blood_alone,
    blood_to_add,
    donors,
    exome_calls,
    ingested,
    on_build,
    predicted,
    training_part,
    with_blood,
)

_GUARD_TUMOURS = 400


def _without_complex_indels(calls: pl.DataFrame) -> pl.DataFrame:
    """Only some call sets have them, so one would tell the source. The network ignores a class that training lacks."""
    ref, alt = pl.col("ref"), pl.col("alt")
    return calls.filter((ref == "-") | (alt == "-") | (ref.str.len_chars() == alt.str.len_chars()))


def train(data: Data) -> dict[str, Model]:
    sheet = donors(data, "exomes", calibrates=True).with_columns(assay=pl.lit("exome"))
    exomes = ingested(data, _without_complex_indels(exome_calls(data)), sheet, "exomes", copy_number=True)
    training = training_part(exomes)
    views = caller_views(training, assay_kinds(training))
    # Users mostly bring places and alleles alone, from a caller that is not TCGA's.
    plain = exome_calls(data).filter(pl.col("consequence").is_in(["Silent", "Intron", "3'UTR", "5'UTR"]).not_())
    for calls, repeats in ((plain.select(PLAIN_COLUMNS), 2), (data.table("cohorts/exomes.second_calls"), 4)):
        views.append(
            View(ingested(data, calls, sheet.filter(pl.col(SPLIT) == "train"), "exomes", copy_number=False), repeats)
        )
    # The panels, labelled by tissue, double what there is to learn drivers from, and bring in metastases.
    others = (
        donors(data, "panels", calibrates=False)
        .filter(pl.col("tissue").is_in(set(sheet["tissue"])))
        .with_columns(cancer_type=pl.lit(""))
    )
    simple = _without_complex_indels(data.table("cohorts/panels").drop("vaf"))
    panels = ingested(data, simple, others, "panels", copy_number=False)
    blood = blood_alone(data, "exome")
    plan = Plan(
        [*views, View(panels, 3), View(blood, 1)],
        prior="exomes",
        blocks=["gene_bins"],
        genes=300,
        hotspots=500,
        most_read=1450,
        steps=1500 if data.draft else 3000,
        lowest_rate=0.08,
        draw_steps=Steps(blood=blood_to_add(data), blood_share=0.1),
    )
    return {"exome": plan.model(data, [exomes, panels, blood], fewest=5, assays=[EXOME])}


def _outside(data: Data, model: Model) -> dict[str, Scores]:
    tests = {}
    for build in ("GRCh37", "GRCh38"):
        name = f"outside/exomes.{build.lower()}"
        sheet = data.sheet(name)
        predictions = predicted(on_build(model, build), data.table(name), sheet, ["sex"], build=build, assay="exome")
        tests |= {f"**{study}**": Scores.of(predictions, own) for (study,), own in sheet.group_by("study")}
    return dict(sorted(tests.items()))


def card(data: Data, models: dict[str, Model]) -> Card:
    model = models["exome"]
    calls, sheet = data.part("cohorts/exomes", data.scored_part)
    calls, plain = calls.drop("vaf", "depth"), calls.select(PLAIN_COLUMNS)
    second = data.table("cohorts/exomes.second_calls").join(sheet, on="sample", how="semi")
    arms = data.folder / "cohorts" / COPY_NUMBERS["exomes"]

    def answers(own: pl.DataFrame, *facts: str, **reading: object) -> Predictions:
        return predicted(model, own, sheet, facts, assay="exome", **reading)

    def agreement(*facts: str, **reading: object) -> float:
        one, other = (answers(own, *facts, **reading).to_polars() for own in (plain, second))
        both = one.join(other, on="sample")
        return both.select(pl.col("tissue").eq(pl.col("tissue_right")).fill_null(False).mean()).item()

    lifted = predicted(on_build(model, "GRCh38"), plain, sheet, (), assay="exome", chain=data.chain_file("GRCh38"))
    inside = {
        "`exomes`, with contexts, sex, age and arms": answers(calls, "sex", "age", copy_number=arms),
        "without arms": answers(calls, "sex", "age"),
        "and without sex and age": answers(calls),
        "places and alleles alone": answers(plain),
        "and lifted to GRCh38": lifted,
        "and without silent variants": answers(calls.filter(pl.col("consequence") != "Silent").select(PLAIN_COLUMNS)),
        "and without indels": answers(plain.filter(pl.col("ref") != "-", pl.col("alt") != "-")),
        "and with a blood donor's variants": answers(with_blood(data, plain)),
    }
    tests = {name: Scores.of(predictions, sheet) for name, predictions in inside.items()}
    outside = {} if data.draft else _outside(data, model)
    pooled = Scores.pooled(*(outside or {"": tests["places and alleles alone"]}).values())
    patients = "validation donors" if data.draft else f"{len(pooled.frame):,} exomes of five other studies"
    means = pl.DataFrame([scores.summary() for scores in (outside or tests).values()]).mean().row(0, named=True)

    def predict(own: pl.DataFrame) -> Predictions:
        return oncorigin.predict(model, own, build="GRCh37", assay="exome")

    some = sheet.sample(_GUARD_TUMOURS, seed=0)
    blood = predict(data.part("cohorts/blood", data.scored_part)[0])
    remarks = (
        f"In the mean of the outside studies, the top tissue is right for {means['top-1']:.1%}, {means['called']:.1%} "
        f"are called, and {means['calls right']:.1%} of the calls are right. Of the test tumours that a second "
        f"pipeline called too, {agreement():.1%} get one top tissue from both sets of places and alleles; "
        f"{agreement('sex', 'age'):.1%} with sex and age, and {agreement('sex', 'age', copy_number=arms):.1%} "
        "with arms too."
    )
    sections = {
        "exome": f"{summary_table(outside | tests)}\n\n{textwrap.fill(remarks, 120)}",
        "exome by tissue": recall_table({"outside": pooled} | dict(list(tests.items())[0:4:3])),
        "exome guards": f"{guard_table(predict, plain.join(some, on='sample', how='semi'), some, 'exome')}\n\n"
        f"Of {len(blood.samples):,} donors' blood variants alone, {share_called(blood):.1%} are called.",
    }
    return Card(sections, pooled.track_record(patients, outside=not data.draft))
