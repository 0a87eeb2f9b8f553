import numpy as np
import polars as pl
import pytest

import oncorigin
from oncorigin.engine.sampling.noise import SPECTRA
from oncorigin.models.inference.assay_guess import EXOME, GENOME, PANEL, guess_assays, wrong_assays
from scripts.ready.false_calls import false_calls
from tests.support import needs_data, real_cohort

MADE = {"a": ("genome", 40), "b": ("exome", 40), "c": ("IMPACT410", 12), "d": ("IMPACT410", 2), "e": ("genome", 90_000)}


@pytest.fixture(scope="module")
def cohort():
    calls = (false_calls([name], np.array([size]), SPECTRA["flat"], assay) for name, (assay, size) in MADE.items())
    return oncorigin.ingest(pl.concat(calls), build="GRCh37")


def test_an_assay_is_named_only_where_the_positions_tell(cohort):
    assert guess_assays(cohort).tolist() == [GENOME, EXOME, PANEL, "", GENOME]


def test_an_assay_is_refused_as_soon_as_it_is_ruled_out(cohort):
    reasons = wrong_assays(cohort, [GENOME])
    assert (reasons != "").tolist() == [False, True, True, True, False]
    assert reasons[3] == "the SNVs lie as in exome or gene panel data, and the model is for whole genome data"


def test_neither_the_declared_assay_nor_the_positions_can_be_overruled(cohort):
    assert all("given as exome" in reason for reason in wrong_assays(cohort.with_assays("exome"), [GENOME]))
    assert "lie as in exome data" in wrong_assays(cohort.with_assays("genome"), [GENOME])[1]
    as_panels = wrong_assays(cohort.with_assays("IMPACT468"), [PANEL])
    assert (as_panels != "").tolist() == [True, True, False, False, True]
    assert "IMPACT468" in as_panels[1]  # an exome's variants lie outside the panel that was declared


@needs_data
@pytest.mark.parametrize(("name", "assay"), [("genomes", GENOME), ("panels", PANEL)])
def test_real_samples_are_not_taken_for_another_assay(name, assay):
    assert np.mean(wrong_assays(real_cohort(name), [assay]) != "") < 0.002
