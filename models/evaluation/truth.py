"""The right answers for a cohort's samples, among a model's types and among its tissues."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.model import Model
from oncorigin.models.training.labels import finest_labels, number_labels, sheet_tissues


@dataclass(frozen=True)
class Truth:
    """A sample whose type the model lacks, or that has only a tissue, can still be scored by tissue."""

    model: Model
    cohort: Cohort

    @cached_property
    def _answer_tissues(self) -> list[str]:
        """The tissue of each of the model's answers. Where the model has none for a type, the sheet's serves."""
        pairs = Counter(zip(map(str.casefold, self.cohort.labels), sheet_tissues(self.cohort), strict=True))
        in_sheet = {name: tissue for (name, tissue), _ in reversed(pairs.most_common()) if tissue}
        stored = zip(self.model.types, self.model.details["tissues"], strict=True)
        of_types = [tissue or in_sheet.get(name.casefold(), name) for name, tissue in stored]
        return of_types + self.model.answer_tissues[len(of_types) :]

    @cached_property
    def tissues(self) -> list[str]:
        return sorted({tissue.casefold(): tissue for tissue in self._answer_tissues}.values())

    @cached_property
    def _tissue_of_answer(self) -> Integers:
        return number_labels(self._answer_tissues, self.tissues)

    @cached_property
    def type_of_sample(self) -> Integers:
        """-1 where the model lacks it."""
        return number_labels(finest_labels(self.cohort), self.model.types)

    @cached_property
    def tissue_of_sample(self) -> Integers:
        """-1 where the model lacks it."""
        by_sheet = number_labels(sheet_tissues(self.cohort), self.tissues)
        by_name = np.where(by_sheet >= 0, by_sheet, number_labels(self.cohort.labels, self.tissues))
        return np.where(self.type_of_sample >= 0, self._tissue_of_answer[self.type_of_sample], by_name)

    def by_tissue(self, answers: Floats) -> Floats:
        """(rows, tissues), from a value for each of the model's first answers."""
        return answers @ np.eye(len(self.tissues))[self._tissue_of_answer[: answers.shape[1]]]

    def is_by_tissue(self, rows: Integers) -> bool:
        """Whether most of the samples that can be scored at all can be scored only by tissue."""
        return bool(2 * np.sum(self.type_of_sample[rows] >= 0) < np.sum(self.tissue_of_sample[rows] >= 0))
