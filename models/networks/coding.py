"""The default network for exomes and panels."""

import jax
import jax.numpy as jnp
import numpy as np

from oncorigin.models.guards.decoys import Decoys
from oncorigin.models.networks.base import Fixed, Network, Targets, Training
from oncorigin.models.networks.facts import Arrays, Facts, FactWidths, split_columns
from oncorigin.models.networks.layers import Ensemble, EnsembleShape

SUMMARIES = ("classes", "spectrum", "indels", "doublets", "allele_fractions")  # blocks that are read as shares
REGIONAL = ("bins", "gene_bins")  # read through each type's regional profile; any other block is read column by column
_HIDDEN = {"contexts": 0.15, "consequences": 0.2, "allele_fractions": 0.3, "rate": 0.5}
_DECOYS = Decoys(artefacts=0.05, made_up=0.03, soiled=0.1)
_DILUTED_SHARE = 0.3
_GENE_DROPOUT = 0.15
_SPECTRUM_JITTER = 0.2
_MOST_MIXED = 0.4
_RAREST_INDELS = 0.001  # the least share of the training indels that a class must have to be read
_SURELY_AN_INDEL = 50  # a tumour with as many SNVs nearly always has one


class CodingShape(EnsembleShape):
    blocks: list[tuple[str, int]]  # each one's name and width, in the layout's order
    facts: FactWidths
    extra_outputs: int  # after the types; they end in `DECOY_OUTPUTS`
    read: int  # how many of the columns of genes, hotspots and the like the network reads
    levels: int  # of smoothing in the regional profiles
    sources: int


def listed_columns(blocks: Arrays) -> jax.Array:
    """The columns that can be read one by one, and then each gene's sum over its three kinds of change."""
    genes = blocks["coding"].reshape(*blocks["coding"].shape[:-1], -1, 3).sum(axis=-1)
    return jnp.concatenate([*(blocks[name] for name in blocks if name not in SUMMARIES + REGIONAL), genes], axis=-1)


