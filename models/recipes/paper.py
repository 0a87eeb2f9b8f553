"""The papers' recipes: Danyi et al. (2021) for mutations, Zheng and Xu (2020) for methylation."""

from dataclasses import asdict, dataclass

import numpy as np

from oncorigin.engine.cohorts.base import Cohort, Features
from oncorigin.engine.errors import InputError, check_choice, check_whole
from oncorigin.engine.sampling.plans import MILLION, Copies, rate_to_ppm
from oncorigin.models.details import Json
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.networks.paper import PaperNetwork, PaperShape, StackShape
from oncorigin.models.training.setup import Hyperparameters, TrainingSetup
from oncorigin.models.training.splits import TRAIN, VALIDATION, Split

# For each of the papers' architectures, the block that enters at each stack; None is the whole row.
ARCHITECTURES: dict[str, tuple[str | None, ...]] = {
    "baseline": ("bins",),
    "early": (None,),
    "multi-branch": ("bins", "drivers", "spectrum"),
    "consecutive": ("bins", "drivers", "spectrum"),
    "probes": (None,),
}
BEST_COPIES = {0.02: 50, 0.05: 50, 0.1: 30, 0.25: 20, 0.7: 20}  # as Danyi et al. found
_VALIDATION_COPIES = 10
_MOST_STEPS = 2**31 - 1


@dataclass(frozen=True)
class StackSetting:
    layers: int = 1
    units: int = 128
    activation: str = "relu"
    l2: float = 1e-2
    dropout: float = 0.0


@dataclass(frozen=True)
class PaperRecipe:
    architecture: str
    rate: float
    copies: int
    epochs: int
    batch_size: int
    learning_rate: float
    decay: float
    stacks: tuple[StackSetting, ...]

    name = "paper"

    @classmethod
    def of(
        cls,
        cohort: Cohort,
        architecture: str | None = None,
        rate: float | None = None,
        copies: int | None = None,
        epochs: int | None = None,
    ) -> PaperRecipe:
        """The paper's settings for this kind of cohort, where none are given."""
        rate = 1.0 if rate is None else rate_to_ppm(rate) / MILLION
        nearest = min(BEST_COPIES, key=lambda level: abs(np.log(level / rate)))
        copies = check_whole("copies", (1 if rate == 1 else BEST_COPIES[nearest]) if copies is None else copies)
        paper = MODALITIES[cohort.kind].paper
        epochs = check_whole("epochs", paper.epochs if epochs is None else epochs)
        architecture = check_choice("the architecture", architecture or paper.architectures[0], paper.architectures)
        if "bins" in ARCHITECTURES[architecture] and not cohort.layout.bins:
            raise InputError(f"the {architecture} architecture needs bins, and the cohort has none; use early")
        stacks = (StackSetting(paper.layers, paper.units, l2=paper.l2),) * len(_columns(architecture, cohort.layout))
        return cls(architecture, rate, copies, epochs, paper.batch_size, paper.learning_rate, paper.decay, stacks)

    def settings(self) -> Json:
        return asdict(self)

    def steps(self, samples: int) -> int:
        return check_whole(
            "the number of steps", -(-samples * self.copies * self.epochs // self.batch_size), 1, _MOST_STEPS
        )

    def setup(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> TrainingSetup:
        rows, typed, ppm = split.rows(TRAIN), split.typed_rows(TRAIN), rate_to_ppm(self.rate)
        cohort, fill = MODALITIES[cohort.kind].paper_inputs(cohort, typed, split.labels[typed], threads)
        stacks = [
            StackShape(columns=columns, layers=stack.layers, units=stack.units, activation=stack.activation)
            for columns, stack in zip(_columns(self.architecture, cohort.layout), self.stacks, strict=True)
        ]
        shape = PaperShape(
            network="paper",
            stacks=stacks,
            chained=self.architecture == "consecutive",
            imputes=fill is not None,
            features=cohort.layout.width,
            types=len(split.types),
        )
        network = PaperNetwork(shape, np.random.default_rng(seed))
        if fill is not None:
            network.fill.set_value(fill)
        l2, dropout = tuple(stack.l2 for stack in self.stacks), tuple(stack.dropout for stack in self.stacks)
        return TrainingSetup(
            cohort,
            network,
            shape,
            Hyperparameters(self.learning_rate, l2, dropout, decay=self.decay),
            plan=Copies(rows, ppm, self.copies, shuffle_seed=seed, epochs=self.epochs),
            batch_size=self.batch_size,
            steps=self.steps(len(rows)),
            validation=Copies(split.rows(VALIDATION), ppm, _VALIDATION_COPIES if self.rate < 1 else 1),
            # Where values can be missing a few always are, so the model is calibrated for that too.
            calibration_rates=(self.rate,) if fill is None else (self.rate * 0.9, self.rate),
            checks=min(self.epochs, 10),
        )


def _columns(architecture: str, layout: Features) -> list[tuple[int, int]]:
    """The columns that enter at each stack. A block that the cohort lacks has no stack."""
    whole, absent = slice(0, layout.width), slice(0, 0)
    spans = [layout.spans.get(block, absent) if block else whole for block in ARCHITECTURES[architecture]]
    return [(span.start, span.stop) for span in spans if span.stop > span.start]
