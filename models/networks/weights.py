"""A network's arrays by name, so that it can be stored without pickling."""

from collections.abc import Iterator, Mapping

import jax
import numpy as np
from flax import nnx

from oncorigin.engine.errors import InputError, name_some

_STORED = nnx.Not(nnx.RngState)  # random streams start anew from the model's seed


def _named_arrays(network: nnx.Module) -> Iterator[tuple[str, jax.Array]]:
    for path, variable in nnx.to_flat_state(nnx.state(network, _STORED)):
        for at, array in enumerate(jax.tree.leaves(variable)):  # a variable may hold a tree of arrays
            yield "/".join(map(str, (*path, at) if at else path)), array


def weights_of(network: nnx.Module) -> dict[str, np.ndarray]:
    return {name: np.asarray(array) for name, array in _named_arrays(network)}


def set_weights(network: nnx.Module, weights: Mapping[str, np.ndarray]) -> None:
    """Give a network stored weights, which must have its own names and shapes."""
    own = dict(_named_arrays(network))
    if strange := sorted(own.keys() ^ weights.keys()):
        raise InputError(f"the network is not the one that was trained: only one of them has {name_some(strange, 4)}")
    for name, array in own.items():
        if np.shape(array) != weights[name].shape:
            raise InputError(
                f"the network is not the one that was trained: its {name} has shape {np.shape(array)}, "
                f"and the stored one {weights[name].shape}"
            )
    flat = nnx.to_flat_state(nnx.state(network, _STORED))
    arrays = [weights[name].astype(np.asarray(array).dtype) for name, array in own.items()]
    variables = jax.tree.unflatten(jax.tree.structure(flat.leaves), arrays)
    nnx.update(network, nnx.from_flat_state(zip(flat.paths, variables, strict=True)))
