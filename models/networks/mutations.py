"""The default network for bins, spectrum and genes."""

from typing import NotRequired

import jax
import jax.numpy as jnp
import numpy as np

from oncorigin.models.guards.decoys import Decoys
from oncorigin.models.networks.base import Fixed, Network, Targets, Training
from oncorigin.models.networks.layers import CovariateScale, Ensemble, EnsembleShape

type Blocks = dict[str, jax.Array]
_EXACT = jax.lax.Precision.HIGHEST
_POOLED_SHARE = 0.3  # of the training rows, which are added to another of their type
_HIDDEN_RATE_SHARE = 0.5
_SPECTRUM_JITTER = 0.3
_GENE_DROPOUT = 0.2
_PLAUSIBLE_SNVS = 15


class MutationShape(EnsembleShape):
    bins: int
    channels: int
    genes: int
    read_genes: int  # how many of the genes the network reads
    levels: int  # of smoothing in the regional profiles
    extra_outputs: NotRequired[int]  # after the types; if there are any, they end in `DECOY_OUTPUTS`


class MutationNetwork(Network):
    """One ensemble for every sparsity. It reads the bins through each type's regional profile."""

    uses_rate = True
    decoys = Decoys()

    def __init__(self, shape: MutationShape, rng: np.random.Generator) -> None:
        self.bins, self.channels, self.genes = shape["bins"], shape["channels"], shape["genes"]
        self.types, self.levels, self.extra_outputs = shape["types"], shape["levels"], shape.get("extra_outputs", 0)
        self.profiles = Fixed(np.zeros((self.bins, self.levels * self.types), np.float32))
        self.background = Fixed(np.zeros(self.bins + self.channels + self.genes, np.float32))  # counts for each SNV
        self.typical = Fixed(np.zeros(1, np.float32))  # the mean log burden
        self.read_genes = Fixed(np.arange(shape["read_genes"], dtype=np.float32))  # their places among the genes
        covariates = shape.get("covariates", 0)
        self.covariates = CovariateScale(covariates) if covariates else None
        inputs = 2 * self.channels + shape["read_genes"] + 2 * self.levels * self.types + 4 + 2 * covariates
        self.ensemble = Ensemble(inputs, self.types + self.extra_outputs, shape, rng)

    def _split(self, rows: jax.Array) -> list[jax.Array]:
        """The bins, the spectrum, the genes and the covariates."""
        return jnp.split(rows, np.cumsum([self.bins, self.channels, self.genes]), axis=-1)

    def encode(self, rows: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Blocks:
        """`held_out` has profiles without each fold's donors. Row i of a training step is of fold i % folds."""
        bins, spectrum, genes, covariates = self._split(rows)
        if len(self.read_genes[...]) < self.genes:
            genes = genes[..., self.read_genes[...].astype(int)]
        if held_out is None or not self.bins:
            ratios = jnp.matmul(bins, self.profiles[...], precision=_EXACT)
        else:
            by_fold = bins.reshape(*bins.shape[:-2], -1, len(held_out), self.bins)
            ratios = jnp.einsum("...kb,kbc->...kc", by_fold, held_out, precision=_EXACT).reshape(*rate.shape, -1)
        encoded = {"ratios": ratios, "spectrum": spectrum, "genes": genes, "rate": rate[..., None]}
        if self.covariates:
            encoded["covariates"] = self.covariates.encode(covariates)
        return encoded

    def vary(self, encoded: Blocks, targets: Targets, training: Training) -> tuple[Blocks, Targets]:
        """Pool some draws with another of the same type, as if of one tumour; add decoys; jitter; hide some rates."""
        labels, rate = targets.label, encoded["rate"]
        rows = len(labels)
        fits = (labels[:, None] == labels) & ~jnp.eye(rows, dtype=bool) & (rate + rate.T <= 1.5)
        apart = jnp.abs(jnp.log(rate) - jnp.log(rate.T)) + training.fork(0).uniform((rows, rows))
        partner = jnp.argmin(jnp.where(fits, apart, jnp.inf), axis=1)  # at a like rate, or one would drown the other
        pooled = fits.any(axis=1, keepdims=True) & (training.fork(1).uniform((rows, 1)) < _POOLED_SHARE)
        varied = dict(encoded)
        for name in ("ratios", "spectrum", "genes", "rate"):
            varied[name] = encoded[name] + pooled * encoded[name][partner]
        if self.extra_outputs:
            counts = {name: varied[name] for name in ("ratios", "spectrum", "genes")}
            counts, targets = self.decoys.disguise(counts, targets, training.fork(4))
            varied |= counts
        varied["spectrum"] *= jnp.exp(_SPECTRUM_JITTER * (2 * training.fork(3).uniform((rows, self.channels)) - 1))
        # A sample of unknown rate is unlikely to be one that would leave a typical tumour hardly an SNV.
        hidden = _HIDDEN_RATE_SHARE * jnp.minimum(varied["rate"] * jnp.exp(self.typical[...]) / _PLAUSIBLE_SNVS, 1)
        varied["rate"] *= training.fork(2).uniform((rows, 1)) >= hidden
        return varied, targets

    def head(self, projected: Blocks, training: Training | None = None) -> jax.Array:
        spectrum, rate, genes = projected["spectrum"], projected["rate"], jnp.log1p(projected["genes"])
        count, known = spectrum.sum(-1, keepdims=True), rate > 0
        expected = self.background[self.bins : self.bins + self.channels]
        shares = (spectrum + 10 * expected) / (count + 10)
        ratios = projected["ratios"].reshape(len(count), self.levels, self.types)
        ratios = ratios - ratios.mean(-1, keepdims=True)
        scaled = ratios / jnp.sqrt(count + 4)[..., None]
        if training:
            genes = training.fork(100).drop(genes, _GENE_DROPOUT)
        # The constants bring each input to about unit scale.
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
        if self.covariates:
            inputs.append(self.covariates(projected["covariates"], training))
        return self.ensemble(jnp.concatenate(inputs, -1), training)

    def baseline(self, rows: jax.Array) -> jax.Array:
        """The average tumour with as many SNVs, and none in a gene: drivers do not scale with the burden.

        From zero, shares would jump at once and then stand still.
        """
        _, spectrum, _, covariates = self._split(rows)
        average = self.background[...].at[self.bins + self.channels :].set(0)
        counts = spectrum.sum(-1, keepdims=True) * average
        return jnp.concatenate([counts, self.covariates.baseline(covariates)], -1) if self.covariates else counts
