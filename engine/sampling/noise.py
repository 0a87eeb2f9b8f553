"""False calls: their spectra, and the tables that the kernel draws them from."""

import os
from collections.abc import Sequence

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.channels import CHANNELS, CLASSES
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.jit import kernel

type NoiseSpectrum = PathLike | Sequence[float] | np.ndarray

# An idealised blood-ageing spectrum: the broad clock-like C>T and T>C changes, and deaminated CpGs.
_BLOOD_CLASSES = dict(zip(CLASSES, (0.10, 0.07, 0.38, 0.08, 0.17, 0.05), strict=True))
_BLOOD_CPG = 0.15
SPECTRA = {
    "flat": np.full(96, 1 / 96),
    "blood": np.array([_BLOOD_CLASSES[name[2:5]] / 16 + name.endswith("C>T]G") * _BLOOD_CPG / 4 for name in CHANNELS]),
}


def spectrum_weights(spectrum: NoiseSpectrum) -> np.ndarray:
    """The 96 shares of `flat`, `blood`, a table file with one spectrum, or 96 numbers."""
    if isinstance(spectrum, str) and spectrum.lower() in SPECTRA:
        return SPECTRA[spectrum.lower()]
    if isinstance(spectrum, str | os.PathLike):
        from oncorigin.engine.variants.spectra.tables import read_one_spectrum

        spectrum = read_one_spectrum(os.fspath(spectrum))
    weights = np.asarray(spectrum, float)
    if weights.shape != (96,) or not (weights >= 0).all() or not 0 < weights.sum() < np.inf:
        raise InputError("a noise spectrum needs 96 weights, none negative and not all zero")
    return weights / weights.sum()


@kernel
def alias_table(weights: np.ndarray) -> np.ndarray:
    """Walker's table: slot i keeps its own outcome with chance `[i, 0] / 2**32`, else gives `[i, 1]`."""
    size = len(weights)
    level = weights * (size / weights.sum())
    table = np.empty((size, 2), np.uint32)
    table[:, 0], table[:, 1] = 0, np.arange(size)
    light, heavy = list(np.flatnonzero(level < 1)), list(np.flatnonzero(level >= 1))
    while light and heavy:
        slot, donor = light.pop(), heavy[-1]
        table[slot, 0], table[slot, 1] = np.uint32(max(level[slot], 0) * 2.0**32), donor
        level[donor] -= 1 - level[slot]
        if level[donor] < 1:
            light.append(heavy.pop())
    return table
