"""The default recipe for beta values."""

import numpy as np

from oncorigin.engine.cohorts.methylation import MethylationCohort
from oncorigin.engine.methylation.selection import compare_tissues
from oncorigin.models.covariates import read_covariates
from oncorigin.models.guards.kinds import UNKNOWN_TISSUE
from oncorigin.models.networks.methylation import MethylationNetwork, MethylationShape
from oncorigin.models.recipes.default import FEW_FEATURES, DefaultRecipe, ensemble_members
from oncorigin.models.training.setup import Hyperparameters, TrainingSetup
from oncorigin.models.training.splits import TRAIN, Split

_MOST_PROBES = 2000
_HYPERPARAMETERS = Hyperparameters(3e-3, dropout=(0.15,), weight_decay=0.1, cosine=True)


def methylation_setup(
    recipe: DefaultRecipe, cohort: MethylationCohort, split: Split, seed: int, threads: int | None
) -> TrainingSetup:
    rows = split.typed_rows(TRAIN)
    statistics = compare_tissues(cohort.betas, rows, split.labels[rows], threads)
    kept = statistics.best_markers(_MOST_PROBES)
    cohort, few = cohort.with_probes(kept), len(kept) <= FEW_FEATURES
    columns, covariates = read_covariates(cohort, recipe.covariates)
    shape = MethylationShape(
        network="methylation",
        features=len(kept),
        curves=4 if few else 0,
        guarded=True,
        covariates=len(columns),
        types=len(split.types),
        members=ensemble_members(len(kept)),
        layers=2,
        units=256,
    )
    network = MethylationNetwork(shape, np.random.default_rng(seed))
    network.mean.set_value(statistics.mean[kept].astype(np.float32))
    if network.covariates:
        network.covariates.fit(covariates[rows])
    setup = recipe.setup_for(network, shape, _HYPERPARAMETERS, cohort, split, seed, most_steps=8000 if few else 3000)
    setup.extra_outputs = (UNKNOWN_TISSUE,)
    return setup
