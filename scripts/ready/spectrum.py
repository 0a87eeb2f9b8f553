"""The ready model `spectrum`, whose network is also a part of `genome`."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

import oncorigin
from oncorigin.engine.arrays import Flags, Integers
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.features.blocks.substitutions import Spectrum
from oncorigin.engine.genome.channels import CHANNELS
from oncorigin.engine.sampling.plans import MILLION, RATE, SAMPLE, RandomDraws
from oncorigin.models.guards.decoys import Decoys
from oncorigin.models.guards.kinds import DECOY_OUTPUTS, EXOME_SPECTRUM, tissue_output
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.modalities.base import spread_rates
from oncorigin.models.model import Model
from oncorigin.models.networks.base import Targets
from oncorigin.models.networks.mutations import MutationNetwork, MutationShape
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.labels import allowed_types
from oncorigin.models.training.setup import Hyperparameters, TrainingSetup
from oncorigin.models.training.splits import TRAIN, Split
from scripts.ready.cards import Card, Scores, recall_table, share_called, summary_table
from scripts.ready.data import SPLIT, Data
from scripts.ready.false_calls import guard_table

# PCAWG's spectra have no type of three of these. Their only sarcoma is of bone, and most of those of `organs` are not.
TISSUES_WITHOUT_TYPE = ("Bladder", "Bone/Soft Tissue", "Cervix", "Myeloid")
EXTRA_OUTPUTS = (*map(tissue_output, TISSUES_WITHOUT_TYPE), EXOME_SPECTRUM, *DECOY_OUTPUTS)
# Each source's share of the draws, and how far its labels are evened out: 0 not at all, 1 fully.
_SOURCES = {"pcawg": (0.5, 0.3), "organs": (0.45, 0.5), "exomes": (0.05, 0.0)}
_TICKETS = 100_000
_SIZES = {96: {"members": 4, "units": 256}, 6: {"members": 2, "units": 96}}
_STEPS = {96: 8000, 6: 6000}


def _spectra_of(cohort: Cohort) -> pl.DataFrame:
    counts = pl.DataFrame(cohort.with_blocks(["spectrum"]).features().astype(np.int64), schema=list(CHANNELS))
    return counts.insert_column(0, pl.Series("sample", cohort.samples))


def _training_cohort(data: Data) -> Cohort:
    """The spectra of whole genomes, and those of exomes for the guard against them."""
    myeloid = data.sheet("cohorts/genomes").filter(tissue="Myeloid").drop("cancer_type")
    exomes = data.sheet("cohorts/exomes").filter(pl.col(SPLIT) == TRAIN).drop("cancer_type", "tissue")
    parts = [
        ("pcawg", data.sheet("cohorts/spectra"), data.table("cohorts/spectra")),
        ("pcawg", myeloid, _spectra_of(data.cohort("cohorts/genomes"))),
        ("organs", data.sheet("cohorts/organs"), data.table("cohorts/organs")),
        ("exomes", exomes, _spectra_of(data.cohort("cohorts/exomes"))),
    ]
    joined = [sheet.with_columns(source=pl.lit(name)).join(table, on="sample") for name, sheet, table in parts]
    every = pl.concat(joined, how="diagonal_relaxed").filter(pl.sum_horizontal(CHANNELS) > 0)
    sheet = every.select("sample", "donor", "cancer_type", "tissue", "source", SPLIT)
    return oncorigin.ingest(every.select("sample", *CHANNELS), samples=sheet)


def _split_and_outputs(cohort: Cohort) -> tuple[Split, Flags]:
    """The second has a column for each of the network's outputs, and says which are right for each sample."""
    tissue = cohort.column("tissue")
    tissue_of = {name: own for name, own in sorted(zip(cohort.labels, tissue, strict=True)) if name}
    types, tissues = list(tissue_of), list(tissue_of.values())
    without_type = (cohort.labels == "")[:, None] & (tissue[:, None] == np.array(TISSUES_WITHOUT_TYPE))
    allowed = allowed_types(cohort, types, tissues) & ~without_type.any(axis=1, keepdims=True)
    guards = np.zeros((len(cohort), 1 + len(DECOY_OUTPUTS)), bool)
    guards[:, 0] = cohort.column("source") == "exomes"
    return Split(cohort.column(SPLIT), types, tissues, allowed, SPLIT), np.hstack([allowed, without_type, guards])


def _tickets(cohort: Cohort, labels: Integers) -> Integers:
    """The training samples, each as often as it should be drawn."""
    chances = np.zeros(len(cohort))
    for source, (share, evening) in _SOURCES.items():
        own = (cohort.column("source") == source) & (cohort.column(SPLIT) == TRAIN)
        weights = np.bincount(labels[own])[labels[own]] ** -evening
        chances[own] = share * weights / weights.sum()
    return np.repeat(np.arange(len(cohort)), np.round(chances * _TICKETS).astype(int))


class _Network(MutationNetwork):
    decoys = Decoys(made_up=0.07)  # fewer than by default: with 20 tissues known, few samples are of another


