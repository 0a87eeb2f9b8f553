"""How the network for exomes and panels reads the facts about a sample: numbers, copy numbers and the assay."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from oncorigin.models.networks.base import Fixed, Training
from oncorigin.models.networks.layers import CovariateScale

type Arrays = dict[str, jax.Array]

# The share of the training rows in which each fact is hidden.
_HIDDEN = {"numbers": 0.2, "copy_number": 0.15, "assay": 0.2}
_BUMPS = np.linspace(-3, 2, 8)  # in standard deviations: they let a type have an age of its own
_COPY_NUMBER_DROPOUT = 0.15


class FactWidths(TypedDict):
    """The columns of each kind of fact, in the order in which they follow the counts."""

    numbers: int  # such as sex and age
    copy_number: int
    assay: int  # its megabases, then the share that it covers of each of some genes


def split_columns[Array: (jax.Array, np.ndarray)](widths: Sequence[tuple[str, int]], rows: Array) -> dict[str, Array]:
    """The parts that lie side by side at the start of the last axis, by name."""
    ends = accumulate(width for _, width in widths)
    return {name: rows[..., end - width : end] for (name, width), end in zip(widths, ends, strict=True)}


def _with_flags(values: jax.Array, known: jax.Array) -> jax.Array:
    return jnp.stack([values * known, jnp.broadcast_to(known, values.shape)], axis=-2)


class Facts(nnx.Module):
    """Each kind of fact is encoded as (rows, 2, columns): its values, 0 where unknown, and whether they are known."""

    def __init__(self, widths: FactWidths, types: int) -> None:
        self.widths = ("numbers", widths["numbers"]), ("copy_number", widths["copy_number"]), ("assay", widths["assay"])
        self.numbers = CovariateScale(widths["numbers"])
        self.slightest = Fixed(np.ones(widths["copy_number"], np.float32))  # change that training shows in a column
        self.largest = Fixed(np.ones(widths["copy_number"], np.float32))
        self.frequencies = Fixed(np.zeros((max(widths["assay"] - 1, 0), types), np.float32))  # of genes, by type

    def fit(self, covariates: np.ndarray) -> None:
        """From the training samples' (samples, columns)."""
        parts = split_columns(self.widths, covariates)
        self.numbers.fit(np.asarray(parts["numbers"]))
        changes = np.abs(np.nan_to_num(parts["copy_number"]))
        self.largest.set_value(changes.max(axis=0, initial=1))
        self.slightest.set_value(np.where(changes > 0, changes, self.largest[...]).min(axis=0))

    def encode(self, covariates: jax.Array) -> Arrays:
        parts = split_columns(self.widths, covariates)
        changes, megabases, covers = parts["copy_number"], parts["assay"][..., :1], parts["assay"][..., 1:]
        # For each type, the driver mutations that the assay would miss: this describes a panel never seen before too.
        missed = (1 - jnp.sqrt(jnp.nan_to_num(covers, nan=1) + 1e-6)) @ self.frequencies[...]
        assay = jnp.concatenate([jnp.log(jnp.nan_to_num(megabases, nan=1) + 1e-3) / 2, missed], axis=-1)
        encoded = {
            "numbers": self.numbers.encode(parts["numbers"]),
            "copy_number": _with_flags(jnp.nan_to_num(changes), ~jnp.isnan(changes).all(axis=-1, keepdims=True)),
            "assay": _with_flags(assay, ~jnp.isnan(megabases).all(axis=-1, keepdims=True)),
        }
        return {name: encoded[name] for name, width in self.widths if width}

    def known(self, encoded: Arrays) -> list[tuple[jax.Array, float]]:
        """For each fact that can be missing: which rows have it, and the share of them that `hide` takes it from."""
        facts = []
        for name, width in self.widths:
            columns = range(width if name == "numbers" else min(width, 1))
            facts += [(encoded[name][:, 1, column] > 0, _HIDDEN[name]) for column in columns]
        return facts

    def hide(self, encoded: Arrays, training: Training) -> Arrays:
        """Each number is hidden on its own, and copy numbers and the assay each as a whole."""
        hidden = dict(encoded)
        for branch, (name, width) in enumerate(self.widths):
            if width:
                shape = (len(encoded[name]), 1, width if name == "numbers" else 1)
                hidden[name] *= training.fork(branch).uniform(shape) >= _HIDDEN[name]
        return hidden

    def inputs(self, encoded: Arrays, training: Training | None) -> list[jax.Array]:
        inputs = []
        if "numbers" in encoded:
            values, known = encoded["numbers"][:, 0], encoded["numbers"][:, 1]
            bumps = jnp.exp(-1.5 * (values[..., None] - _BUMPS) ** 2) * known[..., None]
            inputs += [values.clip(-4, 4), known, 1.5 * bumps.reshape(len(values), -1)]
        if "copy_number" in encoded:
            values, known = encoded["copy_number"][:, 0], encoded["copy_number"][:, 1, :1]
            # A model that saw only amplifications and deep deletions must not take a slight gain for half of one.
            ignored = (self.slightest[...] - 1).clip(0)
            changes = (jnp.stack([values, -values], axis=1) - ignored) / (self.largest[...] - ignored)
            changes = changes.clip(0, 1).reshape(len(values), -1)
            load = jnp.sqrt(changes.sum(axis=1, keepdims=True) + 1) - 2
            changes = training.drop(changes, _COPY_NUMBER_DROPOUT) if training else changes
            inputs += [1.25 * changes, known, known * load / 2]
        if "assay" in encoded:
            inputs += [encoded["assay"][:, 0], encoded["assay"][:, 1, :1]]
        return inputs

    def baseline(self, covariates: jax.Array) -> jax.Array:
        """The average numbers and no change of copy number, on the same assay."""
        parts = split_columns(self.widths, covariates)
        return jnp.concatenate([self.numbers.baseline(parts["numbers"]), parts["copy_number"] * 0, parts["assay"]], -1)
