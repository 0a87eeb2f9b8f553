"""What the readers of methylation files have in common."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oncorigin.engine.errors import check_choice, check_whole
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.methylation.manifest import Manifest, read_manifest, read_probe_list

SCALES = ("beta", "m", "percent")


class Block(NamedTuple):
    """Values with a row for each of `samples` and a column for each of `probes`, as the file names them."""

    samples: Sequence[str]
    probes: Sequence[str]
    values: np.ndarray
    are_betas: bool = False  # whatever scale the user says that the arrays are on


class ValueOptions(NamedTuple):
    probes: Sequence[str] | None
    manifest: Manifest | None
    scale: str
    min_depth: int
    genome: Genome | None


Blocks = Callable[[ValueOptions], Iterator[Block]]


def value_options(
    probes: PathLike | tuple[str, ...] | None,
    manifest: PathLike | None,
    scale: str,
    min_depth: int,
    genome: Genome | None,
) -> ValueOptions:
    return ValueOptions(
        probes if probes is None or isinstance(probes, list | tuple) else read_probe_list(probes),
        read_manifest(manifest) if manifest else None,
        check_choice("--values", scale, SCALES),
        check_whole("--min-depth", min_depth),
        genome,
    )
