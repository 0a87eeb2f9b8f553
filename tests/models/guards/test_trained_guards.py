"""The default recipe's guards, and the tissue level of its answers, on made-up spectra."""

import numpy as np
import polars as pl
import pytest

import oncorigin
from oncorigin.models.guards.kinds import ARTEFACTS, GUARDS
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.inference.priors import sample_weights
from scripts.ready.false_calls import SHAPES, false_spectra

SIGNATURES = np.random.default_rng(0).dirichlet(np.full(96, 2.0), 5)
# Two types of one tissue that cannot be told apart, and one that is rich in C>T, as formalin is.
TYPES = {
    "left": ("Lung", SIGNATURES[0]),
    "right": ("Lung", SIGNATURES[0]),
    "gland": ("Prostate", SIGNATURES[1]),
    "sun": ("Skin", 0.7 * SIGNATURES[2] + 0.3 * SHAPES["formalin: C>T, never at CpG"]),
}


def spectra(name, shape, count=40):
    return false_spectra([f"{name}{at:02}" for at in range(count)], np.geomspace(300, 3000, count).astype(int), shape)


@pytest.fixture(scope="module")
def model():
    table = pl.concat(spectra(name, shape, 40 + at) for at, (name, (_, shape)) in enumerate(TYPES.items()))
    sheet = table.select("sample", donor="sample", cancer_type=pl.col("sample").str.head(-2))
    sheet = sheet.with_columns(tissue=pl.col("cancer_type").replace({name: own[0] for name, own in TYPES.items()}))
    return oncorigin.train(oncorigin.ingest(table, samples=sheet), steps=250)


def test_a_tissue_is_called_where_its_type_is_not_clear(model):
    clear, unclear = (oncorigin.predict(model, spectra("new", TYPES[name][1], 9)) for name in ("sun", "left"))
    assert (clear.calls[4:], clear.tissue_calls[4:], clear.reasons[4:]) == (["sun"] * 5, ["Skin"] * 5, [""] * 5)
    record = next(record for record in unclear.records()[4:] if record["call"] == "uncertain")
    assert list(record)[-5:] == ["reason", "tissue", "tissue_p", "tissue_call", "model"]
    assert (record["tissue"], record["tissue_call"]) == ("Lung", "Lung")
    assert record["tissue_p"] == pytest.approx(record["p1"] + record["p2"])
    assert record["reason"].startswith("the tissue is clear")


def test_the_kept_weights_are_from_late_in_training(model):
    """Here the validation accuracy peaks at the first check, when the guards are not yet learned."""
    assert model.details["settings"]["best_step"] > 160


def test_false_calls_alone_get_no_call(model):
    for shape in SHAPES.values():
        assert not oncorigin.predict(model, spectra("noise", shape)).tissue_called.any()
    record = oncorigin.predict(model, spectra("noise", SHAPES["formalin, repaired: C>T at CpG"])).records()[-1]
    assert (record["reason"], record["tissue"], record["p1"]) == (GUARDS[ARTEFACTS].reason, None, None)


def test_a_tumour_of_no_known_tissue_gets_no_call(model):
    shape = SIGNATURES[1] * np.repeat(np.tile([3, 1, 1, 0.3], 6), 4)  # a known type, but for the base on the left
    strange = oncorigin.predict(model, spectra("strange", shape / shape.sum()))
    assert np.mean(strange.tissue_probabilities.max(axis=1) > 0.8) > 0.7  # without the guard, these would be calls
    assert strange.tissue_called.mean() < 0.25


def test_each_samples_own_sex_rules_tissues_out(model):
    table = spectra("p", TYPES["gland"][1], 4)[1:]
    cohort = oncorigin.ingest(table, samples=table.select("sample", sex=pl.Series(["F", "male", ""])))
    answers = Predictions.of(model, cohort, cohort, None, sample_weights(model, cohort, "female", None), None, 1)
    assert answers.tissue_calls == ["uncertain", "Prostate", "uncertain"]
    assert "rules out" in answers.reasons[0]


def test_an_uncertain_sample_is_told_what_would_help(model):
    few = false_spectra([f"s{at}" for at in range(30)], np.full(30, 6), SIGNATURES[:2].mean(axis=0))
    answers = oncorigin.predict(model, few)
    assert not answers.refused.any()
    assert any("fits best" in reason and "more variants" in reason for reason in answers.reasons)
