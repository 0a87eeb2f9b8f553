"""`train`: from the user's options to a stored model."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import optax

from oncorigin.engine.cohorts.base import Cohort, as_cohort, check_seed
from oncorigin.engine.errors import InputError, check_choice, check_whole
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.resume import resumable, work_folder
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.noise import NoiseSpectrum, spectrum_weights
from oncorigin.engine.sampling.plans import noise_to_ppm
from oncorigin.models.devices import choose_devices, is_first_host, join_hosts
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.model import Model
from oncorigin.models.networks.own import Constructor
from oncorigin.models.options import as_names, refuse_given
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.own import OwnRecipe
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.checkpoints import Checkpoints
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.setup import Recipe
from oncorigin.models.training.splits import TRAIN, make_split
from oncorigin.models.training.trainer import Callback


def _default_recipe(
    steps: int | None, noise: float | None, spectrum: NoiseSpectrum | None, covariates: Sequence[str] | None
) -> DefaultRecipe:
    steps = None if steps is None else check_whole("steps", steps, 1, 2**31 - 1)
    recipe = DefaultRecipe(steps, covariates=as_names(covariates))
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
    network: Constructor | None = None,
    optimizer: optax.GradientTransformation | None = None,
    covariates: Sequence[str] | None = None,
    callbacks: Sequence[Callback] = (),
    patience: int | None = None,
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
    MODALITIES[cohort.kind].refuse_options(noise=noise, noise_spectrum=noise_spectrum, architecture=architecture)
    if optimizer is not None and not isinstance(optimizer, optax.GradientTransformation):
        raise InputError(f"`optimizer` must be an optax optimiser, such as optax.lion(1e-4), not {optimizer!r}")
    patience = None if patience is None else check_whole("patience", patience)
    chosen: Recipe
    if check_choice("the recipe", recipe, ("default", "paper")) == "paper":
        refuse_given(
            "the default recipe",
            steps=steps,
            noise=noise,
            noise_spectrum=noise_spectrum,
            network=network,
            covariates=covariates,
        )
        chosen = PaperRecipe.of(cohort, architecture, rate, copies, epochs)
    else:
        refuse_given("--recipe paper", architecture=architecture, rate=rate, copies=copies, epochs=epochs)
        chosen = _default_recipe(steps, noise, noise_spectrum, covariates)
        chosen = chosen if network is None else OwnRecipe(network, chosen)
    if coordinator:
        join_hosts(coordinator, hosts, host_index)
    else:
        refuse_given("a run with --coordinator", hosts=hosts, host_index=host_index)
    parts = make_split(cohort, split, seed, min_samples)
    job = TrainingJob(cohort, parts, chosen, seed, device, threads, half_precision, optimizer, callbacks, patience)
    choose_devices(device, threads)
    log.info("Training on %d samples of %d types", len(parts.rows(TRAIN)), len(parts.types))
    if output is None:
        return job.model()
    with resumable(output, job.key) if is_first_host() else nullcontext(work_folder(output, job.key)) as folder:
        model = job.model(Checkpoints(folder))
        if is_first_host():
            model.write(destination)
    return model
