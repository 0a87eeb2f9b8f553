import csv

import numpy as np
import polars as pl
import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.workflows.info import summary
from tests.support import random_calls, random_cohort, succeed, write


def table_in(folder, name):
    with (folder / "tables" / f"{name}.tsv").open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def test_the_page_finds_what_was_planted_among_mutations(tmp_path):
    sizes = {f"s{at}": 300 + 10 * at for at in range(12)} | {"heavy": 9000, "<b>light": 3, "oxidised": 330}
    calls, sample = pl.DataFrame(random_calls(sizes)), pl.col("sample")
    oxidised = calls.filter(sample == "oxidised").with_columns(ref=pl.lit("C"), alt=pl.lit("A"), context=pl.lit("CCG"))
    copy = calls.filter(sample == "s3").head(-20).with_columns(sample=pl.lit("s3 again"))
    calls = pl.concat([calls.filter(sample != "oxidised"), oxidised, copy])
    calls = calls.with_columns(filter=pl.when(sample == "s5", pl.col("pos") % 2 == 0).then(pl.lit("weak")))
    oncorigin.ingest(calls, tmp_path / "cohort", build="GRCh37")
    succeed("info", tmp_path / "cohort", "--report", folder := tmp_path / "check")
    planted = {"many_SNVs": "heavy", "few_SNVs": "<b>light", "an_odd_profile": "oxidised", "many_dropped_records": "s5"}
    for name, sample in planted.items():
        assert [row["sample"] for row in table_in(folder, name)] == [sample]
    assert [(row["sample"], row["is much like"]) for row in table_in(folder, "duplicates")] == [("s3", "s3 again")]
    assert [(row["reason"], row["samples"]) for row in table_in(folder, "dropped")] == [("failed_filter", "1")]
    page = (folder / "report.html").read_text()
    assert "Worth a look: 6 of 16 samples" in page
    assert "&lt;b&gt;light" in page
    assert "<b>" not in page


def test_the_page_finds_a_replicate_and_a_wrong_label_among_arrays(tmp_path):
    rng, types = np.random.default_rng(0), np.repeat([0, 1], 10)
    betas = rng.random((2, 400))[types] + rng.normal(0, 0.1, (20, 400))
    betas[1] = betas[0] + rng.normal(0, 0.02, 400)
    betas[1, :20], types[19] = np.nan, 0
    names = [f"s{at:02}" for at in range(20)]
    table = pl.DataFrame(betas.clip(0, 1), [f"cg{at:08}" for at in range(400)]).with_columns(sample=pl.Series(names))
    cohort = oncorigin.ingest(table, samples={"sample": names, "cancer_type": np.array(["Lung", "Skin"])[types]})
    oncorigin.info(cohort, report=tmp_path)
    assert [(row["sample"], row["is much like"]) for row in table_in(tmp_path, "duplicates")] == [("s00", "s01")]
    (odd,) = table_in(tmp_path, "an_odd_profile")
    assert (odd["sample"], odd["an odd profile"][-7:]) == ("s19", "to Skin")


def test_a_page_replaces_only_an_earlier_page(tmp_path):
    cohort = random_cohort({"a": 2})
    oncorigin.info(cohort, report=tmp_path / "check.html")
    with pytest.raises(InputError, match="--force"):
        oncorigin.info(cohort, report=tmp_path / "check.html")
    oncorigin.info(cohort, report=tmp_path / "check.html", force=True)
    assert [path.name for path in tmp_path.iterdir()] == ["check.html"]
    with pytest.raises(InputError, match="not an earlier result"):
        oncorigin.info(cohort, report=write(tmp_path / "mine.html", "<html>"), force=True)


def test_the_summary_gives_format_build_samples_and_spread():
    described = random_cohort({f"s{at}": 10 * at for at in range(1, 10)}).info() | {"formats": {"VCF (MuSE)": 9}}
    assert list(summary(described))[:4] == [
        "Cohort of mutations: 9 samples",
        "  read as: VCF (MuSE) in 9 files",
        "  build: GRCh37",
        "  SNVs a sample: median 50, middle half 30 to 70, from 10 to 90",
    ]


def test_no_variant_on_a_panel_is_a_result_and_no_finding(tmp_path):
    sheet = {"sample": list("abc"), "assay": ["IMPACT410"] * 3}
    cohort = oncorigin.ingest(random_calls({"a": 2}), samples=sheet, build="GRCh37")
    oncorigin.info(cohort, report=tmp_path / "check.html")
    assert cohort.sizes.tolist() == [2, 0, 0]
    assert "Worth a look" not in (tmp_path / "check.html").read_text()
