"""The counting rules: the one step that turns any reader's records into SNVs and indels."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.genome.builds import CHROMOSOMES, chromosome_code
from oncorigin.engine.genome.positions import LAST_POSITION, parse_positions
from oncorigin.engine.genome.positions import whole_position as whole_position
from oncorigin.engine.io.bulk import RowError, map_text
from oncorigin.engine.jit import i64, kernel, step
from oncorigin.engine.variants.contexts import flanks_in
from oncorigin.engine.variants.indels import Indels, all_bases, alleles_at, shared_ends
from oncorigin.engine.variants.records import (
    BASES,
    COMMA,
    DASH,
    FILTERED,
    MULTI_BASE,
    NO_BASE,
    NOT_SUBSTITUTION,
    OTHER_CONTIG,
    REASONS,
    UNKNOWN_BASE,
    USED,
    Details,
    Records,
    Spans,
    without_spaces,
)
from oncorigin.engine.variants.snvs import flank_bits, make_key

_OTHER, _BLANK = -1, -2  # the chromosome of another contig, and of an empty row
_NO_TEXT = Spans.of(pa.array([], pa.binary()))


class Judged(NamedTuple):
    """The variants of a block. Samples and files are numbered within it."""

    sample: np.ndarray  # of each SNV
    keys: np.ndarray
    indels: Indels | None
    details: Details  # a row for each SNV, and then for each indel
    tally: np.ndarray  # (samples, reasons)
    furthest: np.ndarray  # (files, chromosomes): position << 32 | record
    snv_records: np.ndarray  # (files, 2): those without a context, and those with one


class _Found(NamedTuple):
    """Where the kernel writes. Its arrays have room to spare."""

    sample: np.ndarray
    keys: np.ndarray
    sources: np.ndarray  # of each SNV: call << 8 | ALT's number; empty if the file has no details
    indels: np.ndarray  # rows of source, place, whether it stands for its record, and the spans of REF and ALT
    tally: np.ndarray
    furthest: np.ndarray
    snv_records: np.ndarray


@step
def _allele(data: np.ndarray, start: int, stop: int) -> tuple[int, int, bool]:
    """An allele's span, and whether the cell gives one. A table's dash is an allele of no bases."""
    start, stop = without_spaces(data, start, stop)
    if stop - start == 1 and data[start] == DASH:
        return start, start, True
    return start, stop, start < stop


@step
def _changed_bases(ref: np.ndarray, first: int, alt: np.ndarray, low: int, size: int) -> int:
    """How many bases differ between two alleles of one size; not above 0 if either has anything but bases."""
    changed = 0
    for offset in range(size):
        old, new = BASES[ref[first + offset]], BASES[alt[low + offset]]
        changed += -size if max(old, new) == NO_BASE else old != new and max(old, new) < 4
    return changed


@step
def _near(ref: np.ndarray, first: int, size: int, offset: int, flanks: tuple[int, int, int, int]) -> int:
    """The base `offset` from REF's first, up to two beyond either end."""
    if 0 <= offset < size:
        return i64(BASES[ref[first + offset]])
    return flanks[offset + 2 if offset < 0 else offset - size + 2]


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
    carried: np.ndarray,
    split: bool,
    found: _Found,
) -> tuple[int, int]:
    """Fill `found`. Returns the numbers of SNVs and indels, or first ~record for one whose position cannot be."""
    ref, alt, snvs, indels = refs.data, alts.data, 0, 0
    for call in range(len(samples)):
        record = records[call] if len(records) else call
        first, last, has_ref = _allele(ref, i64(refs.starts[record]), i64(refs.stops[record]))
        size, chromosome, position = last - first, i64(chromosomes[record]), positions[record]
        if chromosome == _BLANK and not has_ref:
            continue
        reason = i64(reasons[call]) if passed[record] else FILTERED
        if reason != USED:
            found.tally[samples[call], reason] += 1
            continue
        reason, snvs_before, reach = NOT_SUBSTITUTION, snvs, 0
        flanks = (UNKNOWN_BASE, UNKNOWN_BASE, UNKNOWN_BASE, UNKNOWN_BASE)
        if len(contexts.starts) and size:
            low, high = without_spaces(contexts.data, i64(contexts.starts[record]), i64(contexts.stops[record]))
            flanks = flanks_in(contexts.data, low, high, ref, first, size)
        alleles = carried[call] if len(carried) else 0
        start, stop, number = i64(alts.starts[record]), i64(alts.stops[record]), 0
        while start < stop and has_ref:
            end = start
            while end < stop and alt[end] != COMMA:
                end += 1
            low, high, has_alt = _allele(alt, start, end)
            start, number = end + 1, min(number + 1, 62)
            is_only_alt = number == 1 and end == stop  # splitting a record can leave its GT as 0/2
            if not has_alt or (alleles > 1 and not alleles >> number & 1 and not is_only_alt):
                continue
            is_indel = high - low != size
            if is_indel:
                changed = i64(all_bases(ref, first, last) and all_bases(alt, low, high))
            else:
                changed = _changed_bases(ref, first, alt, low, size)
            if changed <= 0:
                continue
            if chromosome == _OTHER or (changed > 1 and not split):
                if reason != USED:
                    reason = OTHER_CONTIG if chromosome == _OTHER else MULTI_BASE
                continue
            if chromosome == _BLANK or not 1 <= position <= LAST_POSITION - size:
                return ~record, 0
            if is_indel:
                left, right = shared_ends(ref, first, last, alt, low, high)
                after_padding = size > 0 and left + right == size  # an insertion, placed at the base before it
                at = max(position + left - after_padding, 1)
                row = found.indels[indels]
                row[0], row[1], row[2] = call << 8 | number, chromosome << 32 | at, reason != USED
                row[3], row[4], row[5], row[6] = first + left, last - right, low + left, high - right
                indels, reason, reach = indels + 1, USED, max(reach, at)
                continue
            for offset in range(size):
                old, new = i64(BASES[ref[first + offset]]), i64(BASES[alt[low + offset]])
                if old == new or max(old, new) >= 4:
                    continue
                if size == 1:
                    around = flank_bits(*flanks)
                else:
                    around = flank_bits(
                        # A long REF alone should not bring in a whole column of outer contexts.
                        _near(ref, first, size, offset - 2, flanks) if flanks[0] < 4 else UNKNOWN_BASE,
                        _near(ref, first, size, offset - 1, flanks),
                        _near(ref, first, size, offset + 1, flanks),
                        _near(ref, first, size, offset + 2, flanks),
                    )
                found.keys[snvs] = make_key(chromosome, position + offset, old, new, around, reason == USED)
                found.sample[snvs] = samples[call]
                if len(found.sources):
                    found.sources[snvs] = call << 8 | number
                snvs, reason, reach = snvs + 1, USED, max(reach, position + offset)
        if reason == USED:
            file = files[record]
            if reach << 32 | record > found.furthest[file, chromosome]:
                found.furthest[file, chromosome] = reach << 32 | record
            if snvs > snvs_before:
                found.snv_records[file, i64(flanks[1] < UNKNOWN_BASE)] += 1
        found.tally[samples[call], reason] += 1
    return snvs, indels


