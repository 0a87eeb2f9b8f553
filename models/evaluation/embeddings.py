"""Samples as points in a network's last hidden layer."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import jax
import jax.numpy as jnp
import numpy as np

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.runtime import progress
from oncorigin.models.devices import Device
from oncorigin.models.inference.scoring import block_rows, padded_blocks
from oncorigin.models.model import Model
from oncorigin.models.networks.base import Network
from oncorigin.models.networks.embedding import embed
from oncorigin.models.training.labels import finest_labels

if TYPE_CHECKING:
    import polars as pl


@jax.jit
def _embed_rows(network: Network, rows: jax.Array) -> jax.Array:
    with jax.default_matmul_precision("highest"):
        return embed(network, network.project(network.encode(rows.astype(jnp.float32), jnp.zeros(len(rows)))))


def embed_samples(model: Model, matched: Cohort, rows: Integers, device: Device | None, threads: int | None) -> Floats:
    """(rows, dimensions), of whole samples in the model's layout."""
    scorer, parts = model.scorer(matched, device), []
    with progress("Embedding", len(rows)) as advance:
        for batch in matched.augment(1.0, samples=rows, batch_size=None, threads=threads):
            for real, (block,) in padded_blocks(scorer.rows(batch), most=block_rows(matched.layout.width)):
                parts.append(np.asarray(_embed_rows(scorer.network, block))[:real])
                advance(real)
    return np.concatenate(parts)


@dataclass(frozen=True, repr=False)
class Embeddings:
    """Each sample as a point. Samples that the model takes for alike lie in like directions."""

    samples: list[str]
    labels: list[str]  # each one's type, else its tissue, else ""
    values: Floats  # (samples, dimensions)

    @classmethod
    def of(
        cls, model: Model, matched: Cohort, rows: Integers, device: Device | None, threads: int | None
    ) -> Embeddings:
        names, labels = [matched.samples[row] for row in rows], finest_labels(matched)[rows].tolist()
        return cls(names, labels, embed_samples(model, matched, rows, device, threads))

    def __repr__(self) -> str:
        return f"<Embeddings of {len(self.samples):,} samples in {self.values.shape[1]:,} dimensions>"

    def to_polars(self) -> pl.DataFrame:
        """The columns `sample`, `label` and `embedding`, an array."""
        import polars as pl

        return pl.DataFrame({"sample": self.samples, "label": self.labels, "embedding": self.values})
