"""The training samples as other callers and assays would have reported them."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from oncorigin.engine.arrays import Integers, Texts
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.genome.assays import EXOME, GENOME, PANEL, resolve_assay
from oncorigin.engine.variants.consequences import SILENT

WHOLE = 7  # the repeats of the samples as they are
TARGET_MARGIN = 10  # callers report variants this far beyond a panel's targets
_MOST_PANELS = 3
_WORTH_A_VIEW = 0.005  # the least share of the variants that a view must lack


class View(NamedTuple):
    """Some samples, changed or not, under their own names."""

    cohort: MutationCohort
    repeats: int  # how often each is drawn in one pass


def caller_views(cohort: MutationCohort, kinds: Texts) -> list[View]:
    """As they are; without variants outside coding exons; without silent ones too; and without indels."""
    variants = cohort.variant_table
    coding = resolve_assay(EXOME, variants.genome).contains(variants.chromosome, variants.position, margin=2)
    coding |= (kinds != EXOME)[variants.sample]
    masks = [(coding, 1), (coding & (variants.consequence != SILENT), 2), (~variants.is_indel, 1)]
    changed = [View(cohort.with_variants(kept), repeats) for kept, repeats in masks if 1 - kept.mean() > _WORTH_A_VIEW]
    return [View(cohort, WHOLE), *changed]


def assay_views(cohort: MutationCohort, kinds: Texts) -> list[View]:
    """In a cohort of mixed assays, the wider samples cut to the narrower assays."""
    views = []
    if GENOME in kinds and EXOME in kinds:
        views.append(View(cohort.subset(kinds == GENOME).cut_to(EXOME), 3))
    panels = Counter(assay for assay in cohort.assays if assay.kind == PANEL).most_common(_MOST_PANELS)
    if panels and (kinds != PANEL).any():
        wide = cohort.subset(kinds != PANEL)
        views += [View(wide.cut_to(panel, TARGET_MARGIN), 2) for panel, _ in panels]
    return views


def joined_views(views: Sequence[View]) -> tuple[MutationCohort, list[str], Integers]:
    """One cohort of all the views, and for each of its samples the original's name and the view's repeats."""
    digits = len(str(len(views)))
    renamed = [
        view.cohort.with_columns(sample=[f"{at:0{digits}}/{name}" for name in view.cohort.samples])
        for at, view in enumerate(views)
    ]
    names = [name for view in views for name in view.cohort.samples]  # the prefixes keep this order
    repeats = np.repeat([view.repeats for view in views], [len(view.cohort) for view in views])
    return cast(MutationCohort, MutationCohort.union(renamed)), names, repeats
