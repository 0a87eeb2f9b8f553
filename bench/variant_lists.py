"""A network that attends to the list of variants, after MuAt (Sanjaya et al. 2023), to set against reading counts."""

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.sampling.plans import Copies
from oncorigin.models.networks.base import Training
from oncorigin.models.training.setup import Recipe
from oncorigin.models.training.splits import VALIDATION, make_split

_WIDTH, _HEADS, _BATCH_SIZE = 64, 4, 128


class ListNetwork(nnx.Module):
    """A variant is the sum of its columns' embeddings. Variants are pooled by attention, by their mean and by a sum."""

    def __init__(self, columns: int, types: int, rngs: nnx.Rngs) -> None:
        self.embeddings = nnx.Param(0.05 * rngs.normal((columns, _WIDTH)))
        self.variant = nnx.Linear(_WIDTH, _WIDTH, rngs=rngs)
        self.attention = nnx.Linear(_WIDTH, _HEADS, rngs=rngs)
        self.hidden = nnx.Linear((_HEADS + 2) * _WIDTH + 2, 256, rngs=rngs)
        self.output = nnx.Linear(256, types, rngs=rngs)

    def __call__(self, columns: jax.Array, facts: jax.Array, training: Training | None) -> jax.Array:
        """`columns` is (rows, length, slots), and `facts` has each row's log burden and log rate."""
        used, mask = columns >= 0, (columns >= 0).any(axis=-1, keepdims=True)
        if training:
            used &= training.fork(0).uniform(used.shape) > 0.1
        embedded = (self.embeddings[columns] * used[..., None]).sum(axis=2)
        variants = (embedded + jax.nn.gelu(self.variant(embedded))) * mask
        weights = jax.nn.softmax(jnp.where(mask, self.attention(variants), -30), axis=1)
        attended = jnp.einsum("rlh,rlw->rhw", weights, variants).reshape(len(facts), -1)
        total, count = variants.sum(axis=1), mask.sum(axis=1) + 3
        pooled = jnp.concatenate([attended, 3 * total / count, total / jnp.sqrt(count), facts], axis=1)
        hidden = jax.nn.gelu(self.hidden(pooled))
        return self.output(training.fork(1).drop(hidden, 0.25) if training else hidden)


def list_accuracy(cohort: MutationCohort, recipe: Recipe) -> float:
    """Top-1 on split1's validation donors, after training on the blocks and draws of `recipe`."""
    split = make_split(cohort, "split1", 0)
    setup, rows = recipe.setup(cohort, split, 0, None), split.rows(VALIDATION)
    assert setup.training_cohort is not None and setup.targets is not None
    length, steps = int(np.clip(np.quantile(cohort.sizes, 0.85), 32, 256)), 2 * setup.steps
    graph, params = nnx.split(ListNetwork(setup.cohort.layout.width, len(split.types), nnx.Rngs(0)))
    optimizer = optax.adamw(optax.warmup_cosine_decay_schedule(0, 5e-3, steps // 30, steps), weight_decay=0.3)

    def facts(sizes: np.ndarray, rate: np.ndarray) -> np.ndarray:
        return np.stack([np.log1p(sizes * rate) / 2 - 1.5, np.log(rate)], axis=1).astype(np.float32)

    @jax.jit
    def descend(
        params: nnx.State, state: optax.OptState, inputs: tuple[jax.Array, ...], labels: jax.Array, step: jax.Array
    ) -> tuple[nnx.State, optax.OptState]:
        def loss(params: nnx.State) -> jax.Array:
            logits = nnx.merge(graph, params)(inputs[0], inputs[1], Training(step, jnp.zeros(1)).fork(step))
            return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

        updates, state = optimizer.update(jax.grad(loss)(params), state, params)
        return optax.apply_updates(params, updates), state

    state, training = optimizer.init(params), setup.training_cohort
    draws = training.draws(setup.plan, batch_size=_BATCH_SIZE, layout="variants", max_variants=length)
    for step, batch in zip(range(steps), draws, strict=False):
        inputs = batch.columns, facts(training.sizes[batch.sample], batch.rate)
        params, state = descend(params, state, inputs, setup.targets.label[batch.sample], np.uint32(step))
        jax.block_until_ready(params)
    network, answers = nnx.merge(graph, params), []
    for batch in setup.cohort.draws(Copies(rows), batch_size=_BATCH_SIZE, layout="variants", max_variants=length):
        answers.append(
            network(
                jnp.asarray(batch.columns), jnp.asarray(facts(cohort.sizes[batch.sample], batch.rate)), None
            ).argmax(axis=1)
        )
    return float(np.mean(np.concatenate(answers) == split.labels[rows]))
