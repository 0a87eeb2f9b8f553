"""Who trains, who validates and who tests: always whole donors."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Flags, Integers, Texts
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.sketches import twin_pairs
from oncorigin.engine.errors import InputError, check_whole, name_some
from oncorigin.engine.io.headers import MISSING
from oncorigin.engine.runtime import log
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.training.labels import allowed_types, finest_labels, types_and_tissues

TRAIN, VALIDATION, TEST = PARTS = ("train", "validation", "test")
_MOST_TYPES = 2000
_SPELLINGS = {**{part: part for part in PARTS}, "training": TRAIN, "testing": TEST, **dict.fromkeys(MISSING, "")}
_SPELLINGS |= dict.fromkeys(("val", "valid", "validate", "dev"), VALIDATION)


class Split(NamedTuple):
    """Each sample's part, and the right answers for it."""

    parts: Texts  # "" for a sample that is not used
    types: list[str]
    tissues: list[str]  # of each type; "" where the sheet gives none
    allowed: Flags  # (samples, types): a sample's type, or all the types of its tissue; none if it is not used
    column: str | None = None  # of the sheet, if it gave the parts
    label_column: str = "cancer_type"

    @property
    def labels(self) -> Integers:
        """Each sample's place in `types`; -1 unless exactly one is allowed."""
        return np.where(self.allowed.sum(axis=1) == 1, self.allowed.argmax(axis=1), -1)

    def rows(self, part: str) -> Integers:
        return np.flatnonzero((self.parts == part) & self.allowed.any(axis=1))

    def typed_rows(self, part: str) -> Integers:
        """Those whose very type is known."""
        return np.flatnonzero((self.parts == part) & (self.labels >= 0))


def donors_by_type(cohort: Cohort, rows: np.ndarray, seed: int) -> list[list[str]]:
    """The donors of these samples, shuffled within each type. A donor with two types goes with the first."""
    type_of = dict(zip(cohort.donors[rows][::-1], finest_labels(cohort)[rows][::-1], strict=True))
    groups: dict[str, list[str]] = {}
    for donor in sorted(type_of):
        groups.setdefault(type_of[donor], []).append(donor)
    rng = np.random.default_rng(seed)
    return [[groups[name][at] for at in rng.permutation(len(groups[name]))] for name in sorted(groups)]


def folds_of(cohort: Cohort, rows: np.ndarray, count: int, seed: int) -> np.ndarray:
    """For each of these samples, its fold: stratified, with a donor's samples together."""
    donors = (donor for group in donors_by_type(cohort, rows, seed) for donor in group)
    fold = {donor: at % count for at, donor in enumerate(donors)}
    return np.array([fold[donor] for donor in cohort.donors[rows]], np.int64)


def _deal(cohort: Cohort, rows: np.ndarray, shares: dict[str, float], seed: int) -> list[str]:
    part: dict[str, str] = {}
    for donors in donors_by_type(cohort, rows, seed):
        held = [name for name, share in shares.items() for _ in range(max(round(share * len(donors)), 1))]
        part.update(zip(donors, [*held[: len(donors) - 1], *[TRAIN] * len(donors)], strict=False))
    return [part[donor] for donor in cohort.donors[rows]]


def read_parts(cohort: Cohort, column: str) -> np.ndarray:
    """A sheet's split column, checked."""
    cells = cohort.column(column)
    if wrong := sorted({cell for cell in cells if cell.lower() not in _SPELLINGS}):
        raise InputError(f"column {column!r} must hold train, validation or test, not {name_some(wrong, 3)}")
    parts = np.array([_SPELLINGS[cell.lower()] for cell in cells], object)
    sides = Counter(donor for donor, part in set(zip(cohort.donors, parts, strict=True)) if part)
    if leaking := sorted(donor for donor, count in sides.items() if count > 1):
        raise InputError(f"column {column!r} puts samples of one donor on different sides: {name_some(leaking)}")
    return parts


