"""What the ready models `panel` and `exome` share: their donors, their blocks and their training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np
import polars as pl

import oncorigin
from oncorigin.blocks import Coding, Consequences, Spectrum
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.engine.genome.exons import cancer_genes
from oncorigin.models.guards.kinds import BLOOD
from oncorigin.models.inference import ready
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.model import Model
from oncorigin.models.networks.base import Targets
from oncorigin.models.networks.coding import CodingNetwork
from oncorigin.models.recipes.coding import CodingRecipe
from oncorigin.models.recipes.coding_blocks import assay_kinds, learn_hotspots, telling_genes
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.views import View
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.labels import allowed_types, types_and_tissues
from oncorigin.models.training.setup import TrainingSetup
from oncorigin.models.training.splits import TEST, TRAIN, VALIDATION, Split
from scripts.ready.data import SPLIT, Data

COPY_NUMBERS = {"exomes": "exomes.arms.tsv", "panels": "panels.copy_number.parquet"}
PLAIN_COLUMNS = ("sample", "chrom", "pos", "ref", "alt")
_CALIBRATING = 3  # one validation donor in as many calibrates; the others train


def donors(data: Data, name: str, *, calibrates: bool) -> pl.DataFrame:
    """The sheet of the samples that a model may learn from: no test donor, no donor of `plasma`, no unknown tissue.

    In a draft, every validation donor stays out of training, since it is scored on them.
    """
    in_plasma = pl.read_csv(data.folder / "cohorts" / "plasma.samples.tsv", separator="\t", columns=["donor"])
    sheet = data.sheet(f"cohorts/{name}").filter(pl.col(SPLIT) != TEST).join(in_plasma, on="donor", how="anti")
    if "tissue" in sheet.columns:
        sheet = sheet.filter(pl.col("tissue") != "Other")
    if data.draft:
        return sheet if calibrates else sheet.filter(pl.col(SPLIT) == TRAIN)
    held_out = (pl.col(SPLIT) == VALIDATION) & (pl.col("donor").rank("dense").over(SPLIT) % _CALIBRATING == 0)
    if not calibrates:
        return sheet.with_columns(pl.lit(TRAIN).alias(SPLIT))
    return sheet.with_columns(pl.when(held_out).then(pl.lit(VALIDATION)).otherwise(pl.lit(TRAIN)).alias(SPLIT))


def ingested(data: Data, calls: pl.DataFrame, sheet: pl.DataFrame, source: str, *, copy_number: bool) -> MutationCohort:
    """The sheet's samples that have a call, counted cheaply. `source` is the cohort that they are from."""
    calls, sheet = calls.join(sheet, on="sample", how="semi"), sheet.join(calls, on="sample", how="semi")
    table = data.folder / "cohorts" / COPY_NUMBERS[source] if copy_number else None
    sheet = sheet.with_columns(cohort=pl.lit(source))
    cohort = oncorigin.ingest(calls, samples=sheet, build="GRCh37", copy_number=table, blocks=["classes"])
    return cast(MutationCohort, cohort)


def exome_calls(data: Data) -> pl.DataFrame:
    """Without allele fractions: whether they are blank, and how low they go, depends on the call set."""
    return data.table("cohorts/exomes").drop("vaf", "depth")


def diluted(calls: pl.DataFrame) -> pl.DataFrame:
    """With the allele fractions of plasma in which the tumour has from 0.3% to all of the DNA."""
    samples = calls.select("sample").unique().sort("sample")
    shares = samples.with_columns(share=0.003 ** np.random.default_rng(0).random(len(samples)))
    return calls.join(shares, on="sample").with_columns(vaf=pl.col("vaf") * pl.col("share")).drop("share")


def blood_alone(data: Data, assay: str) -> MutationCohort:
    """The donors are dealt the sexes, ages, contexts and allele fractions of tumours, so that none gives blood away."""
    rng, sheet = np.random.default_rng(0), donors(data, "blood", calibrates=False)
    facts = data.sheet("cohorts/exomes").filter(split1="train").select("sex", "age")
    facts = facts.sample(len(sheet), with_replacement=True, seed=0)
    sheet = sheet.hstack(facts).with_columns(assay=pl.lit(assay), age=pl.when(rng.random(len(sheet)) < 0.3).then("age"))
    calls, tumours = data.table("cohorts/blood"), data.part("cohorts/panels", TRAIN)[0]
    calls = calls.with_columns(
        vaf=pl.concat([diluted(tumours), tumours], how="vertical_relaxed")["vaf"].sample(len(calls), seed=0)
    )
    contexts = data.part("cohorts/exomes", "train")[0].drop_nulls("context").sample(100_000, seed=0)
    contexts = contexts.group_by("ref", "alt").agg("context")
    dealt = pl.col("context").list.get(pl.int_range(pl.len()) % pl.col("context").list.len())
    calls = calls.join(contexts, on=["ref", "alt"], how="left", maintain_order="left")
    calls = calls.with_columns(context=pl.when(pl.col("sample").rank("dense") % 3 == 0).then(dealt))
    return ingested(data, calls, sheet, "blood", copy_number=False)


