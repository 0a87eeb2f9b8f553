import csv
import re

import pytest

import oncorigin
from oncorigin.workflows import experiments, protocols
from oncorigin.workflows.simulate import simulate_methylation, simulate_mutations
from tests.support import with_sheet


@pytest.fixture(autouse=True)
def short_fits(monkeypatch):
    monkeypatch.setitem(protocols.PRESETS, "quick", protocols.Preset("quick", (2, 3), 1, 0))
    monkeypatch.setattr(protocols, "DefaultRecipe", lambda recipe=protocols.DefaultRecipe: recipe(steps=20))


def assert_self_contained(folder):
    page = (folder / "report.html").read_text()
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', page))
    links = re.findall(r'href="([^"]*)', page)
    assert len(links) == page.count("<figure>") > 5
    assert all((folder / link).exists() for link in links)
    return page


def test_a_stopped_study_resumes_and_has_every_experiment(tmp_path, monkeypatch):
    simulated = simulate_mutations(tmp_path / "input", per_type=10)
    cohort, run, ran = oncorigin.ingest(simulated.inputs, **simulated.options), experiments.Experiment._run, []

    def counted(cell, folder):
        ran.append((cell.name, cell.split, cell.job.recipe))
        if len(ran) == 5:
            raise KeyboardInterrupt
        return run(cell, folder)

    monkeypatch.setattr(experiments.Experiment, "_run", counted)
    with pytest.raises(KeyboardInterrupt):
        oncorigin.study(cohort, tmp_path / "out", rates=[0.1, 1], min_samples=10, threads=1)
    oncorigin.study(cohort, tmp_path / "out", rates=[0.1, 1], min_samples=10)
    assert all(ran.count(cell) == 1 for cell in ran[:4])
    rows = list(csv.DictReader((tmp_path / "out" / "results.tsv").read_text().splitlines(), delimiter="\t"))
    assert list(rows[0])[:4] == ["experiment", "rate", "split", "accuracy"]
    for name in ("full-trained", "baseline", "augmented", "early", "multi-branch", "consecutive", "default"):
        assert sum(row["experiment"] == name for row in rows) == 6
    assert "quick preset" in assert_self_contained(tmp_path / "out")


def test_a_methylation_study_has_the_papers_four_evaluations(array_cohort, tmp_path):
    simulated = simulate_methylation(tmp_path / "input", per_type=2, seed=1)
    names = [f"outside{at}" for at in range(10)]
    outside = with_sheet(oncorigin.ingest(simulated.inputs, **simulated.options), sample=names, donor=names)
    parts = ["train"] * 120 + ["validation"] * 40 + ["test"] * 40
    cohort = with_sheet(array_cohort, split1=parts, site=["primary", "metastasis"] * 100)
    rows = oncorigin.study(cohort, tmp_path / "out", rates=[1], subgroup="site", outside=outside)
    assert sum(row["donors"] for row in rows if row["experiment"] == "cross-validation") == 120
    page = assert_self_contained(tmp_path / "out")
    assert all(text in page for text in ("10 folds", "Subgroup metastasis", "The outside cohort"))


def test_a_searching_study_tells_its_time_and_runs_on_a_cluster(array_cohort, tmp_path, cluster, caplog):
    caplog.set_level("INFO", "oncorigin")
    cohort = with_sheet(array_cohort, split=["train"] * 30 + [""] * 160 + ["validation"] * 5 + ["test"] * 5)
    rows = oncorigin.study(
        cohort, tmp_path / "out", preset="full", calls=1, rates=[1], scheduler=cluster.scheduler_address
    )
    assert re.search(r"This study has \d+ fits: roughly", caplog.text)
    assert {row["experiment"] for row in rows} == {"paper", "default", "cross-validation"}
