import json

import pytest

import oncorigin
from oncorigin import InputError
from tests.support import random_cohort, with_sheet


def test_only_unseen_donors_are_scored(model, cohort, tmp_path):
    measured = oncorigin.evaluate(model, cohort, tmp_path / "out", rates=[0.1, 1], draws=3)
    assert json.loads((tmp_path / "out" / "metrics.json").read_text()) == measured
    found = [(row["rate"], row["rate_known"], row["donors"], row["draws"]) for row in measured["results"]]
    assert found == [(0.1, False, 40, 120), (0.1, True, 40, 120), (1, False, 40, 40), (1, True, 40, 40)]


def test_seen_donors_are_refused_even_under_new_names(model, cohort):
    names = [f"new{at:03}" for at in range(len(cohort))]
    for sheet in ({}, {"sample": names, "donor": names}):
        with pytest.raises(InputError, match="160 of the 200 samples"):
            oncorigin.evaluate(model, with_sheet(cohort, part=["test"] * len(cohort), **sheet), split="part")


def test_subgroups_and_unknown_types_are_reported_apart(model, cohort, tmp_path):
    labels = ["other" if label == "sim-skin" else label.upper() for label in cohort.labels]
    outside = with_sheet(cohort, cancer_type=labels, site=["Metastasis" if "LUNG" in label else "" for label in labels])
    measured = oncorigin.evaluate(model, outside, tmp_path / "out", rates=[1], subgroup="site")
    assert measured["results"][0]["donors"] == 32
    assert (measured["subgroups"][0]["subgroup"], measured["subgroups"][0]["donors"]) == ("Metastasis", 8)
    assert (measured["unknown_types"][0]["type"], measured["unknown_types"][0]["samples"]) == ("other", 8)


def test_a_mismatch_names_the_difference(model, cohort, array_cohort):
    others = {
        "bins of 1,000,000, not 50,000": oncorigin.recount(cohort),
        "build GRCh37": random_cohort({"a": 1}),
        "methylation": array_cohort,
    }
    for message, other in others.items():
        with pytest.raises(InputError, match=message):
            oncorigin.evaluate(model, other)


def test_a_tcga_barcode_gives_its_donor_away():
    known = next(row for row in oncorigin.info("exome")["samples"] if row["part"] == "train")
    cohort = with_sheet(random_cohort({known["donor"] + "-06A": 30}), cancer_type=["ACC"], donor=["a-portal-id"])
    with pytest.raises(InputError, match="trained or validated"):
        oncorigin.evaluate("exome", cohort)
