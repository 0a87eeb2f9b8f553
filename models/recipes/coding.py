"""The default recipe for exomes and panels, and for cohorts that mix them with each other or with genomes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import jax.numpy as jnp
import numpy as np

from oncorigin.engine.arrays import Floats, Integers, Texts
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.genome.assays import EXOME, GENOME, UNKNOWN
from oncorigin.engine.sampling.plans import RandomDraws
from oncorigin.models.covariates import COVERS, COVERS_PREFIX, read_covariates
from oncorigin.models.guards.kinds import DECOY_OUTPUTS
from oncorigin.models.modalities.base import spread_rates
from oncorigin.models.networks.base import Targets
from oncorigin.models.networks.coding import REGIONAL, CodingNetwork, CodingShape, listed_columns
from oncorigin.models.networks.facts import FactWidths, split_columns
from oncorigin.models.recipes.coding_blocks import (
    assay_kinds,
    chance_counts,
    coding_layout,
    gene_frequencies,
    type_shares,
    users_blocks,
)
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.odds import set_odds
from oncorigin.models.recipes.profiles import capped_sums, log_ratios
from oncorigin.models.recipes.views import View, assay_views, caller_views, joined_views
from oncorigin.models.training.setup import Hyperparameters, TrainingSetup
from oncorigin.models.training.splits import TRAIN, VALIDATION, Split, folds_of

_HYPERPARAMETERS = Hyperparameters(6e-3, dropout=(0.25,), cosine=True)
_FULL_DECAY_SAMPLES = 9000  # more samples than this need less weight decay
_LEVELS = ((0, 5), (2, 30))  # of the regional profiles: see `log_ratios`
_FOLDS = 8
_LEAST_COUNT = 4  # in the training samples, of a column that is read
_VALIDATION_ROWS = 6000


def _covariate_names(cohort: MutationCohort, asked: Sequence[str]) -> tuple[str, ...]:
    """In the order of `CodingNetwork`'s rows. Copy numbers and assays are read whenever the cohort has them."""
    numbers = [name for name in asked if name not in ("copy_number", "assay")]
    is_declared = any(assay.name != UNKNOWN for assay in cohort.assays)
    flag = ["known:consequences"] * ("consequences" in cohort.layout.spans)
    return (*flag, *numbers, "copy_number", *(("assay", COVERS) if is_declared else ()))


def _lowest_rate(sizes: Integers) -> float:
    """Draws that leave a typical tumour no variant teach nothing."""
    return float(np.clip(1 / max(np.median(sizes), 1), 0.02, 0.25))


