"""Simulated spectra of false calls. None was fitted to data: each family is a wide range around what is published.

Arrays of shape (rows, 6, 4, 4) are by substitution class, left base and right base, in the order of `CHANNELS`.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

C_TO_A, C_TO_G, C_TO_T, T_TO_A, T_TO_C, T_TO_G = range(6)
_C, _G = 1, 2  # among A, C, G, T
_BASE_SHARES = np.array([0.295, 0.205, 0.205, 0.295])  # of the human genome
_CPG_DEPLETION = 0.2  # CpG is a fifth as common as its two bases predict
_BANK_SIZE = 4096


def _log_uniform(rng: np.random.Generator, low: float, high: float, rows: int) -> np.ndarray:
    return np.exp(rng.uniform(np.log(low), np.log(high), rows))


def _flank_shapes(rng: np.random.Generator, rows: int, strongest: float) -> np.ndarray:
    """Random preferences for flanking bases, over even contexts or over the genome's. Each class sums to 1."""
    genome = np.tile(np.outer(_BASE_SHARES, _BASE_SHARES), (6, 1, 1))
    genome[:T_TO_A, :, _G] *= _CPG_DEPLETION
    effects = sum(rng.normal(size=(rows, 6, *flanks)) for flanks in ((4, 1), (1, 4)))
    effects += 0.7 * rng.normal(size=(rows, 6, 4, 4))
    strength, like_genome = rng.uniform(-0.2, 1, (2, rows, 1, 1, 1)).clip(0)
    shapes = genome**like_genome * np.exp(strongest * strength * effects)
    return shapes / shapes.sum(axis=(2, 3), keepdims=True)


def _with_cpg_boost(shapes: np.ndarray, boost: np.ndarray) -> np.ndarray:
    shapes[:, C_TO_T, :, _G] *= boost[:, None]
    return shapes / shapes.sum(axis=(2, 3), keepdims=True)


def _mostly(rng: np.random.Generator, substitution: int | np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """One class has 60% to 100% of the calls, and the others share the rest."""
    rows = len(shapes)
    purity = rng.uniform(0.6, 1.1, (rows, 1)).clip(max=1)
    classes = purity * np.eye(6)[substitution] + (1 - purity) * rng.dirichlet(np.full(6, 5.0), rows)
    return classes[..., None, None] * shapes


def formalin(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Deaminated cytosines: C>T anywhere, or mostly at CpG where the DNA was repaired with uracil glycosylase."""
    return _mostly(rng, C_TO_T, _with_cpg_boost(_flank_shapes(rng, rows, 0.5), _log_uniform(rng, 0.1, 100, rows)))


def oxidation(rng: np.random.Generator, rows: int) -> np.ndarray:
    """8-oxoguanine from shearing: C>A, often with a strong preference for one context."""
    shapes = _flank_shapes(rng, rows, 1.2)
    # Half favour a C before the damaged base, as shearing does. Tobacco does too, so these need the most examples.
    shapes[::2, C_TO_A, _C] *= _log_uniform(rng, 1, 10, rows)[::2, None]
    return _mostly(rng, C_TO_A, shapes / shapes.sum(axis=(2, 3), keepdims=True))


def misreading(rng: np.random.Generator, rows: int) -> np.ndarray:
    """A sequencer's or a polymerase's own error, in any one of the other classes."""
    return _mostly(rng, rng.choice([C_TO_G, T_TO_A, T_TO_C, T_TO_G], rows), _flank_shapes(rng, rows, 1.2))


def spikes(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Errors at a few motifs, of any classes."""
    return rng.gamma(_log_uniform(rng, 0.02, 0.3, rows)[:, None, None, None], size=(rows, 6, 4, 4)) + 1e-4


def flat(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Every class about as often as every other."""
    classes = np.exp(rng.uniform(0, 0.4, (rows, 1)) * rng.normal(size=(rows, 6)))
    return classes[..., None, None] * _flank_shapes(rng, rows, 0.25)


def germline(rng: np.random.Generator, rows: int) -> np.ndarray:
    """Inherited variants: two to three transitions for each transversion, and many of them at CpG."""
    classes = np.array([0.09, 0.09, 0.38, 0.07, 0.30, 0.07]) * np.exp(0.18 * rng.normal(size=(rows, 6)))
    shapes = _with_cpg_boost(_flank_shapes(rng, rows, 0.25), _log_uniform(rng, 1, 15, rows))
    return classes[..., None, None] * shapes


FAMILIES: dict[Callable[[np.random.Generator, int], np.ndarray], float] = {
    formalin: 0.25,
    oxidation: 0.21,
    flat: 0.21,
    germline: 0.19,
    misreading: 0.06,
    spikes: 0.08,
}


@cache
def artefact_spectra() -> np.ndarray:
    """A fixed bank of spectra to train with, as (spectra, 96) shares. One in four blends two families.

    >>> artefact_spectra().shape
    (4096, 96)
    """
    rng = np.random.default_rng(0)
    drawn = [family(rng, round(share * _BANK_SIZE) + 1) for family, share in FAMILIES.items()]
    bank = rng.permutation(np.concatenate(drawn).reshape(-1, 96))[:_BANK_SIZE]
    bank /= bank.sum(axis=1, keepdims=True)
    other = rng.uniform(-1.5, 0.5, (_BANK_SIZE, 1)).clip(0)
    return ((1 - other) * bank + other * rng.permutation(bank)).astype(np.float32)
