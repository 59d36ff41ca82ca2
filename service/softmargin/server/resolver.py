"""Turns `latest`, an alias or a number into a version, as the store has it when the request arrives."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from softmargin.errors import NotFound
from softmargin.store.registry import Resolved
from softmargin.store.store import Store

Reference = tuple[str, str]
Result = TypeVar("Result")


class Resolver:
    """Lets requests that arrive together share one query of a remote store.

    A request never uses a query that began before it arrived, which could have missed a write that its caller made.
    """

    def __init__(self, store: Store) -> None:
        self._registry = store.registry
        self._is_local = store.database.is_local
        self._sent: dict[Reference, asyncio.Task[Resolved]] = {}
        self._unsent: dict[Reference, asyncio.Task[Resolved]] = {}

    async def using(
        self, name: str, ref: str, work: Callable[[Resolved], Awaitable[Result]]
    ) -> tuple[Resolved, Result]:
        """Runs `work` on the version that `ref` means, and returns both that version and the result.

        While work waits for a worker, an alias may move and its old version be deleted. It then runs on the new one.
        """
        resolved = await self.resolve(name, ref)
        while True:
            try:
                return resolved, await work(resolved)
            except NotFound:
                if resolved == (resolved := await self.resolve(name, ref)):
                    raise

    async def resolve(self, name: str, ref: str) -> Resolved:
        if self._is_local:
            return self._registry.resolve(name, ref)
        if (name, ref) not in self._unsent:
            self._unsent[name, ref] = asyncio.create_task(self._query((name, ref)))
        return await asyncio.shield(self._unsent[name, ref])

    async def _query(self, reference: Reference) -> Resolved:
        if reference in self._sent:
            await asyncio.wait([self._sent[reference]])
        self._sent[reference] = self._unsent.pop(reference)
        try:
            return await asyncio.to_thread(self._registry.resolve, *reference)
        finally:
            del self._sent[reference]
