"""The compiled part of training: many steps of descent in one dispatch."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax
from flax import nnx

from oncorigin.models.networks.base import Array, Fixed, Network, Targets, Training, Tree
from oncorigin.models.training.setup import Hyperparameters, OptimizerFactory

# A network's variables: learned, constant, the keys of its random streams, and the rest, which its calls may change.
VARIABLE_KINDS = (nnx.Param, Fixed, nnx.RngKey, ...)


class Program(NamedTuple):
    """What a compiled step is specific to, besides shapes."""

    graph: nnx.GraphDef[Network]
    optimizer: OptimizerFactory
    half_precision: bool


class Weights(NamedTuple):
    params: Tree
    statistics: Tree  # such as running means, and the positions of random streams


class TrainingState(NamedTuple):
    weights: Weights
    optimizer: optax.OptState


class Constants(NamedTuple):
    """What stays on the devices for the whole run."""

    fixed: Tree
    key_data: Tree  # as plain integers, which can be copied between hosts
    held_out: Array | None
    targets: Targets  # of each sample
    covariates: Array
    hyperparameters: Hyperparameters
    steps: Array
    seed: Array


class Chunk(NamedTuple):
    """The draws of several steps. Each array starts with the axes (steps, rows)."""

    counts: Array
    rate: Array
    sample: Array


@partial(jax.jit, static_argnames="optimizer")
def start_optimizer(optimizer: OptimizerFactory, params: Tree, settings: Hyperparameters, steps: jax.Array) -> Tree:
    return optimizer(settings, steps).init(params)


@partial(jax.jit, static_argnames="program", donate_argnames="state")
def run_steps(
    program: Program, state: TrainingState, constants: Constants, chunk: Chunk, span: jax.Array
) -> tuple[TrainingState, jax.Array]:
    """Take the steps from `span[0]` up to `span[1]`. Returns the new state, and the loss of each step of the chunk."""
    first, last = span
    settings = constants.hyperparameters
    optimizer = optax.with_extra_args_support(program.optimizer(settings, jnp.asarray(constants.steps)))
    keys = jax.tree.map(jax.random.wrap_key_data, constants.key_data)

    def network_with(weights: Weights) -> Network:
        return nnx.merge(program.graph, weights.params, constants.fixed, keys, weights.statistics, copy=True)

    rows = chunk.counts.astype(jnp.float32)
    if constants.covariates.shape[1]:
        rows = jnp.concatenate([rows, constants.covariates[chunk.sample]], axis=-1)
    encoded = network_with(state.weights).encode(rows, chunk.rate, constants.held_out)  # type: ignore[arg-type]
    targets = jax.tree.map(lambda column: column[chunk.sample], constants.targets)

    def objective(params: Tree, statistics: Tree, step: jax.Array) -> tuple[jax.Array, tuple[jax.Array, Tree]]:
        network = network_with(Weights(params, statistics))
        training = Training(jnp.asarray(constants.seed), jnp.asarray(settings.dropout), program.half_precision)
        training = training.fork(step)
        own_rows, own_targets = jax.tree.map(lambda values: values[step - first], (encoded, targets))
        own_rows, own_targets = network.vary(own_rows, own_targets, training.fork(0))
        losses = network.loss(network.head(network.project(own_rows, training), training.fork(1)), own_targets)
        # Summed over the members of an ensemble, so that each learns as if it were alone.
        total = losses.sum() + network.penalty(jnp.asarray(settings.l2))
        return total, (losses.mean(), nnx.state(network, *VARIABLE_KINDS)[-1])

    def descend(step: jax.Array, carried: tuple[TrainingState, jax.Array]) -> tuple[TrainingState, jax.Array]:
        ((params, before), moments), losses = carried
        (value, (loss, statistics)), slope = jax.value_and_grad(objective, has_aux=True)(params, before, step)
        # Only optimisers with a line search or a plateau rule read the keywords.
        updates, moments = optimizer.update(
            slope, moments, params, value=value, grad=slope, value_fn=lambda trial: objective(trial, before, step)[0]
        )
        weights = Weights(optax.apply_updates(params, updates), statistics)
        return TrainingState(weights, moments), losses.at[step - first].set(loss)

    return jax.lax.fori_loop(first, last, descend, (state, jnp.zeros(len(chunk.counts))))
