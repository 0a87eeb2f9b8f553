"""The default recipe: one model for every sparsity, with no search."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oncorigin.engine.cohort import Cohort
from oncorigin.engine.mutations import MutationCohort
from oncorigin.engine.sampling.noise import SPECTRA, NoiseSpectrum
from oncorigin.engine.sampling.plans import Fresh
from oncorigin.models.networks import build_network
from oncorigin.models.profiles import capped_sums, log_ratios, with_hotspots
from oncorigin.models.splits import TRAIN, VALIDATION, Split, folds_of
from oncorigin.models.trainer import Course, Rates

_BATCH = 256
_VALIDATION_ROWS = 6000
_FOLD_BYTES = 256 << 20


@dataclass(frozen=True)
class DefaultRecipe:
    """The values were chosen on the validation tumours of one split of each public cohort."""

    steps: int | None = None
    noise: float = 0.5  # the most false calls in a draw; three draws in four have none
    noise_spectrum: NoiseSpectrum | None = None
    members: int = 4
    layers: int = 2
    units: int = 256
    learning_rate: float = 2e-3
    weight_decay: float = 0.1
    dropout: float = 0.2
    input_dropout: float = 0.0
    mixing: float = 0.0
    jitter: float = 0.0
    skew: float = 1.3
    plausible: float = 15
    lowest: float = 0.01
    hotspots: int = 300
    levels: Any = ((0, 10), (0, 100), (2, 30), (10, 100))
    curves: int = 4
    probes: int = 2000

    name = "default"

    def rates(self, lowest: float) -> list[float]:
        """From `lowest` to 1, roughly log-uniform, leaning to the high rates."""
        return (lowest ** (np.linspace(0, 1, 256) ** self.skew)).tolist()

    def course(self, cohort: Cohort, split: Split, seed: int, threads: int | None) -> Course:
        shape = {"types": len(split.types), "members": self.members, "layers": self.layers, "units": self.units}
        if isinstance(cohort, MutationCohort):
            return self._for_mutations(cohort, split, shape, seed, threads)
        return self._for_methylation(cohort, split, shape, seed, threads)

    def _course(
        self, cohort: Cohort, split: Split, shape: dict[str, Any], plan: Fresh, lowest: float, seed: int
    ) -> Course:
        steps = self.steps or int(np.clip(len(split.rows(TRAIN)) * 3, 400, 3000))
        validation = Fresh([split.rows(VALIDATION)], self.rates(lowest), [0.0], seed, _VALIDATION_ROWS)
        rates = Rates(self.learning_rate, dropout=(self.dropout,), weight_decay=self.weight_decay, cosine=True)
        return Course(
            cohort,
            shape,
            build_network(shape, seed),
            rates,
            plan,
            _BATCH,
            steps,
            validation,
            tuple(np.geomspace(lowest, 1, 8)),
            checks=5,
        )

    def _for_mutations(
        self, cohort: MutationCohort, split: Split, shape: dict[str, Any], seed: int, threads: int | None
    ) -> Course:
        rows, types = split.rows(TRAIN), len(split.types)
        if (layout := with_hotspots(cohort, rows, 4, self.hotspots)) != cohort.layout:
            cohort = cohort.recount(layout, threads)
        levels = self.levels if layout.bins else ()
        room = min(len(set(cohort.donors[rows])), max(_FOLD_BYTES // (4 * len(levels) * types * layout.bins + 1), 2))
        count = max(folds for folds in (1, 2, 4, 8, 16) if folds <= room) if layout.bins else 1
        folds = folds_of(cohort, rows, count, seed)
        sums = capped_sums(cohort, rows, folds * types + split.labels[rows], count * types).reshape(count, types, -1)
        shape |= {"network": "mutations", "bins": layout.bins, "channels": layout.channels, "genes": len(layout.genes)}
        shape |= {
            "levels": len(levels),
            "mixing": self.mixing,
            "hide_rate": 0.5,
            "input_dropout": self.input_dropout,
            "jitter": self.jitter,
            "plausible": self.plausible,
        }
        noises = [0.0] * 24 + np.linspace(0, self.noise, 9)[1:].tolist()
        plan = Fresh([rows[folds == fold] for fold in range(count)], self.rates(self.lowest), noises, seed)
        course = self._course(cohort, split, shape, plan, 0.01, seed)
        blend = SPECTRA["flat"] + SPECTRA["blood"]
        course.noise_spectrum = blend if self.noise_spectrum is None else self.noise_spectrum
        network: Any = course.network
        by_type = sums.sum(axis=0)
        by_type[:, layout.blocks["spectrum"]] += 0.1
        shares = by_type / by_type[:, layout.blocks["spectrum"]].sum(axis=1, keepdims=True)
        network.background.set_value(shares.mean(axis=0))
        network.typical.set_value(np.log(cohort.sizes[rows]).mean(keepdims=True).astype(np.float32))
        if layout.bins:
            bins = by_type[:, : layout.bins]
            network.profiles.set_value(log_ratios(bins, levels))
            # A tumour would look too much like a profile that it is part of.
            course.held_out = np.stack([log_ratios((bins - fold[:, : layout.bins]).clip(0), levels) for fold in sums])
        return course

    def _for_methylation(
        self, cohort: Any, split: Split, shape: dict[str, Any], seed: int, threads: int | None
    ) -> Course:
        from oncorigin.engine.methylation.selection import compare_tissues

        rows = split.rows(TRAIN)
        statistics = compare_tissues(cohort, rows, split.labels[rows], threads)
        kept = statistics.best_markers(self.probes)
        cohort, lowest = cohort.with_probes(kept), min(max(0.01, 5 / len(kept)), 0.5)
        shape |= {"network": "methylation", "features": len(kept), "jitter": self.jitter}
        shape["curves"] = self.curves if len(kept) <= 200 else 0
        course = self._course(cohort, split, shape, Fresh([rows], self.rates(lowest), [0.0], seed), lowest, seed)
        course.network.mean.set_value(statistics.mean[kept].astype(np.float32))  # type: ignore[attr-defined]
        return course
