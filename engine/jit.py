"""Numba settings, made once for every kernel, and a cache of compiled kernels that cannot go stale."""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

# Numba's own casts. Inside a kernel their results mix freely with `int`, which mypy cannot know.
i64: Any = numba.int64
u32: Any = numba.uint32
u64: Any = numba.uint64
_njit: Any = numba.njit  # its annotations leave out options that we need


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _ingredients(value: object, package: str, seen: set[int]) -> Iterator[bytes]:
    """All that is compiled into a kernel: its code, and the functions and constants that the code names."""
    if hasattr(value, "targetoptions"):  # a compiled function
        yield repr(value.targetoptions).encode()
    value = getattr(value, "py_func", None) or getattr(value, "_defn", None) or value  # `_defn`: an intrinsic
    match value:
        case FunctionType() if value.__module__.partition(".")[0] == package and id(value) not in seen:
            seen.add(id(value))
            names = list(_names_in(value.__code__))
            named = [value.__globals__[name] for name in names if name in value.__globals__]
            modules = [one for one in named if isinstance(one, ModuleType) and one.__name__.startswith(package)]
            named += [vars(module)[name] for module in modules for name in names if name in vars(module)]
            yield from _ingredients((value.__module__, value.__code__, value.__defaults__, *named), package, seen)
        case CodeType():
            yield value.co_code + repr(value.co_names).encode()
            yield from _ingredients(value.co_consts, package, seen)
        case tuple():
            for item in value:
                yield from _ingredients(item, package, seen)
        case frozenset():
            yield repr(sorted(map(repr, value))).encode()
        case np.ndarray():
            yield value.dtype.str.encode() + value.tobytes()
        case int() | float() | str() | bytes() | slice() | np.generic():
            yield repr(value).encode()
        case type():  # a named tuple's fields are compiled in by their order
            yield repr((value.__module__, value.__name__, getattr(value, "_fields", ()))).encode()


def _described(kind: object) -> object:
    """Numba's name for a tuple type leaves out its class's module and its fields' names, which are compiled in."""
    parts = kind if isinstance(kind, tuple) else getattr(kind, "types", ())
    return (
        repr(kind),
        repr(getattr(kind, "instance_class", "")),
        getattr(kind, "fields", ()),
        [_described(part) for part in parts],
    )


class _KernelFiles:
    """One file for each compiled form of a kernel, named by all that it was compiled from.

    Numba's own cache checks only the file that defines a kernel, so it misses a change to an inlined function. It also
    numbers its files through an index, so two first runs at once can each take the other's code for their own.
    """

    def __init__(self, function: FunctionType, folder: str) -> None:
        self._function, self._folder = function, Path(folder)
        self._stem = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"

    @cached_property
    def _revision(self) -> str:
        parts = _ingredients(self._function, self._function.__module__.partition(".")[0], set())
        versions = f"{numba.__version__} {np.__version__} {sys.version_info[:2]}".encode()
        return hashlib.sha256(b"\0".join([versions, *parts])).hexdigest()[:16]

    def _path(self, key: tuple[object, ...]) -> Path:
        """`key` starts with the types of the arguments and the kind of CPU."""
        form = hashlib.sha256(repr((_described(key[0]), key[1])).encode()).hexdigest()[:16]
        return self._folder / f"{self._stem}.{self._revision}.{form}.nbc"

    def load(self, key: tuple[object, ...]) -> object:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # absent or cut off: it is compiled again
            return pickle.loads(self._path(key).read_bytes())
        return None

    def save(self, key: tuple[object, ...], compiled: object) -> None:
        staged = self._folder / f"{uuid.uuid4().hex}.partial"
        with suppress(OSError):  # a full disk costs only the next run's time
            try:
                staged.write_bytes(dumps(compiled))
                staged.replace(self._path(key))
            finally:
                staged.unlink(missing_ok=True)
            for file in self._folder.glob(f"{self._stem}.*.nbc"):
                if self._revision not in file.name:
                    file.unlink()


class _KernelCache(FunctionCache):
    def __init__(self, function: FunctionType) -> None:
        super().__init__(function)
        self._cache_file = _KernelFiles(function, self.cache_path)

    def load_overload(self, sig: object, target_context: object) -> object:
        """Numba loads its whole compiler, and SciPy, before it reads a cached kernel. Running one needs less."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


class _StepLibrary(JITCodeLibrary):
    """A step's optimised code, for kernels to inline. Numba would also make machine code of it, which never runs."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # there is no machine code to point to it

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _StepCompiler(Compiler):
    def compile_extra(self, function: FunctionType) -> object:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def _refuse_call(*arguments: object) -> None:
    raise TypeError("a step can be called only from a kernel")


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile `function` to run without the GIL, cached on disk where a folder is writable."""
    assert isinstance(function, FunctionType)
    compiled = _njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # Numba found no folder to cache in
        compiled._cache = _KernelCache(function)
    return compiled


def step(function: Callable[..., object]) -> Any:
    """Compile a part of a kernel. It may not allocate, which spares it atomic reference counts.

    It gets no entry from Python, since those took a third of the first run's time.
    """
    options = {"error_model": "numpy", "_nrt": False, "forceinline": True, "pipeline_class": _StepCompiler}
    compiled = _njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)(function)
    compiled._insert, compiled._compile_for_args = lambda *_: None, _refuse_call  # a call would jump to address 0
    return compiled
