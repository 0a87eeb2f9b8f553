"""The default recipe for bins, spectrum and genes."""

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.layout import Layout
from oncorigin.models.covariates import read_covariates
from oncorigin.models.guards.kinds import DECOY_OUTPUTS
from oncorigin.models.networks.mutations import MutationNetwork, MutationShape
from oncorigin.models.recipes.default import DefaultRecipe, ensemble_members
from oncorigin.models.recipes.profiles import capped_sums, log_ratios, most_telling, with_hotspots
from oncorigin.models.training.setup import Hyperparameters, TrainingSetup
from oncorigin.models.training.splits import TRAIN, Split, folds_of

_HYPERPARAMETERS = Hyperparameters(3e-3, dropout=(0.2,), weight_decay=0.2, cosine=True)
_LEVELS = ((0, 10), (0, 100), (2, 30), (10, 100))  # of the regional profiles: see `log_ratios`
_FOLD_BYTES = 256 << 20
_HOTSPOT_DONORS = 4
_MOST_HOTSPOTS = 300
_MOST_GENES = 1000


def _fold_count(layout: Layout, types: int, donors: int) -> int:
    """A power of two, so that it divides the batch, and few enough that every fold's profiles fit in memory."""
    if not layout.bins:
        return 1
    room = max(_FOLD_BYTES // (4 * len(_LEVELS) * types * layout.bins + 1), 2)
    return max(folds for folds in (1, 2, 4, 8, 16) if folds <= min(donors, room))


def _set_averages(network: MutationNetwork, layout: Layout, by_type: Floats) -> None:
    """Give the network what it takes from the summed counts of each type's whole tumours."""
    spectrum = layout.spans["spectrum"]
    by_type[:, spectrum] += 0.1
    totals = by_type[:, spectrum].sum(axis=1)
    network.background.set_value((by_type / totals[:, None]).mean(axis=0))
    genes = most_telling(by_type[:, spectrum.stop :], totals, _MOST_GENES)
    network.read_genes.set_value(genes.astype(np.float32))
    if layout.bins:
        network.profiles.set_value(log_ratios(by_type[:, : layout.bins], _LEVELS))


def _in_the_networks_order(cohort: MutationCohort, threads: int | None) -> MutationCohort:
    """The network reads any bins first, then the spectrum, and all other columns as it reads genes."""
    if not cohort.layout.channels:
        raise InputError(
            "the default recipe needs the block `spectrum`; add it, or use --recipe paper or a network of your own"
        )
    first = {"bins": 0, "spectrum": 1}
    return cohort.with_blocks(sorted(cohort.layout.blocks, key=lambda block: first.get(block.name, 2)), threads)


def mutation_setup(
    recipe: DefaultRecipe, cohort: MutationCohort, split: Split, seed: int, threads: int | None
) -> TrainingSetup:
    rows, types = split.rows(TRAIN), len(split.types)
    cohort = _in_the_networks_order(cohort, threads)
    if (layout := with_hotspots(cohort, rows, _HOTSPOT_DONORS, _MOST_HOTSPOTS)) != cohort.layout:
        cohort = cohort.recount(layout, threads)
    columns, covariates = read_covariates(cohort, recipe.covariates)
    genes = layout.width - layout.bins - layout.channels
    shape = MutationShape(
        network="mutations",
        bins=layout.bins,
        channels=layout.channels,
        genes=genes,
        read_genes=min(genes, _MOST_GENES),
        levels=len(_LEVELS) if layout.bins else 0,
        covariates=len(columns),
        types=types,
        extra_outputs=len(DECOY_OUTPUTS),
        members=ensemble_members(layout.width),
        layers=2,
        units=256,
    )
    network = MutationNetwork(shape, np.random.default_rng(seed))

    fold_count = _fold_count(layout, types, len(set(cohort.donors[rows])))
    folds, typed = folds_of(cohort, rows, fold_count, seed), split.labels[rows] >= 0
    fold_and_type = (folds * types + split.labels[rows])[typed]
    sums = capped_sums(cohort, rows[typed], fold_and_type, fold_count * types, threads).reshape(fold_count, types, -1)
    _set_averages(network, layout, sums.sum(axis=0))
    network.typical.set_value(np.log(cohort.sizes[rows].clip(1)).mean(keepdims=True).astype(np.float32))
    if network.covariates:
        network.covariates.fit(covariates[rows])

    groups = [rows[folds == fold] for fold in range(fold_count)]
    setup = recipe.setup_for(network, shape, _HYPERPARAMETERS, cohort, split, seed, most_steps=4000, groups=groups)
    setup.extra_outputs = DECOY_OUTPUTS
    if layout.bins:  # a tumour would look too much like a profile that it is part of
        bins = sums[..., : layout.bins]
        setup.held_out = np.stack([log_ratios((bins.sum(axis=0) - fold).clip(0), _LEVELS) for fold in bins])
    return setup