def judge(records: Records, split_multi_base: bool) -> Judged:
    """Apply the rules to a block. Raises `RowError` for a variant that has no possible place."""
    chromosomes = map_text(records.chromosome, lambda name: chromosome_code(name) if name else _BLANK, np.int8)
    refs, alts = Spans.of(records.ref), Spans.of(records.alt)
    files = 1 + max((file for file, _ in records.samples), default=0)
    lengths = alts.stops - alts.starts
    room = int((lengths if records.record is None else lengths[records.record]).sum())  # a variant takes a letter
    found = _Found(
        np.empty(room, np.int32),
        np.empty(room, np.int64),
        np.empty(room if records.details else 0, np.int64),
        np.empty((room, 7), np.int64),
        np.zeros((len(records.samples), len(REASONS)), np.int64),
        np.zeros((files, len(CHROMOSOMES)), np.int64),
        np.zeros((files, 2), np.int64),
    )
    snvs, indels = _judge(
        chromosomes,
        parse_positions(records.position),
        np.ones(len(chromosomes), bool) if records.passed is None else records.passed,
        refs,
        alts,
        records.context or _NO_TEXT,
        records.file,
        np.zeros(0, np.int64) if records.record is None else records.record,
        records.sample,
        records.reason,
        np.zeros(0, np.int64) if records.carried is None else records.carried,
        split_multi_base,
        found,
    )
    if snvs < 0:
        cell = records.position[~snvs].as_py()
        text = cell.decode("utf-8", "replace")[:40] if isinstance(cell, bytes) else cell
        cause = f"the position {text!r} is not a whole number from 1 to {LAST_POSITION:,}"
        raise RowError(~snvs, "the chromosome is empty" if chromosomes[~snvs] == _BLANK else cause)
    sources, places, is_record, *spans = found.indels[:indels].T
    details: Details = {}
    if records.details and snvs + indels:
        every = np.concatenate([found.sources[:snvs], sources])
        details = records.details(every >> 8, every & 255)
    block_indels = None
    if indels:
        ref, alt = alleles_at(refs.data, *spans[:2]), alleles_at(alts.data, *spans[2:])
        origins = np.arange(snvs, snvs + indels)
        block_indels = Indels(records.sample[sources >> 8], places.copy(), ref, alt, is_record > 0, origins)
    trim = np.copy if snvs < room // 2 else np.asarray  # a view would keep all the room alive
    sample, keys = trim(found.sample[:snvs]), trim(found.keys[:snvs])
    return Judged(sample, keys, block_indels, details, found.tally, found.furthest, found.snv_records)
