"""The ready model `genome`, composed of the spectrum networks, regional profiles and drivers."""

from dataclasses import asdict, replace
from typing import cast

import numpy as np
import polars as pl
import pyarrow as pa

import oncorigin
from oncorigin.engine.arrays import Floats, to_table
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.storage import folders
from oncorigin.models.explain.carriers import carrier_tables
from oncorigin.models.guards.kinds import ARTEFACTS, DECOY_OUTPUTS, EXOME_SPECTRUM
from oncorigin.models.inference.calibration import Calibration
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.model import Model
from oncorigin.models.networks.genome import GenomeShape
from oncorigin.models.networks.mutations import MutationShape
from oncorigin.models.seen import seen_tables, with_earlier
from oncorigin.models.training.labels import number_labels
from oncorigin.models.training.splits import TRAIN, VALIDATION
from scripts.ready.cards import Card, Scores, recall_table, summary_table
from scripts.ready.data import BUILDS, SPLIT, Data
from scripts.ready.drivers import Drivers, fit_drivers
from scripts.ready.false_calls import guard_table
from scripts.ready.positions import ANY_TISSUE, EVEN, Profiles, fit_profiles
from scripts.ready.spectrum import EXTRA_OUTPUTS, TISSUES_WITHOUT_TYPE, spectrum_model

_PROFILE_OF = {"Bone/Soft Tissue": "Bone-Leiomyo", "Myeloid": "Myeloid-MPN", ARTEFACTS: EVEN}
_RATES = (1.0, 0.1, 0.02)


def _weights(parts: dict[str, Model], profiles: Profiles, rows: list[int], drivers: Drivers) -> dict[str, Floats]:
    """`rows` has each output's place among the profiles."""
    weights = {
        f"{part}/{name}": array
        for part, model in parts.items()
        for name, array in folders.unpack_arrays(model.tables["weights"]).items()
    }
    fitted = {
        "mappable": profiles.mappable,
        "common": profiles.common,
        "centres": profiles.centres[rows],
        "even": profiles.centres[profiles.names.index(EVEN)],
        "spreads": profiles.spreads[rows],
        "drivers": drivers.shares,
        "passengers": drivers.passengers,
    }
    weights |= {name: array.astype(np.float32) for name, array in fitted.items()}
    return weights | {"directions": profiles.directions.astype(np.float16)}


def _typical(spectrum: Model, profiles: Profiles, rows: list[int], drivers: Drivers) -> Floats:
    """Each type's counts for 1,000 SNVs; NaN where it has no spectrum or profile of its own."""
    spectra = np.pad(spectrum.typical, ((0, len(TISSUES_WITHOUT_TYPE)), (0, 0)), constant_values=np.nan)
    rows = rows[: len(spectra)]
    bins = np.where(np.array(profiles.names)[rows, None] == ANY_TISSUE, np.nan, profiles.shares[rows])
    burden = np.exp(folders.unpack_arrays(spectrum.tables["weights"])["typical"])
    coding = drivers.shares[: len(spectra)] / burden + drivers.passengers
    return np.hstack([1000 * bins, spectra.reshape(-1, 6, 16).sum(axis=2), spectra, 1000 * coding])


def _carriers(data: Data, drivers: Drivers) -> dict[str, pa.Table]:
    exomes = data.cohort("cohorts/exomes").with_blocks([drivers.block])
    rows = np.flatnonzero(exomes.column(SPLIT) == TRAIN)
    return carrier_tables(exomes, rows, exomes.column("tissue")[rows])


def _calibrated(model: Model, genomes: Cohort) -> Model:
    """On real validation genomes. They are of six types only, so they may soften the answers but never sharpen them."""
    labels = number_labels(np.where(genomes.labels == "Myeloid-MPN", "Myeloid", genomes.labels), model.types)
    rows, scorer = np.flatnonzero(genomes.column(SPLIT) == VALIDATION), model.scorer(genomes)
    draws = (
        batch for rate in np.geomspace(0.01, 1, 8) for batch in genomes.augment(rate, 5, samples=rows, batch_size=None)
    )
    hidden, told = scorer.score_twice(draws)
    calibration = Calibration.fit(hidden, told, labels, genomes.donors, 0, may_sharpen=False)
    right = hidden.scores.argmax(axis=1) == labels[hidden.sample]
    measured = {"calibration": asdict(calibration), "validation_accuracy": float(right.mean())}
    return Model({**model.details, **measured}, model.tables)  # type: ignore[typeddict-item]


