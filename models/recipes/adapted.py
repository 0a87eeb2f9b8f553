"""Fine-tuning a trained model on other tumours. Its settings were chosen on validation donors of gene panels."""

import zlib
from dataclasses import dataclass, replace

import jax
import numpy as np
import optax
from flax import nnx

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.details import Json
from oncorigin.models.evaluation.embeddings import embed_samples
from oncorigin.models.guards.kinds import ARTEFACTS, BLOOD
from oncorigin.models.inference.scoring import joined
from oncorigin.models.model import Model
from oncorigin.models.networks.adapted import ADAPTED, AdaptedNetwork, AdaptedShape
from oncorigin.models.networks.base import Tree
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.training.labels import number_labels
from oncorigin.models.training.setup import Hyperparameters, TrainingSetup, scheduled_adamw
from oncorigin.models.training.splits import TRAIN, Split

_HYPERPARAMETERS = Hyperparameters(1e-2, l2=(0.003,), dropout=(0.3,), cosine=True)
_SOURCE_SLOWER = 65  # than the new layer learns
_FEWEST_STEPS, _MOST_STEPS = 128, 2000
_MOST_ALARMS = 0.2  # a guard that doubts more of the new tumours does not fit their assay


def _two_speeds(settings: Hyperparameters, steps: jax.Array) -> optax.GradientTransformation:
    def of_source(params: Tree) -> Tree:
        return jax.tree.map_with_path(lambda path, _: path[0].key == "base", params)

    return optax.chain(scheduled_adamw(settings, steps), optax.masked(optax.scale(1 / _SOURCE_SLOWER), of_source))


def inherited_shares(source: Model, split: Split) -> Floats:
    """(source's types, new types): a type passes to its namesake, else to the new types of its tissue."""
    old_names, old_tissues = (number_labels(names, split.types) for names in (source.types, source.tissues))
    tissues = [tissue or name for tissue, name in zip(split.tissues, split.types, strict=True)]
    new_types = np.arange(len(split.types))
    by_name = old_names[:, None] == new_types
    by_tissue = number_labels(source.tissues, tissues)[:, None] == number_labels(tissues, tissues)
    links = by_name | (by_tissue | (old_tissues[:, None] == new_types)) & ~by_name.any(axis=0)
    return (links / links.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)


def _prior_shift(before: Floats, split: Split) -> Floats:
    """The log of how much commoner each type is now. `before` has the source's samples that pass to it."""
    allowed = split.allowed[split.rows(TRAIN)]
    now = (allowed / allowed.sum(axis=1, keepdims=True)).sum(axis=0) + 1
    before = np.where(before > 0, before, before.mean()) + 1
    return np.log(now / now.sum() * before.sum() / before).astype(np.float32)


@dataclass(frozen=True)
class AdaptedRecipe:
    """The new model has the cohort's types, and reads the source's features and covariates."""

    source: Model
    draws: DefaultRecipe

    name = "fine-tuned"

    def settings(self) -> Json:
        weights = zlib.crc32(b"".join(self.source.tables["weights"]["data"].to_pylist()))
        return {**self.draws.settings(), "from": self.source.name, "from_weights": weights}

    def _kept_guards(self, cohort: Cohort, split: Split, threads: int | None) -> list[int]:
        """Places among the source's extra outputs. Those about tissues do not carry over to other labels."""
        scorer, draws = self.source.scorer(cohort), cohort.augment(1.0, samples=split.rows(TRAIN), threads=threads)
        alarms = (joined(scorer.score(batch, 0) for batch in draws).extra > 0.5).mean(axis=0)
        names = self.source.details["extra_outputs"]
        return [at for at, name in enumerate(names) if name in (ARTEFACTS, BLOOD) and alarms[at] <= _MOST_ALARMS]

    def setup(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> TrainingSetup:
        source, details = self.source, self.source.details
        cohort = source.matched(cohort, threads)
        hidden = embed_samples(source, cohort, split.rows(TRAIN), None, threads)
        guards = self._kept_guards(cohort, split, threads)
        shape = AdaptedShape(
            network=ADAPTED,
            base=details["shape"],
            base_types=len(source.types),
            types=len(split.types),
            dimensions=hidden.shape[1],
            kept_guards=[len(source.types) + at for at in guards],
        )
        network = AdaptedNetwork(nnx.clone(source.network), shape)
        network.inherits.set_value(inherits := inherited_shares(source, split))
        network.bias.set_value(_prior_shift(np.array(details["trained_on"]) @ inherits, split))
        network.centre.set_value(hidden.mean(axis=0))
        network.spread.set_value(np.sqrt(hidden.var(axis=0).sum(keepdims=True) + 1e-6))  # a typical row's length
        steps = self.draws.steps or int(np.clip(len(hidden) // 2, _FEWEST_STEPS, _MOST_STEPS))
        return replace(
            self.draws.setup_for(network, shape, _HYPERPARAMETERS, cohort, split, seed, most_steps=steps),
            steps=steps,
            checks=2,  # a few validation donors would choose among more by chance
            optimizer=_two_speeds,
            covariates=tuple(details["covariates"]),
            covariate_columns=details["covariate_columns"],
            extra_outputs=tuple(details["extra_outputs"][at] for at in guards),
            half_size_weights=False,
            constructor=source.constructor,
        )
