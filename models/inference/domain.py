"""What a model was trained for, and why a sample that is unlike it gets no call."""

import json
from dataclasses import dataclass
from importlib import resources
from weakref import WeakKeyDictionary

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.cohorts.recount import Counting
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.engine.sampling.plans import Copies

GENOME, EXOME, PANEL = "whole genome", "exome", "gene panel"
DENSITY_FILE = "exome_density.json"
UNITS = {"mutations": "SNVs", "methylation": "probes"}
FEWEST = 5
CALL_AT = 0.8
UNSURE = f"no type reaches a probability of {CALL_AT}"
_MOST_SOMATIC = 3_000_000  # a germline genome has over 3.5 million SNVs
_MOST_WITHOUT_CONTEXT = 0.2
_EVIDENCE = 5.0  # a log-likelihood ratio of about 150 to 1
_IN_DRIVERS = {PANEL: 0.7, EXOME: 0.2}  # for an exome, the share in a small one: most have far less
_GENOME_BURDEN = 1000
_known_assays = WeakKeyDictionary[Cohort, np.ndarray]()  # every fit and evaluation of a study asks again


def assays(cohort: Cohort, threads: int | None) -> np.ndarray:
    """What each sample's SNVs seem to come from, by where they lie; "" where they do not tell."""
    if cohort not in _known_assays:
        _known_assays[cohort] = _judge_assays(cohort, threads)
    return _known_assays[cohort]


def _judge_assays(cohort: Cohort, threads: int | None) -> np.ndarray:
    found = np.full(len(cohort), "", object)
    if not isinstance(cohort, MutationCohort) or not cohort.layout.genome or cohort.layout.genome.name not in BUILDS:
        return found
    layout = Counting().layout(BUILDS[cohort.layout.genome.name], cohort.layout.channels)
    standard = cohort if cohort.layout == layout else cohort.recount(layout, threads)
    tables = json.loads((resources.files("oncorigin.models") / "ready" / DENSITY_FILE).read_bytes())
    exome = np.array(tables[cohort.layout.genome.name], np.float32)
    sequenced = exome > 0  # the rest is mostly gaps
    weights = np.log(0.9 * exome / exome[sequenced].mean() + 0.1) * sequenced
    hit, miss = np.log(
        np.array([_IN_DRIVERS[PANEL], 1 - _IN_DRIVERS[PANEL]]) / [_IN_DRIVERS[EXOME], 1 - _IN_DRIVERS[EXOME]]
    )
    for batch in standard.draws(Copies(np.arange(len(cohort))), threads=threads):
        drivers = batch.counts[:, layout.spans["drivers"]].sum(axis=1)
        for_panel = drivers * hit + (cohort.sizes[batch.sample] - drivers.astype(np.int64)).clip(0) * miss
        for_exome = batch.counts[:, : layout.bins] @ weights
        verdicts = [for_panel > _EVIDENCE, for_exome > _EVIDENCE, for_exome < -_EVIDENCE]
        found[batch.sample] = np.select(verdicts, [PANEL, EXOME, GENOME], "")
    return found


def likeness(betas: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Each row's highest correlation, over its observed probes, with a tissue's mean betas; 0 if it is constant."""
    seen, means = betas == betas, np.nan_to_num(typical, nan=0.5).T
    count, centred = seen.sum(axis=1, keepdims=True, dtype=np.float32).clip(1), np.where(seen, betas, 0)
    centred -= centred.sum(axis=1, keepdims=True) / count
    centred *= seen
    seen = seen.astype(np.float32)
    spread = np.vecdot(centred, centred)[:, None] * (seen @ means**2 - (seen @ means) ** 2 / count)
    return (centred @ means / np.sqrt(spread.clip(1e-6))).max(axis=1)


@dataclass(frozen=True)
class Domain:
    unit: str
    fewest: int
    most: int
    assays: list[str]  # empty if the training samples did not tell
    without_context: float  # the highest share that is accepted
    likeness: float = 0.0  # the lowest that is accepted, for methylation

    @classmethod
    def fit(
        cls,
        cohort: Cohort,
        rows: np.ndarray,
        validated: np.ndarray,
        rate: float,
        typical: np.ndarray,
        threads: int | None,
    ) -> Domain:
        """From the training samples `rows`, and the sizes and the highest rate of the validation draws."""
        if not isinstance(cohort, MutationCohort):
            least = 0.6 * float(np.quantile(likeness(cohort.features(rows[:: len(rows) // 1000 + 1]), typical), 0.01))
            return cls(UNITS[cohort.kind], max(int(np.quantile(validated, 0.01)), 1), 2**31, [], 1.0, least)
        sizes, found = cohort.sizes[rows], assays(cohort, threads)[rows]
        usual = [name for name in (GENOME, EXOME, PANEL) if np.sum(found == name) > 0.1 * max(np.sum(found != ""), 1)]
        if not cohort.layout.genome and np.median(sizes) >= _GENOME_BURDEN:
            usual = [GENOME]
        most = int(min(1.5 * rate * np.quantile(sizes, 0.999), _MOST_SOMATIC))
        bare = _MOST_WITHOUT_CONTEXT if cohort.layout.channels == 96 else 1.0
        return cls(UNITS[cohort.kind], max(int(validated.min()) // 2, FEWEST), most, usual, bare)

    def covers(self, sizes: np.ndarray) -> np.ndarray:
        return (self.fewest <= sizes) & (sizes <= self.most)

    def wrong_kind(
        self, cohort: Cohort, matched: Cohort, typical: np.ndarray, threads: int | None, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """For each sample, why no draw of it can be called; "" if there is no such reason.

        If `rows` is given, only those samples need be judged.
        """
        reasons = np.full(len(cohort), "", object)
        if not isinstance(cohort, MutationCohort):
            odd = np.zeros(len(cohort), bool)
            for batch in matched.augment(1.0, batch_size=None, samples=rows, threads=threads):
                odd[batch.sample] = likeness(batch.counts, typical) < self.likeness
            reasons[odd & self.covers(matched.sizes)] = "the betas are unlike those of any tissue that the model knows"
            return reasons
        for at, found in enumerate(assays(cohort, threads) if self.assays else ()):
            if found and found not in self.assays:
                reasons[at] = f"the SNVs lie as in {found} data, and the model is for {' or '.join(self.assays)} data"
        bare = cohort.without_context > self.without_context * cohort.sizes
        for at in np.flatnonzero(bare & (reasons == "")).tolist():
            missing = cohort.without_context[at] / cohort.sizes[at]
            reasons[at] = f"contexts are missing for {missing:.0%} of the SNVs; give --reference"
        return reasons

    def refusals(self, probabilities: np.ndarray, sizes: np.ndarray, wrong_kind: np.ndarray) -> np.ndarray:
        """The rule of a call: for each row, why it gets none, or "" if it gets one."""
        distinct, which = np.unique(sizes, return_inverse=True)
        wrong_size = np.array([self._wrong_size(size) for size in distinct.tolist()], object)[which]
        unsure = np.array([UNSURE, ""], object)[(probabilities.max(axis=1) >= CALL_AT).astype(int)]
        return np.select([wrong_kind != "", wrong_size != ""], [wrong_kind, wrong_size], unsure)

    def _wrong_size(self, size: int) -> str:
        if size < self.fewest:
            return f"too few {self.unit}: {size:,}, and the model needs {self.fewest:,}"
        if size > self.most:
            return (
                f"too many {self.unit}: {size:,}, beyond the {self.most:,} that the model knows; are they "
                "germline, or less sparse than it was trained for?"
            )
        return ""
