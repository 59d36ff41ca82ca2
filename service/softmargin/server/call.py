"""One request as a route sees it: its body, and the places where its operation can run."""

import asyncio
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, TypeVarTuple, cast, overload

from fastapi import Depends, Request
from pydantic import BaseModel
from starlette.responses import Response

from softmargin.contract import binary
from softmargin.contract.rows import Rows
from softmargin.errors import TooLarge, UnsupportedMediaType
from softmargin.models.context import Context, perform
from softmargin.models.scoring import Tally
from softmargin.parsing.body import Body, Schema
from softmargin.server.access import Caller, Headers
from softmargin.server.exchange import Exchange
from softmargin.server.service import Service
from softmargin.server.spool import UNCOUNTED_BYTES, SpooledRequest
from softmargin.server.workers.scheduler import Scheduler
from softmargin.server.workers.worker import Abandoned, cancel_when

# The largest bodies that an express worker takes. Nothing interrupts the reading of one, so that must be quick.
_EXPRESS_FIT_BYTES, _EXPRESS_DATA_BYTES = 1 << 20, 20 << 20
_JSON, _BINARY = b"application/json", binary.MEDIA_TYPE.encode()

Arguments = TypeVarTuple("Arguments")
Result = TypeVar("Result")

Operation: TypeAlias = Callable[[Context, *Arguments], Result]


class Runner(Protocol):
    """Runs `operation(context, *arguments)`.

    A Body among the arguments is parsed first, and a result that is a response schema is returned as JSON.
    """

    @overload
    async def __call__(
        self, operation: Operation[Schema, *Arguments, BaseModel], body: Body[Schema], /, *arguments: *Arguments
    ) -> bytes: ...

    @overload
    async def __call__(  # type: ignore[overload-overlap]
        self, operation: Operation[Schema, *Arguments, Result], body: Body[Schema], /, *arguments: *Arguments
    ) -> Result: ...

    @overload
    async def __call__(self, operation: Operation[*Arguments, BaseModel], /, *arguments: *Arguments) -> bytes: ...

    @overload
    async def __call__(self, operation: Operation[*Arguments, Result], /, *arguments: *Arguments) -> Result: ...


def runner(method: Callable[..., Awaitable[Any]]) -> Runner:
    """Lets mypy check a route's arguments against the operation that it names, wherever that runs."""
    return cast(Runner, method)


