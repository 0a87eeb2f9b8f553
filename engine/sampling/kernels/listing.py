"""The kernel that lists a draw's variants, and writes them as a sparse row or as a padded list.

Its time goes with the variants that a draw keeps, not with the width of a row.
"""

from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.intrinsics import fetch_add, popcount
from oncorigin.engine.jit import i64, kernel, step, u64
from oncorigin.engine.sampling.kernels.arrays import Columns, Encoded, Extras, FalseCalls
from oncorigin.engine.sampling.kernels.columns import class_of, columns_of_cell, columns_of_variant
from oncorigin.engine.sampling.kernels.counting import ROWS_PER_CLAIM, most_variants
from oncorigin.engine.sampling.kernels.steps import (
    FEW,
    blood_donor,
    choose_indels,
    choose_snvs,
    count_false_calls,
    false_cell,
    false_channel,
)
from oncorigin.engine.sampling.kernels.subsets import ONE, TICK, absorb, draw_key, invert, random_below
from oncorigin.engine.sampling.plans import COPY, NOISE, RATE, SAMPLE

_SHORTENING = 2_000_100  # this step's own number; see `steps.py`


class Listed(NamedTuple):
    """Where the kernel writes. Row i has the room `starts[i]:starts[i + 1]`, and uses `sizes[i]` of it."""

    starts: Integers
    sizes: Integers
    columns: Integers  # (room, 1) for sparse rows; for lists (room, most columns of a variant), filled with -1
    values: Integers  # a sparse row's counts; or each listed variant's number in the cohort, -1 for an added one
    as_lists: bool


class _Scratch(NamedTuple):
    masks: Integers
    picks: Integers
    items: Integers
    found: Integers
    counts: Integers  # a dense row, all zero between draws
    touched: Integers  # a bit for each of its columns


@step
def _list_bits(items: Integers, count: int, mask: Integers, first: int) -> int:
    for word in range(len(mask)):
        bits = mask[word]
        while bits:
            items[count] = first + (word << 6) + i64(popcount(~bits & (bits - ONE)))
            count += 1
            bits &= bits - ONE
    return count


@step
def _list_items(
    sample: int, key: int, rate: int, noise: int, donor: int, cohort: Encoded, extras: Extras, scratch: _Scratch
) -> int:
    """Number a draw's variants in `scratch.items`: the sample's own from 0, then the donor's, and false calls as ~i."""
    items, n = scratch.items, cohort.offsets[sample + 1] - cohort.offsets[sample]
    mask = scratch.masks[: (n >> 6) + 1]
    kept, left_out, _ = choose_snvs(mask, scratch.picks, sample, rate, key, cohort, extras)
    if left_out:
        invert(mask, u64(n))
    count = _list_bits(items, 0, mask, 0)
    words = choose_indels(scratch.masks, sample, rate, key, cohort, extras)
    count = _list_bits(items, count, scratch.masks[:words], n)
    for number in range(i64(count_false_calls(kept, noise)) if noise else 0):
        items[count] = ~number
        count += 1
    own, of_blood = cohort.variant_offsets[sample + 1] - cohort.variant_offsets[sample], extras.blood.variant_offsets
    for index in range(of_blood[donor + 1] - of_blood[donor] if donor >= 0 else 0):
        items[count] = own + index
        count += 1
    return count


@step
def _shorten(items: Integers, count: int, room: int, key: int) -> int:
    """Move a uniform choice of `room` items to the front: the first steps of a Fisher-Yates shuffle."""
    counter = absorb(key, _SHORTENING)
    for at in range(room):
        counter += TICK
        other = at + i64(random_below(counter, u64(count - at)))
        items[at], items[other] = items[other], items[at]
    return room


@step
def _move_counts(out: Listed, start: int, scratch: _Scratch) -> int:
    """Write the touched columns in order, and leave the scratch row empty. Returns their number."""
    at = start
    for word in range(len(scratch.touched)):
        bits, scratch.touched[word] = scratch.touched[word], 0
        while bits:
            column = (u64(word) << u64(6)) + popcount(~bits & (bits - ONE))
            out.columns[at, 0], out.values[at], scratch.counts[column] = column, scratch.counts[column], 0
            at += 1
            bits &= bits - ONE
    return at - start


