"""Scores with a stored version: in the event loop, in a thread or in a worker, by how long that will take."""

import asyncio
from functools import partial
from typing import Any

from softmargin.errors import TimeLimitExceeded
from softmargin.models.scoring import Scored, Scoring, estimated_seconds, too_long_to_score, with_version
from softmargin.models.version import ModelVersion
from softmargin.parsing.body import Body
from softmargin.server.call import Call
from softmargin.server.service import Service
from softmargin.store.registry import Resolved

# The longest work that the event loop and the thread take on. Real work can take many times its estimate.
LOOP_SECONDS, _THREAD_SECONDS = 0.0012, 0.03


async def cached_version(service: Service, resolved: Resolved) -> ModelVersion | None:
    """The version from this process's cache, or None if it is too large to be kept there."""
    models = service.context.models
    if (version := models.peek(resolved)) is None and models.can_hold(resolved):
        return await asyncio.to_thread(models.get, resolved)
    return version


async def score_with_version(call: Call, scoring: Scoring, body: Body[Any], name: str, ref: str) -> Scored:
    _, scored = await call.service.resolver.using(name, ref, partial(_score, call, scoring, body))
    call.counts = name, scored.tally
    return scored


async def _score(call: Call, scoring: Scoring, body: Body[Any], resolved: Resolved) -> Scored:
    service, context = call.service, call.service.context
    if (request := body.parse_if_small()) is not None and (version := await cached_version(service, resolved)):
        seconds = estimated_seconds(request, call.received, version)
        if seconds <= LOOP_SECONDS:
            return scoring.run(context, request, version)
        if seconds <= _THREAD_SECONDS:
            return await asyncio.wrap_future(service.scoring_thread.submit(scoring.run, context, request, version))
    del request  # The worker parses the body again, and may keep it waiting.
    arguments, is_short = (body, call.received, scoring, resolved), context.models.can_hold(resolved)
    try:
        scored: Scored = await call.in_worker(service.data_workers, with_version, *arguments, is_short=is_short)
    except TimeLimitExceeded:
        raise too_long_to_score(service.settings.max_scoring_seconds) from None
    return scored
