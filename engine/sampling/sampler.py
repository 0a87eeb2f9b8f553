"""Binds a mutation cohort's arrays to the kernels, and says how much room their draws can need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.sampling.kernels.arrays import Columns, Encoded, Extras, FalseCalls
from oncorigin.engine.sampling.kernels.counting import count_draws
from oncorigin.engine.sampling.plans import MILLION, NOISE, RATE, SAMPLE, Plan


@dataclass(frozen=True)
class MutationSampler:
    width: int
    seed: int
    cohort: Encoded
    highest: Integers  # a bound on each sample's largest count, apart from its hits
    columns: Columns
    false_calls: FalseCalls
    extras: Extras
    origins: Integers  # after a cut to targets, each variant's number in the whole cohort; else empty

    @cached_property
    def most_columns(self) -> int:
        """A bound on the columns that one variant counts for."""
        members = self.cohort.members
        of_cell = max(np.diff(members[: members[0]]).max(initial=1), 1) if len(self.cohort.cells) else 0
        of_hits = max(np.diff(one.hit_starts).max(initial=0) for one in (self.cohort, self.extras.blood))
        return max(bool(self.columns.channels) + (self.columns.classes >= 0) + int(of_cell) + int(of_hits), 1)

    @cached_property
    def _sizes(self) -> tuple[Integers, int]:
        """Each sample's variants, and the most that a blood donor adds."""
        from_blood = int(np.diff(self.extras.blood.variant_offsets).max()) if self.extras.donors else 0
        return np.diff(self.cohort.variant_offsets), from_blood

    def _kept_and_added(self, samples: Integers, rate: Integers | int, noise: Integers | int) -> tuple[Integers, ...]:
        sizes, from_blood = self._sizes
        kept = sizes[samples] * rate // MILLION
        false_calls = np.ceil(kept * noise / (MILLION - noise)).astype(np.int64)
        return kept, false_calls + from_blood

    def most_variants(self, draws: Integers) -> Integers:
        """A bound on the variants of each draw."""
        kept, added = self._kept_and_added(draws[SAMPLE], draws[RATE], draws[NOISE])
        return kept + added

    def dtype_for(self, plan: Plan) -> np.dtype:
        samples, rate, noise = plan.extremes
        kept, added = self._kept_and_added(samples, rate, noise)
        most = (kept if len(self.cohort.hits) else np.minimum(kept, self.highest[samples])) + added
        return np.dtype(np.uint16 if most.max(initial=0) < 2**16 else np.uint32)

    def fill(self, counts: np.ndarray, progress: Integers, draws: Integers) -> None:
        extras = self.extras if len(self.cohort.hits) or len(self.extras.seen) or self.extras.donors else None
        room = self.most_columns if self.extras.donors else 0
        count_draws(counts, progress, draws, self.seed, self.cohort, self.columns, self.false_calls, extras, room)
