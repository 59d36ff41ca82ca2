"""Answers the small scoring requests that arrive together, with one lookup and one call of the model for them all.

Such a request is nearly all overhead, so it gets no task and no ASGI messages either, which would halve the rate.
No request waits for others to come. An answer never depends on the requests beside it, not even in its last bit.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any, TypeAlias

import numpy as np

from softmargin.models.rows import LoadedRows
from softmargin.models.scoring import Scored, Scoring, estimated_seconds
from softmargin.models.version import ModelVersion
from softmargin.parsing.body import Body
from softmargin.server.exchange import Exchange
from softmargin.server.resolver import Reference
from softmargin.server.service import Service
from softmargin.server.versions import LOOP_SECONDS, cached_version
from softmargin.svm.arrays import Floats
from softmargin.svm.model.decision_function import BoundedScores
from softmargin.svm.model.tiles import FEW_ROWS


@dataclass(slots=True)
class SmallRequest:
    exchange: Exchange
    route: str
    reference: Reference
    scoring: Scoring
    body: Body[Any]


Outcome: TypeAlias = Scored | Exception | asyncio.CancelledError


class Batches:
    """Gives each request to `answer`, or starts its own task if it needs a thread or a worker."""

    def __init__(self, service: Service, answer: Callable[[SmallRequest, Outcome], None]) -> None:
        self._service, self._answer = service, answer
        self._open: dict[Reference, list[SmallRequest]] = {}

    def add(self, small: SmallRequest) -> None:
        if small.reference not in self._open:
            self._open[small.reference] = []
            small.exchange.start_task(self._run(small.reference))
        self._open[small.reference].append(small)

    async def _run(self, reference: Reference) -> None:
        batch = self._open.pop(reference)  # So the lookup begins after each of its requests has arrived.
        try:
            _, version = await self._service.resolver.using(*reference, partial(cached_version, self._service))
        except (Exception, asyncio.CancelledError) as error:
            for small in batch:
                self._answer(small, error)
            return
        if version is not None:
            self._score(batch, version)
        else:
            for small in batch:
                small.exchange.start()

    def _score(self, batch: list[SmallRequest], version: ModelVersion) -> None:
        requests, tables = [], []
        for small in batch:
            try:
                request = small.body.parse_if_small()
                if request is None or estimated_seconds(request, small.exchange.n_waiting, version) > LOOP_SECONDS:
                    small.exchange.start()
                    continue
                tables.append(small.scoring.read(self._service.context, request, version))
                requests.append((small, request))
            except Exception as error:
                self._answer(small, error)
        for (small, request), table, scores in zip(requests, tables, score_together(version, tables), strict=True):
            outcome: Outcome
            try:
                outcome = small.scoring.finish(request, version, table, scores or version.score(table.features))
            except Exception as error:
                outcome = error
            self._answer(small, outcome)


def score_together(version: ModelVersion, tables: Sequence[LoadedRows]) -> Sequence[BoundedScores | None]:
    """The scores of each table, or None for one that is to be scored alone.

    Dense rows share a call, up to the number that round as each would alone.
    """
    groups: list[list[Any]] = []
    room = 0
    for table in tables:
        size = len(rows) if isinstance(rows := table.features, np.ndarray) else FEW_ROWS
        if size > room:
            groups.append([])
            room = FEW_ROWS
        groups[-1].append(rows)
        room -= size
    return [scores for parts in groups for scores in _score_group(version, parts)]


def _score_group(version: ModelVersion, parts: list[Floats]) -> Sequence[BoundedScores | None]:
    if len(parts) > 1:
        with suppress(Exception):  # Perhaps a row overflows. Scored alone, it fails only its own request.
            values, bounds = version.score(np.concatenate(parts))
            spans = pairwise(accumulate(map(len, parts), initial=0))
            return [BoundedScores(values[start:end], bounds[start:end]) for start, end in spans]
    return [None] * len(parts)
