"""Checks of options that several commands share."""

from collections.abc import Sequence

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.covariates import FACTS
from oncorigin.engine.errors import refuse_given as refuse_given
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.io.output import PathLike


def covariate_names(names: Sequence[str] | None) -> tuple[str, ...]:
    """From a list, or from one string with commas. Ours may be in any letter case; any other is a sheet's column."""
    listed = [name.strip() for name in (names.split(",") if isinstance(names, str) else names or ())]
    spelled = (plain if (plain := name.lower().replace("-", "_")) in FACTS else name for name in listed if name)
    return tuple(dict.fromkeys(spelled))


def cut_to_targets(cohort: Cohort, targets: Assay | PathLike | None) -> Cohort:
    """The samples as that assay would show them, and declaring it: a model then knows which genes were not read.

    The modality has refused `targets` for a cohort that has no variants to cut.
    """
    return cohort if targets is None else cohort.cut_to(targets)  # type: ignore[attr-defined]
