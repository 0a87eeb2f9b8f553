"""The default network for beta values."""

from typing import NotRequired

import jax
import jax.numpy as jnp
import numpy as np

from oncorigin.models.guards.decoys import made_up_betas
from oncorigin.models.networks.base import Fixed, Network, Targets, Training
from oncorigin.models.networks.layers import CovariateScale, Ensemble, EnsembleShape

type Blocks = dict[str, jax.Array]
_JITTER = 0.3


class MethylationShape(EnsembleShape):
    features: int
    curves: int  # cosines of each probe's logit
    guarded: NotRequired[bool]  # whether one more output, after the types, stands for an unknown tissue


class MethylationNetwork(Network):
    """One ensemble for every coverage. It is told which probes are missing."""

    def __init__(self, shape: MethylationShape, rng: np.random.Generator) -> None:
        self.probes, self.curves, covariates = shape["features"], shape["curves"], shape.get("covariates", 0)
        self.mean = Fixed(np.zeros(self.probes, np.float32))
        self.covariates = CovariateScale(covariates) if covariates else None
        self.guarded = shape.get("guarded", False)
        inputs = self.probes * (2 + self.curves) + 2 * covariates
        self.ensemble = Ensemble(inputs, shape["types"] + self.guarded, shape, rng)

    def encode(self, rows: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Blocks:
        betas, covariates = jnp.split(rows, [self.probes], axis=-1)
        missing = jnp.isnan(betas)
        encoded = {"betas": jnp.where(missing, self.mean[...], betas), "present": 1.0 - missing}
        if self.covariates:
            encoded["covariates"] = self.covariates.encode(covariates)
        return encoded

    def vary(self, encoded: Blocks, targets: Targets, training: Training) -> tuple[Blocks, Targets]:
        """Jitter the betas, and turn a tenth of the rows into what one to four sequencing reads would show."""
        betas = encoded["betas"]
        if self.guarded:
            betas, targets = made_up_betas(betas, encoded["present"], targets, training.fork(3))
        depth = jnp.floor(training.fork(0).uniform((len(betas), 1)) * 40) + 1
        reads = sum((training.fork(1).fork(read).uniform(betas.shape) < betas) * (read < depth) for read in range(4))
        noise = (training.fork(2).uniform(betas.shape) - 0.5) * _JITTER * jnp.sqrt(betas * (1 - betas))
        return {**encoded, "betas": jnp.where(depth <= 4, reads / depth, (betas + noise).clip(0, 1))}, targets

    def head(self, projected: Blocks, training: Training | None = None) -> jax.Array:
        betas, present = projected["betas"], projected["present"]
        # Logits spread out the crowded ends of the scale; cosines of them let a probe act at any threshold.
        logits = jnp.log((betas + 0.02) / (1.02 - betas))
        curves = [jnp.cos((logits + 4) * (order * jnp.pi / 8)) * 0.7 for order in range(1, self.curves + 1)]
        observed = [present * values for values in ((betas - self.mean[...]) * 4, *curves)]
        inputs = jnp.concatenate([*observed, present - 1], -1) * min(1.0, (100 / self.probes) ** 0.5)
        if self.covariates:
            inputs = jnp.concatenate([inputs, self.covariates(projected["covariates"], training)], -1)
        return self.ensemble(inputs, training)

    def baseline(self, rows: jax.Array) -> jax.Array:
        """The average sample, with the same values missing."""
        mean = jnp.concatenate([self.mean[...], self.covariates.mean[...]]) if self.covariates else self.mean[...]
        return jnp.where(jnp.isnan(rows), rows, mean)
