"""What every request passes through: an id, the checks of its key and query, the log and the metrics."""

import asyncio
import re
from functools import lru_cache
from random import getrandbits

from fastapi import FastAPI
from starlette.types import Message, Receive, Scope, Send

from softmargin.errors import Busy, InvalidRequest, SoftmarginError
from softmargin.models.scoring import Scored
from softmargin.server.batches import Batches, Outcome, SmallRequest
from softmargin.server.call import Call
from softmargin.server.exchange import Exchange, header_lines
from softmargin.server.metrics import Metrics
from softmargin.server.problems import problem_response
from softmargin.server.recorder import Recorder
from softmargin.server.route_table import Route, RouteTable
from softmargin.server.routes import inference, scoring
from softmargin.server.service import Service
from softmargin.server.spool import SpooledRequest
from softmargin.server.versions import score_with_version
from softmargin.server.workers.worker import Abandoned

_PLAIN_ID = re.compile(rb"[\w.:-]{1,128}")
_HUNG_UP = 499  # As nginx logs it.
# In a frame, another site could trick a user into a click on /docs.
_PRECAUTIONS = [(b"x-content-type-options", b"nosniff"), (b"x-frame-options", b"DENY")]
_COMMON_LINES = header_lines([(b"x-request-id", b"%b"), *_PRECAUTIONS])
_SMALL_BYTES = 64 << 10  # As much as a connection holds before it is asked for its body.
_EMPTY_BODIES = (b"", b"{}", b"null")


class Gateway:
    def __init__(self, app: FastAPI, service: Service, metrics: Metrics) -> None:
        self.app = app
        self.service = service
        self.routes = RouteTable(app)
        self._find = lru_cache(128)(self._route_and_target)
        self._recorder = Recorder(metrics, logs_requests=service.settings.log_level in ("debug", "info"))
        self._batches = Batches(service, self._answer)
        self._small_bytes = min(_SMALL_BYTES, service.settings.max_body, service.settings.max_upload)

    def _route_and_target(self, method: str, path: str) -> tuple[Route, scoring.Target | inference.Target | None]:
        return self.routes.find(method, path), scoring.target(method, path) or inference.target(method, path)

    def take_into_batch(self, exchange: Exchange) -> bool:
        """Takes a scoring request that is small, whole and in order so far. Any other is for `__call__`."""
        scope, headers = exchange.scope, exchange.headers
        route, target = self._find(scope["method"], scope["path"])
        if target is None or exchange.more_body or exchange.n_waiting > self._small_bytes:
            return False
        if scope["query_string"] or b"content-encoding" in headers:
            return False
        try:
            caller = self.service.guard.admit(route.scopes, headers)
            steps, body = target.open(headers, b"".join(exchange.pieces), self.service.rules[caller.may_use_datasets])
        except SoftmarginError:
            return False
        self._batches.add(SmallRequest(exchange, route.template, target.reference, steps, body))
        return True

    def _answer(self, small: SmallRequest, outcome: Outcome) -> None:
        exchange = small.exchange
        request_id = _identify(exchange)
        if isinstance(outcome, Scored):
            _send_scores(exchange, request_id, outcome)
            self._recorder.add(exchange, small.route, 200, (small.reference[0], outcome.tally))
        else:
            self._recorder.add(exchange, small.route, self._refuse(exchange, request_id, outcome), None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        method, exchange = scope["method"], scope.pop("exchange")
        (route, target), request_id = self._find(method, scope["path"]), _identify(exchange)
        status, call = _HUNG_UP, None

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id), *_PRECAUTIONS]
            await send(message)

        try:
            caller = self.service.guard.admit(route.scopes, exchange.headers)
            call = Call(self.service, caller, exchange, SpooledRequest(self.service.spool))
            if scope["query_string"] and route.query is not None:
                route.query.check(scope["query_string"])
            if method == "DELETE" and route.query is not None and await call.content() not in _EMPTY_BODIES:
                raise InvalidRequest("A DELETE takes no body, since its path says what is deleted. Remove the body.")
            # FastAPI's routing and dependencies take more CPU time than scoring a hundred rows.
            if isinstance(target, scoring.Target):
                scored = await score_with_version(call, target.steps, await call.body(target.schema), *target.reference)
                status = 200
                _send_scores(exchange, request_id, scored)
            else:
                scope["call"] = call
                await self.app(scope, receive, send_with_headers)
        except Abandoned:
            pass
        except (Exception, asyncio.CancelledError) as error:
            if status != _HUNG_UP:
                raise
            status = self._refuse(exchange, request_id, error)
        finally:
            if call is not None:
                call.spooled.release()
            self._recorder.add(exchange, route.template, status, None if call is None else call.counts)

    def _refuse(self, exchange: Exchange, request_id: bytes, error: Exception | asyncio.CancelledError) -> int:
        """Answers with the error, and returns its status."""
        if not isinstance(error, Exception):  # The server cancels what is still running at the end of its drain.
            error = Busy("The service is stopping. Send the request again.")
        response = problem_response(exchange.scope, error)
        if response.status_code == 405:  # Starlette names only the methods of the first route with this path.
            response.headers["Allow"] = ", ".join(self.routes.methods_at(exchange.scope["path"]))
        del response.headers["Content-Length"]
        headers = _COMMON_LINES % request_id + header_lines(response.raw_headers)
        exchange.respond(response.status_code, headers, bytes(response.body))
        return response.status_code


def _identify(exchange: Exchange) -> bytes:
    """Gives the request its id, and returns it."""
    request_id = exchange.headers.get(b"x-request-id")
    if request_id is None or not _PLAIN_ID.fullmatch(request_id):
        request_id = b"%016x" % getrandbits(64)
    exchange.scope["request_id"] = request_id.decode()
    return request_id


def _send_scores(exchange: Exchange, request_id: bytes, scored: Scored) -> None:
    of_content = b"content-type: application/json\r\n"
    if scored.json_length is not None:
        stated = inference.binary_headers(scored.json_length).items()
        of_content = header_lines((name.encode(), value.encode()) for name, value in stated)
    exchange.respond(200, _COMMON_LINES % request_id + of_content, scored.content)
