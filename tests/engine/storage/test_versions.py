"""Cohorts and models of every released format version must open, and answer as they did.

The fixtures are simulated. Never rewrite one: add a folder for each new version.
"""

import json
import shutil

import numpy as np
import pytest

import oncorigin
from oncorigin.engine.storage.migrations import FORMAT_VERSION
from tests.support import ROOT, stacked

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
@pytest.mark.parametrize("kind", ["mutations", "methylation"])
def test_stored_folders_open_whole(version, kind):
    folder = FIXTURES / f"v{version}" / kind
    expected, cohort = json.loads((folder / "expected.json").read_text()), oncorigin.Cohort.load(folder / "cohort")
    assert cohort.samples == expected["samples"]
    assert all(cohort.tables[name] is not None for name in cohort.tables)
    np.testing.assert_allclose(np.nansum(stacked(cohort.augment(0.5, seed=1)), axis=0), expected["drawn"], rtol=1e-6)
    for recipe in ("default", "paper"):
        assert oncorigin.info(folder / recipe)["recipe"] == recipe
        np.testing.assert_allclose(
            oncorigin.predict(folder / recipe, cohort).probabilities, expected[recipe], atol=1e-4
        )


def test_opening_version_1_writes_nothing_and_saving_it_gives_the_same_draws(tmp_path):
    folder = shutil.copytree(FIXTURES / "v1" / "mutations", tmp_path / "v1")
    before = {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}
    for path in before:
        path.chmod(0o555 if path.is_dir() else 0o444)
    try:
        cohort, model = oncorigin.Cohort.load(folder / "cohort"), oncorigin.Model.load(folder / "default")
        cohort.save(tmp_path / "cohort")
        model.save(tmp_path / "model")
        assert before == {path: path.stat().st_mtime_ns for path in (folder, *folder.rglob("*"))}
    finally:
        for path in before:
            path.chmod(0o755)
    saved = oncorigin.Cohort.load(tmp_path / "cohort")
    np.testing.assert_array_equal(stacked(saved.augment(0.7, 2)), stacked(cohort.augment(0.7, 2)))
    np.testing.assert_array_equal(
        oncorigin.predict(tmp_path / "model", saved).probabilities, oncorigin.predict(model, cohort).probabilities
    )


def test_what_version_1_never_stored_is_unknown():
    cohort = oncorigin.Cohort.load(FIXTURES / "v1" / "mutations" / "cohort")
    assert {(sample["indels"], sample["assay"]) for sample in cohort.info()["samples"]} == {(None, "unknown")}
    table = cohort.to_polars(["indels", "allele_fractions", "classes"])
    assert table["del 2"].null_count() == table["allele fraction 0 to 0.05"].null_count() == len(cohort)
    assert table[:, -6:].sum_horizontal().to_list() == cohort.sizes.tolist()


def test_version_2_keeps_variants_blocks_assays_and_facts():
    folder = FIXTURES / "v2" / "exomes"
    expected, cohort = json.loads((folder / "expected.json").read_text()), oncorigin.Cohort.load(folder / "cohort")
    assert cohort.variants()[::97].rows() == [tuple(row) for row in expected["variants"]]
    assert [assay.name for assay in cohort.assays] == expected["assays"]
    assert cohort.to_polars([*cohort.layout.spans, "sex", "copy_number"]).drop("sample").sum().row(0) == tuple(
        expected["sums"]
    )
    np.testing.assert_allclose(
        oncorigin.predict(folder / "default", cohort).probabilities, expected["default"], atol=1e-4
    )
