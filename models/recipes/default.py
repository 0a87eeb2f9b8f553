"""The default recipe: one model for every sparsity, with no search.

Its settings were chosen on the validation samples of one split of each public cohort.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.sampling.noise import SPECTRA, NoiseSpectrum
from oncorigin.engine.sampling.plans import RandomDraws
from oncorigin.models.networks.networks import build_network
from oncorigin.models.recipes.profiles import capped_sums, log_ratios, most_telling, with_hotspots
from oncorigin.models.training.splits import TRAIN, VALIDATION, Split, folds_of
from oncorigin.models.training.trainer import Course, Rates

_BATCH = 256
_VALIDATION_ROWS = 6000
_FEW_FEATURES = 200  # up to here, a step is cheap enough for a larger ensemble
_LEVELS = ((0, 10), (0, 100), (2, 30), (10, 100))  # of the regional profiles: see `log_ratios`
_FOLD_BYTES = 256 << 20
_HOTSPOT_DONORS, _MOST_HOTSPOTS = 4, 300
_MOST_GENES, _MOST_PROBES = 1000, 2000


def _spread(lowest: float, lean: float, whole: int) -> list[float]:
    """Rates from `lowest` to 1, log-uniform for a `lean` of 1 and higher above it, and `whole` more of exactly 1."""
    return (lowest ** (np.linspace(0, 1, 256) ** lean)).tolist() + [1.0] * whole


def _ensemble(split: Split, features: int) -> dict[str, Any]:
    return {"types": len(split.types), "members": 8 if features <= _FEW_FEATURES else 4, "layers": 2, "units": 256}


@dataclass(frozen=True)
class DefaultRecipe:
    steps: int | None = None
    noise: float = 0.5  # the most false calls in a draw; five draws in six have none
    noise_spectrum: NoiseSpectrum | None = None

    name = "default"

    def course(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> Course:
        if isinstance(cohort, MutationCohort):
            return self._for_mutations(cohort, split, seed, threads)
        return self._for_methylation(cohort, split, seed, threads)

    def _course(
        self,
        cohort: Cohort,
        split: Split,
        shape: dict[str, Any],
        rates: Rates,
        plan: RandomDraws,
        lowest: float,
        most_steps: int,
        seed: int,
    ) -> Course:
        steps = self.steps or int(np.clip(len(split.rows(TRAIN)) * 3, 400, most_steps))
        validation = RandomDraws([split.rows(VALIDATION)], _spread(lowest, 1.5, 16), [0.0], seed, _VALIDATION_ROWS)
        served = tuple(np.geomspace(lowest, 1, 8))
        return Course(
            cohort, shape, build_network(shape, seed), rates, plan, _BATCH, steps, validation, served, checks=5
        )

    def _for_mutations(self, cohort: MutationCohort, split: Split, seed: int, threads: int | None) -> Course:
        rows, types = split.rows(TRAIN), len(split.types)
        if (layout := with_hotspots(cohort, rows, _HOTSPOT_DONORS, _MOST_HOTSPOTS)) != cohort.layout:
            cohort = cohort.recount(layout, threads)
        levels = _LEVELS if layout.bins else ()
        room = min(len(set(cohort.donors[rows])), max(_FOLD_BYTES // (4 * len(levels) * types * layout.bins + 1), 2))
        count = max(folds for folds in (1, 2, 4, 8, 16) if folds <= room) if layout.bins else 1
        folds = folds_of(cohort, rows, count, seed)
        groups = folds * types + split.labels[rows]
        sums = capped_sums(cohort, rows, groups, count * types, threads).reshape(count, types, -1)
        shape = {"network": "mutations", "bins": layout.bins, "channels": layout.channels, "genes": len(layout.genes)}
        shape |= {
            "levels": len(levels),
            "read_genes": min(len(layout.genes), _MOST_GENES),
            **_ensemble(split, layout.width),
        }
        lowest = float(np.clip(8 / np.median(cohort.sizes[rows]), 0.008, 0.02))  # empty draws teach nothing
        noises = [0.0] * 40 + np.linspace(0, self.noise, 9)[1:].tolist()
        plan = RandomDraws([rows[folds == fold] for fold in range(count)], _spread(lowest, 1.2, 8), noises, seed)
        rates = Rates(3e-3, dropout=(0.2,), weight_decay=0.2, cosine=True)
        course = self._course(cohort, split, shape, rates, plan, max(lowest, 0.01), 4000, seed)
        blend = SPECTRA["flat"] + SPECTRA["blood"]
        course.noise_spectrum = blend if self.noise_spectrum is None else self.noise_spectrum
        network: Any = course.network
        by_type = sums.sum(axis=0)
        by_type[:, layout.spans["spectrum"]] += 0.1
        shares = by_type / by_type[:, layout.spans["spectrum"]].sum(axis=1, keepdims=True)
        network.background.set_value(shares.mean(axis=0))
        genes = most_telling(
            by_type[:, layout.spans["drivers"]], by_type[:, layout.spans["spectrum"]].sum(axis=1), _MOST_GENES
        )
        network.read_genes.set_value(genes.astype(np.float32))
        network.typical.set_value(np.log(cohort.sizes[rows]).mean(keepdims=True).astype(np.float32))
        if layout.bins:
            bins = by_type[:, : layout.bins]
            network.profiles.set_value(log_ratios(bins, levels))
            # A tumour would look too much like a profile that it is part of.
            course.held_out = np.stack([log_ratios((bins - fold[:, : layout.bins]).clip(0), levels) for fold in sums])
        return course

    def _for_methylation(self, cohort: Any, split: Split, seed: int, threads: int | None) -> Course:
        from oncorigin.engine.methylation.selection import compare_tissues

        rows = split.rows(TRAIN)
        statistics = compare_tissues(cohort, rows, split.labels[rows], threads)
        kept = statistics.best_markers(_MOST_PROBES)
        cohort, lowest, few = cohort.with_probes(kept), min(max(0.01, 5 / len(kept)), 0.5), len(kept) <= _FEW_FEATURES
        shape = {"network": "methylation", "features": len(kept), "curves": 4 * few, **_ensemble(split, len(kept))}
        plan = RandomDraws([rows], _spread(lowest, 2, 100), [0.0], seed)
        rates = Rates(3e-3, dropout=(0.15,), weight_decay=0.1, cosine=True)
        course = self._course(cohort, split, shape, rates, plan, lowest, 8000 if few else 3000, seed)
        course.network.mean.set_value(statistics.mean[kept].astype(np.float32))  # type: ignore[attr-defined]
        return course
