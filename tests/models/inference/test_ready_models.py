"""The shipped `genome`, `spectrum` and `methylation`, through `predict`."""

import numpy as np
import polars as pl
import pytest

import oncorigin
from oncorigin.models.inference.ready import is_ready_name
from oncorigin.models.inference.track_record import tally_of
from scripts.ready.cards import Scores
from scripts.ready.data import Data
from scripts.ready.false_calls import NOISE_SIZES, SHAPES, false_calls, false_spectra
from tests.support import DATA, needs_data

NOISE = [f"noise{at}" for at in range(len(NOISE_SIZES))]


def test_only_models_of_positions_are_named_with_a_build():
    assert is_ready_name("genome-GRCh38")
    assert not any(map(is_ready_name, ["spectrum-GRCh38", "genome-", "genome-hg17", "../ready/genome"]))
    assert oncorigin.Model.load("genome-GRCh38").name == "genome"


@pytest.mark.parametrize("name", ["genome", "methylation", "spectrum"])
def test_each_has_a_record_of_its_calls(name):
    model = oncorigin.Model.load(name)
    right, calls = tally_of(model.track_record)
    assert 0.85 * calls < right <= calls <= model.track_record["samples"]
    assert set(model.track_record["calls"]) <= set(model.answer_tissues)


def test_false_calls_alone_are_hardly_ever_called():
    spectra = [oncorigin.predict("spectrum", false_spectra(NOISE, NOISE_SIZES, shape)) for shape in SHAPES.values()]
    assert np.mean([answers.tissue_called for answers in spectra]) <= 0.01
    calls = false_calls(NOISE, NOISE_SIZES, SHAPES["formalin, repaired: C>T at CpG"], "genome")
    for table in (calls, calls.drop("context")):
        assert oncorigin.predict("genome", table, build="GRCh37").tissue_called.mean() <= 0.01


def test_a_genome_is_named_by_where_its_snvs_lie():
    """The same flat SNVs, which name no tissue, are placed by two types' own profiles."""
    model, rng = oncorigin.Model.load("genome"), np.random.default_rng(0)
    calls = false_calls(["s"], np.array([20_000]), SHAPES["ageing blood"], "genome").drop("context")
    bins = pl.Series(model.layout.names[: model.layout.bins]).str.strip_prefix("chr").str.split(".")
    shares = []
    for name in ("Lymph-BNHL", "Liver-HCC"):
        profile = model.typical[model.types.index(name), : model.layout.bins].astype(float)
        chosen = bins[rng.choice(len(bins), len(calls), p=profile / profile.sum())]
        offsets = rng.integers(1, 100_000, len(calls))
        placed = calls.with_columns(chrom=chosen.list[0], pos=chosen.list[1].cast(int) * 1_000_000 + offsets)
        shares.append(oncorigin.predict(model, placed, build="GRCh37").probabilities[0])
    lymphoma, liver = (np.log(np.divide(*shares))[model.types.index(name)] for name in ("Lymph-BNHL", "Liver-HCC"))
    assert lymphoma > 2
    assert liver < -2


@needs_data
def test_real_genomes_are_called_alike_on_either_build_and_without_contexts():
    data = Data(DATA)
    calls, sheet = data.part("cohorts/genomes", "validation")
    for table, build, least in ((calls, "GRCh37", 0.9), (calls, "GRCh38", 0.9), (calls.drop("context"), "GRCh37", 0.8)):
        summary = Scores.of(oncorigin.predict("genome", data.ingest(table, build=build)), sheet).summary()
        assert summary["top-1"] > least
        assert summary["called"] > 0.5
        assert summary["calls right"] > 0.93


@needs_data
def test_a_tissue_without_a_type_is_called_as_a_tissue_alone():
    spectra, sheet = Data(DATA).part("cohorts/organs", "validation")
    answers = oncorigin.predict("spectrum", spectra.join(sheet.filter(tissue="Bladder"), on="sample", how="semi"))
    called = answers.to_polars().filter(tissue_call="Bladder")
    assert len(called) > 10
    assert set(called["call"]) == {"uncertain"}
    assert called["p1"].max() < 0.2


@needs_data
def test_methylation_copes_with_probes_that_an_array_lacks():
    betas, sheet = Data(DATA).part("cohorts/methylation", "validation")
    summary = Scores.of(oncorigin.predict("methylation", betas.drop(betas.columns[1::10])), sheet).summary()
    assert summary["top-1"] > 0.92
    assert summary["calls right"] > 0.97
