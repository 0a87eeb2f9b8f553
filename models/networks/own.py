"""A user's own NNX module, as a network that can be trained, scored and explained."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from oncorigin.engine.errors import InputError
from oncorigin.models.networks.base import Fixed, Network, Training

type Constructor = Callable[..., nnx.Module]  # of the number of features, the number of types and `rngs`
OWN = "own"
_TRIAL_ROWS = 251  # a prime, so that it is unlikely to be the length of another axis


class OwnShape(TypedDict):
    network: str
    features: int
    types: int


class OwnNetwork(Network):
    """Calls a module on rows of floats.

    A missing value (a hidden probe, an unknown covariate) is replaced by its training mean, unless the module has
    the attribute `reads_missing = True`: then it stays NaN.
    """

    def __init__(self, module: nnx.Module, features: int) -> None:
        self.module = module
        self.neutral = Fixed(np.zeros(features, np.float32))  # 0 for a count, else the training mean

    def encode(self, rows: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> jax.Array:
        if getattr(self.module, "reads_missing", False):
            return rows
        return jnp.where(jnp.isnan(rows), self.neutral[...], rows)

    def head(self, projected: jax.Array, training: Training | None = None) -> jax.Array:
        # Outside training a module may still draw random numbers, and must not change the stored one by that.
        module = self.module if training else nnx.clone(self.module)
        with jax.default_matmul_precision("bfloat16") if training and training.half_precision else nullcontext():
            return module(projected).astype(jnp.float32)[None]

    def baseline(self, rows: jax.Array) -> jax.Array:
        return jnp.where(jnp.isnan(rows), rows, self.neutral[...])


def _initialiser(constructor: Callable[..., object]) -> Callable[..., object]:
    """The same arguments, where `inspect` can see them: a module's class shows only `*args, **kwargs`."""
    if isinstance(constructor, partial):
        return partial(_initialiser(constructor.func), *constructor.args, **constructor.keywords)
    return partial(constructor.__init__, None) if isinstance(constructor, type) else constructor  # type: ignore[misc]


def _construct(constructor: Constructor, features: int, types: int, rngs: nnx.Rngs) -> nnx.Module:
    """Flax's own modules take `rngs` only by name."""
    signature = inspect.signature(_initialiser(constructor), annotation_format=Format.STRING)
    by_name = "rngs" in signature.parameters and signature.parameters["rngs"].kind != inspect.Parameter.POSITIONAL_ONLY
    try:
        given = signature.bind(features, types, rngs=rngs) if by_name else signature.bind(features, types, rngs)
    except TypeError as error:
        raise InputError(f"`network` must take the number of features, the number of types and rngs: {error}") from None
    return constructor(*given.args, **given.kwargs)


def build_own_network(constructor: Constructor, shape: OwnShape, seed: int) -> OwnNetwork:
    """Call the user's constructor, and check its module's shapes without running it."""
    features, types = shape["features"], shape["types"]
    if isinstance(constructor, nnx.Module) or not callable(constructor):
        raise InputError(
            "`network` must make the module, as in `lambda features, types, rngs: MyNet(features, types, rngs=rngs)`"
        )
    module = _construct(constructor, features, types, nnx.Rngs(seed % 2**32))
    if not isinstance(module, nnx.Module) or not callable(module):
        raise InputError(f"`network` must return a Flax NNX module with a `__call__`, not {type(module).__name__}")
    batch = jax.ShapeDtypeStruct((_TRIAL_ROWS, features), jnp.float32)
    try:
        logits = jax.eval_shape(lambda rows: nnx.clone(module)(rows), batch)
    except (TypeError, ValueError, IndexError, AssertionError) as error:
        raise InputError(f"the network fails on a batch of shape (rows, {features}): {error}") from error
    if getattr(logits, "shape", None) != (len(batch), types):
        sizes = ["rows" if size == len(batch) else str(size) for size in getattr(logits, "shape", ())]
        returned = f"shape ({', '.join(sizes)})" if hasattr(logits, "shape") else f"a {type(logits).__name__}"
        raise InputError(
            f"the network returns {returned} for a batch of shape (rows, {features}), "
            f"and logits of shape (rows, {types}) are needed"
        )
    return OwnNetwork(module, features)
