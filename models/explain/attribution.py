"""Integrated gradients (Sundararajan et al. 2017) on the probability of one type."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import roots_legendre

from oncorigin.models.devices import Device
from oncorigin.models.inference.scoring import block_rows, padded_blocks
from oncorigin.models.networks.base import Network, Tree

FIRST_STEPS, MOST_STEPS = 16, 16_384
TOLERANCE = 0.002  # of probability
_STEPS_A_PASS, _MOST_ROWS = 16, 64


class Attributions(NamedTuple):
    values: np.ndarray  # (rows, features)
    probability: np.ndarray
    baseline_probability: np.ndarray
    error: np.ndarray  # how far a row's values are from adding up to the difference of those two
    steps: np.ndarray


@partial(jax.jit, static_argnames="types")
def _integrate(
    network: Network,
    types: int | None,
    nodes: jax.Array,
    passes: jax.Array,
    counts: jax.Array,
    rate: jax.Array,
    target: jax.Array,
    temperature: jax.Array,
) -> tuple[jax.Array, ...]:
    """`nodes[i]` has the places and weights of pass i along the path."""

    def project(rows: jax.Array) -> Tree:
        return network.project(network.encode(rows, rate))

    def probability(projected: Tree) -> jax.Array:
        shares = jax.nn.softmax(network.log_probabilities(projected)[:, :types] / temperature[:, None])
        return (shares * (target if target.ndim > 1 else jax.nn.one_hot(target, shares.shape[1]))).sum(axis=1)

    def slope(place: jax.Array, weight: jax.Array) -> Tree:
        between = jax.tree.map(lambda low, high: low + place * (high - low), start, end)
        return jax.grad(lambda projected: weight * probability(projected).sum())(between)

    def add_pass(at: jax.Array, total: Tree) -> Tree:
        return jax.tree.map(lambda old, new: old + new.sum(axis=0), total, jax.vmap(slope)(*nodes[at]))

    with jax.default_matmul_precision("highest"):
        counts = counts.astype(jnp.float32)
        baseline = network.baseline(counts)
        # The projection is affine, so it runs for the path's two ends only, and backward once.
        start, (end, back) = project(baseline), jax.vjp(project, counts)
        (gradient,) = back(jax.lax.fori_loop(0, passes, add_pass, jax.tree.map(jnp.zeros_like, end)))
        values = jnp.where(jnp.isnan(counts), 0, (counts - baseline) * gradient)
        high, low = probability(end), probability(start)
        return values, high, low, jnp.abs(values.sum(axis=1) - (high - low))


def _at_steps(network: Network, types: int | None, columns: list[np.ndarray], steps: int) -> list[np.ndarray]:
    """Gauss-Legendre nodes crowd the ends of the path, where a network on raw counts changes fastest."""
    places, weights = roots_legendre(steps)
    nodes = np.zeros((2, MOST_STEPS), np.float32)
    nodes[:, :steps] = (places + 1) / 2, weights / 2
    by_pass = nodes.reshape(2, -1, _STEPS_A_PASS).swapaxes(0, 1).copy()
    blocks = padded_blocks(*columns, most=min(block_rows(columns[0].shape[1]), _MOST_ROWS))
    results = [
        (real, _integrate(network, types, by_pass, -(-steps // _STEPS_A_PASS), *block)) for real, block in blocks
    ]
    return [np.concatenate([np.asarray(parts[at])[:real] for real, parts in results]) for at in range(4)]


def integrated_gradients(
    network: Network,
    counts: np.ndarray,
    rate: np.ndarray,
    target: np.ndarray,
    temperature: np.ndarray,
    steps: int = FIRST_STEPS,
    tolerance: float = TOLERANCE,
    device: Device | None = None,
    types: int | None = None,
) -> Attributions:
    """Attribute each row's probability of `target`. Rows get more steps until their error is within tolerance.

    The probability is among the network's first `types` outputs; by default, among all. `target` has an output
    for each row, or is (rows, types) and flags several, such as a tissue's, whose probabilities are added.
    """
    network = jax.device_put(network, device)
    columns = [counts, rate.astype(np.float32), target.astype(np.int32), temperature.astype(np.float32)]
    found = Attributions._make([*_at_steps(network, types, columns, steps), np.full(len(counts), steps)])
    while (steps := steps * 4) <= MOST_STEPS and len(rows := np.flatnonzero(found.error > tolerance)):
        for whole, part in zip(
            found, [*_at_steps(network, types, [column[rows] for column in columns], steps), steps], strict=True
        ):
            whole[rows] = part
    return found
