"""Numba settings, made once for every kernel."""

from collections.abc import Callable
from typing import Any

import numba

# Numba's own casts. Inside a kernel their results mix freely with `int`, which mypy cannot know.
i64: Any = numba.int64
u64: Any = numba.uint64


def kernel(function: Callable[..., Any], **options: Any) -> Any:
    """Compile `function` to run without the GIL, cached on disk where a folder is writable."""
    options = {"nogil": True, "error_model": "numpy", **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # Numba found no folder to cache in
        return numba.njit(**options)(function)


def step(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel. It may not allocate, which spares it atomic reference counts."""
    options: Any = {"error_model": "numpy", "_nrt": False, "forceinline": True}
    return numba.njit(**options)(function)
