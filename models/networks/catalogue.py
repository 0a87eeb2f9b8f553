"""Our networks by name. Each is built from a `shape` of plain values, which is stored with its weights."""

from collections.abc import Callable, Mapping

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.models.networks.base import Network
from oncorigin.models.networks.coding import CodingNetwork
from oncorigin.models.networks.genome import GenomeNetwork
from oncorigin.models.networks.methylation import MethylationNetwork
from oncorigin.models.networks.mutations import MutationNetwork
from oncorigin.models.networks.paper import PaperNetwork

NETWORKS: dict[str, Callable[..., Network]] = {
    "genome": GenomeNetwork,
    "coding": CodingNetwork,
    "methylation": MethylationNetwork,
    "mutations": MutationNetwork,
    "paper": PaperNetwork,
}


def build_network(shape: Mapping[str, object], seed: int = 0) -> Network:
    if (name := str(shape["network"])) not in NETWORKS:
        raise InputError(f"the model has a network, {name!r}, that this release lacks; upgrade oncorigin")
    return NETWORKS[name](shape, np.random.default_rng(seed))
