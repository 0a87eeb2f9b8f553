"""The kernel that subsamples and counts in one pass.

A sample's SNVs are stored by channel, so the spectrum of a draw is a popcount between channel edges.
Each SNV also has a cell (see `layout.Cells`), which gives its bin and genes in one small integer.
"""

import numpy as np

from oncorigin.engine.intrinsics import copy_chosen, fetch_add, multiply_wide, popcount, prefetch
from oncorigin.engine.jit import kernel, step, u64
from oncorigin.engine.sampling.subsets import (
    ONE,
    TICK,
    absorb,
    draw_key,
    invert,
    pick_few,
    pick_many,
    random_word,
    rank,
)

_MILLION = np.uint64(1_000_000)
_FEW = np.uint64(18)  # below one SNV in this many, picking one by one beats random words
_BLOCK_WORDS = np.uint64(64)  # the chosen cells of a block stay in the L1 cache
_AHEAD = np.uint64(1024)  # SNVs
_ROWS_PER_CLAIM = 4


@step
def _add_cell(row: np.ndarray, cell: int, change: int, bins: int, members: np.ndarray) -> None:
    if cell <= bins:  # cell `bins` has no bin: it lands on the first channel, which is set afterwards
        row[cell] += change
    else:
        for member in range(members[cell - bins - ONE], members[cell - bins]):
            row[members[member]] += change


@step
def _add_mask(
    row: np.ndarray,
    cells: np.ndarray,
    mask: np.ndarray,
    chosen: np.ndarray,
    change: int,
    bins: int,
    members: np.ndarray,
) -> None:
    whole = u64(len(mask)) - ONE  # the last word reaches past the sample, and perhaps past the mapped file
    for first in range(u64(0), whole, _BLOCK_WORDS):
        found = u64(0)
        for word in range(first, min(first + _BLOCK_WORDS, whole)):
            prefetch(cells, (word << u64(6)) + _AHEAD)
            prefetch(cells, (word << u64(6)) + _AHEAD + u64(32))
            found = copy_chosen(chosen, found, cells, word << u64(6), mask[word])
        for at in range(found):
            _add_cell(row, u64(chosen[at]), change, bins, members)
    bits = mask[whole]
    while bits:
        _add_cell(row, u64(cells[(whole << u64(6)) + popcount(~bits & (bits - ONE))]), change, bins, members)
        bits &= bits - ONE


@step
def _set_spectrum(
    spectrum: np.ndarray, mask: np.ndarray, before: np.ndarray, edges: np.ndarray, left_out: bool
) -> None:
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
def _from_alias_table(table: np.ndarray, counter: int) -> int:
    slot, chance = multiply_wide(random_word(counter), u64(len(table)))
    return slot if chance >> u64(32) < table[slot, 0] else u64(table[slot, 1])


@kernel
def count_draws(
    counts: np.ndarray,
    progress: np.ndarray,
    draws: np.ndarray,
    seed: int,
    keys: np.ndarray,
    offsets: np.ndarray,
    edges: np.ndarray,
    cells: np.ndarray,
    members: np.ndarray,
    total_rows: np.ndarray,
    totals: np.ndarray,
    false_cells: np.ndarray,
    false_channels: np.ndarray,
    bins: int,
    channels: int,
) -> None:
    """Fill row i of `counts` with the draw `draws[:, i]` = (sample, copy, rate, noise), rates in ppm.

    Any number of threads may run one call's arguments at once: they claim rows through `progress[0]`
    and report them done in `progress[1]`.
    """
    rows = len(counts)
    if fetch_add(progress, 0, 0) >= rows:
        return
    largest = 0
    for sample in draws[0]:
        largest = max(largest, offsets[sample + 1] - offsets[sample])
    masks = np.empty(largest // 64 + 1, np.uint64)
    before = np.empty(largest // 64 + 1, np.uint32)
    picks = np.empty(largest // int(_FEW) + 1, np.uint32)
    chosen = np.empty(64 * int(_BLOCK_WORDS) + 8, cells.dtype)
    placed = len(cells) > 0
    while True:
        first = fetch_add(progress, 0, _ROWS_PER_CLAIM)
        if first >= rows:
            return
        last = min(first + _ROWS_PER_CLAIM, rows)
        for index in range(first, last):
            sample, copy, rate, noise = draws[0, index], draws[1, index], draws[2, index], draws[3, index]
            key = draw_key(seed, keys[sample], rate, copy)
            row, n = counts[index], u64(offsets[sample + 1] - offsets[sample])
            own, own_edges = cells[offsets[sample] : offsets[sample + 1]], edges[sample]
            for line in range(0, len(own_edges), 16):
                prefetch(own_edges, u64(line))
            kept = n * u64(rate) // _MILLION
            left_out = kept > n - kept  # the mask then holds the smaller half: the SNVs left out
            k = n - kept if left_out else kept
            mask = masks[: (n >> u64(6)) + ONE]
            listed = k * _FEW <= n
            if listed:
                pick_few(mask, picks, n, k, key, own)
            else:
                pick_many(mask, n, k, key)
            change = 1
            if left_out and total_rows[sample] >= 0:
                total, change = totals[total_rows[sample]], -1
                for feature in range(u64(len(row))):
                    row[feature] = total[feature]
            else:
                row[:] = 0
                if left_out:
                    invert(mask, n)
                    left_out = listed = False
            if placed and listed:
                for pick in range(k):  # fetched apart from the counting, the cache misses overlap
                    picks[pick] = own[picks[pick]]
                for pick in range(k):
                    _add_cell(row, u64(picks[pick]), change, u64(bins), members)
            elif placed:
                _add_mask(row, own, mask, chosen, change, u64(bins), members)
            spectrum = row[bins : bins + channels]
            _set_spectrum(spectrum, mask, before, own_edges, left_out)
            if noise:
                false_calls = (kept * u64(noise) + (_MILLION - u64(noise)) // u64(2)) // (_MILLION - u64(noise))
                counter, first_channel = absorb(key, noise), spectrum[0]
                for _ in range(false_calls if placed else u64(0)):
                    counter += TICK
                    _add_cell(row, _from_alias_table(false_cells, counter), 1, u64(bins), members)
                spectrum[0], counter = first_channel, absorb(key, ~noise)
                for _ in range(false_calls):
                    counter += TICK
                    spectrum[_from_alias_table(false_channels, counter)] += 1
        fetch_add(progress, 1, last - first)
