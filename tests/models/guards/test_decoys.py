import jax
import jax.numpy as jnp
import numpy as np
import pytest

from oncorigin.models.guards import decoys
from oncorigin.models.guards.artefacts import artefact_spectra
from oncorigin.models.networks.base import Targets, Training

TRAINING = Training(jnp.uint32(7), jnp.zeros(1))
ROWS, TYPES = 200, 4
ARTEFACTS, UNKNOWN = TYPES, TYPES + 1


def targets_of(labels, outputs=TYPES + 2):
    return Targets.of(np.eye(outputs, dtype=bool)[labels])


def disguised(size, labels=None, with_contexts=True):
    """Each row's only gene is its label's."""
    labels = np.arange(ROWS) % TYPES if labels is None else labels
    spectrum = np.random.default_rng(0).multinomial(size, np.full(96, 1 / 96), ROWS).astype(np.float32)
    blocks = {
        "spectrum": spectrum * with_contexts,
        "classes": spectrum.reshape(ROWS, 6, 16).sum(axis=2),
        "genes": np.eye(TYPES, dtype=np.float32)[labels],
    }
    after, targets = jax.jit(decoys.Decoys(0.06, 0.14, 0.14).disguise)(blocks, targets_of(labels), TRAINING)
    return blocks, jax.tree.map(np.asarray, after), np.asarray(targets.allowed).argmax(axis=1)


def test_the_bank_is_of_distinct_spectra_that_reach_each_artefacts_extreme():
    bank = artefact_spectra()
    np.testing.assert_allclose(bank.sum(axis=1), 1, rtol=1e-5)
    assert (bank.reshape(-1, 6, 16).sum(axis=2).max(axis=0) > 0.99).all()
    assert len(np.unique(bank, axis=0)) > 0.95 * len(bank)


@pytest.mark.parametrize("mean", [0.1, 4.9, 5.1, 300])
def test_false_calls_have_counting_noise(mean):
    counts = np.asarray(decoys._poisson(jnp.full(200_000, mean), TRAINING))
    assert counts.mean() == pytest.approx(mean, rel=0.03)
    assert counts.var() == pytest.approx(mean, rel=0.05)


def test_only_changed_rows_change_their_labels():
    before, after, answers = disguised(1000)
    assert np.bincount(answers)[TYPES:].tolist() == [12, 28]
    np.testing.assert_array_equal(answers[40:], np.arange(40, ROWS) % TYPES)
    for name, values in after.items():
        assert ((values >= 0) & (values == values.round())).all()
        np.testing.assert_array_equal(values[68:], before[name][68:])
        assert (values[40:68] >= before[name][40:68]).all()  # false calls are added, and nothing is taken
    np.testing.assert_array_equal(after["classes"], after["spectrum"].reshape(ROWS, 6, 16).sum(axis=2))
    assert (after["spectrum"] != before["spectrum"])[:40].any(axis=1).all()
    assert 5 < (after["genes"] != before["genes"])[answers == UNKNOWN].any(axis=1).sum() < 28


def test_no_tumour_is_made_up_of_a_few_snvs_or_of_one_tissue():
    assert (disguised(3)[2] == UNKNOWN).sum() <= 2
    assert UNKNOWN not in disguised(1000, np.zeros(ROWS, int))[2]


def test_false_calls_bring_no_contexts_to_a_file_without_them():
    _, after, answers = disguised(1000, with_contexts=False)
    assert not after["spectrum"].any()
    assert after["classes"][answers == ARTEFACTS].sum(axis=1).min() > 0


def test_made_up_betas_are_of_two_tissues():
    labels = np.arange(ROWS) % TYPES
    betas = jnp.asarray(labels[:, None] / TYPES + np.zeros(200))
    changed, targets = decoys.made_up_betas(betas, jnp.ones_like(betas), targets_of(labels, TYPES + 1), TRAINING)
    foreign, made_up = np.asarray(changed != betas).mean(axis=1), np.asarray(targets.allowed)[:, TYPES]
    assert made_up.sum() == 24
    assert ((foreign[made_up] > 0.2) & (foreign[made_up] < 0.65)).all()
    assert not foreign[~made_up].any()
