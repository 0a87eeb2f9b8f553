"""Cohorts and models of every released format version must open, and answer as they did.

The fixtures are simulated. Never rewrite one: add a folder for each new version.
"""

import json

import numpy as np
import pytest

import oncorigin
from oncorigin.engine.storage.migrations import FORMAT_VERSION
from tests.support import ROOT, stacked

FIXTURES = ROOT / "tests" / "fixtures"


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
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