def json_response(content: bytes, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(content, status, headers, "application/json")


def states_binary(headers: Headers, schema: type[BaseModel]) -> bool:
    """Whether the body is said to be binary. It must be JSON otherwise, and where the schema has no rows."""
    media_type = headers.get(b"content-type", _JSON).partition(b";")[0].strip().lower()
    in_binary = media_type == _BINARY and issubclass(schema, Rows)
    if not in_binary and media_type != _JSON and not media_type.endswith(b"+json"):
        raise UnsupportedMediaType("Send JSON, with the header 'Content-Type: application/json'.")
    return in_binary


@dataclass(slots=True)
class Call:
    service: Service
    caller: Caller
    exchange: Exchange
    spooled: SpooledRequest
    received: int = 0  # Bytes of the body.
    counts: tuple[str, Tally] | None = None  # A model's name, and what this request adds to its metrics.
    _has_whole_body: bool = False

    @property
    def headers(self) -> Headers:
        """Their names are in lower case."""
        return self.exchange.headers

    async def _next_chunk(self, setting: str) -> bytes:
        """Refuses the body as soon as it is known to be larger than the limit that `setting` names."""
        if not self.received:
            if self.headers.get(b"content-encoding", b"identity") != b"identity":
                raise UnsupportedMediaType("Send the body uncompressed, with no Content-Encoding.")
            self._admit(int(self.headers.get(b"content-length", 0)), setting)
        exchange = self.exchange
        chunk = exchange.take_waiting()
        if exchange.more_body and not chunk:
            chunk = (await exchange.receive()).get("body")
        if exchange.disconnected:
            raise Abandoned
        self.received = exchange.n_taken
        self._has_whole_body = not exchange.more_body
        self._admit(self.received, setting)
        return chunk

    def _admit(self, size: int, setting: str) -> None:
        if size > (limit := getattr(self.service.settings, setting)):
            hint = "Send the rows in binary or as an upload" if setting == "max_body" else "Send less"
            raise TooLarge(
                f"The body is past the limit of {limit:,} bytes. {hint}, or raise SOFTMARGIN_{setting.upper()}."
            )
        if size > UNCOUNTED_BYTES:
            self.spooled.reserve(size)

    async def chunks(self, setting: str = "max_body") -> AsyncIterator[bytes]:
        """Yields the rest of the body as it arrives."""
        while not self._has_whole_body:
            yield await self._next_chunk(setting)

    async def content(self, setting: str = "max_body", store_folder: Path | None = None) -> bytes | Path:
        """The whole body or, for a large one, a file that lasts until the request is answered."""
        first = await self._next_chunk(setting)
        if self._has_whole_body and self.received <= UNCOUNTED_BYTES:
            return first
        return await self.spooled.keep(first, self.chunks(setting), self.exchange.read_directly, store_folder)

    async def body(
        self, schema: type[Schema], kind: type[Body[Schema]] = Body, *, to_store: bool = False
    ) -> Body[Schema]:
        """Receives the request's body. With `to_store`, a large binary body is written where the store can keep it."""
        in_binary = states_binary(self.headers, schema)
        store_folder = self.service.store.database.folder if to_store and in_binary else None
        content = await self.content("max_upload" if in_binary else "max_body", store_folder)
        body = kind(schema, content, self.service.rules[self.caller.may_use_datasets])
        if in_binary:
            binary.check_start(body.read())
        return body

    @runner
    async def in_thread(self, operation: Callable[..., object], *arguments: object) -> Any:
        """Runs an operation in a thread. Use it for short work that waits on the store."""
        return await asyncio.to_thread(perform, self.service.context, operation, *arguments)

    @runner
    async def in_fit_worker(self, operation: Callable[..., object], *arguments: object) -> Any:
        """Runs an operation that trains.

        It may be interrupted where it checks its budget, and run again from its start.

        A small body is validated first, so that its faults are reported without a wait for a worker.
        """
        for argument in arguments:
            if isinstance(argument, Body):
                argument.parse_if_small()
        return await self.in_worker(
            self.service.fit_workers, operation, *arguments, is_short=self.received <= _EXPRESS_FIT_BYTES
        )

    @runner
    async def in_data_worker(self, operation: Callable[..., object], *arguments: object) -> Any:
        """Runs an operation in a data worker.

        Use it for work that would block the event loop or imports a large library.
        """
        return await self.in_worker(self.service.data_workers, operation, *arguments)

    @runner
    async def by_size(self, operation: Callable[..., object], body: Body[Any], *arguments: object) -> Any:
        """Runs in a thread if the body is small and names no data set, and otherwise in a data worker."""
        if (request := body.parse_if_small()) is not None and request.dataset is None:
            return await self.in_thread(operation, request, *arguments)
        return await self.in_worker(self.service.data_workers, operation, body, *arguments, is_short=request is None)

    async def in_worker(
        self, workers: Scheduler, operation: Callable[..., object], *arguments: object, is_short: bool = False
    ) -> Any:
        """Runs an operation in one of `workers`.

        If `is_short` is true, an express worker may try it first, so the operation must be quick or safe to interrupt.
        """
        size = self.received if is_short and self.received <= _EXPRESS_DATA_BYTES else math.inf
        work = workers.run(perform, operation, *arguments, size=size, actor=self.caller.actor)
        return await cancel_when(self._hang_up(), work)

    async def _hang_up(self) -> None:
        while (await self.exchange.receive())["type"] != "http.disconnect":
            pass


async def _current_call(request: Request) -> Call:
    call: Call = request.scope["call"]
    return call


CurrentCall = Annotated[Call, Depends(_current_call)]