class CodingNetwork(Network):
    """One ensemble for any assay and caller.

    A row has the blocks; then, if `consequences` is one, whether the sample's file gave any; and then the facts.
    """

    uses_rate = True

    def __init__(self, shape: CodingShape, rng: np.random.Generator) -> None:
        self.blocks = tuple((name, width) for name, width in shape["blocks"])
        widths, types = dict(self.blocks), shape["types"]
        outputs = types + shape["extra_outputs"]
        self.width, self.levels = sum(widths.values()), shape["levels"]
        self.facts_start = self.width + ("consequences" in widths)
        self.facts = Facts(shape["facts"], types)
        self.average = Fixed(np.zeros(self.width, np.float32))  # each column's share of its block
        self.typical = Fixed(np.zeros(1, np.float32))  # the mean log burden
        self.read = Fixed(np.zeros(shape["read"], np.float32))  # places among `listed_columns`
        self.is_consequence = Fixed(np.zeros(shape["read"], np.float32))
        self.by_chance = Fixed(np.zeros(shape["read"], np.float32))  # the counts of one false call
        regional = sum(widths.get(name, 0) for name in REGIONAL)
        self.profiles = Fixed(np.zeros((regional, self.levels * types), np.float32))
        rows = jax.ShapeDtypeStruct((1, self.facts_start + sum(width for _, width in self.facts.widths)), np.float32)
        encoded = jax.eval_shape(self.encode, rows, np.ones(1, np.float32))
        optional = jax.eval_shape(self.blanks, encoded)[0].shape[1]
        # What a row's source, and each of its blanks, would add to the log odds of each output: see `vary`.
        self.source_odds = Fixed(np.zeros((shape["sources"], outputs), np.float32))
        self.blank_odds = Fixed(np.zeros((shape["sources"], optional, 2, outputs), np.float32))
        self.ensemble = Ensemble(jax.eval_shape(self._inputs, encoded, None).shape[1], outputs, shape, rng)

    def encode(self, rows: jax.Array, rate: jax.Array, held_out: jax.Array | None = None) -> Arrays:
        """`held_out` has profiles without each fold's donors. Row i of a training step is of fold i % folds."""
        blocks = split_columns(self.blocks, rows)
        encoded = {name: blocks[name] for name in SUMMARIES if name in blocks}
        # Callers differ in how they write rare kinds of indel, and training cannot show what one means.
        encoded["indels"] *= split_columns(self.blocks, self.average[...])["indels"] >= _RAREST_INDELS
        encoded["genes"] = listed_columns(blocks)[..., self.read[...].astype(int)]
        for name in blocks.keys() & REGIONAL:
            profiles = self.profiles[...][None] if held_out is None else held_out
            by_fold = blocks[name].reshape(-1, *profiles.shape[:2])
            encoded["ratios"] = jnp.einsum("rkb,kbc->rkc", by_fold, profiles).reshape(*rate.shape, -1)
        encoded |= {"has_consequences": rows[..., self.width : self.facts_start], "rate": rate[..., None]}
        return encoded | self.facts.encode(rows[..., self.facts_start :])

    def blanks(self, encoded: Arrays) -> tuple[jax.Array, jax.Array]:
        """For each optional field: (rows, fields, 2) of whether a row has it and whether it lacks it, which are both
        false where there is no telling; and (fields,) of the share of the rows in which `vary` hides it.
        """
        size = encoded.get("classes", encoded["spectrum"]).sum(axis=1)
        fields = [
            (encoded["spectrum"].any(axis=1), size > 0, _HIDDEN["contexts"] * ("classes" in encoded)),
            (encoded["indels"].any(axis=1), size >= _SURELY_AN_INDEL, 0.0),
            (encoded["has_consequences"].any(axis=1), size > 0, _HIDDEN["consequences"]),
            *((known, jnp.ones_like(known), share) for known, share in self.facts.known(encoded)),
        ]
        if "allele_fractions" in encoded:
            fields.append((encoded["allele_fractions"].any(axis=1), size > 0, _HIDDEN["allele_fractions"]))
        known, telling, hidden = (jnp.stack(column, axis=-1) for column in zip(*fields, strict=True))
        return jnp.stack([known & telling, ~known & telling], axis=-1), hidden

    def _hide(self, encoded: Arrays, training: Training) -> Arrays:
        rows = len(encoded["rate"])
        kept = {name: training.fork(at).uniform((rows, 1)) >= share for at, (name, share) in enumerate(_HIDDEN.items())}
        varied = self.facts.hide(encoded, training.fork(10))
        if "classes" in encoded:
            varied["spectrum"] *= kept["contexts"]
        varied["has_consequences"] *= kept["consequences"]
        varied["genes"] *= kept["consequences"] | (self.is_consequence[...] == 0)
        if "allele_fractions" in encoded:
            varied["allele_fractions"] = kept["allele_fractions"] * _diluted(
                varied["allele_fractions"], training.fork(11)
            )
        # A sample of unknown rate is far more often whole than thinned.
        varied["rate"] *= training.fork(12).uniform((rows, 1)) >= _HIDDEN["rate"] * jnp.sqrt(encoded["rate"])
        return varied

    def vary(self, encoded: Arrays, targets: Targets, training: Training) -> tuple[Arrays, Targets]:
        """Add decoys, hide optional fields, and mix each row with a little of the one before it (mixup).

        Hiding alone would leave a blank pointing to the types that have it most often. So the loss is given what
        a row's source and blanks say about its type, as log odds; the network gains nothing by learning that.
        """
        counts = {name: values for name, values in encoded.items() if name in (*SUMMARIES, "genes", "ratios")}
        by_chance = {"genes": self.by_chance[...], **{name: 0 * counts[name][0] for name in ("indels", "doublets")}}
        counts, targets = _DECOYS.disguise(counts, targets, training.fork(2), by_chance)
        varied = self._hide(encoded | counts, training.fork(0))
        blanks = self.blanks(varied)[0].astype(jnp.float32)
        odds = self.source_odds[targets.group] + jnp.einsum("rfs,rfso->ro", blanks, self.blank_odds[targets.group])
        mixed = _MOST_MIXED * training.fork(1).uniform((len(odds),)) ** 2
        both = jax.tree.map(lambda column: jnp.concatenate([column, jnp.roll(column, 1, axis=0)]), targets)
        weight = 2 * both.weight * jnp.concatenate([1 - mixed, mixed])
        return varied | {"odds": odds, "mixed": mixed[:, None]}, both._replace(weight=weight)

    def loss(self, logits: jax.Array, targets: Targets) -> jax.Array:
        """`targets` has each row's own, and then those of the rows that were mixed in."""
        return super().loss(jnp.tile(logits, (1, 2, 1)), targets)

    def _inputs(self, encoded: Arrays, training: Training | None) -> jax.Array:
        """The constants bring each input to about unit scale."""
        classes, indels, rate = encoded.get("classes", encoded["spectrum"]), encoded["indels"], encoded["rate"]
        snvs, indel_count = classes.sum(-1, keepdims=True), indels.sum(-1, keepdims=True)
        size, is_told = snvs + indel_count, rate > 0
        log_rate = jnp.log(jnp.where(is_told, rate, 1))
        # In a tumour with many variants, most genes are hit by chance.
        genes = jnp.log1p(encoded["genes"]) / jnp.sqrt(1 + size / (10 + jnp.exp(self.typical[...]).clip(max=90)))
        inputs = [
            6 * (jnp.sqrt((classes + 0.5) / (snvs + 3)) - 0.4),
            0.4 * jnp.log1p(classes),
            (jnp.log1p(snvs) - self.typical[...]) / 1.5,
            is_told * (jnp.log1p(snvs) - log_rate - self.typical[...]) / 1.5,
            log_rate,
            is_told,
            jnp.log1p(indels),
            jnp.log((indel_count + 0.5) / (snvs + 10)) + 2.5,
            5 * jnp.sqrt((indels + 0.01) / (size + 5)),
            jnp.log1p(encoded["doublets"]),
            training.fork(100).drop(genes, _GENE_DROPOUT) if training else genes,
            encoded["has_consequences"],
            *self.facts.inputs(encoded, training and training.fork(101)),
        ]
        if "classes" in encoded:
            inputs += _spectrum_inputs(
                encoded["spectrum"], split_columns(self.blocks, self.average[...])["spectrum"], training
            )
        if "allele_fractions" in encoded:
            counts = encoded["allele_fractions"]
            inputs += [2 * counts / (counts.sum(-1, keepdims=True) + 0.5), jnp.tanh(2 * counts[:, ::-1].cumsum(axis=1))]
        if "ratios" in encoded:
            ratios = encoded["ratios"].reshape(len(size), self.levels, -1)
            ratios = (ratios - ratios.mean(-1, keepdims=True)).reshape(len(size), -1)
            inputs.append(jnp.arcsinh(2 * ratios / jnp.sqrt(size + 4)))
        return jnp.concatenate(inputs, -1)

    def head(self, projected: Arrays, training: Training | None = None) -> jax.Array:
        inputs = self._inputs(projected, training)
        if not training:
            return self.ensemble(inputs, None)
        # Odds are mixed as the targets are. Mixing their logs would teach the network that a blank means the opposite.
        pair = inputs, jnp.exp(projected["odds"])
        inputs, odds = (own + projected["mixed"] * (jnp.roll(own, 1, axis=0) - own) for own in pair)
        return self.ensemble(inputs, training) + jnp.log(odds + 1e-12)

    def baseline(self, rows: jax.Array) -> jax.Array:
        """The average tumour with as many variants, and none in a gene."""
        average = split_columns(self.blocks, self.average[...])
        blocks = [
            counts.sum(-1, keepdims=True) * average[name] * (name in SUMMARIES + REGIONAL and name != "doublets")
            for name, counts in split_columns(self.blocks, rows).items()
        ]
        return jnp.concatenate(
            [*blocks, rows[..., self.width : self.facts_start], self.facts.baseline(rows[..., self.facts_start :])], -1
        )


def _spectrum_inputs(spectrum: jax.Array, expected: jax.Array, training: Training | None) -> list[jax.Array]:
    """All are zero for a sample without contexts."""
    if training:
        spectrum *= jnp.exp(_SPECTRUM_JITTER * (2 * training.fork(102).uniform(spectrum.shape) - 1))
    count = spectrum.sum(-1, keepdims=True)
    return [
        15 * (jnp.sqrt((spectrum + 10 * expected) / (count + 10)) - jnp.sqrt(expected)),
        0.7 * jnp.log((spectrum + 1) / (count * expected + 1)),
        0.5 * (spectrum - count * expected) / jnp.sqrt(expected * (count + 10 + count**2 / 150)),
        count > 0,
    ]


def _diluted(histogram: jax.Array, training: Training) -> jax.Array:
    """Move some rows' allele fractions down by several bins, as in plasma or an impure sample."""
    rows, bins = histogram.shape
    steps = (training.fork(0).uniform((rows, 1)) * bins).astype(int) * (training.uniform((rows, 1)) < _DILUTED_SHARE)
    return jnp.einsum("rb,rbc->rc", histogram, jax.nn.one_hot((jnp.arange(bins) - steps).clip(0), bins))