def _compose(data: Data, build: str) -> Model:
    parts = {"with_contexts": (spectrum := spectrum_model(data, 96)), "without_contexts": spectrum_model(data, 6)}
    types = [*spectrum.types, *TISSUES_WITHOUT_TYPE]
    outputs = [*types, *DECOY_OUTPUTS]
    drivers = data.once("drivers of genomes", lambda: fit_drivers(data, outputs))
    genomes = data.cohort("cohorts/genomes", build).with_blocks(["bins", "classes", "spectrum", drivers.block])
    profiles = fit_profiles(data, genomes.layout)
    wanted = (_PROFILE_OF.get(name, name) for name in outputs)
    rows = [profiles.names.index(name if name in profiles.names else ANY_TISSUE) for name in wanted]
    shape = GenomeShape(
        network="genome",
        with_contexts=cast(MutationShape, spectrum.details["shape"]),
        without_contexts=cast(MutationShape, parts["without_contexts"].details["shape"]),
        # Positions tell an exome from a genome far better than its spectrum does.
        kept_outputs=[at for at, name in enumerate([*spectrum.types, *EXTRA_OUTPUTS]) if name != EXOME_SPECTRUM],
        bins=genomes.layout.bins,
        directions=profiles.directions.shape[1],
        coding=len(drivers.passengers),
    )
    tables = {
        "weights": folders.pack_arrays(_weights(parts, profiles, rows, drivers)),
        **with_earlier(seen_tables([genomes], genomes.column(SPLIT)), spectrum.tables),
        "typical": to_table(mean=_typical(spectrum, profiles, rows, drivers).astype(np.float16)),
        **_carriers(data, drivers),
    }
    details = spectrum.details.copy()
    details.update(
        {
            "layout": genomes.layout.to_json(),
            "types": types,
            "tissues": [*spectrum.tissues, *TISSUES_WITHOUT_TYPE],
            "extra_outputs": list(DECOY_OUTPUTS),
            "trained_on": [*details["trained_on"], *details["settings"]["without_type"]],
            "shape": shape,
            "recipe": "composed",
            "limits": asdict(replace(spectrum.limits, without_context=1.0)),
            "reliability": [],
        }
    )
    return _calibrated(Model(details, tables), genomes)


def train(data: Data) -> dict[str, Model]:
    return {f"genome-{build}": _compose(data, build) for build in BUILDS}


def _thinned(calls: pl.DataFrame, rate: float, copies: int) -> pl.DataFrame:
    """Several draws of each tumour, named `sample#copy`."""
    draws = []
    for copy in range(copies):
        shuffled = calls.sample(fraction=1, shuffle=True, seed=copy)
        kept = shuffled.filter((pl.int_range(pl.len()) < (pl.len() * rate).floor()).over("sample"))
        draws.append(kept.with_columns(pl.col("sample") + f"#{copy}"))
    return pl.concat(draws)


def card(data: Data, models: dict[str, Model]) -> Card:
    calls, sheet = data.part("cohorts/genomes", data.scored_part)
    bare = calls.drop("context")

    def predict(table: pl.DataFrame, rate: float | None = None, build: str = "GRCh37") -> Predictions:
        return oncorigin.predict(models[f"genome-{build}"], data.ingest(table, build=build), rate=rate)

    def score(table: pl.DataFrame, rate: float, told: bool = False, build: str = "GRCh37") -> Scores:
        copies = 1 if rate == 1 else 10
        truth = pl.concat(sheet.with_columns(pl.col("sample") + f"#{copy}") for copy in range(copies))
        return Scores.of(predict(_thinned(table, rate, copies), rate if told else None, build), truth)

    tests = {}
    for contexts, table in (("with contexts", calls), ("without contexts", bare)):
        tests |= {f"{rate:.0%}, {contexts}": score(table, rate) for rate in _RATES}
        tests |= {f"{rate:.0%}, {contexts}, `--rate` given": score(table, rate, told=True) for rate in _RATES}
    tests["100%, with contexts, lifted to GRCh38"] = score(calls, 1.0, build="GRCh38")
    shown = ("100%, with contexts", "100%, without contexts", "10%, with contexts", "2%, with contexts")
    sections = {
        "genome": summary_table(tests),
        "genome by tissue": recall_table({name: tests[name] for name in shown}),
        "genome guards": f"With contexts:\n\n{guard_table(predict, calls, sheet, 'genome')}\n\n"
        f"Without contexts:\n\n{guard_table(predict, bare, sheet, 'genome')}",
    }
    patients = f"{len(sheet)} held-out PCAWG genomes of five tissues, read without contexts"
    return Card(sections, tests["100%, without contexts"].track_record(patients, outside=False))
