"""`train`: from the user's options to a stored model."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import optax

from oncorigin.engine.cohorts.base import Cohort, check_seed
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.engine.errors import InputError, check_choice, check_whole, name_some, refuse_given
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.resume import resumable, work_folder
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.noise import NoiseSpectrum, spectrum_weights
from oncorigin.engine.sampling.plans import noise_to_ppm
from oncorigin.models.devices import choose_devices, is_first_host
from oncorigin.models.hosts import join_hosts
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.model import Model, as_model
from oncorigin.models.networks.own import Constructor
from oncorigin.models.options import covariate_names, cut_to_targets
from oncorigin.models.recipes.adapted import AdaptedRecipe
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.own import OwnRecipe
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.checkpoints import Checkpoints
from oncorigin.models.training.inputs import Cohorts, as_one_cohort, with_training_blood
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.labels import TYPE_COLUMN, labelled_by
from oncorigin.models.training.setup import Recipe
from oncorigin.models.training.splits import TEST, TRAIN, VALIDATION, Split, make_split, split_of
from oncorigin.models.training.trainer import Callback


def _default_recipe(
    cohort: Cohort,
    steps: int | None,
    noise: float | None,
    spectrum: NoiseSpectrum | None,
    covariates: Sequence[str] | None,
) -> DefaultRecipe:
    recipe = DefaultRecipe(covariates=covariate_names(covariates))
    if blank := [name for name in recipe.covariates if np.isnan(cohort.covariates([name]).values).all()]:
        raise InputError(f"--covariates: no sample of the cohort has a value for {name_some(blank)}")
    if steps is not None:
        recipe = replace(recipe, steps=check_whole("steps", steps, 1, 100_000_000))
    if noise is not None:
        noise_to_ppm(noise)
        recipe = replace(recipe, noise=float(noise))
    if not recipe.noise:
        refuse_given("training with false calls, and --noise is 0", noise_spectrum=spectrum)
    return recipe if spectrum is None else replace(recipe, noise_spectrum=spectrum_weights(spectrum).tolist())


def _without_seen(source: Model, cohort: Cohort, split: Split, threads: int | None) -> Split:
    """Donors that the source has learned from may train again, but cannot validate or test."""
    seen = source.has_seen(source.matched(cohort, threads)) & np.isin(split.parts, [VALIDATION, TEST])
    if not seen.any():
        return split
    log.warning("Left out of validation and test: %d samples from donors that the source model has seen", seen.sum())
    return split_of(cohort, np.where(seen, "", split.parts))._replace(column=split.column)


def _run(job: TrainingJob, destination: Output) -> Model:
    choose_devices(job.device, job.threads)
    log.info("Training on %d samples of %d types", len(job.split.rows(TRAIN)), len(job.split.types))
    if (path := destination.path) is None:
        return job.model()
    with resumable(path, job.key) if is_first_host() else nullcontext(work_folder(path, job.key)) as folder:
        model = job.model(Checkpoints(folder))
        if is_first_host():
            model.write(destination)
    return model


def train(
    cohort: Cohorts,
    output: PathLike | None = None,
    *,
    split: str | None = None,
    label_column: str = TYPE_COLUMN,
    covariates: Sequence[str] | None = None,
    min_samples: int = 1,
    recipe: str = "default",
    start_from: Model | PathLike | None = None,
    network: Constructor | None = None,
    optimizer: optax.GradientTransformation | None = None,
    callbacks: Sequence[Callback] = (),
    steps: int | None = None,
    patience: int | None = None,
    noise: float | None = None,
    noise_spectrum: NoiseSpectrum | None = None,
    targets: Assay | PathLike | None = None,
    tumour_fraction: float | Sequence[float] | None = None,
    depth: int | None = None,
    min_reads: int | None = None,
    blood: Cohort | PathLike | None = None,
    architecture: str | None = None,
    rate: float | None = None,
    copies: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    device: str = "auto",
    half_precision: bool = False,
    coordinator: str | None = None,
    hosts: int | None = None,
    host_index: int | None = None,
    threads: int | None = None,
    force: bool = False,
) -> Model:
    """Train a model on draws of a cohort's training donors, and calibrate it on the validation donors.

    Parameters
    ----------
    cohort
        One cohort, or a list of them. A donor stays on one side across all.
    output
        A folder for the model. With it, a stopped run resumes.
    split
        The sheet's column of train, validation and test. By default donors are dealt 60/20/20 within each type.
    label_column
        The sheet's column to learn.
    covariates
        Facts to read beside the counts, as `Cohort.covariates` names them.
    min_samples
        Types with fewer samples are left out.
    recipe
        `default`, or `paper` with its `architecture`, `rate`, `copies` and `epochs`.
    start_from
        A trained model to fine-tune. The new one has this cohort's types.
    network
        Your own: called with the number of features, the number of types and an `nnx.Rngs`, it returns an NNX module
        that maps float32 (rows, features) to logits (rows, types). A row is the counts, then the covariates.
    optimizer
        Any optax optimiser, in place of the recipe's AdamW.
    callbacks
        Each is called with a dictionary for every step: `step` and `loss`, and at a check also `validation_loss` and
        `validation_accuracy`.
    steps, patience
        How many steps to take, of 256 draws each, and after how many checks without a better validation accuracy to
        stop. The best weights are kept either way.
    noise, noise_spectrum
        The highest share of false calls in a draw, by default 0.5, and their spectrum.
    targets, tumour_fraction, depth, min_reads, blood
        Train for a panel or for plasma, with these steps of a draw. With several tumour fractions each draw takes
        one, and is not thinned besides. Half of the draws get a blood donor's variants.
    device, half_precision, coordinator, hosts, host_index, threads
        Where to train.

    >>> trained = oncorigin.train(cohort, steps=20)
    >>> trained.types[:2], trained.history.columns[:2]
    (['sim-bladder', 'sim-colon'], ['step', 'loss'])
    """
    destination = Output(output, "train", force, (cohort, noise_spectrum, start_from, targets, blood))
    whole = labelled_by(as_one_cohort(cohort, split), label_column)
    MODALITIES[whole.kind].refuse_options(
        noise=noise,
        noise_spectrum=noise_spectrum,
        architecture=architecture,
        targets=targets,
        tumour_fraction=tumour_fraction,
        blood=blood,
    )
    cut, seed = cut_to_targets(whole, targets), check_seed(seed)
    draw_steps = Steps(None, tumour_fraction, depth, min_reads, blood)
    if optimizer is not None and not isinstance(optimizer, optax.GradientTransformation):
        raise InputError(f"`optimizer` must be an optax optimiser, such as optax.lion(1e-4), not {optimizer!r}")

    source = None if start_from is None else as_model(start_from, cut)
    chosen: Recipe
    if check_choice("the recipe", recipe, ("default", "paper")) == "paper":
        unused = {"network": network, "covariates": covariates, "from": source}
        refuse_given("the default recipe", steps=steps, noise=noise, noise_spectrum=noise_spectrum, **unused)
        chosen = PaperRecipe.of(cut, architecture, rate, copies, epochs)
    else:
        refuse_given("--recipe paper", architecture=architecture, rate=rate, copies=copies, epochs=epochs)
        chosen = default = _default_recipe(cut, steps, noise, noise_spectrum, covariates)
        if source is not None:
            refuse_given("a new model; one made with --from has its source's", network=network, covariates=covariates)
            chosen = AdaptedRecipe(source, default)
        elif network is not None:
            chosen = OwnRecipe(network, default)

    if coordinator:
        join_hosts(coordinator, hosts, host_index, threads)
    else:
        refuse_given("a run with --coordinator", hosts=hosts, host_index=host_index)
    parts = make_split(whole, split, seed, min_samples)
    if targets is not None:  # twins are plainer in the whole samples; a cut one may be left without data
        parts = split_of(cut, parts.parts)._replace(column=split)
    if source is not None:
        parts = _without_seen(source, cut, parts, threads)
    job = TrainingJob(
        cut,
        parts._replace(label_column=label_column),
        chosen,
        seed,
        device,
        threads,
        half_precision,
        optimizer,
        callbacks=[callbacks] if callable(callbacks) else callbacks,
        patience=None if patience is None else check_whole("patience", patience),
        draw_steps=with_training_blood(draw_steps, cut, parts, seed),
        thins=depth is None or rate is not None,
        uncut=None if targets is None else whole,
        source=source,
    )
    return _run(job, destination)
