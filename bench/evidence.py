"""What each kind of evidence adds on exomes and panels, beside boosted trees, and an ablation by block."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import mean
from typing import NamedTuple, cast

import numpy as np
import polars as pl

import oncorigin
from bench.cohorts import DATA
from bench.measure import Setting, Table, installed
from oncorigin.blocks import Coding, Consequences, Spectrum
from oncorigin.engine.arrays import Floats, Integers, Texts
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.sampling.plans import Copies
from oncorigin.models.evaluation import metrics
from oncorigin.models.evaluation.evaluator import Answers, Evaluator
from oncorigin.models.inference.scoring import joined
from oncorigin.models.networks.base import Targets
from oncorigin.models.networks.coding import SUMMARIES
from oncorigin.models.recipes.coding import CodingRecipe
from oncorigin.models.recipes.coding_blocks import assay_kinds, coding_layout
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.views import TARGET_MARGIN
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.labels import number_labels
from oncorigin.models.training.setup import TrainingSetup
from oncorigin.models.training.splits import PARTS, TEST, Split, make_split

type Record = dict[str, object]
_COPY_NUMBERS = {"exomes": "exomes.arms.tsv", "panels": "panels.copy_number.parquet"}


@cache
def public(name: str, *, by_tissue: bool = False, copy_number: bool = False) -> MutationCohort:
    """Exomes come without allele fractions and depths, whose blanks give some types away."""
    folder, source = DATA / "cohorts", name.partition(".")[0]
    calls = pl.read_parquet(folder / f"{name}.parquet")
    sheet = pl.read_csv(folder / f"{source}.samples.tsv", separator="\t", infer_schema=False).drop_nulls("tissue")
    if source == "exomes":
        calls, sheet = calls.drop("vaf", "depth", strict=False), sheet.join(calls, on="sample", how="semi")
    sheet = sheet.with_columns(cancer_type="tissue") if by_tissue else sheet
    table = folder / _COPY_NUMBERS[source] if copy_number else None
    calls = calls.join(sheet, on="sample", how="semi")
    return cast(MutationCohort, oncorigin.ingest(calls, samples=sheet, build="GRCh37", copy_number=table))


class Case(NamedTuple):
    """The model is trained on all the `cohorts`, and tested on the first."""

    name: str
    cohorts: Sequence[MutationCohort]
    covariates: tuple[str, ...]
    floor: str


def cases() -> Iterator[Case]:
    yield Case("exomes: mutations", [public("exomes")], (), "0.70")
    yield Case("and sex, age", [public("exomes")], ("sex", "age"), "0.73")
    yield Case("and arms", [public("exomes", copy_number=True)], ("sex", "age"), "0.82")
    panels = public("panels", by_tissue=True, copy_number=True)
    yield Case("panels: mutations, copy number, sex", [panels], ("sex",), "0.65")
    cut = public("exomes", by_tissue=True).cut_to("IMPACT410", TARGET_MARGIN)
    yield Case("exomes cut to IMPACT410: mutations", [cut], (), "")
    yield Case("and trained on panels too", [cut, public("panels", by_tissue=True)], (), "the row above")


def whole_answers(model: oncorigin.Model, cohort: Cohort, rows: Integers) -> Answers:
    """With all variants kept, and the model told so."""
    return list(Evaluator(model, cohort, rows).answers(1.0))[-1][1]


def _tree_features(model: oncorigin.Model, cohort: Cohort) -> Floats:
    """The model's blocks and covariates, with the sums and shares that its network works out too."""
    matched = model.matched(cohort)
    rows = np.concatenate([model.scorer(matched).rows(batch) for batch in matched.draws(Copies(matched.indices()))])
    blocks = {name: rows[:, span].astype(np.float32) for name, span in matched.layout.spans.items()}
    if "gene_bins" in blocks:  # single bins are nearly all empty
        blocks["gene_bins"] = np.add.reduceat(blocks["gene_bins"], range(0, blocks["gene_bins"].shape[1], 10), axis=1)
    totals = {name: block.sum(axis=1, keepdims=True) for name, block in blocks.items()}
    sizes = matched.sizes[:, None] + np.float32(1)
    shares = [block / sizes if name in (*SUMMARIES, "gene_bins") else block for name, block in blocks.items()]
    genes = blocks["coding"].reshape(len(rows), -1, 3).sum(axis=2)
    return np.hstack([*shares, *totals.values(), genes, rows[:, matched.layout.width :]], dtype=np.float32)


def boosted_trees(model: oncorigin.Model, cohorts: Sequence[Cohort], column: str, rounds: int) -> float:
    """LightGBM's accuracy on the first cohort's test donors. Its validation donors decide when to stop."""
    import lightgbm

    features = np.concatenate([_tree_features(model, cohort) for cohort in cohorts])
    labels = np.concatenate([number_labels(cohort.labels, model.types) for cohort in cohorts])
    parts = np.concatenate([cohort.column(column) for cohort in cohorts])
    is_first = np.arange(len(parts)) < len(cohorts[0])
    train, validation, test = ((parts == part) & (labels >= 0) & (is_first | (part == PARTS[0])) for part in PARTS)
    settings = {"objective": "multiclass", "num_class": len(model.types), "learning_rate": 0.1, "verbose": -1}
    settings |= {"num_leaves": 6, "feature_fraction": 0.15, "min_data_in_leaf": 8, "lambda_l2": 5, "max_bin": 31}
    trees = lightgbm.train(
        settings,
        training := lightgbm.Dataset(features[train], labels[train]),
        rounds,
        [training.create_valid(features[validation], labels[validation])],
        callbacks=[lightgbm.early_stopping(15, verbose=False)],
    )
    return float(np.mean(np.argmax(trees.predict(features[test]), axis=1) == labels[test]))


