import jax.numpy as jnp
import numpy as np
import optax
import pytest
from flax import nnx

import oncorigin
from oncorigin import InputError
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.training.splits import make_split


class Stateful(nnx.Module):
    """Has every kind of state: weights, running means, a random stream and a bare array."""

    def __init__(self, features, types, rngs, units=32, activation=nnx.relu):
        self.activation = activation
        self.hidden = nnx.Linear(features, units, rngs=rngs)
        self.norm = nnx.BatchNorm(units, momentum=0.9, rngs=rngs)
        self.dropout = nnx.Dropout(0.2, rngs=rngs)
        self.output = nnx.Linear(units, types, rngs=rngs)
        self.scale = jnp.ones(features)

    def __call__(self, rows):
        return self.output(self.dropout(self.activation(self.norm(self.hidden(jnp.log1p(rows) * self.scale)))))


@pytest.fixture(scope="module")
def trained(cohort, tmp_path_factory):
    path, seen = tmp_path_factory.mktemp("own") / "model", []
    options = {"network": Stateful, "optimizer": optax.lion(3e-3), "callbacks": [seen.append]}
    return oncorigin.train(cohort, path, steps=150, **options), path, seen


def test_an_own_network_learns_and_is_explained(trained, cohort):
    model = trained[0]
    assert oncorigin.evaluate(model, cohort, rates=[1])["results"][0]["accuracy"] > 0.9
    assert np.abs(model.network.module.norm.mean[...]).max() > 0.1
    found = oncorigin.explain(model, cohort).attributions
    assert (found.probability - found.baseline_probability).mean() > 0.5
    np.testing.assert_allclose(found.values.sum(axis=1), found.probability - found.baseline_probability, atol=0.003)


def test_it_is_stored_without_code_and_opens_with_its_constructor(trained, cohort):
    model, path, _ = trained
    expected = oncorigin.predict(model, cohort).probabilities
    reopened = oncorigin.Model.load(path, network=Stateful)
    np.testing.assert_array_equal(oncorigin.predict(reopened, cohort).probabilities, expected)
    with pytest.raises(InputError, match=r"Model.load\(path, network="):
        oncorigin.predict(path, cohort)
    with pytest.raises(InputError, match=r"has shape \(8,\), and the stored one \(32,\)"):
        oncorigin.Model.load(path, network=lambda *arguments: Stateful(*arguments, units=8))
    with pytest.raises(InputError, match="it gives other answers"):
        oncorigin.Model.load(path, network=lambda *arguments: Stateful(*arguments, activation=nnx.gelu))


def test_callbacks_and_the_history_have_every_step(trained):
    model, _, seen = trained
    assert [metrics["step"] for metrics in seen] == model.history["step"].to_list() == list(range(1, 151))
    assert [metrics["loss"] for metrics in seen] == model.history["loss"].to_list()
    assert seen[-1]["loss"] < seen[0]["loss"] / 2
    assert model.history["validation_accuracy"].max() == pytest.approx(model.details["validation_accuracy"])
    assert "validation_loss" in seen[-1]


def test_hidden_probes_reach_an_own_network_as_their_means(array_cohort):
    model = oncorigin.train(array_cohort, network=lambda n, k, rngs: nnx.Linear(n, k, rngs=rngs), steps=100)
    assert oncorigin.evaluate(model, array_cohort, rates=[0.5])["results"][0]["accuracy"] > 0.9


def test_a_block_of_ones_own_is_enough(cohort, simulation, tmp_path):
    mine = cohort.with_blocks([oncorigin.blocks.Regions("mine", simulation.options["genes"])])
    model = oncorigin.train(mine, network=nnx.Linear, optimizer=optax.adam(0.05), steps=60)  # `rngs` only by name
    assert oncorigin.evaluate(model, mine, rates=[1])["results"][0]["accuracy"] > 0.5
    few = mine.subset(range(2))
    assert oncorigin.explain(model, few, tmp_path / "explained").feature_names == mine.feature_names
    oncorigin.predict(model, few, report=tmp_path / "pages")
    assert (tmp_path / "pages" / "SIM0001.html").exists()
    assert oncorigin.train(mine, recipe="paper", epochs=1).layout == mine.layout
    with pytest.raises(InputError, match="needs the block `spectrum`"):
        oncorigin.train(mine)


def test_the_default_network_gets_its_blocks_in_its_own_order(cohort):
    shuffled = cohort.with_blocks(["drivers", "spectrum", "bins"])
    setup = DefaultRecipe().setup(shuffled, make_split(shuffled, None, 0), 0, None)
    assert list(setup.cohort.layout.spans)[:3] == ["bins", "spectrum", "drivers"]


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (lambda n, k, rngs: nnx.Linear(n, k + 1, rngs=rngs), r"returns shape \(rows, 6\) .* shape \(rows, 5\)"),
        (lambda n, k, rngs: nnx.Linear(7, k, rngs=rngs), r"fails on a batch of shape \(rows, \d+\).*\(7,\)"),
        (lambda n, k: None, "must take the number of features"),
        (lambda n, k, rngs: print, "must return a Flax NNX module"),
    ],
)
def test_a_wrong_network_is_refused_before_training(cohort, network, message):
    with pytest.raises(InputError, match=message):
        oncorigin.train(cohort, network=network)
