"""The names of the models that come with the package.

A model whose weights depend on the build has a folder for each, such as `genome-GRCh38`. One that knows genes by
name has a single folder, and serves both builds.
"""

from pathlib import Path

from oncorigin.engine.genome.builds import BUILDS
from oncorigin.engine.storage.folders import is_stored
from oncorigin.models.details import Json

READY_FOLDER = Path(__file__).parents[1] / "ready"
_DEFAULT_BUILD = "GRCh37"
_WITHOUT_BUILD = ("methylation", "spectrum")


def ready_names() -> list[str]:
    """Without their builds.

    >>> "spectrum" in ready_names()
    True
    """
    return sorted({folder.name.partition("-")[0] for folder in READY_FOLDER.iterdir() if is_stored(folder)})


def is_ready_name(name: object) -> bool:
    """Such as `exome` or `exome-GRCh38`. A stored folder of the same name comes first."""
    if not isinstance(name, str) or is_stored(name):
        return False
    model, dash, build = name.partition("-")
    return model in ready_names() and (not dash or (build in BUILDS and model not in _WITHOUT_BUILD))


def ready_folder(name: str) -> Path:
    model, _, build = name.partition("-")
    own = READY_FOLDER / f"{model}-{build or _DEFAULT_BUILD}"
    return own if is_stored(own) else READY_FOLDER / model


def on_build(layout: Json, name: str) -> Json:
    """A stored layout, on the build that ends the ready model's `name`, if one does."""
    genome = BUILDS.get(name.partition("-")[2])
    return {**layout, "genome": {"name": genome.name, "lengths": genome.lengths}} if genome else layout
