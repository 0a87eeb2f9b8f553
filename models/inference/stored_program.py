"""Scoring a few samples with the program that an earlier run compiled.

JAX finds a program in its own cache only after it has traced the network. For one patient, importing Flax, building
the network and tracing it take a third of the run. So here the program is found by what it was made from.
"""

import hashlib
import math
import os
import pickle
from collections.abc import Callable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import jax
import numpy as np
from jax.experimental import serialize_executable
from llvmlite.binding import get_host_cpu_features

from oncorigin import __version__
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.runtime import cache_folder
from oncorigin.engine.storage import folders
from oncorigin.models.compiled import ProgramStore
from oncorigin.models.covariates import aligned_covariates
from oncorigin.models.devices import Device
from oncorigin.models.inference.scoring import FEW_ROWS, Scorer, forward, padded_blocks
from oncorigin.models.model import Model

# For eight rows, optimising the machine code would take far longer than it saves.
_QUICK_TO_COMPILE = {"xla_backend_optimization_level": 0, "xla_llvm_disable_expensive_passes": True}

type Weights = Mapping[str, np.ndarray]
type Program = Callable[[Weights, np.ndarray, np.ndarray], jax.Array]


@cache
def _revision() -> bytes:
    """Changes with the networks' code, with JAX and Flax, and with the kind of processor."""
    flax = find_spec("flax")
    assert flax
    assert flax.origin
    sources = [*sorted(Path(__file__).parents[1].rglob("*.py")), Path(flax.origin).with_name("version.py")]
    settings = __version__, jax.__version__, os.environ.get("XLA_FLAGS"), get_host_cpu_features().flatten()
    return hashlib.sha256(b"".join([repr(settings).encode(), *map(Path.read_bytes, sources)])).digest()


def _compiled(model: Model, weights: Weights, rows: np.ndarray, rate: np.ndarray) -> jax.stages.Compiled:
    """The weights are an argument, so models of one shape share the program."""
    from flax import nnx

    from oncorigin.models.networks.weights import set_weights

    network = model.network

    def stored_forward(weights: Weights, rows: jax.Array, rate: jax.Array) -> jax.Array:
        set_weights(own := nnx.clone(network), weights)
        return forward(own, rows, rate)

    # A program that JAX has loaded from its own cache cannot be stored again, so that cache must never get this one.
    usual = jax.config.jax_persistent_cache_min_compile_time_secs
    jax.config.update("jax_persistent_cache_min_compile_time_secs", math.inf)
    try:
        return jax.jit(stored_forward).lower(weights, rows, rate).compile(_QUICK_TO_COMPILE)
    finally:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", usual)


class StoredScorer(Scorer):
    """It has no `network`."""

    def __init__(self, model: Model, matched: Cohort, device: Device) -> None:
        self._model, self.layout, self.types, self.device = model, model.layout, len(model.types), device
        self.covariates = aligned_covariates(matched, model.details["covariates"], model.details["covariate_columns"])

    def _program(self, weights: Weights, rows: np.ndarray, rate: np.ndarray) -> Program:
        arrays = [(name, array.shape, array.dtype.str) for name, array in {**weights, "": rows}.items()]
        made_from = repr((self._model.details["shape"], arrays, jax.config.jax_enable_x64)).encode()
        store, key = ProgramStore(cache_folder() / "programs"), hashlib.sha256(_revision() + made_from).hexdigest()
        if stored := store.get(key):
            program, arguments, result = pickle.loads(stored)
            return serialize_executable.deserialize_and_load(program, arguments, result, "cpu", [self.device])
        compiled = _compiled(self._model, weights, rows, rate)
        store.put(key, pickle.dumps(serialize_executable.serialize(compiled)))
        return compiled

    def log_probabilities(self, rows: np.ndarray, rate: np.ndarray) -> np.ndarray:
        weights = folders.unpack_arrays(self._model.tables["weights"])
        ((real, block),) = padded_blocks(rows, rate.astype(np.float32), most=FEW_ROWS)
        return np.asarray(self._program(weights, *block)(weights, *block))[:real]


def scorer_for(model: Model, matched: Cohort, device: Device | None) -> Scorer:
    """The stored program serves a few samples on the CPU, unless the network is the user's own or is already built."""
    is_ours = model.details["shape"]["network"] != "own" and "network" not in vars(model)
    if is_ours and len(matched) <= FEW_ROWS and device and device.platform == "cpu" and device == jax.devices()[0]:
        return StoredScorer(model, matched, device)
    return model.scorer(matched, device)
