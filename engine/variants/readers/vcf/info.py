"""A VCF's INFO field: the caller's somatic status, the context, the consequence, and reads where no sample has any."""

from functools import lru_cache

import numpy as np

from oncorigin.engine.intrinsics import find_byte
from oncorigin.engine.jit import i64, kernel, step, u64
from oncorigin.engine.variants.callers import CALLERS, Caller
from oncorigin.engine.variants.consequences import TERMS
from oncorigin.engine.variants.readers.text import (
    ABSENT,
    Vocabulary,
    hash_until,
    listed_number,
    meaning_of,
    read_support,
)
from oncorigin.engine.variants.records import COMMA, NOT_SOMATIC, USED, Details, Spans

_SEMICOLON, _EQUALS, _TAB, _LINE_END, _BAR, _AND = b";=\t\n|&"
# What an entry is for. The first four are columns of the numbers that `_read_details` returns.
_FRACTION, _DEPTH, _ALT_READS, _REF_READS, _EFFECTS, _CLASS, _CONTEXT, _STATUS, _RULES_OUT, _SOMATIC = range(10)
_KEYS = {
    "TNC": _CONTEXT,
    "VAF": _FRACTION,
    "TVAF": _FRACTION,
    "TDP": _DEPTH,
    "t_alt_count": _ALT_READS,
    "t_ref_count": _REF_READS,
    "CSQ": _EFFECTS,
    "ANN": _EFFECTS,
    "Variant_Classification": _CLASS,
}
_KEYS_WITHOUT_SAMPLES = {"AF": _FRACTION, "DP": _DEPTH}  # beside samples, these pool the tumour and its normal
_CONSEQUENCES = Vocabulary.of(TERMS)


@lru_cache(maxsize=16)
def _vocabulary(callers: tuple[Caller, ...], has_samples: bool) -> Vocabulary:
    words = _KEYS | ({} if has_samples else _KEYS_WITHOUT_SAMPLES)
    for caller in CALLERS:
        for entry in caller.not_somatic.split():
            key, _, value = entry.partition("=")
            if value:
                words |= {key: _STATUS, entry: _RULES_OUT}
            elif callers == (caller,):
                words[key] = _RULES_OUT
        if caller.somatic and callers == (caller,):
            words[caller.somatic] = _SOMATIC
    return Vocabulary.of(words)


@step
def _all_rule_out(data: np.ndarray, at: int, stop: int, key: int, words: Vocabulary) -> bool:
    """Whether each value of the entry, one for each ALT, makes a `KEY=value` that is not somatic."""
    while at <= stop:
        entry, at = hash_until(data, at, stop, COMMA, COMMA, key * 131 + _EQUALS)
        if meaning_of(words, entry) != _RULES_OUT:
            return False
        at += 1
    return True


@kernel
def _read_status(info: Spans, words: Vocabulary, needs_flag: bool, reasons: np.ndarray, contexts: Spans) -> int:
    """Fill `reasons` and `contexts`. Returns a bit for each kind of entry that was met."""
    data, met = info.data, 0
    for record in range(len(reasons)):
        at, stop, own = i64(info.starts[record]), i64(info.stops[record]), 0
        while at < stop:
            key, value = hash_until(data, at, stop, _EQUALS, _SEMICOLON, 0)
            end, role = find_byte(data, _SEMICOLON, value, stop), meaning_of(words, key)
            if role == _CONTEXT and value < end:
                contexts.starts[record], contexts.stops[record] = value + 1, end
            elif role == _STATUS and value < end and _all_rule_out(data, value + 1, end, key, words):
                role = _RULES_OUT
            own |= 0 if role == ABSENT else 1 << role
            at = end + 1
        rules_out = own >> _RULES_OUT & 1 or (needs_flag and not own >> _SOMATIC & 1)
        reasons[record] = NOT_SOMATIC if rules_out else USED
        met |= own
    return met


@step
def _worst_effect(data: np.ndarray, at: int, stop: int, field: int, terms: Vocabulary) -> int:
    """VEP and SnpEff give `field|field|...` for each transcript, with commas between, and `&` between terms."""
    worst = 0
    while at < stop:
        end = find_byte(data, COMMA, at, stop)
        for _ in range(field):
            at = hash_until(data, at, end, _BAR, _BAR, 0)[1] + 1
        term, at = hash_until(data, at, end, _BAR, _AND, 0)  # both put the worst term first
        worst, at = max(worst, meaning_of(terms, term)), end + 1
    return worst


