"""The outputs that a network may have after its types, and what each tells the user."""

from typing import NamedTuple

ARTEFACTS, UNKNOWN_TISSUE, BLOOD, EXOME_SPECTRUM = "artefacts", "unknown tissue", "blood", "exome"
DECOY_OUTPUTS = (ARTEFACTS, UNKNOWN_TISSUE)  # the last two outputs of a network that trains with `Decoys`
REFUSED_AT = 0.9
_TISSUE_PREFIX = "tissue:"


class Guard(NamedTuple):
    reason: str
    refuses: bool  # from a probability of `REFUSED_AT` the sample is unfit, and no tissue is shown at all


GUARDS = {
    ARTEFACTS: Guard(
        "the variants look like false calls, as from formalin, oxidation or inherited variants; stricter filters, "
        "a matched normal or unfixed tissue would help",
        refuses=True,
    ),
    UNKNOWN_TISSUE: Guard(
        "the sample is not typical of any tissue that the model knows; it may be of another tissue, a rare subtype "
        "or a mixture, so other evidence, such as histology, is needed",
        refuses=False,
    ),
    BLOOD: Guard(
        "the variants may come from blood cells (clonal haematopoiesis) and not from a tumour; sequencing the "
        "patient's white cells would tell",
        refuses=False,
    ),
    EXOME_SPECTRUM: Guard(
        "the spectrum looks like an exome's, and the model is for whole genomes; for an exome, give its calls to "
        "the model `exome`",
        refuses=True,
    ),
}


def tissue_output(tissue: str) -> str:
    """The name of an output that stands for a tissue's tumours of none of the model's types.

    >>> tissue_of_output(tissue_output("Bladder")), tissue_of_output(BLOOD)
    ('Bladder', None)
    """
    return _TISSUE_PREFIX + tissue


def tissue_of_output(name: str) -> str | None:
    """None for a guard."""
    return name.removeprefix(_TISSUE_PREFIX) if name.startswith(_TISSUE_PREFIX) else None
