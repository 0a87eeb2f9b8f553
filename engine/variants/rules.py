"""The counting rules: the one step that turns any reader's records into SNVs and indels.

A call's `carried` has bit i set if the sample carries ALT number i, from 1. `snvs.py` describes an SNV's key.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.genome.builds import CHROMOSOMES, chromosome_code
from oncorigin.engine.genome.positions import LAST_POSITION, parse_positions
from oncorigin.engine.io.bulk import RowError
from oncorigin.engine.jit import i64, kernel, step
from oncorigin.engine.variants.contexts import Flanks, flanks_in, flanks_within
from oncorigin.engine.variants.indels import Indels, all_bases, alleles_at, shared_ends
from oncorigin.engine.variants.records import (
    BASES,
    COMMA,
    FILTERED,
    MULTI_BASE,
    NOT_SUBSTITUTION,
    OTHER_CONTIG,
    REASONS,
    UNKNOWN_BASE,
    USED,
    Details,
    Records,
    Spans,
    allele_in,
    changed_bases,
    map_runs,
    without_spaces,
)
from oncorigin.engine.variants.snvs import flank_bits, make_key

_OTHER, _BLANK = -1, -2  # the chromosome of another contig, and of an empty row
_NO_PLACE = -1  # in place of a reason
_NO_TEXT = Spans.of(pa.array([], pa.binary()))

type _Text = tuple[np.ndarray, int, int]  # bytes, start and stop


class Judged(NamedTuple):
    """The variants of a block. Samples and files are numbered within it."""

    sample: np.ndarray  # of each SNV
    keys: np.ndarray
    indels: Indels | None
    details: Details  # a row for each SNV, and then for each indel
    tally: np.ndarray  # (samples, reasons)
    furthest: np.ndarray  # (files, chromosomes): position << 32 | record
    snv_records: np.ndarray  # (files, 2): whether any SNV lacks a context, and whether any has one


class _Block(NamedTuple):
    """`Records` as arrays. What the reader left as None is empty."""

    chromosomes: np.ndarray
    positions: np.ndarray
    passed: np.ndarray
    refs: Spans
    alts: Spans
    contexts: Spans
    files: np.ndarray
    records: np.ndarray
    samples: np.ndarray
    reasons: np.ndarray
    carried: np.ndarray


class _Found(NamedTuple):
    """Where the kernel writes. Its arrays have room to spare."""

    counts: np.ndarray  # of the SNVs and of the indels so far
    sample: np.ndarray
    keys: np.ndarray
    sources: np.ndarray  # of each SNV: call << 8 | ALT's number; empty if the file has no details
    indels: np.ndarray  # rows of source, place, whether it stands for its record, and the spans of REF and ALT
    tally: np.ndarray
    furthest: np.ndarray
    snv_records: np.ndarray


class _Call(NamedTuple):
    row: int
    sample: int
    chromosome: int
    position: int
    carried: int  # a bit for each allele; 0 for all


@step
def _add_snv(found: _Found, call: _Call, number: int, key: int) -> None:
    snv = found.counts[0]
    found.keys[snv], found.sample[snv], found.counts[0] = key, call.sample, snv + 1
    if len(found.sources):
        found.sources[snv] = call.row << 8 | number


@step
def _add_variants(found: _Found, call: _Call, ref: _Text, alts: _Text, flanks: Flanks, split: bool) -> tuple[int, int]:
    """Add what each ALT of a call amounts to. Returns the call's reason, and the furthest position that it changes."""
    (ref_text, first, last), (alt_text, start, stop) = ref, alts
    reason, reach, number, size = NOT_SUBSTITUTION, 0, 0, last - first
    while start < stop:
        end = start
        while end < stop and alt_text[end] != COMMA:
            end += 1
        low, high, has_alt = allele_in(alt_text, start, end)
        start, number = end + 1, min(number + 1, 62)
        is_only_alt = number == 1 and end == stop  # splitting a record can leave its GT as 0/2
        if not has_alt or (call.carried and not call.carried >> number & 1 and not is_only_alt):
            continue
        if high - low == size:
            changed = changed_bases(ref_text, first, alt_text, low, size)
        else:
            changed = i64(all_bases(ref_text, first, last) and all_bases(alt_text, low, high))
        if changed <= 0:
            continue
        if call.chromosome == _OTHER or (changed > 1 and not split):
            if reason != USED:
                reason = OTHER_CONTIG if call.chromosome == _OTHER else MULTI_BASE
            continue
        if call.chromosome == _BLANK or not 1 <= call.position <= LAST_POSITION - size:
            return _NO_PLACE, 0
        if high - low != size:
            left, right = shared_ends(ref_text, first, last, alt_text, low, high)
            after_padding = size > 0 and left + right == size  # an insertion, placed at the base before it
            position = max(call.position + left - after_padding, 1)
            row = found.indels[found.counts[1]]
            row[0], row[1], row[2] = call.row << 8 | number, call.chromosome << 32 | position, reason != USED
            row[3], row[4], row[5], row[6] = first + left, last - right, low + left, high - right
            found.counts[1] += 1
            reason, reach = USED, max(reach, position)
            continue
        for offset in range(size):
            old, new = i64(BASES[ref_text[first + offset]]), i64(BASES[alt_text[low + offset]])
            if old != new and max(old, new) < 4:
                around = flanks_within(ref_text, first, size, offset, flanks)
                key = make_key(call.chromosome, call.position + offset, old, new, around, reason == USED)
                _add_snv(found, call, number, key)
                reason, reach = USED, max(reach, call.position + offset)
    return reason, reach


