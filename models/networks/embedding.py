"""A sample as a network sees it just before it answers."""

import jax
import jax.numpy as jnp
from flax import nnx

from oncorigin.models.networks.base import Network, Training, Tree
from oncorigin.models.networks.layers import Dense


class _PassOn(nnx.Module):
    def __call__(self, values: jax.Array, training: Training | None) -> jax.Array:
        return values


def embed(network: Network, projected: Tree) -> jax.Array:
    """(rows, dimensions): the last hidden layer of each member, side by side.

    A user's module is asked for its `embed(rows)`. Where there is neither, it is the centred log probabilities.
    """
    if hasattr(network, "base"):
        return embed(network.base, projected)
    copy = nnx.clone(network)
    if hasattr(module := getattr(copy, "module", None), "embed"):
        return module.embed(projected).reshape(len(projected), -1)  # type: ignore[union-attr]
    last = getattr(copy, "ensemble", copy)
    if isinstance(getattr(last, "output", None), Dense):
        last.output = _PassOn()  # type: ignore[union-attr]
        return jnp.concatenate(list(copy.head(projected)), axis=-1)
    scores = network.log_probabilities(projected).clip(-30)
    return scores - scores.mean(axis=-1, keepdims=True)
