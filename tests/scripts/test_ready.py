import numpy as np
import polars as pl
import pytest

from scripts.ready.cards import Scores, write_sections
from scripts.ready.data import Data
from scripts.ready.positions import window_counts
from tests.support import DATA, needs_data, write


def test_a_refusal_counts_as_wrong_and_the_macro_mean_weighs_tissues_alike():
    rows = [("Lung", "Lung", "Lung")] * 2 + [("Lung", "Lung", "uncertain"), ("Skin", "Lung", "Lung")]
    rows.append(("Skin", None, "uncertain"))
    scores = Scores(pl.DataFrame(rows, schema=["truth", "tissue", "tissue_call"], orient="row"))
    assert scores.summary() == {"samples": "5", "top-1": 0.6, "macro": 0.5, "called": 0.6, "calls right": 2 / 3}
    record = scores.track_record("some", outside=True)
    assert (record["calls"], record["uncalled"]) == ({"Lung": [2, 3]}, {"Lung": [1, 1]})


def test_only_the_named_section_is_rewritten(tmp_path):
    page = write(tmp_path / "cards.md", "<!-- a -->\nold\n<!-- end -->\n<!-- a b -->\nkept\n<!-- end -->\n")
    write_sections(page, {"a": r"new \1"})
    assert page.read_text() == "<!-- a -->\nnew \\1\n<!-- end -->\n<!-- a b -->\nkept\n<!-- end -->\n"
    with pytest.raises(ValueError, match="no section"):
        write_sections(page, {"c": ""})


def test_a_draft_cannot_read_a_test_set(tmp_path):
    with pytest.raises(ValueError, match="for testing only"):
        Data(tmp_path, draft=True).table("outside/spectra")


@needs_data
def test_the_profiles_hold_only_the_training_donors_of_the_real_genomes():
    data = Data(DATA)
    counts, (calls, sheet) = window_counts(data)[1], data.part("cohorts/genomes", "train")
    for name in ("CNS-PiloAstro", "Lymph-CLL", "Myeloid-MPN"):  # all their tumours are among the real genomes
        trained = calls.join(sheet.filter(cancer_type=name), on="sample", how="semi")
        assert 0.75 < np.sum(counts[name]) / len(trained) < 1  # windows cover most of the autosomes
