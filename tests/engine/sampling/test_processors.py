"""The sampler's tuned forms, and its plain twin."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

from oncorigin.engine.sampling.kernels.subsets import pick_many
from tests.support import ROOT

WORD = 2**64 - 1
COMPRESS = """
import numba, numpy as np
from oncorigin.engine.intrinsics import copy_chosen

@numba.njit
def chosen(target, source, bits):
    return target[: copy_chosen(target, np.uint64(0), source, np.uint64(0), bits)]

rng = np.random.default_rng(0)
for kind in (np.uint16, np.uint32):
    for share in (0, 0.1, 0.5, 0.9, 1):
        source, flags = rng.integers(0, 2**16, 64).astype(kind), rng.random(64) < share
        bits = np.packbits(flags, bitorder="little").view("<u8")[0]
        assert chosen(np.empty(128, kind), source, bits).tolist() == source[flags].tolist()
print("vpcompress" in "".join(chosen.inspect_asm().values()))
"""


@pytest.mark.parametrize("processor", ["this one", "haswell", "generic"])
def test_every_processor_gathers_the_same_cells(processor):
    flags = Path("/proc/cpuinfo").read_text() if Path("/proc/cpuinfo").exists() else ""
    if processor == "haswell" and (platform.machine() != "x86_64" or " avx2 " not in flags):
        pytest.skip("this processor cannot run AVX2")
    target = {} if processor == "this one" else {"NUMBA_CPU_NAME": processor, "NUMBA_CPU_FEATURES": ""}
    done = subprocess.run(
        [sys.executable, "-c", COMPRESS], env=os.environ | target, cwd=ROOT, capture_output=True, text=True
    )
    assert done.stdout.strip() == str(not target and "avx512_vbmi2" in flags), done.stderr[-2000:]


@numba.njit
def _pick_many(mask, n, k, key):
    pick_many(mask, n, k, key)


def plain_pick_many(n, k, key):
    """`pick_many` in NumPy and whole numbers: a coin for each bit, then single corrections to the exact size."""

    def word(number):
        counter = (key + number * 0xA0761D6478BD642F) & WORD
        product = counter * (counter ^ 0xE7037ED1A0B428DB)
        return (product >> 64) ^ (product & WORD)

    words, digits = n // 64 + 1, f"{min((k + 1) * 64 // n, 32):06b}".rstrip("0")
    bits = np.zeros(64 * words, bool)
    for turn, digit in enumerate(reversed(digits)):
        coins = np.array([word(turn * words + at + 1) for at in range(words)], "<u8")
        coins = np.unpackbits(coins.view(np.uint8), bitorder="little") > 0
        bits = bits | coins if digit == "1" else bits & coins
    bits, number = bits[:n], len(digits) * words
    while bits.sum() != k:
        number += 1
        bits[word(number) * n >> 64] = bits.sum() < k
    return bits


@pytest.mark.parametrize(("n", "k"), [(5, 2), (64, 32), (1000, 3), (1000, 100), (777, 300)])
def test_the_mask_is_its_plain_twins(n, k):
    mask = np.empty(n // 64 + 1, np.uint64)
    _pick_many(mask, np.uint64(n), np.uint64(k), np.uint64(12345))
    found = np.unpackbits(mask.view(np.uint8), bitorder="little")
    assert found.tolist() == [*plain_pick_many(n, k, 12345).tolist(), *[0] * (len(found) - n)]
