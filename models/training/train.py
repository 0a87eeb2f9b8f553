"""From a cohort to a calibrated model."""

from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import to_table
from oncorigin.engine.cohorts.base import Cohort, as_cohort, check_seed
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError, check_choice, check_whole
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.resume import resumable, work_folder
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.noise import NoiseSpectrum, spectrum_weights
from oncorigin.engine.sampling.plans import noise_to_ppm
from oncorigin.engine.storage import folders
from oncorigin.models.devices import choose_devices, is_first_host, join_hosts, local_device
from oncorigin.models.evaluation import metrics
from oncorigin.models.inference.calibration import Calibration
from oncorigin.models.inference.domain import Domain
from oncorigin.models.inference.scoring import joined, score_draws
from oncorigin.models.model import Model
from oncorigin.models.networks.layers import set_weights, weights_of
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.recipes.profiles import capped_sums
from oncorigin.models.training.checkpoints import Checkpoint
from oncorigin.models.training.splits import TRAIN, VALIDATION, Split, make_split
from oncorigin.models.training.trainer import Course, Outcome, Trainer

Recipe = DefaultRecipe | PaperRecipe
_CALIBRATION_ROWS, _CALIBRATION_VALUES, _MOST_CALIBRATION_COPIES = 30_000, 100_000_000, 10


