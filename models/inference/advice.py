"""What more a user could give, so that an uncertain sample gets a call."""

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.model import Model

_FACTS = {"sex": "the patient's sex", "age": "the patient's age"}


def what_would_help(model: Model, matched: Cohort, covariates: Floats, sample: int) -> str:
    """Names only what this model can read and this sample lacks. `covariates` are the sample's, NaN where unknown."""
    wanted = list(model.modality.lacking(matched, sample))
    known = [name for name, value in zip(model.details["covariate_columns"], covariates, strict=True) if value == value]
    wanted += [text for name, text in _FACTS.items() if name in model.details["covariates"] and name not in known]
    copy_numbers = {name for name in model.details["covariate_columns"] if name.startswith("copy_number:")}
    if copy_numbers and copy_numbers.isdisjoint(known):
        wanted.append("copy number (--copy-number)")
    if not wanted:
        return "other evidence, such as histology, is needed"
    return f"{', '.join(wanted[:-1])}{' or ' * (len(wanted) > 1)}{wanted[-1]} would help"
