import os
import signal

import numpy as np
import pyarrow as pa
import pytest

import oncorigin
from oncorigin import InputError
from oncorigin.models.modalities import Mutations
from oncorigin.models.networks.weights import weights_of
from oncorigin.models.seen import seen_tables
from oncorigin.models.training.splits import make_split
from tests.support import random_calls, random_cohort, start, succeed, wait_until, with_sheet, write


def accuracy(model, cohort, rate):
    return oncorigin.evaluate(model, cohort, rates=[rate])["results"][0]["accuracy"]


def test_a_saved_model_predicts_the_same(cohort, tmp_path):
    trained = oncorigin.train(cohort, tmp_path / "model", steps=20)
    before, after = (oncorigin.predict(one, cohort).probabilities for one in (trained, tmp_path / "model"))
    assert (before == after).all()
    assert os.listdir(tmp_path) == ["model"]


def test_one_model_serves_sparse_and_full_samples(model, cohort):
    assert accuracy(model, cohort, 0.05) > 0.75
    assert accuracy(model, cohort, 1) > 0.95


@pytest.mark.parametrize("architecture", Mutations.paper.architectures)
def test_each_of_the_papers_architectures_learns(cohort, architecture):
    model = oncorigin.train(cohort, recipe="paper", architecture=architecture, rate=0.25, copies=20, epochs=8)
    assert accuracy(model, cohort, 0.25) > 0.7


def test_shuffled_labels_give_chance(cohort):
    """On 120 test samples, a leak that put even one in five of them right would show."""
    rng = np.random.default_rng(0)
    parts = rng.permutation(["train"] * 60 + ["validation"] * 20 + ["test"] * 120)
    shuffled = cohort.with_columns(cancer_type=rng.permutation(cohort.labels), part=parts)
    model = oncorigin.train(shuffled, split="part", steps=200)
    assert model.history["loss"][-20:].mean() < 0.7 * np.log(5)  # it has learned its own samples by heart
    assert accuracy(model, shuffled, 0.25) < 0.3  # 0.2, and 2.7 standard errors


def test_test_samples_leave_no_trace_in_the_model(cohort):
    """Not their labels, and not their variants, from which hotspots and profiles might be learned."""
    is_test = (parts := make_split(cohort, None, 0).parts) == "test"
    variants = cohort.variant_table
    altered = cohort.with_variants(~is_test[variants.sample] | (np.arange(len(variants)) % 7 == 0))
    altered = altered.with_columns(cancer_type=np.where(is_test, np.roll(cohort.labels, 1), cohort.labels))
    first, second = (oncorigin.train(one.with_columns(part=parts), split="part", steps=20) for one in (cohort, altered))
    assert first.details == second.details
    assert all(first.tables[name] == second.tables[name] for name in ("weights", "typical", "sketches"))


def test_half_precision_keeps_accuracy(model, cohort):
    halved = oncorigin.train(cohort, steps=200, half_precision=True)
    assert halved.tables["weights"] != model.tables["weights"]
    assert accuracy(halved, cohort, 0.05) == pytest.approx(accuracy(model, cohort, 0.05), abs=0.03)


def test_methylation_survives_missing_probes(array_model, array_cohort):
    paper = oncorigin.train(array_cohort, recipe="paper", epochs=200)
    assert paper.layout.width < array_cohort.layout.width / 4
    assert accuracy(paper, array_cohort, 1) > 0.9
    assert accuracy(array_model, array_cohort, 0.5) > 0.9
    assert oncorigin.evaluate(paper, array_cohort, rates=[0.5])["results"][0]["called"] == 0


def test_splits_are_stratified_and_keep_donors_whole(cohort):
    paired = with_sheet(cohort, donor=[f"d{at % 100}" for at in range(len(cohort))])
    split = make_split(paired, None, 0)
    assert (split.parts[:100] == split.parts[100:]).all()
    assert [np.bincount(split.labels[split.rows(part)]).tolist() for part in ("train", "test")] == [[24] * 5, [8] * 5]
    with pytest.raises(InputError, match="one donor on different sides"):
        make_split(with_sheet(paired, part=["train"] * 150 + ["test"] * 50), "part", 0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0.1}, "only for --recipe paper"),
        ({"device": "tpu"}, "no tpu device"),
        ({"split": "fold"}, "no column 'fold'"),
        ({"noise": 0, "noise_spectrum": "flat"}, "--noise-spectrum: only for"),
        ({"start_from": "spectrum", "covariates": ["burden"]}, "--covariates"),
        ({"recipe": "paper", "start_from": "spectrum"}, "--from: only for"),
        ({"optimizer": "lion"}, "must be an optax optimiser"),
    ],
)
def test_bad_options_are_refused(cohort, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        oncorigin.train(cohort, tmp_path / "model", **options)
    assert not os.listdir(tmp_path)


def test_a_cohort_without_types_cannot_train():
    with pytest.raises(InputError, match="--samples"):
        oncorigin.train(random_cohort({"a": 5, "b": 5}))


def test_a_killed_run_resumes_to_the_same_model(cohort_path, tmp_path):
    arguments = ["train", cohort_path, "--steps", 400, "-o", tmp_path / "model"]
    process = start(*arguments)
    wait_until(lambda: list(tmp_path.glob("*/step-*")), process)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    assert "Resuming from step" in succeed(*arguments).stderr
    whole = weights_of(oncorigin.train(cohort_path, steps=400).network)
    for name, resumed in weights_of(oncorigin.Model.load(tmp_path / "model").network).items():
        np.testing.assert_array_equal(resumed, whole[name])


def test_among_thousands_of_genes_the_telling_ones_are_read(cohort, simulation, tmp_path):
    filler = "".join(f"chr1\t{at * 20}\t{at * 20 + 20}\tfiller{at}\n" for at in range(3000))
    genes = write(tmp_path / "genes.bed", filler + simulation.options["genes"].read_text())
    model = oncorigin.train(oncorigin.recount(cohort, genes=genes), steps=2)
    read = {model.layout.genes[int(at)] for at in weights_of(model.network)["read_genes"]}
    assert len(read) == 1000
    assert read >= {planted[-1] for planted in simulation.planted.values()}


def test_near_copies_of_training_samples_are_not_held_out():
    calls = random_calls({f"s{at:02}": 20 for at in range(20)})
    copies = calls.set_column(0, "sample", [["copy" + name for name in calls["sample"].to_pylist()]])
    twice = pa.concat_tables([calls, copies.filter(np.arange(len(copies)) % 10 > 0)])
    doubled = with_sheet(oncorigin.ingest(twice, build="GRCh37"), cancer_type="ab" * 20)
    parts = make_split(doubled, None, 0).parts
    assert all(first == second or "" in (first, second) for first, second in zip(parts[:20], parts[20:], strict=True))
    assert "" in parts


def test_force_never_replaces_the_input(cohort, tmp_path):
    cohort.save(tmp_path / "cohort")
    with pytest.raises(InputError, match="which train reads"):
        oncorigin.train(tmp_path / "cohort", tmp_path / "cohort", force=True)
    with pytest.raises(InputError, match="which predict reads"):
        oncorigin.predict("exome", calls := write(tmp_path / "a.vcf", "#CHROM"), calls, force=True)


def test_a_model_holds_no_hash_that_could_give_a_call_away():
    small = with_sheet(random_cohort({f"s{at:02}": 1 + at % 2 for at in range(20)}), cancer_type="ab" * 10)
    tables = seen_tables([small], make_split(small, None, 0).parts)
    assert set(tables["samples"]["signature"].to_pylist()) == {0}
    assert tables["sketches"]["keys"].to_pylist() == [b""]
