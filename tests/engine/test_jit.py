"""The cache of compiled kernels."""

import subprocess
import sys

import numba
import pytest

from oncorigin.engine.jit import step
from tests.support import write

PARTS = """
from oncorigin.engine.jit import step
FACTOR = {factor}
@step
def scaled(value):
    return value * FACTOR + {shift}
"""
KERNEL = """
from oncorigin.engine.jit import kernel
from made_up.parts import scaled
@kernel
def apply(value):
    return scaled(value)
"""


def start(folder, argument):
    code = f"from made_up.whole import apply; print(apply({argument}), len(apply.stats.cache_hits))"
    return subprocess.Popen([sys.executable, "-B", "-c", code], cwd=folder, stdout=subprocess.PIPE, text=True)


def answers(folder, *arguments):
    """For each argument, in a process of its own: the result, and whether the kernel came from the cache."""
    return [process.communicate()[0].strip() for process in [start(folder, argument) for argument in arguments]]


def test_kernels_follow_what_they_inline_and_survive_races_and_damage(tmp_path):
    write(tmp_path / "made_up" / "whole.py", KERNEL)
    write(parts := tmp_path / "made_up" / "parts.py", PARTS.format(factor=2, shift=0))
    assert answers(tmp_path, 3, 0.25) == ["6 0", "0.5 0"]  # two first runs at once, with different types
    assert answers(tmp_path, 3, 0.25) == ["6 1", "0.5 1"]
    write(parts, PARTS.format(factor=2, shift=1))
    assert answers(tmp_path, 3) == ["7 0"]
    write(parts, PARTS.format(factor=5, shift=1))
    assert answers(tmp_path, 3) == ["16 0"]
    (cached,) = tmp_path.rglob("*.nbc")  # the stale ones are gone
    cached.write_bytes(cached.read_bytes()[:100])
    assert answers(tmp_path, 3) == ["16 0"]


def test_a_step_refuses_a_call_from_python_even_once_it_is_compiled():
    doubled = step(lambda value: 2 * value)
    assert numba.njit(lambda value: doubled(value))(4) == 8
    with pytest.raises(TypeError, match="only from a kernel"):
        doubled(4)
