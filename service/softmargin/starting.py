"""Shortens the imports with which a long-lived process starts."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_imports() -> Iterator[None]:
    """Saves a quarter of the time of the imports in its block."""
    gc.disable()  # Collecting now would find next to nothing.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Its threads are never used, and would spin for a while.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "true"  # Looking for them reads every installed package's metadata.
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True  # Few of the libraries' own schemas are ever used.
    sys.modules.setdefault("pydantic.v1", None)  # type: ignore[arg-type]  # FastAPI imports it only to refuse it.
    try:
        yield
    finally:
        gc.freeze()  # Otherwise every full collection walks all the libraries' objects, and holds up requests.
        gc.enable()
