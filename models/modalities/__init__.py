"""All that differs between mutations and methylation, as one object each. No other code asks which it has."""

from oncorigin.models.modalities.base import Modality
from oncorigin.models.modalities.methylation import Methylation
from oncorigin.models.modalities.mutations import Mutations

MODALITIES: dict[str, Modality] = {modality.kind: modality for modality in (Mutations(), Methylation())}
