"""The networks. Each is built from a `shape` of plain values, which is stored with its weights."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from oncorigin.models.networks.layers import Dense, Ensemble, Fixed, Network, Stack, Training

# For each of the papers' architectures, the blocks that enter at each stack.
ARCHITECTURES = {
    "baseline": (("bins",),),
    "early": (("bins", "spectrum", "drivers"),),
    "multi-branch": (("bins",), ("drivers",), ("spectrum",)),
    "consecutive": (("bins",), ("drivers",), ("spectrum",)),
}
_EXACT = jax.lax.Precision.HIGHEST
# How the default networks vary their draws while they learn.
_POOLED, _HIDDEN, _JITTER, _GENE_DROPOUT, _PLAUSIBLE_SNVS = 0.3, 0.5, 0.3, 0.2, 15


class PaperNetwork(Network):
    """Stacks on raw values, side by side or each feeding the next (Danyi et al.; Zheng and Xu)."""

    def __init__(self, shape: dict[str, Any], rng: np.random.Generator) -> None:
        self.spans = tuple(tuple(stack["columns"]) for stack in shape["stacks"])
        self.chained, self.imputes = shape["chained"], shape["imputes"]
        self.fill = Fixed(np.zeros(shape["features"] * self.imputes, np.float32))
        stacks: list[Stack] = []
        for (start, stop), stack in zip(self.spans, shape["stacks"], strict=True):
            inputs = stop - start + (stacks[-1].outputs if stacks and self.chained else 0)
            stacks.append(Stack(inputs, stack["layers"], stack["units"], stack["activation"], rng))
        self.stacks = nnx.List(stacks)
        self.output = Dense(sum(stack.outputs for stack in stacks[-1 if self.chained else 0 :]), shape["types"], rng)

    def encode(self, counts: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Any:
        values = jnp.where(jnp.isnan(counts), self.fill[...], counts) if self.imputes else counts
        return [values[..., start:stop] for start, stop in self.spans]

    def project(self, encoded: Any, training: Training | None = None) -> Any:
        return [
            block if index and self.chained else stack.project(block, training)
            for index, (stack, block) in enumerate(zip(self.stacks, encoded, strict=True))
        ]

    def head(self, projected: Any, training: Training | None = None) -> jax.Array:
        ends: list[jax.Array] = []
        for index, (stack, block) in enumerate(zip(self.stacks, projected, strict=True)):
            if index and self.chained:
                ends.append(stack(jnp.concatenate([ends.pop(), block], -1), training, index))
            else:
                ends.append(stack.finish(block, training, index))
        return self.output(jnp.concatenate(ends, -1), training)[None]

    def penalty(self, l2: jax.Array) -> Any:
        return sum(l2[index] * stack.squared_weights() for index, stack in enumerate(self.stacks))

    def baseline(self, counts: jax.Array) -> jax.Array:
        return jnp.where(jnp.isnan(counts), counts, 0)


class MutationNetwork(Network):
    """One ensemble for every sparsity. It reads the bins through each type's regional profile."""

    uses_rate = True

    def __init__(self, shape: dict[str, Any], rng: np.random.Generator) -> None:
        self.bins, self.channels, genes = shape["bins"], shape["channels"], shape["genes"]
        self.types, self.levels = shape["types"], shape["levels"]
        self.profiles = Fixed(np.zeros((self.bins, self.levels * self.types), np.float32))
        self.background = Fixed(np.zeros(self.bins + self.channels + genes, np.float32))  # counts for each SNV
        self.typical = Fixed(np.zeros(1, np.float32))  # the mean log burden
        self.read_genes = Fixed(np.arange(shape["read_genes"], dtype=np.float32))  # their places among the genes
        inputs = 2 * self.channels + shape["read_genes"] + 2 * self.levels * self.types + 4
        self.ensemble = Ensemble(inputs, self.types, shape, rng)

    def encode(self, counts: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Any:
        """`held_out` has profiles without each fold's donors. Row i of a training step is of fold i % folds."""
        bins, spectrum, genes = jnp.split(counts, [self.bins, self.bins + self.channels], axis=-1)
        if len(self.read_genes[...]) < genes.shape[-1]:
            genes = genes[..., self.read_genes[...].astype(int)]
        if held_out is None or not self.bins:
            ratios = jnp.matmul(bins, self.profiles[...], precision=_EXACT)
        else:
            by_fold = bins.reshape(*bins.shape[:-2], -1, len(held_out), self.bins)
            ratios = jnp.einsum("...kb,kbc->...kc", by_fold, held_out, precision=_EXACT).reshape(*rate.shape, -1)
        return {"ratios": ratios, "spectrum": spectrum, "genes": genes, "rate": rate[..., None]}

    def vary(self, encoded: Any, labels: jax.Array, training: Training) -> Any:
        """Pool some draws with another of the same type, as if of one tumour; jitter spectra; hide some rates."""
        rows, rate = len(labels), encoded["rate"]
        fits = (labels[:, None] == labels) & ~jnp.eye(rows, dtype=bool) & (rate + rate.T <= 1.5)
        apart = jnp.abs(jnp.log(rate) - jnp.log(rate.T)) + training.fork(0).uniform((rows, rows))
        partner = jnp.argmin(jnp.where(fits, apart, jnp.inf), axis=1)  # at a like rate, or one would drown the other
        pooled = fits.any(axis=1, keepdims=True) & (training.fork(1).uniform((rows, 1)) < _POOLED)
        encoded = {name: values + pooled * values[partner] for name, values in encoded.items()}
        spectrum = encoded["spectrum"] * jnp.exp(_JITTER * (2 * training.fork(3).uniform((rows, self.channels)) - 1))
        # A sample of unknown rate is unlikely to be one that would leave a typical tumour hardly an SNV.
        hidden = _HIDDEN * jnp.minimum(encoded["rate"] * jnp.exp(self.typical[...]) / _PLAUSIBLE_SNVS, 1)
        return {
            **encoded,
            "spectrum": spectrum,
            "rate": encoded["rate"] * (training.fork(2).uniform((rows, 1)) >= hidden),
        }

    def head(self, projected: Any, training: Training | None = None) -> jax.Array:
        spectrum, rate, genes = projected["spectrum"], projected["rate"], jnp.log1p(projected["genes"])
        count, known = spectrum.sum(-1, keepdims=True), rate > 0
        expected = self.background[self.bins : self.bins + self.channels]
        shares = (spectrum + 10 * expected) / (count + 10)
        ratios = projected["ratios"].reshape(len(count), self.levels, self.types)
        ratios = ratios - ratios.mean(-1, keepdims=True)
        scaled = ratios / jnp.sqrt(count + 4)[..., None]
        if training:
            genes = training.fork(100).drop(genes, _GENE_DROPOUT)
        inputs = [
            (jnp.sqrt(shares) - jnp.sqrt(expected)) * 1.5 * self.channels**0.5 * (4 if self.channels < 96 else 1),
            jnp.log((spectrum + 1) / (count * expected + 1)) * 0.7,
            genes,
            jnp.arcsinh(scaled * 2).reshape(len(count), -1),
            (ratios * 10 / (count + 100)[..., None]).reshape(len(count), -1),
            (jnp.log1p(count) - self.typical[...] + 1.5) / 1.5,
            known * (jnp.log((count + 0.5) / jnp.where(known, rate, 1)) - self.typical[...]) * 1.5,
            known * (jnp.log(jnp.where(known, rate, 1)) + 2) / 1.5,
            known - 0.5,
        ]
        return self.ensemble(jnp.concatenate(inputs, -1), training)

    def baseline(self, counts: jax.Array) -> jax.Array:
        """The average tumour with as many SNVs, and none in a gene: drivers do not scale with the burden.

        From zero, shares would jump at once and then stand still.
        """
        genes = self.bins + self.channels
        average = self.background[...].at[genes:].set(0)
        return counts[..., self.bins : genes].sum(-1, keepdims=True) * average


class MethylationNetwork(Network):
    """One ensemble for every coverage. It is told which probes are missing."""

    def __init__(self, shape: dict[str, Any], rng: np.random.Generator) -> None:
        self.curves = shape["curves"]
        self.mean = Fixed(np.zeros(shape["features"], np.float32))
        self.ensemble = Ensemble(shape["features"] * (2 + self.curves), shape["types"], shape, rng)

    def encode(self, counts: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Any:
        missing = jnp.isnan(counts)
        return jnp.where(missing, self.mean[...], counts), 1.0 - missing

    def vary(self, encoded: Any, labels: jax.Array, training: Training) -> Any:
        """Jitter the betas, and turn a tenth of the rows into what one to four sequencing reads would show."""
        betas, present = encoded
        depth = jnp.floor(training.fork(0).uniform((len(betas), 1)) * 40) + 1
        reads = sum((training.fork(1).fork(read).uniform(betas.shape) < betas) * (read < depth) for read in range(4))
        noise = (training.fork(2).uniform(betas.shape) - 0.5) * _JITTER * jnp.sqrt(betas * (1 - betas))
        return jnp.where(depth <= 4, reads / depth, (betas + noise).clip(0, 1)), present

    def head(self, projected: Any, training: Training | None = None) -> jax.Array:
        betas, present = projected
        # Logits spread out the crowded ends of the scale; cosines of them let a probe act at any threshold.
        logits = jnp.log((betas + 0.02) / (1.02 - betas))
        curves = [jnp.cos((logits + 4) * (order * jnp.pi / 8)) * 0.7 for order in range(1, self.curves + 1)]
        scale = min(1.0, (100 / betas.shape[-1]) ** 0.5)
        inputs = [present * values for values in ((betas - self.mean[...]) * 4, *curves)]
        return self.ensemble(jnp.concatenate([*inputs, present - 1], -1) * scale, training)

    def baseline(self, counts: jax.Array) -> jax.Array:
        """The average sample, with the same probes missing."""
        return jnp.where(jnp.isnan(counts), counts, self.mean[...])


_NETWORKS: dict[str, Any] = {"paper": PaperNetwork, "mutations": MutationNetwork, "methylation": MethylationNetwork}


def build_network(shape: dict[str, Any], seed: int = 0) -> Any:
    return _NETWORKS[shape["network"]](shape, np.random.default_rng(seed))
