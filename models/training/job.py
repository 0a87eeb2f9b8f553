"""One training job: from a cohort, a split and a recipe to a calibrated model."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import optax
import pyarrow as pa

from oncorigin.engine.arrays import Floats, to_table
from oncorigin.engine.cohorts.base import Cohort, as_cohort
from oncorigin.engine.cohorts.steps import NO_STEPS, Steps
from oncorigin.engine.errors import InputError
from oncorigin.engine.sampling.plans import Copies, rate_to_ppm
from oncorigin.engine.storage import folders
from oncorigin.models.details import Json, ModelDetails
from oncorigin.models.devices import choose_devices, local_device
from oncorigin.models.evaluation import metrics
from oncorigin.models.inference.calibration import Calibration
from oncorigin.models.inference.limits import Limits
from oncorigin.models.inference.scoring import Scored, Scorer, joined
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.model import Model
from oncorigin.models.networks.weights import set_weights, weights_of
from oncorigin.models.seen import seen_tables, with_earlier
from oncorigin.models.training.checkpoints import Checkpoints
from oncorigin.models.training.inputs import Unthinned
from oncorigin.models.training.setup import GivenOptimizer, Recipe, TrainingSetup
from oncorigin.models.training.splits import TRAIN, VALIDATION, Split
from oncorigin.models.training.trainer import Callback, Outcome, Trainer

_CALIBRATION_ROWS = 30_000
_CALIBRATION_VALUES = 100_000_000
_MOST_CALIBRATION_COPIES = 10


@dataclass(frozen=True)
class TrainingJob:
    """With one of our recipes and optimisers, it can be sent to another process."""

    cohort: Cohort
    split: Split
    recipe: Recipe
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    half_precision: bool = False
    optimizer: optax.GradientTransformation | None = None  # in place of the recipe's
    callbacks: Sequence[Callback] = ()
    patience: int | None = None
    draw_steps: Steps = NO_STEPS  # in place of the recipe's
    thins: bool = True  # False where a tumour fraction and a depth alone decide what a draw sees
    uncut: Cohort | None = None  # the same samples before they were cut to some targets
    source: Model | None = None  # that the recipe starts from

    @property
    def key(self) -> list[object]:
        """All that the result depends on, but for a user's own code."""
        recipe = self.recipe.name, self.recipe.settings()
        settings = self.seed, self.half_precision, self.patience, self._step_settings, self.thins
        return [self.cohort.fingerprint, self.split, recipe, settings]

    @property
    def _blood(self) -> Cohort | None:
        return None if self.draw_steps.blood is None else as_cohort(self.draw_steps.blood)

    @property
    def _step_settings(self) -> Json:
        steps = self.draw_steps
        plasma = {"tumour_fraction": steps.tumour_fractions, "depth": steps.depth, "min_reads": steps.fewest_reads}
        return (plasma if steps.depth else {}) | ({"blood": self._blood.fingerprint} if self._blood else {})

    def trainer(self, checkpoints: Checkpoints | None = None) -> Trainer:
        devices = choose_devices(self.device, self.threads)
        setup = self.recipe.setup(self.cohort, self.split, self.seed, self.threads)
        if self.optimizer is not None:
            setup.optimizer = GivenOptimizer(self.optimizer)
        if self.draw_steps:
            setup.draw_steps = self.draw_steps
        if not self.thins:
            setup.plan, setup.validation = Unthinned(setup.plan), Unthinned(setup.validation)
            setup.calibration_rates = (1.0,)
        return Trainer(
            setup,
            self.split.allowed,
            devices,
            self.seed,
            self.threads,
            self.half_precision,
            checkpoints or Checkpoints(),
            self.callbacks,
            self.patience,
        )

    def model(self, checkpoints: Checkpoints | None = None, notes: Json | None = None) -> Model:
        """Train and calibrate. `notes` are stored among the model's settings."""
        trainer = self.trainer(checkpoints)
        return self.calibrated_model(trainer.setup, trainer.fit(), notes)

    def calibrated_model(self, setup: TrainingSetup, outcome: Outcome, notes: Json | None = None) -> Model:
        """The model of a network that is already trained, by `Trainer` or in any other way."""
        cohort, split, modality = setup.cohort, self.split, MODALITIES[self.cohort.kind]
        weights = _storable_weights(setup, outcome)
        columns, covariates = setup.read_covariates()
        device = local_device(choose_devices(self.device, self.threads))
        hidden, told = self._validation_scores(
            setup, Scorer(outcome.network, cohort.layout, len(split.types), covariates, device)
        )
        typed = split.typed_rows(TRAIN)
        typical = modality.typical_rows(cohort, typed, split.labels[typed], len(split.types), self.threads)
        calibration = Calibration.fit(hidden, told, split.labels, cohort.donors, self.seed)
        limits = modality.fit_limits(
            self.cohort, cohort, split.rows(TRAIN), hidden.sizes, max(setup.calibration_rates), typical, self.threads
        )
        details = ModelDetails(
            kind=cohort.kind,
            layout=cohort.layout.to_json(),
            types=split.types,
            tissues=split.tissues,
            extra_outputs=list(setup.extra_outputs),
            covariates=list(setup.covariates),
            covariate_columns=columns,
            label_column=split.label_column,
            trained_on=np.bincount(split.labels[typed], minlength=len(split.types)).tolist(),
            shape=setup.shape,
            recipe=self.recipe.name,
            settings={
                **self.recipe.settings(),
                **self._step_settings,
                "steps": setup.steps,
                "best_step": outcome.step,
                **(notes or {}),
            },
            seed=self.seed,
            split=split.column,
            validation_accuracy=outcome.accuracy,
            calibration=asdict(calibration),
            limits=asdict(limits),
            reliability=self._reliability(setup, hidden, calibration, limits, typical),
        )
        tissues = np.where(np.array(split.tissues) == "", split.types, split.tissues)[split.allowed.argmax(axis=1)]
        tables = {
            "weights": folders.pack_arrays(weights),
            **self._donor_tables(cohort),
            "typical": to_table(mean=typical.astype(np.float16)),
            **modality.frequency_tables(cohort, split.rows(TRAIN), tissues[split.rows(TRAIN)]),
            **setup.tables,
        }
        if outcome.history:
            steps = np.arange(1, len(outcome.history["loss"]) + 1, dtype=np.int32)
            tables["history"] = to_table(step=steps, **outcome.history)
        model = Model(details, tables, constructor=setup.constructor)
        if setup.constructor:
            tables["trial"] = to_table(scores=model.trial_scores(model.network))
        return model

    def _donor_tables(self, matched: Cohort) -> dict[str, pa.Table]:
        tables = seen_tables([matched] if self.uncut is None else [matched, self.uncut], self.split.parts)
        if self.source:
            tables = with_earlier(tables, self.source.tables)
        if self._blood:
            tables["blood_donors"] = pa.table({"donor": sorted(set(self._blood.donors))})
        return tables

    def _validation_scores(self, setup: TrainingSetup, scorer: Scorer) -> tuple[Scored, Scored]:
        """Of draws at each rate that the model is calibrated for: with the rate hidden, and with it told."""
        cohort, rows = setup.cohort, self.split.typed_rows(VALIDATION)
        room = min(_CALIBRATION_ROWS, _CALIBRATION_VALUES // cohort.layout.width)
        copies = int(np.clip(room // (len(rows) * len(setup.calibration_rates)), 1, _MOST_CALIBRATION_COPIES))
        parts = []
        for rate in setup.calibration_rates:
            # Whole samples are scored once, and weigh as much as the rest.
            distinct = copies if rate < 1 or setup.draw_steps else 1
            draws = setup.draws(Copies(rows, rate_to_ppm(rate), distinct), self.seed, self.threads)
            parts += [scorer.score_twice(draws)] * (copies // distinct)
        hidden, told = map(joined, zip(*parts, strict=True))
        return hidden, told

    def _reliability(
        self, setup: TrainingSetup, hidden: Scored, calibration: Calibration, limits: Limits, typical: Floats
    ) -> list[metrics.SizeRow]:
        matched, probabilities = setup.cohort, calibration.probabilities(hidden)
        right = probabilities.argmax(axis=1) == self.split.labels[hidden.sample]
        unlike = MODALITIES[matched.kind].unlike_training(
            limits, self.cohort, matched, typical, self.threads, np.unique(hidden.sample)
        )
        doubts = dict(zip(setup.extra_outputs, hidden.extra.T, strict=True))
        called = limits.refusals(probabilities, hidden.sizes, unlike[hidden.sample], doubts) == ""
        return metrics.by_size(hidden.sizes, right, called, matched.donors[hidden.sample])


def _storable_weights(setup: TrainingSetup, outcome: Outcome) -> dict[str, np.ndarray]:
    """Any rounding is also done to the network, so that it is calibrated as it will be used."""
    weights = weights_of(outcome.network)
    if any(np.isnan(array).any() for array in weights.values()):
        raise InputError("training diverged: the weights are not finite; try a lower learning rate")
    if setup.half_size_weights:
        weights = {
            name: array.astype(np.float16) if array.ndim > 1 and array.dtype == np.float32 else array
            for name, array in weights.items()
        }
        set_weights(outcome.network, weights)
    return weights