def _top_tissues(model: oncorigin.Model, cohort: Cohort, samples: Sequence[str]) -> Texts:
    answers, tissues = whole_answers(model, cohort, cohort.indices(samples)), np.unique(model.tissues)
    return tissues[(answers.probabilities @ (np.array(model.tissues)[:, None] == tissues)).argmax(axis=1)]


def agreement(model: oncorigin.Model, first: MutationCohort, column: str) -> float:
    """The share of the test donors with two call sets that get one top tissue from both."""
    second = public("exomes.second_calls", copy_number="copy_number" in first.tables)
    samples = np.array(second.samples)[second.column(column) == TEST].tolist()
    return float(np.mean(_top_tissues(model, first, samples) == _top_tissues(model, second, samples)))


class Trial(NamedTuple):
    """Of one case and split."""

    answers: Answers
    figures: dict[str, float]


def trial(case: Case, column: str, steps: int | None) -> Trial:
    tested, began = case.cohorts[0], time.process_time()
    model = oncorigin.train(list(case.cohorts), split=column, covariates=case.covariates, steps=steps)
    figures = {"CPU seconds": time.process_time() - began}
    if installed("lightgbm"):
        figures["boosted trees"] = boosted_trees(model, case.cohorts, column, steps or 600)
    if "gene_bins" in model.layout.spans:
        figures["callers agree"] = agreement(model, tested, column)
    evaluator = Evaluator(model, tested, np.flatnonzero(tested.column(column) == TEST), draws=3)
    (_, hidden), (_, told) = evaluator.answers(1.0)
    figures["rate hidden"] = float(hidden.right.mean())
    figures["25% kept"] = float(list(evaluator.answers(0.25))[-1][1].right.mean())
    return Trial(told, figures)


def summary(case: Case, trials: Sequence[Trial]) -> Record:
    pooled = joined(one.answers for one in trials)
    means = {name: mean(one.figures[name] for one in trials) for name in trials[0].figures}
    return {
        "evidence": case.name,
        "default": mean(float(one.answers.right.mean()) for one in trials),
        "SE": float(metrics.bootstrap(pooled.right, case.cohorts[0].donors[pooled.sample]).std()),
        "floor": case.floor,
        "split1 alone": float(trials[0].answers.right.mean()),
        "boosted trees": means.get("boosted trees"),
        "rate hidden": means["rate hidden"],
        "25% kept": means["25% kept"],
        "ECE": metrics.calibration_error(pooled.right, pooled.probabilities.max(axis=1)),
        "callers agree": means.get("callers agree"),
        "CPU seconds": round(means["CPU seconds"]),
    }


def _without(layout: Layout, name: str) -> Layout:
    if name == "spectrum":
        return _without(layout, "classes").replacing(Spectrum(6))
    if name == "genes":  # the network needs the block, so it gets one gene that says nothing
        return _without(layout, "hotspots").replacing(Coding(["OR4F5"])).replacing(Consequences(["OR4F5"]))
    return replace(layout, blocks=tuple(block for block in layout.blocks if block.name != name))


@dataclass(frozen=True)
class Ablated(DefaultRecipe):
    """The default recipe with one network in place of four, and without one block."""

    block: str = ""

    def setup(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> TrainingSetup:
        assert isinstance(cohort, MutationCohort)
        kinds = assay_kinds(cohort)
        cohort = cohort.recount(_without(coding_layout(cohort, split, kinds), self.block))
        coding = CodingRecipe(self, cohort, split, kinds, seed, threads, members=1)
        return coding.setup(coding.views(), Targets.of(split.allowed))


def ablated(cohort: MutationCohort, block: str, steps: int | None, part: str = TEST) -> float:
    """On split1. Indels are in several blocks, so they are taken out of the calls."""
    split = make_split(cohort, "split1", 0)
    if block == "indels":
        cohort, block = cohort.with_variants(~cohort.variant_table.is_indel), ""
    model = TrainingJob(cohort, split, Ablated(steps, block=block)).model()
    return float(whole_answers(model, cohort, split.rows(part)).right.mean())


ABLATED = {
    "exomes": ("", "genes", "hotspots", "consequences", "indels", "spectrum", "gene_bins"),
    "panels": ("", "genes", "hotspots", "consequences", "indels", "allele_fractions"),
}


def run(setting: Setting) -> Iterator[Table]:
    from bench.variant_lists import list_accuracy

    if not (DATA / "cohorts" / "panels.parquet").exists():
        yield Table("evidence: skipped, since the public cohorts are absent; set ONCORIGIN_DATA", [])
        return
    steps, columns = setting.pick(10, None), setting.pick(["split1"], ["split1", "split2", "split3"])
    chosen = setting.pick([Case("panels: mutations", [public("panels", by_tissue=True)], (), "")], cases())
    rows = [summary(case, [trial(case, column, steps) for column in columns]) for case in chosen]
    yield Table("Top-1 on test donors, mean of the splits.", rows)
    ablations, networks = [], []
    for name in setting.pick(["panels"], list(ABLATED)):
        cohort, blocks = public(name, by_tissue=name == "panels"), ABLATED[name][: setting.pick(1, None)]
        ablations.append({"cohort": name} | {block or "nothing": ablated(cohort, block, steps) for block in blocks})
        counts = ablated(cohort, "gene_bins", steps, PARTS[1])
        lists = list_accuracy(cohort, Ablated(steps, block="gene_bins"))
        networks.append({"cohort": name, "counts": counts, "list of variants": lists})
    yield Table("Top-1 of one network on split1's test donors, trained on the mutations without one block.", ablations)
    yield Table(
        "Top-1 on split1's validation donors: one network that reads counts, and one that reads lists.", networks
    )
