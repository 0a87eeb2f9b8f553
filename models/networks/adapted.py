"""A trained network under a new output layer, for other labels or another lab's tumours."""

from collections.abc import Mapping
from typing import TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from oncorigin.models.networks.base import Fixed, Network, Training, Tree
from oncorigin.models.networks.embedding import embed

ADAPTED = "adapted"
_LOWEST_LOG_SHARE = -9.0  # the source may be sure, and wrong


class AdaptedShape(TypedDict):
    network: str
    base: Mapping[str, object]  # the source's shape
    base_types: int
    types: int
    dimensions: int  # of the source's embedding
    kept_guards: list[int]  # the source's outputs that are passed on after the types


class AdaptedNetwork(Network):
    """Starts from the source's own answers, and learns corrections from its last hidden layer.

    A type that the source lacks starts from the source's types of the same tissue, or from nothing.
    """

    def __init__(self, base: Network, shape: AdaptedShape) -> None:
        types, dimensions = shape["types"], shape["dimensions"]
        self.base, self.uses_rate = base, base.uses_rate
        self.base_types, self.kept_guards = shape["base_types"], tuple(shape["kept_guards"])
        self.inherits = Fixed(np.zeros((self.base_types, types), np.float32))  # each old type's share for each new one
        self.centre = Fixed(np.zeros(dimensions, np.float32))
        self.spread = Fixed(np.ones(1, np.float32))
        self.trust = nnx.Param(np.ones(1, np.float32))
        self.kernel = nnx.Param(np.zeros((dimensions, types), np.float32))
        self.bias = nnx.Param(np.zeros(types, np.float32))

    def encode(self, rows: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Tree:
        return self.base.encode(rows, rate)

    def project(self, encoded: Tree, training: Training | None = None) -> Tree:
        return self.base.project(encoded)

    def _logits(self, projected: Tree, scores: jax.Array, training: Training | None) -> jax.Array:
        """`scores` are the source's log probabilities."""
        shares = jax.nn.softmax(scores[:, : self.base_types]) @ self.inherits[...]
        is_new = ~self.inherits[...].any(axis=0)
        inherited = jnp.log(shares + is_new / len(is_new) ** 2 + np.exp(_LOWEST_LOG_SHARE))
        hidden = (embed(self.base, projected) - self.centre[...]) / self.spread[...]
        if training:
            hidden = training.drop(hidden, training.dropout[0])
        return self.trust[...] * inherited + hidden @ self.kernel[...] + self.bias[...]

    def head(self, projected: Tree, training: Training | None = None) -> jax.Array:
        return self._logits(projected, self.base.log_probabilities(projected), training)[None]

    def log_probabilities(self, projected: Tree) -> jax.Array:
        """The guards are the source's, and the types share what they leave."""
        scores = self.base.log_probabilities(projected)
        guards = scores[:, np.array(self.kept_guards, int)]
        left = jnp.log((1 - jnp.exp(guards).sum(axis=1, keepdims=True)).clip(1e-6))
        return jnp.concatenate([jax.nn.log_softmax(self._logits(projected, scores, None)) + left, guards], axis=1)

    def loss(self, logits: jax.Array, targets: Tree) -> jax.Array:
        return super().loss(logits, targets._replace(allowed=targets.allowed[:, : logits.shape[-1]]))

    def penalty(self, l2: jax.Array) -> jax.Array:
        return l2[0] * jnp.sum(self.kernel[...] ** 2)

    def baseline(self, rows: jax.Array) -> jax.Array:
        return self.base.baseline(rows)
