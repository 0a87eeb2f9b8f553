"""What a recipe hands to the trainer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
import optax
import pyarrow as pa

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.steps import NO_STEPS, Steps
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.plans import Plan
from oncorigin.engine.sampling.stream import Draws
from oncorigin.models.covariates import aligned_covariates, read_covariates
from oncorigin.models.details import Json
from oncorigin.models.networks.base import Network, Targets
from oncorigin.models.networks.own import Constructor
from oncorigin.models.training.splits import Split

_WARM_UP_SHARE = 0.03


class Hyperparameters(NamedTuple):
    """The continuous settings. They reach the compiled step as arrays, so a search over them compiles nothing."""

    learning_rate: float
    l2: tuple[float, ...] = (0.0,)  # for each stack of the network
    dropout: tuple[float, ...] = (0.0,)
    weight_decay: float = 0.0
    decay: float = 1.0  # of the learning rate, every 1,000 steps
    cosine: bool = False  # a warm-up, then a cosine down to zero


# Makes the optimiser from the hyperparameters and the number of steps. Equal ones share a compiled step.
type OptimizerFactory = Callable[[Hyperparameters, jax.Array], optax.GradientTransformation]


def scheduled_adamw(settings: Hyperparameters, steps: jax.Array) -> optax.GradientTransformation:
    def learning_rate(step: jax.Array) -> jax.Array:
        warm_up = jnp.minimum((step + 1) / (_WARM_UP_SHARE * steps), 1)
        cosine = warm_up * (1 + jnp.cos(jnp.pi * step / steps)) / 2
        return settings.learning_rate * settings.decay ** (step // 1000) * jnp.where(settings.cosine, cosine, 1)

    return optax.adamw(learning_rate, weight_decay=settings.weight_decay)


@dataclass(frozen=True)
class GivenOptimizer:
    """An `OptimizerFactory` for an optimiser that is already made."""

    optimizer: optax.GradientTransformation

    def __call__(self, settings: Hyperparameters, steps: jax.Array) -> optax.GradientTransformation:
        return self.optimizer


@dataclass
class TrainingSetup:
    """Everything that a recipe decides.

    The network learns from the draws `plan` of `training_cohort`, which may be of the recipe's own making. It is
    validated and calibrated on `cohort`. Both are in the network's layout.
    """

    cohort: Cohort  # the user's samples, in their order
    network: Network
    shape: Mapping[str, object]  # what builds the network again: see networks/catalogue.py
    hyperparameters: Hyperparameters
    plan: Plan
    batch_size: int
    steps: int
    validation: Plan
    calibration_rates: tuple[float, ...]
    checks: int = 10  # of the validation accuracy, in the whole run
    optimizer: OptimizerFactory = scheduled_adamw
    noise_spectrum: NoiseSpectrum = "flat"
    training_cohort: Cohort | None = None  # by default, `cohort`
    targets: Targets | None = None  # of each sample of the training cohort; by default, the split's
    covariates: tuple[str, ...] = ()  # the names of those that follow the counts in a row
    training_covariates: Floats | None = None  # by default, the training cohort's own
    covariate_columns: list[str] | None = None  # by default, those that `cohort` has for these names
    draw_steps: Steps = NO_STEPS  # besides thinning and false calls; in training, validation and calibration
    extra_outputs: tuple[str, ...] = ()  # the names of the network's outputs after the types
    held_out: np.ndarray | None = None  # (folds, ...), for `Network.encode`; row i of the plan is of fold i % folds
    tables: dict[str, pa.Table] = field(default_factory=dict)  # to store with the model
    half_size_weights: bool = False  # store the matrices as float16
    constructor: Constructor | None = None  # of a user's own module

    def read_covariates(self) -> tuple[list[str], Floats]:
        """Their columns, and their values for the user's samples."""
        if self.covariate_columns is None:
            return read_covariates(self.cohort, self.covariates)
        return self.covariate_columns, aligned_covariates(self.cohort, self.covariates, self.covariate_columns)

    def draws(self, plan: Plan, seed: int, threads: int | None) -> Draws:
        """Of the user's samples."""
        return self.cohort.draws(plan, seed, None, threads, self.noise_spectrum, steps=self.draw_steps)


class Recipe(Protocol):
    @property
    def name(self) -> str: ...

    def settings(self) -> Json:
        """All that sets this recipe apart from another of its name."""

    def setup(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> TrainingSetup: ...
