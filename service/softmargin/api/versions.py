"""Scores with a stored version: in the event loop, in a thread or in a worker, by how long that will take."""

import asyncio
import math
from typing import Any

from softmargin.api.call import Call
from softmargin.api.operation import Operation
from softmargin.operations.scoring import with_version
from softmargin.operations.served import Served
from softmargin.operations.tallies import Scored
from softmargin.schemas.parsing import Body
from softmargin.store.registry import Resolved

# Work is counted in multiplications, of which about 15 million take a millisecond.
_ANSWER_WORK = 15_000  # For each row.
# An estimate can be many times too low, as for rows far from the support vectors. So the loop takes very little.
_LOOP_WORK, _LOOP_BYTES = 3_000_000, 32 << 10
_THREAD_WORK = 500_000_000
_EXPRESS_WORK = 5_000_000_000
_BYTES_PER_NUMBER = 8  # In a body that is too large to be read here.


async def cached_version(call: Call, resolved: Resolved) -> Served | None:
    """None for a model that is too large for this process to keep."""
    models = call.service.context.models
    if (served := models.peek(resolved)) is None and models.can_hold(resolved):
        return await asyncio.to_thread(models.get, resolved)
    return served


async def score_with_version(
    call: Call, operation: Operation[Any, Served, Scored], body: Body[Any], name: str, ref: str
) -> Scored:
    service = call.service
    resolved = await service.resolver.resolve(name, ref)
    served, request, work = await cached_version(call, resolved), None, math.inf
    if served is not None:
        request = body.parse() if body.is_small else None
        table = served.preprocessor
        n_columns = served.model.n_features if table is None else len(table.names)
        n_rows = call.received / (_BYTES_PER_NUMBER * n_columns) if request is None else request.n_rows
        if n_rows is not None:
            work = n_rows * (served.model.work_per_row + _ANSWER_WORK)
            work += 0 if table is None else call.received * table.work_per_character

    if served is None or request is None or work > _THREAD_WORK:
        del request  # What waits for a worker holds only its body.
        scored: Scored = await call.in_worker(
            service.data_workers, with_version, body, operation, resolved, is_short=work <= _EXPRESS_WORK
        )
    elif work > _LOOP_WORK or call.received > _LOOP_BYTES:
        loop = asyncio.get_running_loop()
        scored = await loop.run_in_executor(service.scoring_thread, operation, service.context, request, served)
    else:
        scored = operation(service.context, request, served)
    call.counts = name, scored.tally
    return scored
