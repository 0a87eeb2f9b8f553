"""A user's own network on the default recipe's draws."""

from dataclasses import dataclass, replace

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.covariates import read_covariates
from oncorigin.models.details import Json
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.networks.own import OWN, Constructor, OwnShape, build_own_network
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.training.setup import Hyperparameters, TrainingSetup
from oncorigin.models.training.splits import TRAIN, Split

_HYPERPARAMETERS = Hyperparameters(3e-3, weight_decay=0.05, cosine=True)


@dataclass(frozen=True)
class OwnRecipe:
    """The network reads every feature of the cohort, as it is."""

    constructor: Constructor
    draws: DefaultRecipe

    name = OWN

    def settings(self) -> Json:
        return self.draws.settings()

    def setup(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> TrainingSetup:
        rows = split.rows(TRAIN)
        columns, covariates = read_covariates(cohort, self.draws.covariates)
        shape = OwnShape(network=OWN, features=cohort.layout.width + len(columns), types=len(split.types))
        network = build_own_network(self.constructor, shape, seed)
        known = np.sum(~np.isnan(covariates[rows]), axis=0)
        means = np.nansum(covariates[rows], axis=0) / known.clip(1)
        neutral = MODALITIES[cohort.kind].neutral_row(cohort, rows, threads)
        network.neutral.set_value(np.concatenate([neutral, means], dtype=np.float32))
        setup = self.draws.setup_for(network, shape, _HYPERPARAMETERS, cohort, split, seed, most_steps=4000)
        return replace(setup, checks=10, half_size_weights=False, constructor=self.constructor)
