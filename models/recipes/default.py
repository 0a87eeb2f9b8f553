"""The default recipe: one model for every sparsity, with no search.

Its settings were chosen on the validation samples of one split of each public cohort. Each modality completes it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.sampling.noise import SPECTRA, NoiseSpectrum
from oncorigin.engine.sampling.plans import RandomDraws
from oncorigin.models.details import Json
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.modalities.base import spread_rates
from oncorigin.models.networks.base import Network
from oncorigin.models.training.setup import Hyperparameters, TrainingSetup
from oncorigin.models.training.splits import TRAIN, VALIDATION, Split

FEW_FEATURES = 200  # up to here, a step is cheap enough for a larger ensemble
_BATCH_SIZE = 256
_VALIDATION_ROWS = 6000


def ensemble_members(features: int) -> int:
    return 8 if features <= FEW_FEATURES else 4


@dataclass(frozen=True)
class DefaultRecipe:
    steps: int | None = None
    noise: float = 0.5  # the most false calls in a draw; five draws in six have none
    noise_spectrum: NoiseSpectrum | None = None
    covariates: tuple[str, ...] = ()

    name = "default"

    def settings(self) -> Json:
        return asdict(self)

    def setup(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> TrainingSetup:
        return MODALITIES[cohort.kind].default_setup(self, cohort, split, seed, threads)

    def setup_for(
        self,
        network: Network,
        shape: Mapping[str, object],
        hyperparameters: Hyperparameters,
        cohort: Cohort,
        split: Split,
        seed: int,
        *,
        most_steps: int,
        groups: Sequence[Integers] = (),
    ) -> TrainingSetup:
        """Train `network` on endless draws at every sparsity. The rows of a step come from the `groups` in turn."""
        rows = split.rows(TRAIN)
        drawn = MODALITIES[cohort.kind].draw_range(cohort, rows, self.noise)
        validation_rates = spread_rates(drawn.lowest_rate, 1.5, 16)
        return TrainingSetup(
            cohort,
            network,
            shape,
            hyperparameters,
            plan=RandomDraws(groups or [rows], drawn.rates, drawn.noises, seed),
            batch_size=_BATCH_SIZE,
            steps=self.steps or int(np.clip(len(rows) * 3, 400, most_steps)),
            validation=RandomDraws([split.rows(VALIDATION)], validation_rates, [0.0], seed, _VALIDATION_ROWS),
            calibration_rates=tuple(np.geomspace(drawn.lowest_rate, 1, 8)),
            checks=5,
            noise_spectrum=SPECTRA["flat"] + SPECTRA["blood"] if self.noise_spectrum is None else self.noise_spectrum,
            covariates=self.covariates,
            half_size_weights=True,
        )
