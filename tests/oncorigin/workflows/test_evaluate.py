import json
from functools import partial

import numpy as np
import polars as pl
import pytest

import oncorigin
from oncorigin import InputError
from tests.support import random_cohort, with_sheet, write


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
        "bins of 1,000,000, not 50,000": oncorigin.recount(cohort, bin_size=1_000_000),
        "build GRCh37": random_cohort({"a": 1}),
        "methylation": array_cohort,
    }
    for message, other in others.items():
        with pytest.raises(InputError, match=message):
            oncorigin.evaluate(model, other)


def test_a_tcga_barcode_gives_its_donor_away():
    trained = (row for row in oncorigin.info("exome")["samples"] if row["part"] == "train")
    known = next(row for row in trained if row["donor"].startswith("TCGA-"))
    cohort = with_sheet(random_cohort({known["donor"] + "-06A": 30}), cancer_type=["ACC"], donor=["a-portal-id"])
    with pytest.raises(InputError, match="trained or validated"):
        oncorigin.evaluate("exome", cohort)


def test_a_seen_tumour_is_known_under_a_new_name_with_some_calls_changed(model, cohort):
    names = [f"new{at:03}" for at in range(len(cohort))]
    changed = cohort.with_variants(np.arange(len(cohort.variant_table)) % 20 > 0)
    with pytest.raises(InputError, match="160 of the 200 samples"):
        oncorigin.evaluate(model, changed.with_columns(sample=names, donor=names, part="test"), split="part")


def test_tissues_are_scored_where_types_cannot_be(model, cohort):
    tissues = np.where(np.isin(cohort.labels, ["sim-colon", "sim-liver"]), "gut", cohort.labels)
    swapped = np.select(
        [cohort.labels == "sim-colon", cohort.labels == "sim-liver"], ["sim-liver", "sim-colon"], cohort.labels
    )
    (result, _) = oncorigin.evaluate(model, cohort.with_columns(cancer_type=swapped, tissue=tissues), rates=[1])[
        "results"
    ]
    assert (result["accuracy"], result["tissue_accuracy"]) == pytest.approx((0.6, 1), abs=0.03)
    with_tissues = oncorigin.Model({**model.details, "tissues": ["", "gut", "gut", "", ""]}, model.tables)
    measured = oncorigin.evaluate(with_tissues, cohort.with_columns(cancer_type="x", tissue=tissues), rates=[1])
    assert (measured["level"], measured["types"][0], measured["results"][0]["donors"]) == ("tissue", "gut", 40)
    assert measured["results"][0]["accuracy"] == result["tissue_accuracy"]


def test_a_share_of_right_calls_comes_with_its_count_and_interval(model, cohort, tmp_path):
    (result, _) = oncorigin.evaluate(model, cohort, tmp_path / "out", rates=[1])["results"]
    assert result["call_precision"] == result["accuracy"] == 1
    assert result["accuracy_low"] == pytest.approx(0.912, abs=0.001)  # Wilson's, for 40 of 40
    calls, low = result["calls"], result["call_precision_low"]
    assert (calls, low) == (round(40 * result["called"]), pytest.approx(calls / (calls + 1.96**2), abs=0.001))
    assert f"{calls} of {calls} ({low:.2f} to 1.00)" in (tmp_path / "out" / "report.html").read_text()
    places = pl.read_csv(tmp_path / "out" / "tables" / "map.tsv", separator="\t")
    distances = np.linalg.norm((points := places["x", "y"].to_numpy())[:, None] - points, axis=-1)
    assert (places["label"][np.argsort(distances)[:, 1]] == places["label"]).mean() > 0.9


def test_accuracy_falls_with_tumour_fraction_and_depth(model, cohort, tmp_path):
    measured = oncorigin.evaluate(model, cohort, tmp_path / "out", tumour_fraction=0.005, depth=100, draws=3)
    assert measured.to_polars()["rate", "tumour_fraction", "depth"].rows() == [(1, 0.005, 100)]
    grid = measured.to_polars("plasma_grid").pivot("depth", index="tumour_fraction", values="accuracy")
    assert grid.columns[1:] == ["20", "100", "500"]
    assert grid["20"][0] < 0.35 < grid["100"][2] == measured["results"][0]["accuracy"] < grid["500"][-1]
    assert (tmp_path / "out" / "tables" / "plasma_grid.tsv").exists()


def test_targets_leave_only_their_variants(model, cohort, tmp_path):
    bed = write(tmp_path / "half.bed", f"chr1\t0\t{cohort.layout.genome.lengths[0]}\n")
    cut = oncorigin.evaluate(model, cohort, targets=bed)
    inside = cohort.variants().filter(chrom="1").group_by("sample").len().sort("sample")["len"].to_numpy()
    assert cut["results"][0]["median_size"] == np.median(inside[~model.has_seen(cohort)])
    assert (cut["targets"], cut["results"][0]["rate"]) == ("half.bed", 1)


def test_options_that_would_do_nothing_are_refused(model, cohort, array_model, array_cohort):
    for options, message in [({"noise_spectrum": "blood"}, "with --noise"), ({"min_reads": 3}, "--min-reads")]:
        with pytest.raises(InputError, match=message):
            oncorigin.evaluate(model, cohort, **options)
    for command in (partial(oncorigin.evaluate, array_model), oncorigin.train):
        with pytest.raises(InputError, match="--noise and --targets: only for"):
            command(array_cohort, noise=0.1, targets="exome")


def test_cross_validation_tests_each_donor_once(cohort, tmp_path):
    paired = cohort.with_columns(donor=[f"d{at % 100}" for at in range(len(cohort))])
    found = oncorigin.cross_validate(paired, tmp_path / "out", folds=2, rates=[1], recipe="paper", epochs=30)
    assert found.folds.group_by("donor").n_unique()["fold"].max() == 1
    assert found.to_polars().filter(rate_known=False)["donors", "draws"].rows() == [(50, 100), (50, 100)]
    assert found.summary()["accuracy"][0] > 0.8
    assert pl.read_csv(tmp_path / "out" / "results.tsv", separator="\t").height == 4