class _WholeExomes(RandomDraws):
    """An exome is never thinned: what was left of it would look like any sparse genome."""

    is_exome: Flags

    def draws(self, rows: Integers) -> Integers:
        drawn = super().draws(rows)
        drawn[RATE, self.is_exome[drawn[SAMPLE]]] = MILLION
        return drawn


@dataclass(frozen=True)
class _Recipe:
    steps: int
    outputs: Flags

    name = "default"

    def settings(self) -> dict[str, object]:
        return {}

    def setup(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> TrainingSetup:
        channels, targets = cohort.layout.channels, Targets.of(self.outputs)
        shape = MutationShape(
            network="mutations",
            types=len(split.types),
            extra_outputs=len(EXTRA_OUTPUTS),
            channels=channels,
            bins=0,
            genes=0,
            read_genes=0,
            levels=0,
            layers=2,
            members=_SIZES[channels]["members"],
            units=_SIZES[channels]["units"],
        )
        network, rows = _Network(shape, np.random.default_rng(seed)), split.rows(TRAIN)
        network.background.set_value((cohort.features(rows) / cohort.sizes[rows, None]).mean(axis=0, dtype=np.float32))
        network.typical.set_value(np.log(cohort.sizes[rows]).mean(keepdims=True, dtype=np.float32))
        # Users mostly bring whole samples, so a fifth of the draws are whole.
        plan = _WholeExomes([_tickets(cohort, np.asarray(targets.label))], spread_rates(0.008, 1.2, 64), [0.0], seed)
        plan.is_exome = cohort.column("source") == "exomes"
        hyperparameters = Hyperparameters(3e-3, dropout=(0.15,), weight_decay=0.15, cosine=True)
        setup = DefaultRecipe(self.steps).setup_for(network, shape, hyperparameters, cohort, split, seed, most_steps=0)
        return replace(setup, plan=plan, targets=targets, extra_outputs=EXTRA_OUTPUTS)


def spectrum_model(data: Data, channels: int) -> Model:
    def fit() -> Model:
        cohort = data.once("spectra to train on", lambda: _training_cohort(data)).with_blocks([Spectrum(channels)])
        split, outputs = _split_and_outputs(cohort)
        answers = outputs[:, : len(split.types) + len(TISSUES_WITHOUT_TYPE)]
        drawn = answers[_tickets(cohort, np.asarray(Targets.of(outputs).label))]
        notes = {
            "answer_shares": (drawn / drawn.sum(axis=1, keepdims=True).clip(1)).mean(axis=0).round(5).tolist(),
            "without_type": answers[split.parts == TRAIN, len(split.types) :].sum(axis=0).tolist(),
        }
        recipe = _Recipe(_STEPS[channels] // (4 if data.draft else 1), outputs)
        return TrainingJob(cohort, split, recipe).model(notes=notes)

    return data.once(f"spectrum model of {channels} channels", fit)


def train(data: Data) -> dict[str, Model]:
    return {"spectrum": spectrum_model(data, 96)}


def _thinned(spectra: pl.DataFrame, rate: float) -> pl.DataFrame:
    counts = np.random.default_rng(0).binomial(spectra.select(CHANNELS).to_numpy(), rate)
    return pl.DataFrame(counts, schema=list(CHANNELS)).insert_column(0, spectra["sample"])


def card(data: Data, models: dict[str, Model]) -> Card:
    def predict(spectra: pl.DataFrame) -> Predictions:
        return oncorigin.predict(models["spectrum"], spectra, assay="genome")

    (pcawg, pcawg_sheet), (organs, organs_sheet) = (
        data.part(f"cohorts/{name}", data.scored_part) for name in ("spectra", "organs")
    )
    whole = {"`spectra`": Scores.of(predict(pcawg), pcawg_sheet), "`organs`": Scores.of(predict(organs), organs_sheet)}
    thinned = {
        f"`spectra`, thinned to {rate:.0%}": Scores.of(predict(_thinned(pcawg, rate)), pcawg_sheet)
        for rate in (0.1, 0.02)
    }
    record = Scores.pooled(*whole.values()).track_record("validation donors", outside=False)
    if data.draft:
        exomes = _spectra_of(data.ingest(*data.part("cohorts/exomes", "validation")))
    else:
        exomes, outside = data.table("outside/exome_spectra"), data.sheet("outside/spectra")
        whole = {"**outside genomes**": (scores := Scores.of(predict(data.table("outside/spectra")), outside))} | whole
        record = scores.track_record(f"{len(scores.frame):,} whole genomes from other centres", outside=True)
    sections = {
        "spectrum": summary_table(whole | thinned),
        "spectrum by tissue": recall_table(whole),
        "spectrum guards": f"{guard_table(predict, pcawg, pcawg_sheet, None)}\n\n"
        f"Of {len(exomes):,} exomes' spectra, declared as genomes, {share_called(predict(exomes)):.1%} are called.",
    }
    return Card(sections, record)
