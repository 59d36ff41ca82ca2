"""How loops are compiled: at import, for stated types only, and cached on disk."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, registry

Function = TypeVar("Function", bound=Callable[..., Any])

unsigned = numba.uint64  # An index of this type skips the check for a negative one, which would slow an inner loop.

# Unlike processors that share a folder get files of their own, or two that compile at once could swap their code.
_PROCESSOR = repr(registry.cpu_target.target_context.codegen().magic_tuple()).encode()


class _ReadOnlyLocator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        """Without numba's test that the folder can be written."""


class _ReadOnlyFormat(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_ReadOnlyLocator,)


class _ReadOnlyCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _ReadOnlyFormat


class _Caches(caching.NullCache):  # type: ignore[misc]
    """The first folder that numba can write to, if any, and then NUMBA_CACHE_DIR, which an image fills and seals."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._caches = []
        for kind in (caching.FunctionCache, _ReadOnlyCache):
            with suppress(RuntimeError):  # There is no such folder.
                self._caches.append(kind(function))

    def load_overload(self, signature: Any, context: Any) -> Any:
        for cache in self._caches:
            with suppress(OSError):
                if code := cache.load_overload(signature, context):
                    return code
        return None

    def save_overload(self, signature: Any, code: Any) -> None:
        for cache in self._caches[:1]:
            with suppress(OSError):  # The disk is full or read-only, so the next process compiles again.
                cache.save_overload(signature, code)


def _source_checksum(function: Callable[..., Any]) -> int:
    """numba's cache watches only the function's own file, though this folder and imported parts shape its code too."""
    parts = (value.py_func for value in function.__globals__.values() if isinstance(value, registry.CPUDispatcher))
    files = {Path(part.__code__.co_filename) for part in parts} - {Path(function.__code__.co_filename)}
    files |= {Path(__file__), Path(__file__).with_name("simd.py")}
    return zlib.crc32(b"".join(sorted(file.read_bytes() for file in files)) + _PROCESSOR)


def compiled(*signatures: str, reorder_sums: bool = False) -> Callable[[Function], Function]:
    """Compile a function that releases the GIL. A `real` in a signature stands for both float32 and float64.

    No other signature is ever compiled, so no request can wait for the compiler.
    """
    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc"} if reorder_sums else False,
        "_nrt": False,  # The loops allocate nothing, and counting references in them would double their time.
    }

    def compile_function(function: Function) -> Function:
        function.__qualname__ += f"_{_source_checksum(function):x}"
        dispatcher = numba.njit(**options)(function)
        dispatcher._cache = _Caches(function)
        for signature, precision in product(signatures, ("float32", "float64")):
            dispatcher.compile(signature.replace("real", precision))
        dispatcher.disable_compile()
        return cast(Function, dispatcher)

    return compile_function


def inlined(function: Function) -> Function:
    """A part of a compiled function."""
    return cast(Function, numba.njit(inline="always")(function))
