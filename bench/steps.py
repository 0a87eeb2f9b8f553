"""The steps of a draw beyond thinning, and sparse rows, each against a NumPy loop that does the same."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from bench.augment import NumpyLoop
from bench.cohorts import genomes, real
from bench.measure import Row, Setting, race
from oncorigin.engine.cohorts.drawing import RowOptions
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.genome.assays import resolve_assay
from oncorigin.engine.sampling.plasma import LEVELS, UNKNOWN, chances_of_seeing, clonality_levels

_BATCH = 512
_PANEL, _FRACTION, _DEPTH, _RATE = "IMPACT468", 0.02, 500, 0.25

type Choose = Callable[[int], np.ndarray]  # a sample's kept SNVs


def _by_sample(cohort: MutationCohort, of_variants: np.ndarray) -> list[np.ndarray]:
    return np.split(of_variants[~cohort.variant_table.is_indel], cohort.sizes.cumsum()[:-1])


def _cutting(cohort: MutationCohort, rng: np.random.Generator) -> Choose:
    """Like ours, the loop finds the variants in the panel once."""
    variants = cohort.variant_table
    inside = resolve_assay(_PANEL, variants.genome).contains(variants.chromosome, variants.position)
    rows = [np.flatnonzero(own) for own in _by_sample(cohort, inside)]
    return lambda sample: rng.choice(rows[sample], int(len(rows[sample]) * _RATE), replace=False, shuffle=False)


def _seeing(cohort: MutationCohort, rng: np.random.Generator) -> Choose:
    variants = cohort.variant_table
    levels = clonality_levels(variants.allele_fraction, variants.sample, len(cohort))
    in_plasma = _by_sample(cohort, np.where(levels == UNKNOWN, 1, levels / LEVELS) * _FRACTION / 2)
    return lambda sample: np.flatnonzero(rng.binomial(_DEPTH, in_plasma[sample]) >= 2)


def _seeing_by_table(cohort: MutationCohort, rng: np.random.Generator) -> Choose:
    """Our own method: each variant's chance worked out once, and one uniform number for it."""
    variants = cohort.variant_table
    levels = clonality_levels(variants.allele_fraction, variants.sample, len(cohort))
    chances = _by_sample(cohort, (chances_of_seeing([_FRACTION], _DEPTH, 2)[0] / 2**31).astype(np.float32)[levels])
    return lambda sample: np.flatnonzero(rng.random(len(chances[sample]), np.float32) < chances[sample])


def _thinning(cohort: MutationCohort, rng: np.random.Generator) -> Choose:
    sizes = cohort.sizes.tolist()
    return lambda sample: rng.choice(sizes[sample], int(sizes[sample] * _RATE), replace=False, shuffle=False)


def _loop(plain: NumpyLoop, choose: Choose, order: np.ndarray, blood: np.ndarray | None) -> None:
    counts, rng = np.empty((_BATCH, plain.layout.width), np.uint32), np.random.default_rng(0)
    for at, sample in enumerate(order.tolist()):
        plain.count(counts[at % _BATCH], sample, choose(sample))
        if blood is not None:
            counts[at % _BATCH] += blood[rng.integers(len(blood))]


def _drain(cohort: MutationCohort, rate: float, copies: int, options: RowOptions) -> None:
    deque(cohort.augment(rate, copies, **options), maxlen=0)


def _steps(cohort: MutationCohort, name: str, setting: Setting) -> Iterator[Row]:
    blood = real("blood", setting) or cohort.cut_to(_PANEL)
    plasma: RowOptions = {"tumour_fraction": _FRACTION, "depth": _DEPTH}
    cases: list[tuple[str, str, float, RowOptions, Callable[[MutationCohort, np.random.Generator], Choose]]] = [
        (f"cut to {_PANEL}, at {_RATE:.0%}", "NumPy loop", _RATE, {"targets": _PANEL}, _cutting),
        (f"seen at {_FRACTION:.0%} and depth {_DEPTH}", "NumPy loop", 1, plasma, _seeing),
        (f"seen at {_FRACTION:.0%} and depth {_DEPTH}", "NumPy loop with our table", 1, plasma, _seeing_by_table),
        (f"with blood, at {_RATE:.0%}", "NumPy loop", _RATE, {"blood": blood}, _thinning),
    ]
    plain, copies = NumpyLoop(cohort), setting.pick(20_000, 2_000_000) // len(cohort)
    order = np.repeat(np.arange(len(cohort)), -(-setting.pick(500, 20_000) // len(cohort)))
    for case, peer, rate, options, chooser in cases:
        donors = blood.recount(cohort.layout).features() if "blood" in options else None  # type: ignore[attr-defined]
        _drain(cohort, rate, 1, options)
        ours, theirs = race(
            setting.repeats,
            (len(cohort) * copies, partial(_drain, cohort, rate, copies, options)),
            (len(order), partial(_loop, plain, chooser(cohort, np.random.default_rng(0)), order, donors)),
        )
        yield Row(f"{name} {case}", ours, "rows/s", peer, theirs)


def _sparse(cohort: MutationCohort, name: str, setting: Setting) -> Row:
    copies = setting.pick(20_000, 2_000_000) // len(cohort)

    def sparse() -> None:
        deque(cohort.augment(_RATE, copies, layout="sparse", batch_size=8 * _BATCH), maxlen=0)

    entries = (len(cohort) * copies, sparse), (len(cohort) * copies, partial(_drain, cohort, _RATE, copies, {}))
    race(1, *entries)
    ours, dense = race(setting.repeats, *entries)
    return Row(f"{name} as sparse rows, at {_RATE:.0%}", ours, "rows/s", "our dense rows", dense)


def run(setting: Setting) -> Iterator[Row]:
    cohorts = {name: None if setting.quick else real(name, setting) for name in ("exomes", "panels")}
    whole, called = genomes(setting)
    for name, cohort in {called: whole, **cohorts}.items():
        if isinstance(cohort, MutationCohort):
            yield from _steps(cohort, name, setting) if name != "panels" else ()
            yield _sparse(cohort, name, setting)
