"""The networks of Danyi et al. (2021) and of Zheng and Xu (2020)."""

from typing import TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from oncorigin.models.networks.base import Fixed, Network, Training
from oncorigin.models.networks.layers import Dense, Stack


class StackShape(TypedDict):
    columns: tuple[int, int]  # the first that it reads, and the one after its last
    layers: int
    units: int
    activation: str


class PaperShape(TypedDict):
    network: str
    stacks: list[StackShape]
    chained: bool  # each stack feeds the next
    imputes: bool  # a missing value is read as its training mean
    features: int
    types: int


class PaperNetwork(Network):
    """Stacks on raw values, side by side or each feeding the next (Danyi et al.; Zheng and Xu)."""

    def __init__(self, shape: PaperShape, rng: np.random.Generator) -> None:
        self.spans = tuple(tuple(stack["columns"]) for stack in shape["stacks"])
        self.chained, self.imputes = shape["chained"], shape["imputes"]
        self.fill = Fixed(np.zeros(shape["features"] * self.imputes, np.float32))
        stacks: list[Stack] = []
        for (start, stop), stack in zip(self.spans, shape["stacks"], strict=True):
            inputs = stop - start + (stacks[-1].outputs if stacks and self.chained else 0)
            stacks.append(Stack(inputs, stack["layers"], stack["units"], stack["activation"], rng))
        self.stacks = nnx.List(stacks)
        self.output = Dense(sum(stack.outputs for stack in stacks[-1 if self.chained else 0 :]), shape["types"], rng)

    def encode(self, rows: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> list[jax.Array]:
        values = jnp.where(jnp.isnan(rows), self.fill[...], rows) if self.imputes else rows
        return [values[..., start:stop] for start, stop in self.spans]

    def project(self, encoded: list[jax.Array], training: Training | None = None) -> list[jax.Array]:
        return [
            block if index and self.chained else stack.project(block, training)
            for index, (stack, block) in enumerate(zip(self.stacks, encoded, strict=True))
        ]

    def head(self, projected: list[jax.Array], training: Training | None = None) -> jax.Array:
        ends: list[jax.Array] = []
        for index, (stack, block) in enumerate(zip(self.stacks, projected, strict=True)):
            if index and self.chained:
                ends.append(stack(jnp.concatenate([ends.pop(), block], -1), training, index))
            else:
                ends.append(stack.finish(block, training, index))
        return self.output(jnp.concatenate(ends, -1), training)[None]

    def penalty(self, l2: jax.Array) -> jax.Array | float:
        return sum(l2[index] * stack.squared_weights() for index, stack in enumerate(self.stacks))