def make_split(cohort: Cohort, column: str | None, seed: int, min_samples: int = 1) -> Split:
    """The sheet's split, or a stratified 60/20/20 one."""
    labels = finest_labels(cohort)
    counts = Counter(labels[(labels != "") & MODALITIES[cohort.kind].has_data(cohort)])
    if not counts:
        raise InputError(
            "no sample has both data and a cancer type; ingest with --samples and a sheet that gives types"
        )
    if rare := sorted(name for name, count in counts.items() if count < check_whole("min_samples", min_samples)):
        log.warning("Types with fewer than %d samples are left out: %s", min_samples, name_some(rare))
    usable = np.array([counts[label] >= min_samples for label in labels])
    if "donor" not in cohort.sheet.column_names:
        log.warning("The sheet has no `donor` column, so each sample is taken as its own donor")
    if column:
        parts = np.where(usable, read_parts(cohort, column), "")
        if VALIDATION not in parts and len(rows := np.flatnonzero(parts == TRAIN)):
            log.info("Column %r has no validation samples, so a fifth of the training donors serve", column)
            parts[rows] = _deal(cohort, rows, {VALIDATION: 0.2}, seed)
    else:
        if given := [name for name in cohort.sheet.column_names if "split" in name.lower()]:
            log.warning("A new split is made; to use the sheet's, give --split %s", given[0])
        parts = np.full(len(cohort), "", object)
        parts[usable] = _deal(cohort, np.flatnonzero(usable), {VALIDATION: 0.2, TEST: 0.2}, seed)
    return split_of(cohort, without_twins(cohort, parts))._replace(column=column)


def without_twins(cohort: Cohort, parts: Texts) -> Texts:
    """Where one tumour is in two parts under two names, the donor in the later part is left out."""
    pairs, parts = twin_pairs(cohort), parts.copy()
    one, other = np.concatenate(pairs), np.concatenate(pairs[::-1])
    for earlier, later in ((TRAIN, VALIDATION), (TRAIN, TEST), (VALIDATION, TEST)):
        if (leaking := (parts[one] == earlier) & (parts[other] == later)).any():
            named = zip(one[leaking], other[leaking], strict=True)
            names = name_some(f"{cohort.samples[twin]} (like {cohort.samples[kept]})" for kept, twin in named)
            log.warning(
                "Left out of %s, since each seems to be the same tumour as a %s sample: %s", later, earlier, names
            )
            donors = set(cohort.donors[other[leaking]])
            parts[[donor in donors for donor in cohort.donors]] = ""
    return parts


def split_of(cohort: Cohort, parts: np.ndarray) -> Split:
    """A sample without data teaches nothing, but is scored if it falls to the test part."""
    has_data = MODALITIES[cohort.kind].has_data(cohort)
    types, tissues = types_and_tissues(cohort, (parts == TRAIN) & has_data)
    if len(types) > _MOST_TYPES:
        raise InputError(f"the labels have {len(types):,} different values, and the limit is {_MOST_TYPES:,}")
    allowed = allowed_types(cohort, types, tissues)
    if untrained := sorted(set(finest_labels(cohort)[(parts != "") & ~allowed.any(axis=1)])):
        log.warning("Types without a training sample are left out: %s", name_some(untrained))
    split = Split(parts, types, tissues, allowed & (has_data | (parts == TEST))[:, None])
    if len(types) < 2:
        raise InputError(f"training needs at least two cancer types, and has {name_some(types) or 'none'}")
    if not len(split.typed_rows(VALIDATION)):
        raise InputError("too few donors: none is left for validation; a type needs at least two")
    return split


def held_out_rows(cohort: Cohort, column: str) -> np.ndarray:
    """The samples that a sheet's split column marks as test."""
    if not len(rows := np.flatnonzero(read_parts(cohort, column) == TEST)):
        raise InputError(f"column {column!r} marks no sample as test")
    return rows