@dataclass
class CodingRecipe:
    """The steps from a cohort to a `TrainingSetup`. `cohort` is in the layout that the network is to read."""

    recipe: DefaultRecipe
    cohort: MutationCohort
    split: Split
    kinds: Texts  # of each sample's assay
    seed: int
    threads: int | None
    most_read: int = 4000  # columns of genes, hotspots and the like
    lowest_rate: float | None = None  # of the training draws; by default, by the typical burden
    members: int = 4

    def views(self) -> list[View]:
        """In a layout that is cheap to count."""
        rows, layout = self.split.rows(TRAIN), self.cohort.layout
        training = self.cohort.with_blocks(["spectrum", *users_blocks(layout)]).subset(rows)
        return [*caller_views(training, self.kinds[rows]), *assay_views(training, self.kinds[rows])]

    def setup(self, views: Sequence[View], targets: Targets, guards: Sequence[str] = ()) -> TrainingSetup:
        """`targets` are those of the cohort's samples, over the types and then `guards`, with sources as groups."""
        cohort, rows = self.cohort, self.split.rows(TRAIN)
        targets = Targets.of(
            np.pad(targets.allowed, ((0, 0), (0, len(DECOY_OUTPUTS)))), group=np.asarray(targets.group)
        )
        training, names, repeats = joined_views(views)
        training, origin = training.recount(cohort.layout, self.threads), cohort.indices(names)
        covariate_names = _covariate_names(training, self.recipe.covariates)
        columns, covariates = read_covariates(training, covariate_names)
        sums = capped_sums(cohort, rows, np.zeros_like(rows), 1, self.threads)[0]
        network, shape = self._network(columns, sums, targets)
        network.facts.fit(covariates[:, network.facts_start - network.width :])

        donors = np.unique(origin)
        folds = np.zeros(len(cohort), np.int64)
        folds[donors] = folds_of(cohort, donors, count := self._fold_count(rows), self.seed)
        drawn = np.repeat(np.arange(len(training)), repeats)
        own_targets = Targets(*(column[origin] for column in targets))
        set_odds(network, training, covariates, own_targets, repeats, self.threads)

        lowest = self.lowest_rate or _lowest_rate(cohort.sizes[rows])
        rates = spread_rates(lowest, 1.5, round(1000 * lowest) + 40)
        noises = [0.0] * 152 + np.linspace(0, self.recipe.noise, 9)[1:].tolist()
        settings = _HYPERPARAMETERS._replace(weight_decay=min(1, _FULL_DECAY_SAMPLES / len(rows)))
        setup = self.recipe.setup_for(network, shape, settings, cohort, self.split, self.seed, most_steps=1)
        return replace(
            setup,
            plan=RandomDraws([drawn[folds[origin[drawn]] == fold] for fold in range(count)], rates, noises, self.seed),
            steps=self.recipe.steps or int(np.clip(len(rows) // 4, 400, 5000)),
            validation=RandomDraws([self.split.rows(VALIDATION)], rates, [0.0], self.seed, _VALIDATION_ROWS),
            calibration_rates=tuple(np.geomspace(lowest, 1, 6)),
            checks=3,
            training_cohort=training,
            targets=own_targets,
            covariates=covariate_names,
            training_covariates=covariates,
            extra_outputs=(*guards, *DECOY_OUTPUTS),
            held_out=self._set_profiles(network, folds, count),
        )

    def _regional(self) -> slice | None:
        return next((span for name, span in self.cohort.layout.spans.items() if name in REGIONAL), None)

    def _fold_count(self, rows: Integers) -> int:
        donors = len(set(self.cohort.donors[rows]))
        return max(count for count in (1, 2, 4, _FOLDS) if count <= donors) if self._regional() else 1

    def _network(self, columns: Sequence[str], sums: Floats, targets: Targets) -> tuple[CodingNetwork, CodingShape]:
        """`sums` has the training samples' counts."""
        layout, rows = self.cohort.layout, self.split.rows(TRAIN)
        blocks = [(name, span.stop - span.start) for name, span in layout.spans.items()]
        counts = split_columns(blocks, jnp.asarray(sums))
        listed = np.asarray(listed_columns(counts))
        read = np.sort(np.argsort(-listed, kind="stable")[: min(np.sum(listed >= _LEAST_COUNT), self.most_read)])
        covered = [column.removeprefix(COVERS_PREFIX) for column in columns if column.startswith(COVERS_PREFIX)]
        copy_number, assay = sum(column.startswith("copy_number:") for column in columns), len(covered) + bool(covered)
        numbers = len(columns) - copy_number - assay - ("consequences" in counts)
        shape = CodingShape(
            network="coding",
            blocks=blocks,
            facts=FactWidths(numbers=numbers, copy_number=copy_number, assay=assay),
            types=len(self.split.types),
            read=len(read),
            levels=len(_LEVELS) if self._regional() else 0,
            sources=int(targets.group.max()) + 1,
            extra_outputs=targets.allowed.shape[1] - len(self.split.types),
            members=self.members,
            layers=2,
            units=256,
        )
        network = CodingNetwork(shape, np.random.default_rng(self.seed))
        network.read.set_value(read.astype(np.float32))
        marked = {name: jnp.full_like(block, name == "consequences") for name, block in counts.items()}
        network.is_consequence.set_value(np.asarray(listed_columns(marked))[read])
        by_chance = split_columns(blocks, jnp.asarray(chance_counts(layout, self.kinds[rows])))
        network.by_chance.set_value(np.asarray(listed_columns(by_chance))[read])
        network.average.set_value(np.concatenate([(block + 0.1) / (block + 0.1).sum() for block in counts.values()]))
        network.typical.set_value(np.log1p(self.cohort.sizes[rows]).mean(keepdims=True).astype(np.float32))
        shares = type_shares(self.split)
        frequencies = gene_frequencies(self.cohort.variant_table, shares, covered) / (shares.sum(axis=0) + 5)
        network.facts.frequencies.set_value(frequencies.astype(np.float32))
        return network, shape

    def _set_profiles(self, network: CodingNetwork, folds: Integers, count: int) -> Floats | None:
        """From the widest samples. Returns the profiles without each fold's donors."""
        if (span := self._regional()) is None:
            return None
        rows, types = self.split.typed_rows(TRAIN), len(self.split.types)
        rows = rows[self.kinds[rows] == (GENOME if "bins" in self.cohort.layout.spans else EXOME)]
        sums = capped_sums(
            self.cohort, rows, folds[rows] * types + self.split.labels[rows], count * types, self.threads
        )
        sums = sums.reshape(count, types, -1)[..., span]
        network.profiles.set_value(log_ratios(sums.sum(axis=0), _LEVELS))
        return np.stack([log_ratios((sums.sum(axis=0) - fold).clip(0), _LEVELS) for fold in sums])


def coding_setup(
    recipe: DefaultRecipe, cohort: MutationCohort, split: Split, seed: int, threads: int | None
) -> TrainingSetup:
    kinds = assay_kinds(cohort)
    sources = np.unique(cohort.column_or("cohort", "") + "/" + kinds, return_inverse=True)[1]
    cohort = cohort.recount(coding_layout(cohort, split, kinds), threads)
    coding = CodingRecipe(recipe, cohort, split, kinds, seed, threads)
    return coding.setup(coding.views(), Targets.of(split.allowed, group=sources))
