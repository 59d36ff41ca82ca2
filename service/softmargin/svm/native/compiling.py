"""How loops are compiled: at import, for stated types only, and cached on disk."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, registry
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

unsigned = numba.uint64  # An index of this type skips the check for a negative one, which would slow an inner loop.

# The kind of processor is part of each cache file's name. Otherwise two different machines that share a cache folder
# and compile at the same time could each load the other's machine code.
_PROCESSOR = repr(registry.cpu_target.target_context.codegen().magic_tuple()).encode()


class _ReadOnlyLocator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    def ensure_cache_path(self) -> None:
        """Does nothing, because numba's own method refuses a folder that cannot be written to."""


class _ReadOnlyFormat(caching.CompileResultCacheImpl):  # type: ignore[misc]
    _locator_classes = (_ReadOnlyLocator,)


class _ReadOnlyCache(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _ReadOnlyFormat


class _Caches(caching.NullCache):  # type: ignore[misc]
    """Looks for compiled code in two folders, and saves it in the first.

    One is the first folder that numba can write to, if there is any. The other is NUMBA_CACHE_DIR, which a container
    image fills when it is built and which is read-only afterwards.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._caches = []
        for kind in (caching.FunctionCache, _ReadOnlyCache):
            with suppress(RuntimeError):  # There is no such folder.
                self._caches.append(kind(function))

    def load_overload(self, signature: Any, context: Any) -> Any:
        # numba's public method would first load all that a compilation needs, which takes a quarter of a second.
        rtsys.initialize(context)
        for cache in self._caches:
            with suppress(OSError):
                if code := cache._load_overload(signature, context):
                    return code
        return None

    def save_overload(self, signature: Any, code: Any) -> None:
        for cache in self._caches[:1]:
            with suppress(OSError):  # The disk is full or read-only, so the next process compiles again.
                cache.save_overload(signature, code)


def _source_checksum(function: Callable[..., Any]) -> int:
    """A checksum of the other files that shape the function's machine code, since numba watches only its own file."""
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


def read_only(kind: str, n_dimensions: int = 1) -> str:
    """The type, in a signature, of an array that may hold posted rows."""
    return f"Array({kind}, {n_dimensions}, 'C', readonly=True)"


def inlined(function: Function) -> Function:
    """Marks a function that compiled functions call, and whose code is copied into each of them."""
    return cast(Function, numba.njit(inline="always")(function))
