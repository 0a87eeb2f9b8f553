"""Laying points out on a plane, so that neighbours stay neighbours."""

import jax
import jax.numpy as jnp
import numpy as np

from oncorigin.engine.arrays import Floats, Integers

_MOST_POINTS = 1200  # each step compares every pair
_NEIGHBOURS = 15
_STEPS, _EARLY_STEPS = 250, 60


def some_rows(points: int) -> Integers:
    """As many of them as a map holds, in order."""
    return np.sort(np.random.default_rng(0).permutation(points)[:_MOST_POINTS])


@jax.jit
def _descend(places: jax.Array, affinities: jax.Array) -> jax.Array:
    def step(number: jax.Array, state: tuple[jax.Array, jax.Array]) -> tuple[jax.Array, jax.Array]:
        (across, up), speed = state
        gaps = across[:, None] - across, up[:, None] - up
        closeness = 1 / (1 + gaps[0] ** 2 + gaps[1] ** 2)
        attraction = affinities * jnp.where(number < _EARLY_STEPS, 4, 1)  # clusters form first
        pull = (attraction - closeness / (closeness.sum() - len(across))) * closeness
        speed = 0.8 * speed - len(across) / 2 * jnp.stack([(pull * gap).sum(axis=1) for gap in gaps])
        return state[0] + speed, speed

    return jax.lax.fori_loop(0, _STEPS, step, (places, jnp.zeros_like(places)))[0]


def neighbour_map(points: Floats) -> Floats:
    """(points, 2): t-SNE (van der Maaten and Hinton 2008) on each point's nearest neighbours by cosine.

    It starts from the principal components, so it has no randomness. Distances between clusters mean little.
    """
    centred = points - points.mean(axis=0)
    directions = centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-12)
    similarity = directions @ directions.T
    if len(points) < 3:
        return np.pad(similarity, ((0, 0), (0, 1)))[:, :2]
    start = np.linalg.eigh(similarity)[1][:, -2:].T
    np.fill_diagonal(similarity, -np.inf)
    nearest = np.argsort(-similarity, axis=1)[:, : min(_NEIGHBOURS, len(points) // 3)]
    affinities = np.zeros_like(similarity)
    np.put_along_axis(affinities, nearest, 1, axis=1)
    affinities = (affinities + affinities.T) / (2 * affinities.sum())
    return np.asarray(_descend(start, affinities)).T
