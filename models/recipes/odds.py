"""What a training row's source and blanks say about its type, which the network is kept from learning."""

import jax
import jax.numpy as jnp
import numpy as np

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.sampling.plans import Copies
from oncorigin.models.networks.base import Targets
from oncorigin.models.networks.coding import CodingNetwork

_PRIOR_SAMPLES = 2  # by which a type's shares are pulled toward those of all types
_BATCH_SIZE = 1024


@jax.jit
def _blanks(network: CodingNetwork, counts: jax.Array, covariates: jax.Array) -> tuple[jax.Array, jax.Array]:
    rows = jnp.concatenate([counts.astype(jnp.float32), covariates], axis=1)
    return network.blanks(network.encode(rows, jnp.ones(len(rows))))


def log_lifts(counts: Floats) -> Floats:
    """From samples by (..., states, types), the log of each state's share in a type over its share in all types.

    A type without samples gets 0, and so does a state without any.

    >>> np.exp(log_lifts(np.array([[998.0, 0], [0, 998]]))).round(2)
    array([[2., 0.],
           [0., 2.]], dtype=float32)
    """
    overall = (counts.sum(axis=-1, keepdims=True) + 1e-9) / (counts + 1e-9).sum(axis=(-2, -1), keepdims=True)
    own = (counts + _PRIOR_SAMPLES * overall) / (counts.sum(axis=-2, keepdims=True) + _PRIOR_SAMPLES)
    return np.log(own / overall).astype(np.float32)


def set_odds(
    network: CodingNetwork,
    cohort: MutationCohort,
    covariates: Floats,
    targets: Targets,
    repeats: Integers,
    threads: int | None,
) -> None:
    """From the training cohort, whose samples are drawn `repeats` times a pass."""
    states = []
    padded = np.arange(-(-len(cohort) // _BATCH_SIZE) * _BATCH_SIZE) % len(cohort)  # one shape, one compilation
    for batch in cohort.draws(Copies(padded), batch_size=_BATCH_SIZE, threads=threads):
        own, hidden = _blanks(network, batch.counts, covariates[batch.sample])
        states.append(np.asarray(own, np.float32))
    has, lacks = np.moveaxis(np.concatenate(states)[: len(cohort)], -1, 0)
    after_hiding = np.stack([has * (1 - np.asarray(hidden)), lacks + has * np.asarray(hidden)], axis=-1)

    samples = len(set(cohort.donors)) * repeats / repeats.sum()
    shares = np.asarray(targets.allowed * (samples / targets.allowed.sum(axis=1))[:, None])
    of_sources = [targets.group == source for source in range(len(network.source_odds[...]))]
    network.source_odds.set_value(log_lifts(np.stack([shares[rows].sum(axis=0) for rows in of_sources])))
    by_source = [np.tensordot(after_hiding[rows], shares[rows], (0, 0)) for rows in of_sources]
    network.blank_odds.set_value(log_lifts(np.stack(by_source)))
