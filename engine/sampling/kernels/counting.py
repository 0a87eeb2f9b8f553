"""The kernel that draws and counts dense rows in one pass.

A sample's SNVs are stored by channel, so the spectrum of a draw is a popcount of its mask between the channels' edges.
Each SNV also has a cell (see `features.encoding`), which gives its bin and genes in one small integer. Byte shuffles
gather the cells under the mask, and each then costs one increment. Above a rate of 50% the mask holds the SNVs left
out, and those are subtracted from the sample's full counts.
"""

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.intrinsics import copy_chosen, fetch_add, popcount, prefetch
from oncorigin.engine.jit import i64, kernel, step, u64
from oncorigin.engine.sampling.kernels.arrays import Columns, Encoded, Extras, FalseCalls
from oncorigin.engine.sampling.kernels.columns import class_of, columns_of_variant
from oncorigin.engine.sampling.kernels.steps import (
    FEW,
    blood_donor,
    choose_indels,
    choose_snvs,
    count_false_calls,
    false_cell,
    false_channel,
)
from oncorigin.engine.sampling.kernels.subsets import ONE, draw_key, invert, rank
from oncorigin.engine.sampling.plans import COPY, NOISE, RATE, SAMPLE

ROWS_PER_CLAIM = 4
_BLOCK_WORDS = np.uint64(64)  # the chosen cells of a block stay in the L1 cache
_AHEAD = np.uint64(1024)  # SNVs


@step
def _add_cell(row: Integers, cell: int, change: int, direct: int, members: Integers) -> None:
    if cell < direct:
        row[cell] += change
    else:
        for member in range(members[cell - direct], members[cell - direct + ONE]):
            row[members[member]] += change


@step
def _add_mask(
    row: Integers,
    cells: Integers,
    mask: Integers,
    chosen: Integers,
    change: int,
    direct: int,
    members: Integers,
) -> None:
    whole = u64(len(mask)) - ONE  # the last word reaches past the sample, and perhaps past the mapped file
    for first in range(u64(0), whole, _BLOCK_WORDS):
        found = u64(0)
        for word in range(first, min(first + _BLOCK_WORDS, whole)):
            prefetch(cells, (word << u64(6)) + _AHEAD)
            prefetch(cells, (word << u64(6)) + _AHEAD + u64(32))
            found = copy_chosen(chosen, found, cells, word << u64(6), mask[word])
        for at in range(found):
            _add_cell(row, u64(chosen[at]), change, direct, members)
    bits = mask[whole]
    while bits:
        _add_cell(row, u64(cells[(whole << u64(6)) + popcount(~bits & (bits - ONE))]), change, direct, members)
        bits &= bits - ONE


@step
def _set_spectrum(spectrum: Integers, mask: Integers, before: Integers, edges: Integers, left_out: bool) -> None:
    """Count the mask between edges: six classes, each of 16 contexts and a group with none known."""
    running = u64(0)
    for word in range(u64(len(mask))):
        before[word] = running
        running += popcount(mask[word])
    per_class, width = (u64(16), ONE) if len(spectrum) == 96 else (ONE, u64(17))
    for substitution in range(u64(6)):
        group = substitution * u64(17)
        low = u64(0)
        for edge in range(per_class + ONE):
            high = rank(mask, before, edges[group])
            if left_out:
                high = edges[group] - high
            if edge:
                spectrum[substitution * per_class + edge - ONE] = high - low
            low = high
            group += width


@step
def _add_hits(row: Integers, mask: Integers, first: int, cohort: Encoded) -> None:
    """Count the hits of the variants under a mask that starts at variant number `first`."""
    for word in range(u64(len(mask))):
        bits = mask[word]
        while bits:
            variant = u64(first) + (word << u64(6)) + popcount(~bits & (bits - ONE))
            for hit in range(cohort.hit_starts[variant], cohort.hit_starts[variant + ONE]):
                row[cohort.hits[hit]] += 1
            bits &= bits - ONE