@dataclass(frozen=True)
class Fit:
    """One training job. It can be sent to another process."""

    cohort: Cohort
    split: Split
    recipe: Recipe
    seed: int = 0
    device: str = "auto"
    threads: int | None = None
    half_precision: bool = False

    @property
    def key(self) -> list[Any]:
        """All that the result depends on."""
        return [self.cohort.fingerprint, self.split.parts, asdict(self.recipe), self.seed, self.half_precision]

    def trainer(self, checkpoint: Checkpoint | None = None) -> Trainer:
        devices = choose_devices(self.device, self.threads)
        course = self.recipe.course(self.cohort, self.split, self.seed, self.threads)
        return Trainer(
            course, self.split.labels, devices, self.seed, self.threads, self.half_precision, checkpoint or Checkpoint()
        )

    def model(self, checkpoint: Checkpoint | None = None, notes: dict[str, Any] | None = None) -> Model:
        trainer = self.trainer(checkpoint)
        outcome, course = trainer.fit(), trainer.course
        weights = weights_of(outcome.network)
        if not all(np.isfinite(array).all() for array in weights.values()):
            raise InputError("training diverged: the weights are not finite")
        if isinstance(self.recipe, DefaultRecipe):  # half the size on disk; rounded before calibration sees them
            weights = {name: array.astype(np.float16) if array.ndim > 1 else array for name, array in weights.items()}
            set_weights(outcome.network, weights)
        cohort, rows = course.cohort, self.split.rows(TRAIN)
        typical = _typical(cohort, rows, self.split, self.threads)
        details = {
            "kind": cohort.kind,
            "layout": cohort.layout.to_json(),
            "types": self.split.types,
            "trained_on": np.bincount(self.split.labels[rows]).tolist(),
            "shape": course.shape,
            "recipe": self.recipe.name,
            "settings": {**asdict(self.recipe), "steps": course.steps, "best_step": outcome.step, **(notes or {})},
            "seed": self.seed,
            "split": self.split.column,
            "validation_accuracy": outcome.accuracy,
            **self._calibrate(course, outcome, typical, local_device(trainer.devices)),
        }
        samples = {
            "sample": cohort.samples,
            "donor": cohort.donors,
            "part": self.split.parts,
            "signature": cohort.signatures,
        }
        tables = {
            "weights": folders.pack_arrays(weights),
            "samples": pa.table(samples).filter(self.split.parts != ""),
            "typical": to_table(mean=typical.astype(np.float16)),
        }
        return Model(details, tables)

    def _calibrate(self, course: Course, outcome: Outcome, typical: np.ndarray, device: Any) -> dict[str, Any]:
        cohort, rows, labels = course.cohort, self.split.rows(VALIDATION), self.split.labels
        room = min(_CALIBRATION_ROWS, _CALIBRATION_VALUES // cohort.layout.width) // (len(rows) * len(course.served))
        copies, parts = int(np.clip(room, 1, _MOST_CALIBRATION_COPIES)), []
        for rate in course.served:
            distinct = copies if rate < 1 else 1  # whole samples are scored once, and weigh as much as the rest
            draws = cohort.augment(rate, distinct, seed=self.seed, samples=rows, batch_size=None, threads=self.threads)
            parts += [score_draws(outcome.network, cohort.layout, draws, device)] * (copies // distinct)
        hidden, known = map(joined, zip(*parts, strict=True))
        own = self.cohort if cohort.kind == "mutations" else cohort  # without hotspots; with only the chosen probes
        calibration = Calibration.fit(hidden, known, labels, cohort.donors, self.seed)
        domain = Domain.fit(own, self.split.rows(TRAIN), hidden.sizes, max(course.served), typical, self.threads)
        probabilities = calibration.probabilities(hidden)
        right = probabilities.argmax(axis=1) == labels[hidden.sample]
        wrong_kind = domain.wrong_kind(own, cohort, typical, self.threads, rows)[hidden.sample]
        called = domain.refusals(probabilities, hidden.sizes, wrong_kind) == ""
        reliability = metrics.by_size(hidden.sizes, right, called, cohort.donors[hidden.sample])
        return {"calibration": asdict(calibration), "domain": asdict(domain), "reliability": reliability}


def _typical(cohort: Any, rows: np.ndarray, split: Split, threads: int | None) -> np.ndarray:
    if isinstance(cohort, MutationCohort):
        sums = capped_sums(cohort, rows, split.labels[rows], len(split.types), threads)
        return 1000 * sums / np.maximum(sums[:, cohort.layout.spans["spectrum"]].sum(axis=1, keepdims=True), 1)
    groups = (cohort.betas[rows[split.labels[rows] == at]] for at in range(len(split.types)))
    with np.errstate(invalid="ignore"):
        return np.array([np.nansum(betas, axis=0) / np.sum(betas == betas, axis=0) for betas in groups])


def _refuse_given(reason: str, **options: Any) -> None:
    if given := [f"--{name.replace('_', '-')}" for name, value in options.items() if value is not None]:
        raise InputError(f"{' and '.join(given)}: only for {reason}")


def _default_recipe(
    cohort: Cohort, steps: int | None, noise: float | None, spectrum: NoiseSpectrum | None
) -> DefaultRecipe:
    if cohort.kind == "methylation":
        _refuse_given("mutations", noise=noise, noise_spectrum=spectrum)
    recipe = DefaultRecipe(steps=None if steps is None else check_whole("steps", steps, 1, 2**31 - 1))
    if noise is not None:
        noise_to_ppm(noise)
        recipe = replace(recipe, noise=float(noise))
    return recipe if spectrum is None else replace(recipe, noise_spectrum=spectrum_weights(spectrum).tolist())


def train(
    cohort: Cohort | PathLike,
    output: PathLike | None = None,
    *,
    split: str | None = None,
    recipe: str = "default",
    seed: int = 0,
    min_samples: int = 1,
    steps: int | None = None,
    noise: float | None = None,
    noise_spectrum: NoiseSpectrum | None = None,
    architecture: str | None = None,
    rate: float | None = None,
    copies: int | None = None,
    epochs: int | None = None,
    device: str = "auto",
    half_precision: bool = False,
    coordinator: str | None = None,
    hosts: int | None = None,
    host_index: int | None = None,
    threads: int | None = None,
    force: bool = False,
) -> Model:
    """Train and calibrate a model, and store it if `output` is given; a stopped run then resumes.

    The other arguments are the options of `oncorigin train`.
    """
    destination = Output(output, "train", force, (cohort, noise_spectrum))
    cohort, seed = as_cohort(cohort), check_seed(seed)
    chosen: Recipe
    if check_choice("the recipe", recipe, ("default", "paper")) == "paper":
        _refuse_given("the default recipe", steps=steps, noise=noise, noise_spectrum=noise_spectrum)
        chosen = PaperRecipe.of(cohort, architecture, rate, copies, epochs)
    else:
        _refuse_given("--recipe paper", architecture=architecture, rate=rate, copies=copies, epochs=epochs)
        chosen = _default_recipe(cohort, steps, noise, noise_spectrum)
    if coordinator:
        join_hosts(coordinator, hosts, host_index)
    else:
        _refuse_given("a run with --coordinator", hosts=hosts, host_index=host_index)
    fit = Fit(cohort, make_split(cohort, split, seed, min_samples), chosen, seed, device, threads, half_precision)
    choose_devices(device, threads)
    log.info("Training on %d samples of %d types", len(fit.split.rows(TRAIN)), len(fit.split.types))
    if output is None:
        return fit.model()
    with resumable(output, fit.key) if is_first_host() else nullcontext(work_folder(output, fit.key)) as folder:
        model = fit.model(Checkpoint(folder))
        if is_first_host():
            model.write(destination)
    return model
