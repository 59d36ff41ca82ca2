"""Turns `latest`, an alias or a number into a version, as the store has it when the request arrives."""

import asyncio

from softmargin.store.registry import Resolved
from softmargin.store.store import Store

Reference = tuple[str, str]


class Resolver:
    """Nothing is remembered, so every write is seen at once. Requests that arrive together share one query."""

    def __init__(self, store: Store) -> None:
        self._registry = store.registry
        self._is_local = store.database.is_local
        self._sent: dict[Reference, asyncio.Task[Resolved]] = {}
        self._unsent: dict[Reference, asyncio.Task[Resolved]] = {}

    async def resolve(self, name: str, ref: str) -> Resolved:
        if self._is_local:
            return self._registry.resolve(name, ref)
        # A query that is already under way may have missed a write that this caller has seen acknowledged.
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
