"""The guards' examples, made inside a training step out of the step's own rows."""

from dataclasses import astuple, dataclass
from itertools import accumulate, pairwise

import jax
import jax.numpy as jnp

from oncorigin.models.guards.artefacts import artefact_spectra
from oncorigin.models.guards.kinds import ARTEFACTS, DECOY_OUTPUTS, UNKNOWN_TISSUE
from oncorigin.models.networks.base import Targets, Training

type Blocks = dict[str, jax.Array]  # each (rows, columns), and additive: two samples' sum is their pool

SPECTRUM, CLASSES = "spectrum", "classes"
_NOISE_SIZES = (15, 20_000)
_MOST_ADDED = 1.5  # false calls for each of the tumour's own
_TELLING_SIZE = 300  # with far fewer SNVs a made-up tumour cannot be told from a real one, and would only blur them
_TELLING_PROBES = 15
_MADE_UP_BETAS = 0.12  # of a step's rows


def _normal(training: Training, shape: tuple[int, ...]) -> jax.Array:
    return jax.scipy.special.ndtri(training.uniform(shape).clip(1e-6, 1 - 1e-6))


def _rounded(values: jax.Array, training: Training) -> jax.Array:
    """Up or down at random, so that the mean stays."""
    return jnp.floor(values + training.uniform(values.shape))


def _poisson(mean: jax.Array, training: Training) -> jax.Array:
    """Exact for small means and normal for large ones: JAX's own sampler would cost more than the step."""
    chance, term = training.uniform(mean.shape), jnp.exp(-mean)
    below, small = term, jnp.zeros_like(mean)
    for count in range(1, 14):
        small += chance > below
        term = term * mean / count
        below = below + term
    large = jnp.round(mean + jnp.sqrt(mean) * _normal(training, mean.shape)).clip(0)
    return jnp.where(mean < 5, small, large)


def _by_class(spectrum: jax.Array) -> jax.Array:
    return spectrum.reshape(len(spectrum), 6, -1).sum(-1)


def _sizes(blocks: Blocks) -> jax.Array:
    return blocks.get(CLASSES, blocks[SPECTRUM]).sum(-1, keepdims=True)


def _false_calls(rows: Blocks, average: Blocks, sizes: jax.Array, training: Training) -> Blocks:
    """Blocks of `sizes` false calls to go with these rows. `average` has each block's counts for one SNV."""
    bank = jnp.asarray(artefact_spectra())
    shares = bank[(training.fork(0).uniform((len(sizes),)) * len(bank)).astype(int)]
    spectrum = _poisson(shares * sizes, training.fork(1))
    calls = {SPECTRUM: spectrum if rows[SPECTRUM].shape[1] == 96 else _by_class(spectrum)}
    if CLASSES in rows:  # a file without contexts has none for its false calls either
        has_contexts = rows[SPECTRUM].any(axis=-1, keepdims=True)
        calls = {SPECTRUM: calls[SPECTRUM] * has_contexts, CLASSES: _by_class(spectrum)}
    for branch, name in enumerate(sorted(rows.keys() - calls.keys()), 2):
        # False calls may or may not reach a block, so that an empty one does not give them away.
        reach = (2 * training.fork(branch).uniform(sizes.shape) - 0.8).clip(0)
        calls[name] = _rounded(average[name] * sizes * reach, training.fork(branch).fork(0))
    return calls


