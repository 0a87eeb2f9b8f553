"""A transformer over lists of variants: `python examples/transformer.py COHORT [STEPS]`."""

import sys
from itertools import islice

import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx

import oncorigin


class Transformer(nnx.Module):
    def __init__(self, features, types, rngs, width=32):
        self.embed = nnx.Embed(features, width, rngs=rngs)
        self.norm = nnx.LayerNorm(width, rngs=rngs)
        self.attend = nnx.MultiHeadAttention(2, width, decode=False, rngs=rngs)
        self.mix = nnx.Linear(width, width, rngs=rngs)
        self.output = nnx.Linear(width, types, rngs=rngs)

    def __call__(self, columns, mask):
        # A variant is the sum of the features that it counts for: its bin, its channel and perhaps a gene.
        tokens = (self.embed(columns.clip(0)) * (columns >= 0)[..., None]).sum(axis=2)
        tokens += self.attend(self.norm(tokens), mask=mask[:, None, None, :])
        tokens += nnx.gelu(self.mix(tokens))
        return self.output((tokens * mask[..., None]).sum(axis=1) / jnp.sqrt(1 + mask.sum(axis=1, keepdims=True)))


@nnx.jit
def train_step(network, optimizer, columns, mask, labels):
    def loss(network):
        return optax.softmax_cross_entropy_with_integer_labels(network(columns, mask), labels).mean()

    optimizer.update(network, nnx.grad(loss)(network))


cohort = oncorigin.Cohort.load(sys.argv[1])
steps = int(sys.argv[2]) if sys.argv[2:] else 1000
types, labels = np.unique(cohort.labels, return_inverse=True)
donors = np.unique(cohort.donors, return_inverse=True)[1]
held_out = (np.random.default_rng(0).random(donors.max() + 1) < 0.2)[donors]  # whole donors
lists = {"layout": "variants", "max_variants": 64, "batch_size": 64}

network = Transformer(len(cohort.feature_names), len(types), nnx.Rngs(0))
optimizer = nnx.Optimizer(network, optax.adamw(5e-3), wrt=nnx.Param)
for batch in islice(cohort.stream([0.1, 0.5, 1], samples=~held_out, **lists), steps):
    train_step(network, optimizer, batch.columns, batch.mask, labels[batch.sample])

draws, answer = cohort.augment(1, samples=held_out, **lists), nnx.jit(Transformer.__call__)
right = [answer(network, batch.columns, batch.mask).argmax(axis=1) == labels[batch.sample] for batch in draws]
print(f"accuracy on held-out donors, from up to 64 variants each: {np.concatenate(right).mean():.2f}")