@step
def _judge_calls(block: _Block, split: bool, found: _Found) -> int:
    refs, alts, contexts = block.refs, block.alts, block.contexts
    for index in range(len(block.samples)):
        record = block.records[index] if len(block.records) else index
        carried = block.carried[index] if len(block.carried) else 0
        call = _Call(index, i64(block.samples[index]), i64(block.chromosomes[record]), block.positions[record], carried)
        first, last, has_ref = allele_in(refs.data, i64(refs.starts[record]), i64(refs.stops[record]))
        if call.chromosome == _BLANK and not has_ref:
            continue
        reason = i64(block.reasons[index]) if block.passed[record] else FILTERED
        if reason == USED and not has_ref:
            reason = NOT_SUBSTITUTION
        if reason == USED:
            flanks = (UNKNOWN_BASE, UNKNOWN_BASE, UNKNOWN_BASE, UNKNOWN_BASE)
            if len(contexts.starts) and first < last:
                low, high = without_spaces(contexts.data, i64(contexts.starts[record]), i64(contexts.stops[record]))
                flanks = flanks_in(contexts.data, low, high, refs.data, first, last - first)
            start, stop, snvs_before = i64(alts.starts[record]), i64(alts.stops[record]), found.counts[0]
            old = new = UNKNOWN_BASE
            if last - first == 1 and stop - start == 1:
                old, new = i64(BASES[refs.data[first]]), i64(BASES[alts.data[start]])
            if old | new < 4 and old != new and call.chromosome >= 0 and 1 <= call.position < LAST_POSITION:
                # Nearly every record is one plain SNV, and this short cut halves the time.
                _add_snv(found, call, 1, make_key(call.chromosome, call.position, old, new, flank_bits(*flanks), 0))
                reach = call.position
            else:
                ref, alt = (refs.data, first, last), (alts.data, start, stop)
                reason, reach = _add_variants(found, call, ref, alt, flanks, split)
            if reason == _NO_PLACE:
                return record
            file = block.files[record]
            if reason == USED and reach << 32 | record > found.furthest[file, call.chromosome]:
                found.furthest[file, call.chromosome] = reach << 32 | record
            if found.counts[0] > snvs_before:
                found.snv_records[file, i64(flanks[1] < UNKNOWN_BASE)] = True
        found.tally[call.sample, reason] += 1
    return -1


@kernel
def _judge(block: _Block, split: bool, found: _Found) -> int:
    """Fill `found`. Returns the first record whose position cannot be, or -1."""
    return _judge_calls(block, split, found)


def judge(records: Records, split_multi_base: bool) -> Judged:
    """Apply the rules to a block. Raises `RowError` for a variant that has no possible place."""
    chromosomes = map_runs(records.chromosome, lambda name: chromosome_code(name) if name else _BLANK, np.int8)
    refs, alts = Spans.of(records.ref), Spans.of(records.alt)
    files = 1 + max((file for file, _ in records.samples), default=0)
    lengths = alts.stops - alts.starts
    room = int((lengths if records.record is None else lengths[records.record]).sum())  # a variant takes a letter
    found = _Found(
        np.zeros(2, np.int64),
        np.empty(room, np.int32),
        np.empty(room, np.int64),
        np.empty(room if records.details else 0, np.int64),
        np.empty((room, 7), np.int64),
        np.zeros((len(records.samples), len(REASONS)), np.int64),
        np.zeros((files, len(CHROMOSOMES)), np.int64),
        np.zeros((files, 2), bool),
    )
    block = _Block(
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
    )
    if (row := _judge(block, split_multi_base, found)) >= 0:
        cell = records.position[row].as_py()
        text = cell.decode("utf-8", "replace")[:40] if isinstance(cell, bytes) else cell
        cause = f"the position {text!r} is not a whole number from 1 to {LAST_POSITION:,}"
        raise RowError(row, "the chromosome is empty" if chromosomes[row] == _BLANK else cause)
    snvs, indels = found.counts.tolist()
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
