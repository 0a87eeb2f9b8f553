import csv

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as theirs

from oncorigin.models.evaluation import metrics
from oncorigin.reports.study import paired_tests
from tests.support import DATA, needs_data


def test_metrics_equal_scikit_learns():
    rng = np.random.default_rng(0)
    truth = rng.integers(0, 4, 500)  # the fifth type is absent, and sometimes named
    shares = rng.dirichlet(np.ones(5), 500) + np.eye(5)[truth] / 4
    top, sets = shares.argmax(axis=1), np.ones_like(shares, bool)
    ours = metrics.summarise(list("abcde"), truth, shares, top == 0, sets, np.arange(500) // 5)
    assert ours["accuracy"] == theirs.accuracy_score(truth, top)
    assert ours["accuracy_low"] < ours["accuracy"] < ours["accuracy_high"]
    for k in (2, 3):
        assert ours[f"top{k}"] == theirs.top_k_accuracy_score(truth, shares, k=k, labels=range(5))
    assert ours["macro_f1"] == pytest.approx(theirs.f1_score(truth, top, average="macro"))
    assert ours["confusion"] == theirs.confusion_matrix(truth, top).tolist()
    expected = theirs.precision_recall_fscore_support(truth, top, labels=range(4), average=None)
    for name, values in zip(("ppv", "sensitivity", "f1", "draws"), expected, strict=True):
        assert [row[name] for row in ours["per_type"][:4]] == pytest.approx(values)
    assert ours["call_precision"] == pytest.approx(expected[0][0])


@pytest.mark.parametrize("digits", [1, 9])
def test_areas_equal_scikit_learns_with_and_without_ties(digits):
    rng = np.random.default_rng(1)
    positive = rng.random(400) < 0.2
    scores = (rng.random(400) + positive / 3).round(digits)
    ours = metrics.curves(positive, scores)
    assert ours["roc_auc"] == pytest.approx(theirs.roc_auc_score(positive, scores))
    assert ours["pr_auc"] == pytest.approx(theirs.average_precision_score(positive, scores))


def test_calibration_error_weighs_bins_by_their_draws():
    error = metrics.calibration_error(np.array([True, False, False, True]), np.array([0.9, 0.9, 0.9, 0.5]))
    assert error == pytest.approx(0.75 * (0.9 - 1 / 3) + 0.25 * 0.5)


def test_intervals_count_donors_and_not_their_draws():
    right, donors = np.repeat(np.arange(100) < 70, 10), np.repeat(np.arange(100), 10)
    wilson = stats.binomtest(70, 100).proportion_ci(method="wilson")
    calls = metrics.calls(right, np.ones(1000, bool), donors)
    assert (calls["call_precision_low"], calls["call_precision_high"]) == pytest.approx(tuple(wilson))
    assert metrics.accuracy_interval(right, donors) == pytest.approx(tuple(wilson), abs=0.015)


def test_t_tests_pair_the_splits():
    scores = {"early": [0.8, 0.9, 0.7], "baseline": [0.7, 0.85, 0.62]}
    (test,) = paired_tests(
        [{"experiment": name, "rate": 0.1, "accuracy": one} for name, own in scores.items() for one in own]
    )
    assert test["p"] == pytest.approx(stats.ttest_1samp([0.1, 0.05, 0.08], 0).pvalue)


@needs_data
@pytest.mark.parametrize("name", ["test", "metastatic", "geo"])
def test_the_tables_of_zheng_and_xu_follow_from_their_predictions(name):
    predictions, table = (
        list(
            csv.reader((DATA / "methylation" / "paper" / f"{name}_{part}.tsv").read_text().splitlines(), delimiter="\t")
        )
        for part in ("predictions", "metrics")
    )
    types, numbers = np.unique(predictions[1:], return_inverse=True)
    rows = metrics.per_type(metrics.confusion_matrix(*numbers.reshape(-1, 2).T, len(types)))
    ours = {**dict(zip(types, rows, strict=True)), "Overall": metrics.overall(rows)}
    for tissue, *values in table[1:]:
        assert [ours[tissue][column.lower()] for column in table[0][1:]] == pytest.approx(
            list(map(float, values)), abs=1e-9
        )
