"""Numba settings, made once for every kernel."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

# Numba's own casts. Inside a kernel their results mix freely with `int`, which mypy cannot know.
i64: Any = numba.int64
u64: Any = numba.uint64


class _QuickCache(FunctionCache):
    """Numba loads its whole compiler, and SciPy, before it reads a cached kernel. Running one needs less."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` to run without the GIL, cached on disk where a folder is writable."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # Numba found no folder to cache in
        compiled._cache = _QuickCache(function)
    return compiled


def step(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel. It may not allocate, which spares it atomic reference counts."""
    options: Any = {"error_model": "numpy", "_nrt": False, "forceinline": True}
    return numba.njit(**options)(function)
