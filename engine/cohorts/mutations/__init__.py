"""A cohort of somatic variants, or of their spectra alone."""

from oncorigin.engine.cohorts.mutations.cohort import MutationCohort

__all__ = ["MutationCohort"]