@kernel
def _read_details(
    info: Spans, records: np.ndarray, alleles: np.ndarray, words: Vocabulary, field: int, terms: Vocabulary
) -> tuple[np.ndarray, np.ndarray]:
    numbers, consequences = np.full((4, len(records)), np.nan, np.float32), np.zeros(len(records), np.uint8)
    data = info.data
    for index, record in enumerate(records):
        at, stop = i64(info.starts[record]), i64(info.stops[record])
        while at < stop:
            key, value = hash_until(data, at, stop, _EQUALS, _SEMICOLON, 0)
            end, role = find_byte(data, _SEMICOLON, value, stop), meaning_of(words, key)
            if _FRACTION <= role <= _REF_READS:
                place = alleles[index] - 1 if role in (_FRACTION, _ALT_READS) else 0
                numbers[role, index] = listed_number(data, value + 1, end, place)[0]
            elif role == _CLASS or (role == _EFFECTS and field >= 0):
                worst = _worst_effect(data, value + 1, end, field if role == _EFFECTS else 0, terms)
                consequences[index] = max(consequences[index], worst)
            at = end + 1
    return numbers, consequences


class Info:
    """The INFO cells of a block. `effect_field` is where CSQ or ANN has the consequence; -1 if that is not known."""

    def __init__(self, cells: Spans, callers: tuple[Caller, ...], has_samples: bool, effect_field: int) -> None:
        self._cells, self._words, self._field = cells, _vocabulary(callers, has_samples), effect_field
        rows = len(cells.starts)
        self.reasons = np.empty(rows, np.uint8)
        contexts = Spans(np.zeros(rows, np.int32), np.zeros(rows, np.int32), cells.data)
        met = _read_status(cells, self._words, _SOMATIC in self._words.meanings, self.reasons, contexts)
        self.contexts = contexts.frozen() if met >> _CONTEXT & 1 else None
        self._has_reads = bool(met & (1 << _FRACTION | 1 << _ALT_READS))
        self._has_effects = bool(met >> _CLASS & 1 or (met >> _EFFECTS & 1 and effect_field >= 0))
        self.has_details = self._has_reads or self._has_effects

    def details(self, records: np.ndarray, alleles: np.ndarray) -> Details:
        numbers, consequences = _read_details(self._cells, records, alleles, self._words, self._field, _CONSEQUENCES)
        details: Details = {"consequence": consequences} if self._has_effects else {}
        if self._has_reads:
            fraction, depth, alt_reads, ref_reads = numbers
            reads = alt_reads + ref_reads
            fraction = np.where(np.isnan(fraction), alt_reads / np.maximum(reads, 1), fraction)
            details |= read_support(fraction, np.where(np.isnan(depth), reads, depth))
        return details


@step
def _copy(source: np.ndarray, start: int, stop: int, target: np.ndarray, size: int) -> int:
    for offset in range(u64(stop - start)):
        target[u64(size) + offset] = source[u64(start) + offset]
    return size + stop - start


@kernel
def _cut_info(lines: np.ndarray, rest: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> tuple[int, int]:
    at = size = row = 0
    while at < len(lines) and row < len(starts):
        end, start = find_byte(lines, _LINE_END, at, len(lines)), at
        for _ in range(7):
            at = min(find_byte(lines, _TAB, at, end) + 1, end)
        size, stop = _copy(lines, start, at, rest, size), find_byte(lines, _TAB, at, end)
        if stop == end and stop > at and lines[stop - 1] == 13:  # a Windows line end
            stop -= 1
        starts[row], stops[row], row = at, stop, row + 1
        at = min(end + 1, len(lines))
        size = _copy(lines, stop, at, rest, size)
    return size, row


def cut_info(text: bytes) -> tuple[bytes, Spans] | None:
    """Tab-separated records with their INFO cells emptied, and those cells; None if the lines are short after all.

    Annotations can be nine tenths of a file, and memchr passes over them far faster than a CSV parser.
    """
    lines, rest = np.frombuffer(text, np.uint8), np.empty(len(text), np.uint8)
    starts, stops = np.empty((2, len(text) // 32 + 1), np.int32)
    size, rows = _cut_info(lines, rest, starts, stops)
    return (rest[:size].tobytes(), Spans(starts[:rows], stops[:rows], lines).frozen()) if rows < len(starts) else None