def _made_up(rows: Blocks, others: Blocks, training: Training) -> Blocks:
    """Tumours of no tissue: each row with parts of another tissue's, or with its spectrum bent."""
    count, own, other = len(rows[SPECTRUM]), rows[SPECTRUM], others[SPECTRUM]
    scale = (_sizes(rows) + 1) / (_sizes(others) + 1)
    swapped_classes = jnp.argsort(training.fork(0).uniform((count, 6))) < 3
    swapped = jnp.where(swapped_classes.repeat(own.shape[1] // 6, axis=1), other * scale, own)

    # The step from one tumour to another, taken from a third, leads to where a real tissue could lie.
    shares = (other + 1) / (other + 1).sum(-1, keepdims=True)
    shares = shares + 0.2 * shares.mean(axis=0)
    step = jnp.log(shares / jnp.roll(shares, 1, axis=0)) * (0.25 + 0.35 * training.fork(1).uniform((count, 1)))
    flanks = ((1, 1), (4, 1), (1, 4)) if own.shape[1] == 96 else ((1, 1),)
    warp = sum(0.25 * _normal(training.fork(2).fork(at), (count, 6, *shape)) for at, shape in enumerate(flanks))

    way = training.fork(3).uniform((count, 1))
    bent = own * jnp.exp(jnp.where(way < 0.7, step, jnp.reshape(warp, own.shape)))
    bent *= own.sum(-1, keepdims=True) / (bent.sum(-1, keepdims=True) + 1e-6)
    made = {SPECTRUM: _rounded(jnp.where(way < 0.3, swapped, bent), training.fork(4))}
    if CLASSES in rows:
        made[CLASSES] = (rows[CLASSES] + _by_class(made[SPECTRUM] - own)).clip(0)
    for branch, name in enumerate(sorted(rows.keys() - made.keys()), 5):
        made[name] = jnp.where(training.fork(branch).uniform((count, 1)) < 0.6, others[name], rows[name])
    return made


def _partners(apart: jax.Array, labels: jax.Array, span: slice, training: Training) -> tuple[jax.Array, jax.Array]:
    """For each row of `span`, a row that is not far `apart` and has another label; and whether there is one."""
    differs = labels[span, None] != labels
    return jnp.argmin(jnp.where(differs, apart + training.uniform(differs.shape), jnp.inf), axis=1), differs.any(axis=1)


def _relabelled(targets: Targets, span: slice, changed: jax.Array | bool, guard: str) -> Targets:
    rows, outputs = targets.allowed.shape
    output = outputs - len(DECOY_OUTPUTS) + DECOY_OUTPUTS.index(guard)
    chosen = jnp.zeros(rows, bool).at[span].set(changed)
    return targets._replace(
        allowed=jnp.where(chosen[:, None], jnp.arange(outputs) == output, targets.allowed),
        weight=jnp.where(chosen, 1, targets.weight),
        label=jnp.where(chosen, output, targets.label),
    )


@dataclass(frozen=True)
class Decoys:
    """The shares of a step's rows that become each kind of example. The network's outputs end in `DECOY_OUTPUTS`."""

    artefacts: float = 0.06  # false calls alone
    made_up: float = 0.11
    soiled: float = 0.14  # tumours with false calls added, which keep their labels

    def disguise(
        self, blocks: Blocks, targets: Targets, training: Training, by_chance: Blocks | None = None
    ) -> tuple[Blocks, Targets]:
        """Change the first rows of a step, and their targets.

        Args:
            blocks: Counts, or anything linear in them, as (rows, columns). There must be a `spectrum` of 6 or 96
                channels, and `classes` may stand beside it.
            targets: Of the same rows.
            training: The source of randomness.
            by_chance: For some blocks, the counts of one false call; by default, those of the rows' average SNV.
        """
        labels, sizes = jnp.asarray(targets.label), _sizes(blocks)
        ends = accumulate((round(share * len(labels)) for share in astuple(self)), initial=0)
        noise_rows, made_rows, soiled_rows = (slice(*pair) for pair in pairwise(ends))
        average = {name: values.sum(axis=0) / (sizes.sum() + 1) for name, values in blocks.items()} | (by_chance or {})

        def cut(rows: slice | jax.Array) -> Blocks:
            return {name: values[rows] for name, values in blocks.items()}

        fewest, most = _NOISE_SIZES
        amounts = fewest * (most / fewest) ** training.fork(0).uniform(sizes[noise_rows].shape)
        noise = _false_calls(cut(noise_rows), average, amounts, training.fork(1))

        apart = jnp.abs(jnp.log1p(sizes[made_rows]) - jnp.log1p(sizes.T))
        partners, telling = _partners(apart, labels, made_rows, training.fork(2))
        telling &= training.fork(3).uniform(telling.shape) * _TELLING_SIZE < sizes[made_rows, 0]
        made = _made_up(cut(made_rows), cut(partners), training.fork(4))

        amounts = sizes[soiled_rows] * _MOST_ADDED * training.fork(5).uniform(sizes[soiled_rows].shape)
        added = _false_calls(cut(soiled_rows), average, amounts, training.fork(6))

        def assembled(name: str, own: jax.Array) -> jax.Array:
            made_or_own = jnp.where(telling[:, None], made[name], own[made_rows])
            return jnp.concatenate([noise[name], made_or_own, own[soiled_rows] + added[name], own[soiled_rows.stop :]])

        targets = _relabelled(_relabelled(targets, noise_rows, True, ARTEFACTS), made_rows, telling, UNKNOWN_TISSUE)
        return {name: assembled(name, own) for name, own in blocks.items()}, targets


def made_up_betas(
    betas: jax.Array, present: jax.Array, targets: Targets, training: Training
) -> tuple[jax.Array, Targets]:
    """Give a step's first rows a third to a half of another tissue's betas, and the last output as their target."""
    labels, span = jnp.asarray(targets.label), slice(round(_MADE_UP_BETAS * len(betas)))
    missing_there = present[span] @ (1 - present.T) / betas.shape[1]
    partners, telling = _partners(10 * missing_there, labels, span, training.fork(0))
    shared = present[span] * present[partners]
    telling &= (shared.sum(axis=1) >= _TELLING_PROBES) & (shared.sum(axis=1) >= 0.8 * present[span].sum(axis=1))
    share = 1 / 3 + training.fork(1).uniform((len(partners), 1)) / 6
    taken = (training.fork(2).uniform(shared.shape) < share * shared) & telling[:, None]
    changed = betas.at[span].set(jnp.where(taken, betas[partners], betas[span]))
    return changed, _relabelled(targets, span, telling, UNKNOWN_TISSUE)
