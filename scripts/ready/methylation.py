"""The ready model `methylation`."""

import numpy as np
import polars as pl

import oncorigin
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.model import Model
from scripts.ready.cards import Card, Scores, recall_table, share_called, summary_table
from scripts.ready.data import SPLIT, Data

_COHORT = "cohorts/methylation"
_NOT_ON_EPIC_V2 = "cg25745246"  # by the manifest of Peters et al. (2024)


def train(data: Data) -> dict[str, Model]:
    cohort = oncorigin.ingest(data.table(_COHORT), samples=data.sheet(_COHORT))
    return {"methylation": oncorigin.train(cohort, split=SPLIT, steps=1500 if data.draft else None)}


def _without_random_probes(betas: pl.DataFrame, count: int) -> pl.DataFrame:
    """Each sample loses its own."""
    values = betas.drop("sample").to_numpy().copy()
    values[np.random.default_rng(0).random(values.shape).argsort(axis=1) < count] = np.nan
    return pl.DataFrame(values, schema=betas.columns[1:]).insert_column(0, betas["sample"])


def card(data: Data, models: dict[str, Model]) -> Card:
    def predict(table: pl.DataFrame) -> Predictions:
        return oncorigin.predict(models["methylation"], table)

    betas, sheet = data.part(_COHORT, data.scored_part)
    whole = predict(betas)
    tests = {
        "all 30 probes": Scores.of(whole, sheet),
        "metastases alone": Scores.of(whole, sheet.filter(sample_type="metastatic")),
        f"without {_NOT_ON_EPIC_V2}, as on EPIC v2": Scores.of(predict(betas.drop(_NOT_ON_EPIC_V2)), sheet),
    }
    for count in (3, 6, 15):
        tests[f"without {count} probes at random"] = Scores.of(predict(_without_random_probes(betas, count)), sheet)
    shuffled = np.random.default_rng(0).permuted(betas.drop("sample").to_numpy(), axis=1)
    scrambled = pl.DataFrame(shuffled, schema=betas.columns[1:]).insert_column(0, betas["sample"])
    sections = {
        "methylation": f"{summary_table(tests)}\n\n"
        f"With each sample's betas dealt to the wrong probes, {share_called(predict(scrambled)):.1%} are called.",
        "methylation by tissue": recall_table({"all 30 probes": tests["all 30 probes"]}),
    }
    patients = f"{len(sheet):,} held-out TCGA tumours; the model was trained, and its probes were chosen, on TCGA too"
    return Card(sections, tests["all 30 probes"].track_record(patients, outside=False))
