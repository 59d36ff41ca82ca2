"""How this package's loops are compiled: at import, for stated types only, and cached on disk."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

unsigned = numba.uint64  # An index of this type skips the check for a negative one, which would slow an inner loop.

# numba's cache watches only the file that defines a function, and these files shape the code of others.
_INCLUDED = ("cholesky.py", "compiling.py", "lanes.py")
_EDITION = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in _INCLUDED))


def compiled(signature: str, *, reorder_sums: bool = False) -> Callable[[Function], Function]:
    """Compile a function that releases the GIL. A `real` in the signature stands for both float32 and float64.

    No other signature is ever compiled, so no request can wait for the compiler.
    """
    signatures = sorted({signature.replace("real", precision) for precision in ("float32", "float64")})
    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"contract", "reassoc"} if reorder_sums else False,
        "_nrt": False,  # The loops allocate nothing, and counting references in them would double their time.
    }

    def compile_function(function: Function) -> Function:
        function.__qualname__ += f"_{_EDITION:x}"
        try:
            return cast(Function, numba.njit(signatures, cache=True, **options)(function))
        except (RuntimeError, OSError):  # numba found nowhere to write its cache, or the disk is full.
            return cast(Function, numba.njit(signatures, **options)(function))

    return compile_function


def inlined(function: Function) -> Function:
    """A part of a compiled function."""
    return cast(Function, numba.njit(inline="always")(function))
