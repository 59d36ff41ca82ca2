"""Work that stops when nobody wants its result any more."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")


class Abandoned(Exception):
    pass


async def unless(abandonment: Coroutine[Any, Any, object], work: Coroutine[Any, Any, Result]) -> Result:
    """The result of `work`. If `abandonment` returns first, cancels the work and raises Abandoned."""
    working, watching = asyncio.create_task(work), asyncio.create_task(abandonment)
    try:
        await asyncio.wait((working, watching), return_when=asyncio.FIRST_COMPLETED)
    finally:
        working.cancel()
        watching.cancel()
        await asyncio.gather(working, watching, return_exceptions=True)
    if working.cancelled():
        raise Abandoned
    return working.result()
