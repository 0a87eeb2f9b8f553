"""What `train --from` gains: a model of `exomes` alone, adapted to 300 training donors of `panels`."""

from collections import Counter
from collections.abc import Iterator
from statistics import mean

import numpy as np

import oncorigin
from bench.cohorts import DATA, real
from bench.measure import Setting, Table
from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.models.evaluation.evaluator import Evaluator
from oncorigin.models.inference.scoring import joined

LAB_DONORS = 300


def panels() -> oncorigin.Cohort:
    """Labelled by tissue, and without the samples that are of none of the 26."""
    table = DATA / "cohorts" / "panels.parquet"
    cohort = oncorigin.ingest(table, samples=table.with_suffix(".samples.tsv"), build="GRCh37")
    return cohort.with_columns(cancer_type=cohort.column("tissue")).subset(
        ~np.isin(cohort.column("tissue"), ["", "Other"])
    )


def lab_of(cohort: oncorigin.Cohort, seed: int) -> oncorigin.Cohort:
    """Some of split1's training donors. `train` takes a fifth of them for validation."""
    donors = np.unique(cohort.donors[cohort.column("split1") == "train"])
    return cohort.subset(np.isin(cohort.donors, np.random.default_rng(seed).choice(donors, LAB_DONORS, replace=False)))


def tissue_shares(model: oncorigin.Model, cohort: oncorigin.Cohort) -> tuple[list[str], Floats]:
    """Every sample gets probabilities here, even one that `predict` would refuse."""
    evaluator = Evaluator(model, cohort, cohort.indices())
    scorer = model.scorer(evaluator.matched)
    scored = joined(scorer.score(batch, 0) for batch in evaluator.matched.augment(1.0))
    return evaluator.truth.tissues, evaluator.truth.by_tissue(model.calibration.probabilities(scored))


def accuracy(tissues: list[str], shares: Floats, cohort: oncorigin.Cohort) -> float:
    """Of all the samples: one of a tissue that the model lacks is wrong."""
    return float(np.mean(np.array(tissues)[shares.argmax(axis=1)] == cohort.labels))


def with_labs_prior(source: oncorigin.Model, tissues: list[str], shares: Floats, lab: oncorigin.Cohort) -> Floats:
    """The most that the lab's labels can do for a model without training it."""
    before, after = Counter[str](), Counter(lab.labels)
    for tissue, count in zip(source.tissues, source.details["trained_on"], strict=True):
        before[tissue] += count
    return shares * [(after[tissue] + 0.5) / before[tissue] for tissue in tissues]


def compare(source: oncorigin.Model, cohort: oncorigin.Cohort, labs: int, steps: int | None) -> Table:
    test, scores = cohort.subset(cohort.column("split1") == "test"), dict[str, list[float]]()
    tissues, shares = tissue_shares(source, test)
    for lab in (lab_of(cohort, seed) for seed in range(labs)):
        fresh = oncorigin.train(lab, split="split1", covariates=["sex"], steps=steps)
        tuned = oncorigin.train(lab, split="split1", start_from=source, steps=steps)
        for name, answers in {
            "trained from nothing": tissue_shares(fresh, test),
            "unchanged": (tissues, shares),
            "unchanged, with the lab's prior": (tissues, with_labs_prior(source, tissues, shares, lab)),
            "fine-tuned": tissue_shares(tuned, test),
        }.items():
            scores.setdefault(name, []).append(accuracy(*answers, test))
    return Table(
        f"Top-1 by tissue on the {len(test):,} test samples of panels, from mutations and sex; {labs} labs.",
        [{"model": name, "mean": mean(own), "lowest": min(own), "highest": max(own)} for name, own in scores.items()],
    )


def run(setting: Setting) -> Iterator[Table]:
    if setting.quick or not isinstance(exomes := real("exomes", setting), MutationCohort):
        yield Table("fine_tuning: skipped, since it needs the public cohorts and a full run", [])
        return
    source = oncorigin.train(exomes.with_assays("exome"), split="split1", covariates=["sex"])
    yield compare(source, panels(), 3, None)
