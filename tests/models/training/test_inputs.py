"""Several cohorts, other labels, covariates, the steps of a draw, and starting from a trained model."""

import numpy as np
import optax
import pytest
from flax import nnx

import oncorigin
from oncorigin import InputError
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.inputs import as_one_cohort
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.splits import make_split


def linear(features, types, rngs):
    return nnx.Linear(features, types, kernel_init=nnx.initializers.zeros, rngs=rngs)


def whole_accuracy(model, cohort, **options):
    return oncorigin.evaluate(model, cohort, rates=[1], **options)["results"][0]["accuracy"]


def test_a_donor_stays_on_one_side_across_cohorts(cohort):
    mask = np.random.default_rng(0).random(len(cohort.variant_table)) < 0.5
    halves = [cohort.with_variants(half) for half in (mask, ~mask)]
    joined = as_one_cohort(halves)
    assert joined.samples[:2] == ["SIM0001 (cohort-1)", "SIM0001 (cohort-2)"]
    parts = make_split(joined, None, 0).parts
    assert (parts[::2] == parts[1::2]).all()
    assert "" not in parts
    with pytest.raises(InputError, match="cohort-2: the cohort's sheet has no column 'part'"):
        oncorigin.train([halves[0].with_columns(part="train"), halves[1]], split="part")
    with pytest.raises(InputError, match="one donor on different sides"):
        oncorigin.train([halves[0].with_columns(part="train"), halves[1].with_columns(part="test")], split="part")


def test_any_column_is_learned_from_a_covariate_that_is_then_explained(cohort, tmp_path):
    sex = np.random.default_rng(0).choice(["female", "male"], len(cohort))
    labelled = cohort.with_columns(sex=sex, ward=np.where(sex == "male", "East", "west"))
    oncorigin.train(labelled, tmp_path / "model", label_column="Ward", covariates=["Sex"], steps=100)
    model = oncorigin.Model.load(tmp_path / "model")
    assert model.types == ["East", "west"]
    assert whole_accuracy(model, labelled) > 0.9
    assert whole_accuracy(model, labelled.with_columns(sex="")) < 0.75
    assert oncorigin.explain(model, labelled).to_polars(top=1)["feature"].mode().to_list() == ["sex"]
    with pytest.raises(InputError, match="no sample of the cohort has a value for age"):
        oncorigin.train(labelled.with_columns(age=""), covariates=["age"])


def test_training_for_plasma_sees_by_reads_and_does_not_thin_besides(cohort):
    steps = Steps(tumour_fraction=0.002, depth=200)
    job = TrainingJob(
        cohort, make_split(cohort, None, 0), PaperRecipe.of(cohort, rate=0.1), draw_steps=steps, thins=False
    )
    batch = next(job.trainer().feed.batches([(0, 1)]))
    assert set(batch.rate) == {1}
    assert 0 < cohort.layout.sizes(batch.counts).sum() < 0.05 * cohort.sizes[batch.sample].sum()


def test_blood_donors_of_training_are_not_used_in_evaluation(cohort):
    few = cohort.with_variants(np.arange(len(cohort.variant_table)) % 100 == 0).subset(range(50))
    blood = few.with_columns(sample=[f"b{at:02}" for at in range(50)]).with_columns(donor=range(50))
    model = oncorigin.train(cohort, network=linear, blood=blood, tumour_fraction=[0.1, 0.01], depth=500, steps=5)
    assert model.details["settings"]["depth"] == 500
    assert oncorigin.evaluate(model, cohort, blood=blood, draws=1)["blood_donors"] == 10


def test_training_stops_when_it_stalls(cohort):
    model = oncorigin.train(cohort, network=linear, optimizer=optax.sgd(0), steps=1000, patience=2)
    assert model.history["validation_accuracy"].count() == 3
    assert model.history.height < 400


def test_a_fine_tuned_model_learns_new_types_and_remembers_its_sources_donors(model, cohort, tmp_path):
    seen = model.has_seen(cohort)
    lab = cohort.subset(~seen)
    lab = lab.with_columns(cancer_type=np.where(lab.labels == "sim-skin", "melanoma", lab.labels))
    oncorigin.train(lab, tmp_path / "tuned", start_from=model, steps=60)
    tuned = oncorigin.Model.load(tmp_path / "tuned")
    assert tuned.types == ["melanoma", "sim-bladder", "sim-colon", "sim-liver", "sim-lung"]
    called = np.array(tuned.types)[oncorigin.predict(tuned, cohort).probabilities.argmax(axis=1)]
    assert np.mean(called == np.where(cohort.labels == "sim-skin", "melanoma", cohort.labels)) > 0.9
    names = [f"renamed{at:03}" for at in range(len(cohort))]
    assert tuned.has_seen(tuned.matched(cohort.with_columns(sample=names, donor=names)))[seen].all()
    found = oncorigin.explain(tuned, lab).attributions
    np.testing.assert_allclose(found.values.sum(axis=1), found.probability - found.baseline_probability, atol=0.003)
