"""What the trainer, the scorer and the explainer expect of a network."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

type Tree = Any  # arrays, nested in any way that JAX can walk
type Array = jax.Array | np.ndarray


class Fixed(nnx.Variable):
    """An array that is estimated from the training samples, not learned by descent."""


class Targets(NamedTuple):
    """What a network should answer: for each sample of a cohort, or for each row of a step."""

    allowed: Array  # (rows, outputs), boolean: one type, or all the types of a tissue
    weight: Array  # in the loss
    label: Array  # equal for rows that allow the same outputs; the output's number where only one is allowed
    group: Array  # any whole number that a recipe wants its network to know, such as the source

    @classmethod
    def of(cls, allowed: np.ndarray, weight: np.ndarray | float = 1.0, group: np.ndarray | int = 0) -> Targets:
        """Number the labels of a (rows, outputs) mask."""
        rows, outputs = allowed.shape
        distinct = np.unique(np.packbits(allowed, axis=1), axis=0, return_inverse=True)[1]
        label = np.where(allowed.sum(axis=1) == 1, allowed.argmax(axis=1), outputs + distinct)
        return cls(allowed, np.full(rows, weight, np.float32), label.astype(np.int32), np.full(rows, group, np.int32))


def _mix(word: jax.Array) -> jax.Array:
    """Scramble the bits of 32-bit words (Wellons's lowbias32)."""
    word = (word ^ word >> 16) * np.uint32(0x7FEB352D)
    word = (word ^ word >> 15) * np.uint32(0x846CA68B)
    return word ^ word >> 16


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Training:
    """A network's randomness and precision while it learns. Its stages get None in its place when it predicts."""

    salt: jax.Array
    dropout: jax.Array  # for each stack; traced, so that a new rate compiles nothing
    half_precision: bool = field(default=False, metadata={"static": True})

    def fork(self, branch: int | jax.Array) -> Training:
        """The same with other random numbers for each `branch`."""
        return replace(self, salt=_mix(self.salt + _mix(jnp.asarray(branch).astype(jnp.uint32) + 1)))

    def uniform(self, shape: tuple[int, ...]) -> jax.Array:
        """A hash of each place. On a CPU, JAX's own generator would cost more than the layer it drops from."""
        places = jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape)
        return (_mix(_mix(places) ^ self.salt) >> 8).astype(jnp.float32) / 2**24

    def drop(self, values: jax.Array, rate: float | jax.Array) -> jax.Array:
        return jnp.where(self.uniform(values.shape) >= rate, values / (1 - rate), 0)


class Network(nnx.Module):
    """Rows to logits in three stages: `encode`, `project` and `head`.

    A row is a draw's counts or betas, followed by its sample's covariates. The first two stages are affine in the
    row, which lets integrated gradients apply them once for a whole path. The first has nothing to learn, so it
    runs once for many steps.
    """

    uses_rate = False

    def encode(self, rows: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Tree:
        """`rows` is (..., features) in float32; `rate` is (...), and 0 where it is not known.

        `held_out` is the recipe's array of that name, in training only.
        """
        return rows

    def vary(self, encoded: Tree, targets: Targets, training: Training) -> tuple[Tree, Targets]:
        """Augmentation beyond the sampler's, on the rows of one step."""
        return encoded, targets

    def project(self, encoded: Tree, training: Training | None = None) -> Tree:
        return encoded

    def head(self, projected: Tree, training: Training | None = None) -> jax.Array:
        """Logits, as (members, rows, outputs). The types come first among the outputs."""
        raise NotImplementedError

    def loss(self, logits: jax.Array, targets: Targets) -> jax.Array:
        """Each member's mean, over the rows, of minus the log of the allowed outputs' summed probability."""
        of_allowed = jax.nn.logsumexp(jnp.where(targets.allowed, logits, -1e30), axis=-1)
        return ((jax.nn.logsumexp(logits, axis=-1) - of_allowed) * targets.weight).mean(axis=1)

    def penalty(self, l2: jax.Array) -> jax.Array | float:
        """What is added to the loss to keep the weights small."""
        return 0.0

    def baseline(self, rows: jax.Array) -> jax.Array:
        """The rows that attributions are measured from."""
        return jnp.where(jnp.isnan(rows), rows, 0)

    def log_probabilities(self, projected: Tree) -> jax.Array:
        """Before calibration: the log of the members' mean probability of each output."""
        members = jax.nn.log_softmax(self.head(projected))
        return jax.nn.logsumexp(members, axis=0) - math.log(len(members))
