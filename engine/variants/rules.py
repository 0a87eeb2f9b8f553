"""The counting rules: the one step that turns any reader's records into SNVs."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.genome.builds import CHROMOSOMES, chromosome_code
from oncorigin.engine.io.tables import MISSING, RowError, map_text, text_buffers
from oncorigin.engine.jit import i64, kernel, step
from oncorigin.engine.variants.snvs import context_of, make_key

REASONS = (
    "used",
    "failed_filter",
    "not_somatic",
    "not_carried",
    "not_a_substitution",
    "other_contig",
    "multi_base",
    "duplicate",
    "reference_mismatch",
    "not_lifted",
)
USED, FILTERED, NOT_SOMATIC, NOT_CARRIED, NOT_SUBSTITUTION, OTHER_CONTIG, MULTI_BASE = range(7)
DUPLICATE, MISMATCH, NOT_LIFTED = range(7, 10)
LAST_POSITION = 2**31 - 1
_BLANK = -2  # the chromosome of an empty row

UNKNOWN_BASE, _NO_BASE = 4, 5
BASES = np.full(256, _NO_BASE, np.uint8)
BASES[list(b"ACGTNacgtn")] = [0, 1, 2, 3, UNKNOWN_BASE] * 2


class Spans(NamedTuple):
    """Pieces of text: piece i is `data[starts[i]:stops[i]]`."""

    starts: np.ndarray
    stops: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, column: pa.Array) -> Spans:
        offsets, data = text_buffers(column)
        return cls(offsets[:-1], offsets[1:], data)


@dataclass
class Records:
    """What every reader yields for a block of input. A call is one record as one sample has it."""

    chromosome: pa.Array
    position: pa.Array
    ref: pa.Array
    alt: pa.Array
    filter: pa.Array | None
    context: Spans | None
    file: np.ndarray  # of each record, within the block
    samples: list[tuple[int, str | None]]  # file and name; None holds the records that no sample carries
    sample: np.ndarray  # of each call
    reason: np.ndarray  # of each call: `USED`, unless the caller's status or the genotype rules it out
    genotype: np.ndarray | None = None  # of each call: bit i is set if it names allele i
    record: np.ndarray | None = None  # of each call; by default call i is record i
    builds: set[str] = field(default_factory=set)
    annotations: dict[str, list[tuple[int, str]]] = field(default_factory=dict)  # sheet cells, by sample


class Judged(NamedTuple):
    sample: np.ndarray  # of each SNV
    keys: np.ndarray
    tally: np.ndarray  # (samples, reasons)
    furthest: np.ndarray  # (files, chromosomes): position << 32 | record
    contexts: np.ndarray  # (files): used records with a context


@step
def _trimmed(data: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    while start < stop and data[start] == 32:
        start += 1
    while start < stop and data[stop - 1] == 32:
        stop -= 1
    return start, stop


@step
def _flanks(data: np.ndarray, start: int, stop: int, ref: np.ndarray, first: int, size: int) -> tuple[int, int]:
    """The bases before and after REF, from a context around it or around its first base, on either strand."""
    length = stop - start
    if length == 7 and data[start + 1] == 91 and size == 1:  # A[C>T]G
        left, middle, right = BASES[data[start]], BASES[data[start + 2]], BASES[data[start + 6]]
    else:
        for at in (start + (length - size) // 2 if (length - size) % 2 == 0 else 0, start + length // 2):
            agrees = start < at < stop - 1 and (length % 2 == 1 or at + at + size == start + stop)
            for base in range(min(size, stop - at) if agrees else 0):
                agrees &= BASES[data[at + base]] == BASES[ref[first + base]] or data[at + base] | 32 == 120
            if agrees:
                return BASES[data[at - 1]], BASES[data[at + size]] if at + size < stop else UNKNOWN_BASE
        if size > 1 or length < 3 or length % 2 == 0:
            return UNKNOWN_BASE, UNKNOWN_BASE
        at = start + length // 2
        left, middle, right = BASES[data[at - 1]], BASES[data[at]], BASES[data[at + 1]]
    if middle == BASES[ref[first]]:
        return left, right
    if middle + BASES[ref[first]] == 3 and left < 4 and right < 4:
        return 3 - right, 3 - left
    return UNKNOWN_BASE, UNKNOWN_BASE


@kernel
def _judge(
    chromosomes: np.ndarray,
    positions: np.ndarray,
    passed: np.ndarray,
    refs: Spans,
    alts: Spans,
    contexts: Spans,
    files: np.ndarray,
    records: np.ndarray,
    samples: np.ndarray,
    reasons: np.ndarray,
    genotypes: np.ndarray,
    split: bool,
    result: Judged,
) -> int:
    """Fill `result`. Returns the number of SNVs, or ~record for one whose position cannot be."""
    ref, alt, found = refs.data, alts.data, 0
    for call in range(len(samples)):
        record = records[call] if len(records) else call
        first, last = _trimmed(ref, i64(refs.starts[record]), i64(refs.stops[record]))
        size, chromosome, position = last - first, i64(chromosomes[record]), positions[record]
        if chromosome == _BLANK and size == 0:
            continue
        reason = i64(reasons[call]) if passed[record] else FILTERED
        if reason == USED:
            reason, before = NOT_SUBSTITUTION, found
            left = right = UNKNOWN_BASE
            if len(contexts.starts):
                low, high = _trimmed(contexts.data, i64(contexts.starts[record]), i64(contexts.stops[record]))
                left, right = _flanks(contexts.data, low, high, ref, first, size)
            named = genotypes[call] >> 1 if len(genotypes) else 0
            start, stop, allele = i64(alts.starts[record]), i64(alts.stops[record]), 0
            while start < stop:
                end = start
                while end < stop and alt[end] != 44:
                    end += 1
                low, high = _trimmed(alt, start, end)
                wanted = not named or named >> min(allele, 61) & 1 or (allele == 0 and end == stop)
                start, allele, changed = end + 1, allele + 1, 0
                for base in range(size if wanted and high - low == size else 0):
                    old, new = BASES[ref[first + base]], BASES[alt[low + base]]
                    changed += -size if max(old, new) == _NO_BASE else old != new and max(old, new) < 4
                if changed <= 0:
                    continue
                if chromosome == -1 or (changed > 1 and not split):
                    reason = OTHER_CONTIG if chromosome == -1 else MULTI_BASE
                    continue
                if chromosome == _BLANK or not 1 <= position <= LAST_POSITION - size:
                    return ~record
                for base in range(size):
                    old, new = i64(BASES[ref[first + base]]), i64(BASES[alt[low + base]])
                    if old != new and max(old, new) < 4:
                        context = context_of(
                            i64(BASES[ref[first + base - 1]] if base else left),
                            i64(BASES[ref[first + base + 1]] if base + 1 < size else right),
                        )
                        result.keys[found] = make_key(chromosome, position + base, old, new, context, found > before)
                        result.sample[found] = samples[call]
                        found += 1
                        reach = position + base << 32 | record
                        if reach > result.furthest[files[record], chromosome]:
                            result.furthest[files[record], chromosome] = reach
            if found > before:
                reason = USED
                if left < UNKNOWN_BASE:
                    result.contexts[files[record]] += 1
        result.tally[samples[call], reason] += 1
    return found


@kernel
def _parse_digits(cells: Spans) -> np.ndarray:
    """Plain whole numbers; -1 for anything else."""
    numbers = np.empty(len(cells.starts), np.int64)
    for row in range(len(numbers)):
        number, odd = 0, cells.stops[row] - cells.starts[row] > 12
        for at in range(np.uint64(cells.starts[row]), np.uint64(cells.stops[row])):
            digit = i64(cells.data[at]) - 48
            number, odd = number * 10 + digit, odd | (digit < 0) | (digit > 9)
        numbers[row] = -1 if odd else number
    return numbers


def whole_position(text: str) -> int:
    """`1,234,567`, `123.0` or R's exact `1.2e+07`. Excel's `1.2E+07` has lost digits, and is refused."""
    if (excel := re.fullmatch(r"\d\.(\d+)E\+0(\d)", text)) and len(excel[1]) >= int(excel[2]):
        text = text.lower()
    if re.fullmatch(r"\d{1,3}(,\d{3}){1,3}|\d{1,12}(\.0+)?|\d(\.\d+)?e\+?0?\d", text):
        number = float(text.replace(",", ""))
        return int(number) if number.is_integer() else -1
    return -1


def parse_positions(column: pa.Array) -> np.ndarray:
    if pa.types.is_integer(column.type):
        return (column.fill_null(0) if column.null_count else column).to_numpy().astype(np.int64)
    positions = _parse_digits(Spans.of(column))
    if len(odd := np.flatnonzero(positions < 0)):
        positions[odd] = map_text(column.take(odd), whole_position, np.int64)
    return positions


def passes(filters: pa.Array) -> np.ndarray:
    return map_text(filters, lambda text: text.lower() in ("pass", "keep") or text.lower() in MISSING, bool)


_NOTHING = Spans.of(pa.array([], pa.binary()))


def judge(records: Records, split_multi_base: bool) -> Judged:
    """Apply the rules to a block."""
    chromosomes = map_text(records.chromosome, lambda name: chromosome_code(name) if name else _BLANK, np.int8)
    alts, files = Spans.of(records.alt), 1 + max((file for file, _ in records.samples), default=0)
    lengths = alts.stops - alts.starts
    room = int((lengths if records.record is None else lengths[records.record]).sum())
    result = Judged(
        np.empty(room, np.int32),
        np.empty(room, np.int64),
        np.zeros((len(records.samples), len(REASONS)), np.int64),
        np.zeros((files, len(CHROMOSOMES)), np.int64),
        np.zeros(files, np.int64),
    )
    found = _judge(
        chromosomes,
        parse_positions(records.position),
        np.ones(len(chromosomes), bool) if records.filter is None else passes(records.filter),
        Spans.of(records.ref),
        alts,
        records.context or _NOTHING,
        records.file,
        np.zeros(0, np.int64) if records.record is None else records.record,
        records.sample,
        records.reason,
        np.zeros(0, np.int64) if records.genotype is None else records.genotype,
        split_multi_base,
        result,
    )
    if found < 0:
        cell = records.position[~found].as_py()
        text = cell.decode("utf-8", "replace")[:40] if isinstance(cell, bytes) else cell
        cause = f"the position {text!r} is not a whole number from 1 to {LAST_POSITION:,}"
        raise RowError(~found, "the chromosome is empty" if chromosomes[~found] == _BLANK else cause)
    trim = np.copy if found < room // 2 else np.asarray  # a view would keep all the room alive
    return result._replace(sample=trim(result.sample[:found]), keys=trim(result.keys[:found]))
