"""The parts that every network is made of, and what the trainer and the explainer expect of one."""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

ACTIVATIONS = {"relu": jax.nn.relu, "softplus": jax.nn.softplus, "gelu": jax.nn.gelu}


class Fixed(nnx.Variable):
    """An array that is estimated from the training samples, not learned by descent."""


def _mix(word: jax.Array) -> jax.Array:
    word = (word ^ word >> 16) * np.uint32(0x7FEB352D)
    word = (word ^ word >> 15) * np.uint32(0x846CA68B)
    return word ^ word >> 16


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Training:
    """What a network needs to know while it learns. The rates are traced, so new ones compile nothing."""

    salt: jax.Array
    dropout: jax.Array  # for each stack
    half_precision: bool = field(default=False, metadata={"static": True})

    def fork(self, branch: Any) -> Training:
        return replace(self, salt=_mix(self.salt + _mix(jnp.asarray(branch).astype(jnp.uint32) + 1)))

    def uniform(self, shape: tuple[int, ...]) -> jax.Array:
        """A hash of each place. On a CPU, JAX's own generator would cost more than the layer it drops from."""
        places = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
        return (_mix(_mix(places) ^ self.salt) >> 8).astype(jnp.float32) / 2**24

    def drop(self, values: jax.Array, rate: Any) -> jax.Array:
        return jnp.where(self.uniform(values.shape) >= rate, values / (1 - rate), 0)


class Dense(nnx.Module):
    """Glorot-uniform weights and zero biases, drawn by NumPy: `nnx.Linear` compiles for each new shape."""

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator, members: tuple[int, ...] = ()) -> None:
        limit = math.sqrt(6 / (inputs + outputs))
        self.kernel = nnx.Param((rng.random((*members, inputs, outputs), np.float32) * 2 - 1) * limit)
        self.bias = nnx.Param(np.zeros((*members, outputs), np.float32))

    def linear(self, values: jax.Array, training: Training | None) -> jax.Array:
        kind = jnp.bfloat16 if training and training.half_precision else jnp.float32
        return jnp.matmul(values.astype(kind), self.kernel[...].astype(kind), preferred_element_type=jnp.float32)

    def __call__(self, values: jax.Array, training: Training | None) -> jax.Array:
        return self.linear(values, training) + self.bias[...]


class Stack(nnx.Module):
    """Hidden layers, each followed by dropout. With none, it passes its input on."""

    def __init__(
        self,
        inputs: int,
        layers: int,
        units: int,
        activation: str,
        rng: np.random.Generator,
        members: tuple[int, ...] = (),
    ) -> None:
        sizes = [inputs] + [units] * layers
        self.layers = nnx.List([Dense(*pair, rng, members) for pair in pairwise(sizes)])
        self.activation, self.outputs = activation, sizes[-1]

    def project(self, values: jax.Array, training: Training | None) -> jax.Array:
        """The linear start of the stack."""
        return self.layers[0].linear(values, training) if len(self.layers) else values

    def finish(self, values: jax.Array, training: Training | None, index: int = 0) -> jax.Array:
        for depth, layer in enumerate(self.layers):
            values = ACTIVATIONS[self.activation](layer(values, training) if depth else values + layer.bias[...])
            if training:
                values = training.fork(index).fork(depth).drop(values, training.dropout[index])
        return values

    def __call__(self, values: jax.Array, training: Training | None, index: int = 0) -> jax.Array:
        return self.finish(self.project(values, training), training, index)

    def squared_weights(self) -> Any:
        return sum(jnp.sum(layer.kernel[...] ** 2) for layer in self.layers)


class Ensemble(nnx.Module):
    """Several small networks that read the same rows, run as one under `vmap`."""

    def __init__(self, inputs: int, types: int, shape: dict[str, Any], rng: np.random.Generator) -> None:
        self.members = shape["members"]
        self.stack = Stack(inputs, shape["layers"], shape["units"], "gelu", rng, (self.members,))
        self.output = Dense(self.stack.outputs, types, rng, (self.members,))

    def __call__(self, values: jax.Array, training: Training | None) -> jax.Array:
        def member(own: Ensemble, number: jax.Array) -> jax.Array:
            forked = training and training.fork(number)
            return own.output(own.stack(values, forked), forked)

        return jax.vmap(member)(self, jnp.arange(self.members))


class Network(nnx.Module):
    """Counts to logits in three stages. The first two are affine in the counts, which lets integrated
    gradients apply them once for a whole path; the first has nothing to learn, so it runs once for many steps.
    """

    uses_rate = False

    def encode(self, counts: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Any:
        """`counts` is (..., features) in float32; `rate` is (...), and 0 where it is not known."""
        return counts

    def vary(self, encoded: Any, labels: jax.Array, training: Training) -> Any:
        """Augmentation beyond the sampler's, on the rows of one step."""
        return encoded

    def project(self, encoded: Any, training: Training | None = None) -> Any:
        return encoded

    def head(self, projected: Any, training: Training | None = None) -> jax.Array:
        """Logits, as (members, rows, types)."""
        raise NotImplementedError

    def penalty(self, l2: jax.Array) -> Any:
        return 0.0

    def baseline(self, counts: jax.Array) -> jax.Array:
        """The rows that attributions are measured from."""
        return jnp.zeros_like(counts)

    def log_probabilities(self, projected: Any) -> jax.Array:
        """Before calibration: the log of the members' mean probability."""
        members = jax.nn.log_softmax(self.head(projected))
        return jax.nn.logsumexp(members, axis=0) - math.log(len(members))


def weights_of(network: nnx.Module) -> dict[str, np.ndarray]:
    variables = ((path, node) for path, node in nnx.iter_graph(network) if isinstance(node, nnx.Variable))
    return {"/".join(map(str, path)): np.asarray(node[...]) for path, node in variables}


def set_weights(network: nnx.Module, weights: dict[str, np.ndarray]) -> None:
    for path, node in nnx.iter_graph(network):
        if isinstance(node, nnx.Variable):
            node.set_value(np.asarray(weights["/".join(map(str, path))], np.float32))