def blood_to_add(data: Data) -> MutationCohort:
    sheet = donors(data, "blood", calibrates=False)
    return ingested(data, data.table("cohorts/blood"), sheet, "blood", copy_number=False)


def training_part(cohort: MutationCohort) -> MutationCohort:
    return cohort.subset(cohort.column(SPLIT) == TRAIN)


def not_empty(cohort: MutationCohort) -> MutationCohort:
    """A sample without variants is refused, so there is no need to learn from one."""
    return cohort.subset(cohort.sizes + cohort.indel_counts > 0)


@dataclass(frozen=True)
class Plan:
    """How one of the two models is trained. The types' shares in the cohort `prior` are its prior."""

    views: Sequence[View]
    prior: str
    blocks: Sequence[str]  # besides those of substitutions, indels and genes
    genes: int
    hotspots: int
    most_read: int
    steps: int
    lowest_rate: float
    draw_steps: Steps

    name = "default"

    def settings(self) -> dict[str, object]:
        return {}

    def setup(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> TrainingSetup:
        assert isinstance(cohort, MutationCohort)
        sources, source = np.unique(cohort.column("cohort"), return_inverse=True)
        is_blood = cohort.column("cohort") == "blood"
        guards = [BLOOD] if is_blood.any() else []
        targets = Targets.of(np.column_stack([split.allowed, *[is_blood] * len(guards)]), group=source)
        recipe = DefaultRecipe(self.steps, covariates=("sex", "age"))
        coding = CodingRecipe(
            recipe, cohort, split, assay_kinds(cohort), seed, threads, self.most_read, self.lowest_rate
        )
        setup = coding.setup(self.views, targets, guards)
        odds = np.array(cast(CodingNetwork, setup.network).source_odds[...])
        odds -= odds[list(sources).index(self.prior)]
        odds[:, len(split.types) :] = odds[sources == "blood"] = 0
        cast(CodingNetwork, setup.network).source_odds.set_value(odds)
        return replace(setup, draw_steps=self.draw_steps, checks=1)

    def model(self, data: Data, cohorts: Sequence[MutationCohort], **limits: object) -> Model:
        """`cohorts` hold the originals of the views. Only cancer genes are read: callers differ most in the others."""
        cohort = cast(MutationCohort, Cohort.union(cohorts))
        parts = cohort.column(SPLIT)
        types, tissues = types_and_tissues(cohort, parts == TRAIN)
        split = Split(parts, types, tissues, allowed_types(cohort, types, tissues), SPLIT)
        assert set(types) == set(cohort.labels[cohort.column("cohort") == self.prior]), "another cohort added types"
        genes = telling_genes(cohort, split, cancer_genes(), self.genes)
        hotspots = learn_hotspots(cohort, split.rows(TRAIN), genes, self.hotspots)
        hotspots = hotspots.also_on("GRCh38", data.chain("GRCh38").lift_places)
        by_gene = Coding(genes), Consequences(genes), hotspots
        cohort = cohort.with_blocks(["classes", Spectrum(96), "indels", "doublets", *by_gene, *self.blocks])
        shares = split.allowed[(parts == TRAIN) & (cohort.column("cohort") == self.prior)].mean(axis=0)
        model = TrainingJob(cohort, split, self).model(notes={"answer_shares": (shares + 1e-4).round(5).tolist()})
        tables = {name: table for name, table in model.tables.items() if name != "history"}
        return Model({**model.details, "limits": model.details["limits"] | limits}, tables)


def on_build(model: Model, build: str) -> Model:
    return Model({**model.details, "layout": ready.on_build(model.details["layout"], f"-{build}")}, model.tables)


def predicted(
    model: Model, calls: pl.DataFrame, sheet: pl.DataFrame, facts: Sequence[str], **reading: object
) -> Predictions:
    """From the calls of the sheet's samples, and only these of its columns."""
    calls = calls.join(sheet, on="sample", how="semi")
    known = sheet.join(calls, on="sample", how="semi").select("sample", *facts)
    return oncorigin.predict(model, calls, samples=known, **{"build": "GRCh37", **reading})


def with_blood(data: Data, calls: pl.DataFrame) -> pl.DataFrame:
    """Each sample with the variants of one scored donor of `blood` added."""
    blood = data.part("cohorts/blood", data.scored_part)[0].rename({"sample": "donor"})
    samples = calls.select("sample").unique(maintain_order=True)
    drawn = blood["donor"].unique().sort().sample(len(samples), with_replacement=True, seed=0)
    added = samples.with_columns(donor=drawn).join(blood, on="donor")
    return pl.concat([calls, added.select(set(added.columns) & set(calls.columns))], how="diagonal_relaxed")
