"""The papers' recipes: Danyi et al. (2021) for mutations, Zheng and Xu (2020) for methylation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError, check_choice, check_whole
from oncorigin.engine.sampling.plans import MILLION, Copies, rate_to_ppm
from oncorigin.models.networks.networks import ARCHITECTURES, build_network
from oncorigin.models.training.splits import TRAIN, VALIDATION, Split
from oncorigin.models.training.trainer import Course, Rates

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
        epochs = epochs if epochs is None else check_whole("epochs", epochs)
        if cohort.kind == "methylation":
            if architecture:
                raise InputError("--architecture applies to mutations; the methylation paper has one network")
            return cls("probes", rate, copies, epochs or 30, 128, 1e-3, 0.96, (StackSetting(2, 64, l2=0.0),))
        architecture = check_choice("the architecture", architecture or "early", ARCHITECTURES)
        if architecture != "early" and not cohort.layout.bins:
            raise InputError(f"the {architecture} architecture needs bins, and the cohort has only spectra; use early")
        stacks = (StackSetting(),) * len(_columns(architecture, cohort.layout.spans))
        return cls(architecture, rate, copies, epochs or 50, 32, 3e-4, 1.0, stacks)

    def steps(self, samples: int) -> int:
        return check_whole(
            "the number of steps", -(-samples * self.copies * self.epochs // self.batch_size), 1, _MOST_STEPS
        )

    def course(self, cohort: Any, split: Split, seed: int, threads: int | None) -> Course:
        rows, ppm, imputes = split.rows(TRAIN), rate_to_ppm(self.rate), cohort.kind == "methylation"
        if imputes:
            from oncorigin.engine.methylation.selection import compare_tissues

            statistics = compare_tissues(cohort, rows, split.labels[rows], threads)
            cohort = cohort.with_probes(kept := statistics.significant())
        spans = [(0, cohort.layout.width)] if imputes else _columns(self.architecture, cohort.layout.spans)
        stacks = [
            {"columns": span, "layers": stack.layers, "units": stack.units, "activation": stack.activation}
            for span, stack in zip(spans, self.stacks, strict=True)
        ]
        shape = {"network": "paper", "stacks": stacks, "chained": self.architecture == "consecutive"}
        shape |= {"imputes": imputes, "features": cohort.layout.width, "types": len(split.types)}
        network = build_network(shape, seed)
        if imputes:
            network.fill.set_value(statistics.mean[kept].astype(np.float32))
        l2, dropout = tuple(stack.l2 for stack in self.stacks), tuple(stack.dropout for stack in self.stacks)
        return Course(
            cohort,
            shape,
            network,
            Rates(self.learning_rate, l2, dropout, decay=self.decay),
            Copies(rows, ppm, self.copies, shuffle_seed=seed, epochs=self.epochs),
            self.batch_size,
            self.steps(len(rows)),
            Copies(split.rows(VALIDATION), ppm, _VALIDATION_COPIES if self.rate < 1 else 1),
            # Arrays always lack a few probes, so the model is calibrated for that too.
            served=(self.rate * 0.9, self.rate) if imputes else (self.rate,),
            checks=min(self.epochs, 10),
        )


def _columns(architecture: str, blocks: dict[str, slice]) -> list[tuple[int, int]]:
    """The columns that enter at each stack. A block that the cohort lacks has no stack."""
    spans = [(blocks[names[0]].start, blocks[names[-1]].stop) for names in ARCHITECTURES[architecture]]
    return [(start, stop) for start, stop in spans if stop > start]
