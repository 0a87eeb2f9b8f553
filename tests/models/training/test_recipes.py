"""What a recipe may ask of the trainer."""

from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pyarrow as pa
import pytest
from scipy.special import softmax

import oncorigin
from oncorigin.engine.sampling.plans import RandomDraws
from oncorigin.models.networks.base import Network, Targets
from oncorigin.models.networks.catalogue import build_network
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.splits import make_split
from tests.support import with_sheet


def test_the_loss_is_of_the_allowed_outputs_together():
    logits, allowed = np.log([[[1.0, 2, 5], [4, 3, 1]]]), np.array([[True, True, False], [False, True, False]])
    loss = Network().loss(jnp.array(logits), Targets.of(allowed, weight=np.array([1, 3])))
    assert loss.item() == pytest.approx(-(np.log(3 / 8) + 3 * np.log(3 / 8)) / 2)


def test_a_label_at_tissue_level_allows_the_tissues_types(cohort):
    tissues = {"sim-colon": "gut", "sim-liver": "gut", "sim-lung": "chest", "sim-skin": "skin", "sim-bladder": ""}
    blank = (cohort.labels == "sim-skin") | (cohort.labels == "sim-colon") & (np.arange(len(cohort)) % 2 == 0)
    sheet = {"tissue": map(tissues.get, cohort.labels), "cancer_type": np.where(blank, "", cohort.labels)}
    labelled = with_sheet(cohort, **sheet)
    split = make_split(labelled, None, 0)
    assert split.types == ["sim-bladder", "sim-colon", "sim-liver", "sim-lung", "skin"]
    assert set(map(tuple, split.allowed[blank].astype(int))) == {(0, 1, 1, 0, 0), (0, 0, 0, 0, 1)}
    assert oncorigin.train(labelled, steps=2).tissues == ["sim-bladder", "gut", "gut", "chest", "skin"]


class WithDecoys(PaperRecipe):
    """Trains one more output on a cohort of its own: the user's, with the skin tumours as that output's examples."""

    def setup(self, cohort, split, seed, threads):
        setup = super().setup(cohort, split, seed, threads)
        decoys = cohort.labels == "sim-skin"
        shape = {**setup.shape, "types": len(split.types) + 1}
        return replace(
            setup,
            network=build_network(shape),
            shape=shape,
            training_cohort=with_sheet(cohort, sample=[f"copy{at:03}" for at in range(len(cohort))]),
            plan=RandomDraws([split.rows("train"), np.flatnonzero(decoys)], [1], [0], seed),
            targets=Targets.of(np.c_[split.allowed, decoys]),
            extra_outputs=("decoy",),
            tables={"notes": pa.table({"made": ["here"]})},
        )


def test_extra_outputs_are_trained_stored_and_kept_out_of_the_types(cohort, tmp_path):
    decoys = cohort.labels == "sim-skin"
    split = make_split(with_sheet(cohort, cancer_type=np.where(decoys, "", cohort.labels)), None, 0)
    TrainingJob(cohort, split, WithDecoys.of(cohort, epochs=100)).model().save(tmp_path / "model")
    model = oncorigin.Model.load(tmp_path / "model")
    scored = model.scorer(cohort).score(cohort.augment(1)[0], 0)
    assert np.mean((scored.extra[:, 0] > 0.5) == decoys) > 0.95
    np.testing.assert_allclose(np.exp(scored.scores), softmax(scored.scores, axis=1), atol=1e-5)
    assert oncorigin.predict(model, cohort).probabilities.shape == (200, 4)
    assert model.tables["notes"]["made"].to_pylist() == ["here"]
