"""The layers that our networks are made of."""

import math
import warnings
from itertools import pairwise
from typing import NotRequired, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from oncorigin.models.networks.base import Fixed, Training

ACTIVATIONS = {"relu": jax.nn.relu, "softplus": jax.nn.softplus, "gelu": jax.nn.gelu}
_HIDDEN_COVARIATES = 0.25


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

    def squared_weights(self) -> jax.Array | float:
        return sum(jnp.sum(layer.kernel[...] ** 2) for layer in self.layers)


class EnsembleShape(TypedDict):
    network: str  # its name in the catalogue
    types: int  # the number of outputs
    members: int
    layers: int
    units: int
    covariates: NotRequired[int]  # their columns, at the end of a row


class Ensemble(nnx.Module):
    """Several small networks that read the same rows, run as one under `vmap`."""

    def __init__(self, inputs: int, outputs: int, shape: EnsembleShape, rng: np.random.Generator) -> None:
        self.members = shape["members"]
        self.stack = Stack(inputs, shape["layers"], shape["units"], "gelu", rng, (self.members,))
        self.output = Dense(self.stack.outputs, outputs, rng, (self.members,))

    def __call__(self, values: jax.Array, training: Training | None) -> jax.Array:
        def member(own: Ensemble, number: jax.Array) -> jax.Array:
            forked = training and training.fork(number)
            return own.output(own.stack(values, forked), forked)

        return jax.vmap(member)(self, jnp.arange(self.members))


class CovariateScale(nnx.Module):
    """Covariates in standard deviations from their training means, each with a flag that says whether it is known."""

    def __init__(self, columns: int) -> None:
        self.mean = Fixed(np.zeros(columns, np.float32))
        self.spread = Fixed(np.ones(columns, np.float32))

    def fit(self, covariates: np.ndarray) -> None:
        """From the training samples' (samples, columns), NaN where unknown."""
        with warnings.catch_warnings(action="ignore"):  # of a column that no sample knows
            mean, spread = np.nanmean(covariates, axis=0), np.nanstd(covariates, axis=0)
        self.mean.set_value(np.nan_to_num(mean))
        self.spread.set_value(np.where(spread > 0, spread, 1))

    def encode(self, covariates: jax.Array) -> jax.Array:
        """(..., 2, columns): the scaled values, and the flags."""
        known = ~jnp.isnan(covariates)
        scaled = (jnp.where(known, covariates, self.mean[...]) - self.mean[...]) / self.spread[...]
        return jnp.stack([scaled, known.astype(jnp.float32)], axis=-2)

    def __call__(self, encoded: jax.Array, training: Training | None) -> jax.Array:
        """(rows, 2 x columns). Training hides some, so that a blank says nothing about the type."""
        if training:
            rows, _, columns = encoded.shape
            encoded = encoded * (training.fork(200).uniform((rows, 1, columns)) >= _HIDDEN_COVARIATES)
        return encoded.reshape(len(encoded), -1)

    def baseline(self, covariates: jax.Array) -> jax.Array:
        return jnp.where(jnp.isnan(covariates), covariates, self.mean[...])