@step
def _count_draw(
    row: Integers,
    sample: int,
    key: int,
    rate: int,
    noise: int,
    cohort: Encoded,
    columns: Columns,
    false_calls: FalseCalls,
    extras: Extras | None,
    scratch: tuple[Integers, Integers, Integers, Integers, Integers],
) -> None:
    masks, before, picks, chosen, found = scratch
    n, edges = u64(cohort.offsets[sample + 1] - cohort.offsets[sample]), cohort.edges[sample]
    cells, direct = cohort.cells[cohort.offsets[sample] : cohort.offsets[sample + 1]], u64(columns.direct)
    for line in range(0, len(edges), 16):
        prefetch(edges, u64(line))
    mask = masks[: (n >> u64(6)) + ONE]
    kept, left_out, listed = choose_snvs(mask, picks, sample, rate, key, cohort, extras)

    change = 1
    if left_out and cohort.total_rows[sample] >= 0:
        total, change = cohort.totals[cohort.total_rows[sample]], -1
        for column in range(u64(len(row))):
            row[column] = total[column]
    else:
        row[:] = 0
        if left_out:
            invert(mask, n)
            left_out = listed = False
    if len(cells) and listed:
        count = n - kept if left_out else kept
        for pick in range(count):  # fetched apart from the counting, the cache misses overlap
            picks[pick] = cells[picks[pick]]
        for pick in range(count):
            _add_cell(row, u64(picks[pick]), change, direct, cohort.members)
    elif len(cells):
        _add_mask(row, cells, mask, chosen, change, direct, cohort.members)

    added = count_false_calls(kept, noise) if noise else u64(0)
    for number in range(added if len(cells) else u64(0)):
        _add_cell(row, false_cell(false_calls.cells, key, noise, number), 1, direct, cohort.members)
    if columns.channels:  # after the cells, some of which have landed on its first column
        spectrum = row[columns.spectrum : columns.spectrum + columns.channels]
        _set_spectrum(spectrum, mask, before, edges, left_out)
        for number in range(added):
            spectrum[false_channel(false_calls.channels, key, noise, number)] += 1

    if columns.classes >= 0:
        classes = row[columns.classes : columns.classes + 6]
        _set_spectrum(classes, mask, before, edges, left_out)
        for number in range(added):
            classes[class_of(false_channel(false_calls.channels, key, noise, number), columns)] += 1

    if extras is not None:
        if len(cohort.hits):
            if left_out:
                invert(mask, n)
            first = cohort.variant_offsets[sample]
            _add_hits(row, mask, first, cohort)
            _add_hits(row, masks[: choose_indels(masks, sample, rate, key, cohort, extras)], first + i64(n), cohort)
        blood, donor = extras.blood, blood_donor(sample, key, extras)
        for index in range(blood.variant_offsets[donor + 1] - blood.variant_offsets[donor] if donor >= 0 else 0):
            for at in range(columns_of_variant(found, blood, donor, index, columns)):
                row[found[at]] += 1


@step
def most_variants(draws: Integers, cohort: Encoded) -> int:
    largest = 0
    for sample in draws[SAMPLE]:
        largest = max(largest, cohort.variant_offsets[sample + 1] - cohort.variant_offsets[sample])
    return largest


@step
def _count_claimed_rows(
    counts: Integers,
    progress: Integers,
    draws: Integers,
    seed: int,
    cohort: Encoded,
    columns: Columns,
    false_calls: FalseCalls,
    extras: Extras | None,
    scratch: tuple[Integers, Integers, Integers, Integers, Integers],
) -> None:
    first = fetch_add(progress, 0, ROWS_PER_CLAIM)
    while first < len(counts):
        last = min(first + ROWS_PER_CLAIM, len(counts))
        for index in range(first, last):
            sample, rate, noise = draws[SAMPLE, index], draws[RATE, index], draws[NOISE, index]
            key = draw_key(seed, cohort.keys[sample], rate, draws[COPY, index])
            _count_draw(counts[index], sample, key, rate, noise, cohort, columns, false_calls, extras, scratch)
        fetch_add(progress, 1, last - first)
        first = fetch_add(progress, 0, ROWS_PER_CLAIM)


@kernel
def count_draws(
    counts: Integers,
    progress: Integers,
    draws: Integers,
    seed: int,
    cohort: Encoded,
    columns: Columns,
    false_calls: FalseCalls,
    extras: Extras | None,
    most_columns: int,
) -> None:
    """Fill row i of `counts` with the draw `draws[:, i]`. No variant has more than `most_columns` columns.

    Any number of threads may run one call's arguments at once: they claim rows through `progress[0]`
    and report them done in `progress[1]`.
    """
    if fetch_add(progress, 0, 0) < len(counts):
        largest = most_variants(draws, cohort)
        scratch = (
            np.empty(largest // 64 + 1, np.uint64),
            np.empty(largest // 64 + 1, np.uint32),
            np.empty(largest // int(FEW) + 1, np.uint32),
            np.empty(64 * int(_BLOCK_WORDS) + 32, cohort.cells.dtype),
            np.empty(most_columns + 1, np.int32),
        )
        _count_claimed_rows(counts, progress, draws, seed, cohort, columns, false_calls, extras, scratch)