@step
def _list_draw(
    out: Listed,
    row: int,
    draws: Integers,
    seed: int,
    cohort: Encoded,
    columns: Columns,
    false_calls: FalseCalls,
    extras: Extras,
    scratch: _Scratch,
) -> None:
    sample, rate, noise = draws[SAMPLE, row], draws[RATE, row], draws[NOISE, row]
    key, found, start = draw_key(seed, cohort.keys[sample], rate, draws[COPY, row]), scratch.found, out.starts[row]
    donor, own = blood_donor(sample, key, extras), cohort.variant_offsets[sample + 1] - cohort.variant_offsets[sample]
    count = _list_items(sample, key, rate, noise, donor, cohort, extras, scratch)
    if out.as_lists and count > out.starts[row + 1] - start:
        count = _shorten(scratch.items, count, out.starts[row + 1] - start, key)
    for at in range(count):
        item, size = scratch.items[at], 0
        if item >= own:
            size = columns_of_variant(found, extras.blood, donor, item - own, columns)
        elif item >= 0:
            size = columns_of_variant(found, cohort, sample, item, columns)
        else:
            channel = i64(false_channel(false_calls.channels, key, noise, u64(~item)))
            found[0], size = columns.spectrum + channel, i64(columns.channels > 0)
            if columns.classes >= 0:
                found[size] = columns.classes + class_of(channel, columns)
                size += 1
            if len(cohort.cells):
                cell = i64(false_cell(false_calls.cells, key, noise, u64(~item)))
                size = columns_of_cell(found, size, cell, cohort.members, columns)
        if out.as_lists:
            out.values[start + at] = cohort.variant_offsets[sample] + item if 0 <= item < own else -1
            for slot in range(size):
                out.columns[start + at, slot] = found[slot]
        else:
            for slot in range(size):
                column = u64(found[slot])
                scratch.counts[column] += 1
                scratch.touched[column >> u64(6)] |= ONE << (column & u64(63))
    out.sizes[row] = count if out.as_lists else _move_counts(out, start, scratch)


@step
def _list_claimed_rows(
    out: Listed,
    progress: Integers,
    draws: Integers,
    seed: int,
    cohort: Encoded,
    columns: Columns,
    false_calls: FalseCalls,
    extras: Extras,
    scratch: _Scratch,
) -> None:
    claim = 4 * ROWS_PER_CLAIM
    first = fetch_add(progress, 0, claim)
    while first < len(out.sizes):
        last = min(first + claim, len(out.sizes))
        for row in range(first, last):
            _list_draw(out, row, draws, seed, cohort, columns, false_calls, extras, scratch)
        fetch_add(progress, 1, last - first)
        first = fetch_add(progress, 0, claim)


@kernel
def list_draws(
    out: Listed,
    progress: Integers,
    draws: Integers,
    seed: int,
    cohort: Encoded,
    columns: Columns,
    false_calls: FalseCalls,
    extras: Extras,
    most_columns: int,
    most_items: int,
    width: int,
) -> None:
    """Write the draws `draws[:, i]`, none of more than `most_items` variants. Threads share it as `count_draws`."""
    if fetch_add(progress, 0, 0) < len(out.sizes):
        largest = most_variants(draws, cohort)
        scratch = _Scratch(
            np.empty(largest // 64 + 1, np.uint64),
            np.empty(largest // int(FEW) + 1, np.uint32),
            np.empty(most_items, np.int32),
            np.empty(most_columns + 1, np.int32),
            np.zeros(width, np.int32),
            np.zeros(width // 64 + 1, np.uint64),
        )
        _list_claimed_rows(out, progress, draws, seed, cohort, columns, false_calls, extras, scratch)


@kernel
def close_gaps(values: Integers, starts: Integers, sizes: Integers) -> None:
    """Move each row's used part to the end of the row before, in place."""
    end = 0
    for row in range(len(sizes)):
        for at in range(u64(sizes[row])):
            values[u64(end) + at] = values[u64(starts[row]) + at]
        end += sizes[row]
