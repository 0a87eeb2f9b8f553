"""Running a network on rows of counts."""

from __future__ import annotations  # `jax.jit` reads them, and importing `Network` would load Flax

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from oncorigin.engine.cohorts.base import Features
from oncorigin.engine.sampling.batches import Batch
from oncorigin.models.devices import Device

if TYPE_CHECKING:
    from oncorigin.models.networks.base import Network

FEW_ROWS, _BLOCK_BYTES = 8, 4 << 20


def where[Columns: tuple[np.ndarray, ...]](columns: Columns, rows: np.ndarray) -> Columns:
    """Some rows of a named tuple of arrays."""
    return type(columns)(*(column[rows] for column in columns))


def joined[Columns: tuple[np.ndarray, ...]](parts: Iterable[Columns]) -> Columns:
    """Named tuples of arrays, end to end."""
    listed = list(parts)
    return type(listed[0])(*map(np.concatenate, zip(*listed, strict=True)))


def padded_blocks(*columns: np.ndarray, most: int) -> Iterator[tuple[int, list[np.ndarray]]]:
    """Cut arrays into blocks of 8 or of `most` rows, since each new shape costs a compilation."""
    rows = len(columns[0])
    size = min(FEW_ROWS, most) if rows <= FEW_ROWS else most
    for start in range(0, rows, size):
        block = [column[start : start + size] for column in columns]
        real = len(block[0])
        yield real, block if real == size else [column[np.minimum(np.arange(size), real - 1)] for column in block]


def block_rows(width: int) -> int:
    return int(np.clip(_BLOCK_BYTES // (4 * width), 1, 512))


@jax.jit
def forward(network: Network, counts: jax.Array, rate: jax.Array) -> jax.Array:
    with jax.default_matmul_precision("highest"):  # accelerators round to TF32 or bfloat16 otherwise
        return network.log_probabilities(network.project(network.encode(counts.astype(jnp.float32), rate)))


def log_probabilities(
    network: Network, counts: np.ndarray, rate: np.ndarray, device: Device | None = None
) -> np.ndarray:
    """Uncalibrated, for at least one row. `rate` is 0 where it is not known."""
    network = jax.device_put(network, device)
    blocks = padded_blocks(counts, rate.astype(np.float32), most=block_rows(counts.shape[1]))
    results = [(real, forward(network, *block)) for real, block in blocks]
    return np.concatenate([np.asarray(scores)[:real] for real, scores in results])


class Scored(NamedTuple):
    """A network's uncalibrated answers to some draws."""

    sample: np.ndarray
    sizes: np.ndarray  # the SNVs or probes in each draw
    rate: np.ndarray  # as the network was told it; 0 if it was not
    scores: np.ndarray  # (draws, types): log probabilities, among the types alone
    extra: np.ndarray  # (draws, extra outputs): their probabilities, among all the outputs


@dataclass
class Scorer:
    """Scores draws of one cohort's samples."""

    network: Network
    layout: Features
    types: int
    covariates: np.ndarray  # (samples, columns)
    device: Device | None = None

    def __post_init__(self) -> None:
        self.network = jax.device_put(self.network, self.device)

    def rows(self, batch: Batch) -> np.ndarray:
        """What the network reads: the counts, then the covariates."""
        if not self.covariates.shape[1]:
            return batch.counts
        return np.concatenate([batch.counts, self.covariates[batch.sample]], axis=1, dtype=np.float32)

    def log_probabilities(self, rows: np.ndarray, rate: np.ndarray) -> np.ndarray:
        return log_probabilities(self.network, rows, rate, self.device)

    def score(self, batch: Batch, told: np.ndarray | float) -> Scored:
        """`told` is the rate that the network is given; 0 hides it."""
        rate = np.full(len(batch.counts), told, float)
        scores, extra = np.hsplit(self.log_probabilities(self.rows(batch), rate), [self.types])
        if extra.size:
            scores = scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)
        return Scored(batch.sample, self.layout.sizes(batch.counts), rate, scores, np.exp(extra))

    def score_twice(self, batches: Iterable[Batch]) -> tuple[Scored, Scored]:
        """Every draw with its rate hidden, and with it told."""
        hidden, told = [], []
        for batch in batches:
            hidden.append(untold := self.score(batch, 0))
            told.append(self.score(batch, batch.rate) if self.network.uses_rate else untold._replace(rate=batch.rate))
        return joined(hidden), joined(told)
