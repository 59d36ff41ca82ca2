"""One request as a route sees it: its body, and the places where its operation can run."""

import asyncio
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Request
from pydantic import BaseModel
from pydantic_core import to_json
from starlette.responses import Response
from starlette.types import Receive

from softmargin.api.auth import Caller, Headers
from softmargin.api.operation import Operation, runner
from softmargin.api.service import Service
from softmargin.errors import TooLarge, UnsupportedMediaType
from softmargin.operations.context import perform
from softmargin.operations.scoring import with_version
from softmargin.operations.served import Served
from softmargin.schemas import binary
from softmargin.schemas.base import Rules
from softmargin.schemas.parsing import Body, Schema
from softmargin.schemas.rows import Rows
from softmargin.store.registry import Resolved
from softmargin.workers.pool import WorkerPool
from softmargin.workers.racing import Abandoned, cancel_when

# About 20 ms of scoring. More would hold up other requests, and goes to a worker.
INLINE_WORK = 300_000_000

_BINARY = binary.MEDIA_TYPE.encode()


def json_response(content: bytes, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(content, status, headers, "application/json")


@dataclass(slots=True)
class Call:
    service: Service
    caller: Caller
    headers: Headers  # Names in lower case.
    receive: Receive

    async def chunks(self, setting: str = "max_body") -> AsyncIterator[bytes]:
        """The body as it arrives, refused once it is known to pass the limit of that name."""
        if self.headers.get(b"content-encoding", b"identity") != b"identity":
            raise UnsupportedMediaType("Send the body uncompressed, with no Content-Encoding.")
        limit, size = getattr(self.service.settings, setting), 0
        too_large = int(self.headers.get(b"content-length", 0)) > limit
        while not too_large:
            message = await self.receive()
            if message["type"] == "http.disconnect":
                raise Abandoned
            size += len(chunk := message.get("body", b""))
            if not (too_large := size > limit):
                yield chunk
                if not message.get("more_body"):
                    return
        hint = "Send the rows in binary or as an upload" if setting == "max_body" else "Send less"
        raise TooLarge(f"The body is past the limit of {limit:,} bytes. {hint}, or raise SOFTMARGIN_{setting.upper()}.")

    async def body(self, schema: type[Schema]) -> Body[Schema]:
        media_type = self.headers.get(b"content-type", b"application/json").partition(b";")[0].strip().lower()
        in_binary = media_type == _BINARY and issubclass(schema, Rows)
        if not in_binary and media_type != b"application/json" and not media_type.endswith(b"+json"):
            raise UnsupportedMediaType("Send JSON, with the header 'Content-Type: application/json'.")
        content = b"".join([chunk async for chunk in self.chunks("max_upload" if in_binary else "max_body")])
        if in_binary:
            binary.check_start(content)
        return Body(schema, content, Rules(self.service.settings, self.caller.may_use_datasets))

    @runner
    async def in_thread(self, operation: Callable[..., object], *arguments: object) -> Any:
        """For short work that waits on the store."""
        return await asyncio.to_thread(perform, self.service.context, operation, *arguments)

    @runner
    async def in_fit_worker(self, operation: Callable[..., object], *arguments: object) -> Any:
        """For work that trains. A small body's faults are told at once, without a wait for a worker."""
        for argument in arguments:
            if isinstance(argument, Body) and argument.is_small:
                argument.parse()
        return await self._in_worker(self.service.fit_workers, operation, *arguments)

    @runner
    async def in_data_worker(self, operation: Callable[..., object], *arguments: object) -> Any:
        """For other work that would hold up the event loop, or that imports a large library."""
        return await self._in_worker(self.service.data_workers, operation, *arguments)

    @runner
    async def by_size(self, operation: Callable[..., object], body: Body[Any], *arguments: object) -> Any:
        """For work that is short if its body is small and holds its own rows."""
        if body.is_small and (request := body.parse()).dataset is None:
            return await self.in_thread(operation, request, *arguments)
        return await self.in_data_worker(operation, body, *arguments)

    async def cached_version(self, resolved: Resolved) -> Served | None:
        """None for a model that is too large for this process to keep."""
        models = self.service.context.models
        if not models.can_hold(resolved):
            return None
        return models.peek(resolved) or await asyncio.to_thread(models.get, resolved)

    async def with_version(
        self, operation: Operation[Any, Served, BaseModel], body: Body[Any], name: str, ref: str
    ) -> bytes:
        """Runs `operation(context, request, served)`: right here if that is quick, else in a worker."""
        resolved = await self.service.resolver.resolve(name, ref)
        if body.is_small and (served := await self.cached_version(resolved)) is not None:
            request = body.parse()
            if request.dataset is None and request.n_rows * served.model.work_per_row <= INLINE_WORK:
                return to_json(operation(self.service.context, request, served))
        content: bytes = await self._in_worker(self.service.data_workers, with_version, body, operation, resolved)
        return content

    async def _in_worker(self, pool: WorkerPool, operation: Callable[..., object], *arguments: object) -> Any:
        return await cancel_when(self._hang_up(), pool.run(perform, operation, *arguments))

    async def _hang_up(self) -> None:
        while (await self.receive())["type"] != "http.disconnect":
            pass


async def _current_call(request: Request) -> Call:
    call: Call = request.scope["call"]
    return call


CurrentCall = Annotated[Call, Depends(_current_call)]
