from dataclasses import asdict

import pytest

import oncorigin
from oncorigin.models.recipes.paper import StackSetting
from oncorigin.models.training import search

SMALL = {"rate": 0.25, "copies": 2, "epochs": 1, "calls": 3, "parallel": 2}


def test_a_stopped_search_resumes_on_a_cluster_to_the_same_result(cohort, tmp_path, monkeypatch, cluster):
    whole, propose = oncorigin.tune(cohort, **SMALL), search._propose

    def stop_in_the_second_round(stacks, trials, *rest):
        if trials:
            raise KeyboardInterrupt
        return propose(stacks, trials, *rest)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(search, "_propose", stop_in_the_second_round)
        oncorigin.tune(cohort, tmp_path / "model", **SMALL)
    assert len(list(tmp_path.glob("*/trial-*.json"))) == 2
    resumed = oncorigin.tune(cohort, tmp_path / "model", scheduler=cluster.scheduler_address, **SMALL)
    trials = resumed.details["settings"]["trials"]
    assert trials == whole.details["settings"]["trials"]
    assert resumed.details["validation_accuracy"] == max(trial["validation_accuracy"] for trial in trials)


def test_proposals_follow_the_trials_to_better_settings():
    trials = [{"point": point, "validation_accuracy": point[1] / 5} for point in search._propose(1, [], 15, 0)]
    (point,) = search._propose(1, trials, 1, 0)
    assert asdict(StackSetting(*point[1:]))["layers"] == 5


def test_methylation_is_searched_on_the_papers_grid(array_cohort):
    trials = oncorigin.tune(array_cohort, epochs=1, calls=2).details["settings"]["trials"]
    assert [trial["point"][:3] for trial in trials] == [[0.001, 2, 32], [0.001, 2, 64]]
    with pytest.raises(oncorigin.InputError, match="--parallel: only for"):
        oncorigin.tune(array_cohort, parallel=2)
