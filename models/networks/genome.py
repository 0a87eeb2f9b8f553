"""The network of the ready model `genome`: three kinds of evidence, each learned from other tumours.

No public cohort has the positions, contexts and drivers of every type together, so the parts are fitted apart, and
their log likelihoods are added. Nothing in the sum is particular to one type.
"""

from typing import TypedDict

import jax
import jax.numpy as jnp
import numpy as np

from oncorigin.models.networks.base import Fixed, Network, Tree
from oncorigin.models.networks.mutations import MutationNetwork, MutationShape

_EXACT = jax.lax.Precision.HIGHEST
_LEAST_WITH_CONTEXT = 0.8
# Both were chosen on real genomes. Heavy tails keep a tumour that is far from every profile from favouring the nearest.
_DEGREES_OF_FREEDOM = 10
_WEIGHT = 0.7  # of positions and drivers, which partly repeat what the spectrum says
_FALSE_CALLS = {0.0: 0.8, 0.25: 0.1, 0.5: 0.1}  # how likely each share of them is, before the data is seen


class GenomeShape(TypedDict):
    network: str
    with_contexts: MutationShape  # reads the 96 channels
    without_contexts: MutationShape  # reads the 6 classes
    kept_outputs: list[int]  # those of the two spectrum networks' outputs that this one has
    bins: int
    directions: int  # in which the types' regional profiles differ
    coding: int


class GenomeNetwork(Network):
    """Reads rows of `bins`, `classes`, `spectrum` and `coding`, in that order. It is never trained as a whole."""

    uses_rate = True

    def __init__(self, shape: GenomeShape, rng: np.random.Generator) -> None:
        self.with_contexts = MutationNetwork(shape["with_contexts"], rng)
        self.without_contexts = MutationNetwork(shape["without_contexts"], rng)
        self.kept_outputs, self.bins = tuple(shape["kept_outputs"]), shape["bins"]
        outputs, directions = len(self.kept_outputs), shape["directions"]

        def fixed(*size: int) -> Fixed:
            return Fixed(np.zeros(size, np.float32))

        self.mappable = fixed(self.bins)  # the share of each bin that the profiles cover
        self.common = fixed(self.bins)  # the average tumour's share of SNVs in each bin
        self.directions = fixed(self.bins, directions)  # what one SNV in a bin adds to a tumour's place
        self.centres = fixed(outputs, directions)
        self.even = fixed(directions)  # the place of SNVs that are spread evenly, as false calls are
        self.spreads = fixed(outputs, directions)  # standard deviations between tumours, besides counting noise
        self.drivers = fixed(outputs, shape["coding"])  # the share of tumours with each change, beyond chance
        self.passengers = fixed(shape["coding"])  # the chance that one SNV anywhere makes each change

    def _split(self, rows: jax.Array) -> list[jax.Array]:
        return jnp.split(rows, np.cumsum([self.bins, 6, 96]), axis=-1)

    def encode(self, rows: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Tree:
        bins, classes, spectrum, coding = self._split(rows)
        return {
            "with_contexts": self.with_contexts.encode(spectrum, rate),
            "without_contexts": self.without_contexts.encode(classes, rate),
            "place": jnp.matmul(bins, self.directions[...], precision=_EXACT),
            "placed": jnp.matmul(bins, self.mappable[...][:, None], precision=_EXACT),
            "coding": coding,
        }

    def _by_positions(self, place: jax.Array, placed: jax.Array) -> jax.Array:
        """(rows, outputs): a Student's t around each type's profile, which narrows with more SNVs, but only so far."""
        count = placed[:, None] + 0.01
        variances = 1 / count + self.spreads[...] ** 2

        def with_false_calls(share: float) -> jax.Array:
            centres = (1 - share) * self.centres[...] + share * self.even[...]
            distances = ((place[:, None] / count - centres) ** 2 / variances).sum(-1)
            return -0.5 * (_DEGREES_OF_FREEDOM + place.shape[-1]) * jnp.log1p(distances / _DEGREES_OF_FREEDOM)

        each = [with_false_calls(share) + np.log(chance) for share, chance in _FALSE_CALLS.items()]
        return jax.nn.logsumexp(jnp.stack(each), axis=0) - 0.5 * jnp.log(variances).sum(-1)

    def _by_drivers(self, coding: jax.Array, snvs: jax.Array) -> jax.Array:
        """(rows, outputs). Only a change that is seen counts, since a sparse sample misses most."""
        chances = self.drivers[...] + (snvs * self.passengers[...])[:, None]
        return (jnp.tanh(1.5 * coding)[:, None] * jnp.log(chances)).sum(-1)  # a second hit in a gene adds little

    def log_probabilities(self, projected: Tree) -> jax.Array:
        channels, classes = projected["with_contexts"], projected["without_contexts"]
        snvs = classes["spectrum"].sum(-1, keepdims=True)
        by_spectrum = jnp.where(
            channels["spectrum"].sum(-1, keepdims=True) >= _LEAST_WITH_CONTEXT * snvs,
            self.with_contexts.log_probabilities(channels),
            self.without_contexts.log_probabilities(classes),
        )[:, np.array(self.kept_outputs)]
        by_positions = self._by_positions(projected["place"], projected["placed"])
        return jax.nn.log_softmax(by_spectrum + _WEIGHT * (by_positions + self._by_drivers(projected["coding"], snvs)))

    def baseline(self, rows: jax.Array) -> jax.Array:
        """The average tumour with as many SNVs, and no change to a gene."""
        bins, classes, spectrum, coding = self._split(rows)
        spectra = self.without_contexts.baseline(classes), self.with_contexts.baseline(spectrum)
        return jnp.concatenate([bins.sum(-1, keepdims=True) * self.common[...], *spectra, jnp.zeros_like(coding)], -1)
