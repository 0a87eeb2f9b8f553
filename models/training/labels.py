"""What a sample's labels allow a model to answer. A blank type beside a tissue is a label at tissue level."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from oncorigin.engine.arrays import Flags, Integers, Texts
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.io.headers import MISSING

TYPE_COLUMN = "cancer_type"


def labelled_by(cohort: Cohort, column: str) -> Cohort:
    """The cohort with this sheet column as its types. Its tissues say nothing about other labels, so they go."""
    if column.lower() == TYPE_COLUMN:
        return cohort
    cells = cohort.column(column)
    spelling = {cell.casefold(): cell for cell, _ in reversed(Counter(cells).most_common())}
    labels = ["" if cell.lower() in MISSING else spelling[cell.casefold()] for cell in cells]
    return cohort.with_columns(cancer_type=labels, tissue=labels if column.lower() == "tissue" else "")


def sheet_tissues(cohort: Cohort) -> Texts:
    """Each sample's tissue; "" where the sheet gives none."""
    has_column = "tissue" in map(str.lower, cohort.sheet.column_names)
    return cohort.column("tissue") if has_column else np.full(len(cohort), "", object)


def finest_labels(cohort: Cohort) -> Texts:
    """Each sample's type, else its tissue, else ""."""
    return np.where(cohort.labels != "", cohort.labels, sheet_tissues(cohort))


def number_labels(labels: Texts | Sequence[str], names: Sequence[str]) -> Integers:
    """Each label's place among `names`, in any letter case; -1 if it has none."""
    index = {name.casefold(): at for at, name in enumerate(names) if name}
    return np.array([index.get(label.casefold(), -1) for label in labels], np.int64)


def types_and_tissues(cohort: Cohort, chosen: Flags) -> tuple[list[str], list[str]]:
    """The types of these samples, in order, and the commonest tissue of each.

    A tissue whose samples all lack a type is a type itself.
    """
    pairs = Counter(zip(cohort.labels[chosen], sheet_tissues(cohort)[chosen], strict=True))
    tissue_of = {name: "" for name, _ in pairs if name}
    tissue_of |= {name: tissue for (name, tissue), _ in reversed(pairs.most_common()) if name and tissue}
    for name, tissue in sorted(pairs):
        if tissue and not name and tissue.casefold() not in map(str.casefold, tissue_of.values()):
            tissue_of[next((own for own in tissue_of if own.casefold() == tissue.casefold()), tissue)] = tissue
    types = sorted(tissue_of)
    return types, [tissue_of[name] for name in types]


def allowed_types(cohort: Cohort, types: Sequence[str], tissues: Sequence[str]) -> Flags:
    """(samples, types): each sample's own type, or if it has none all the types of its tissue."""
    of_type = number_labels(cohort.labels, types)[:, None] == np.arange(len(types))
    tissue = number_labels(sheet_tissues(cohort), tissues)
    of_tissue = (tissue[:, None] == number_labels(tissues, tissues)) & (tissue >= 0)[:, None]
    return np.where((cohort.labels != "")[:, None], of_type, of_tissue)
