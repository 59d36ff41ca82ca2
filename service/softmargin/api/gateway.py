"""What every request passes through: an id, the key check, the shortcut for scoring, the log and the metrics."""

import asyncio
import re
import time
from random import getrandbits

from fastapi import FastAPI
from starlette.types import Message, Receive, Scope, Send

from softmargin.api.auth import Guard, Headers
from softmargin.api.call import Call, json_response
from softmargin.api.metrics import Metrics
from softmargin.api.problems import problem_response
from softmargin.api.query_warnings import WARNING_HEADER, query_warning
from softmargin.api.request_log import RequestLog
from softmargin.api.route_table import Route, RouteTable
from softmargin.api.routes import scoring
from softmargin.api.service import Service
from softmargin.api.spool import SpooledRequest
from softmargin.errors import Busy
from softmargin.workers.racing import Abandoned

_PLAIN_ID = re.compile(rb"[\w.:-]{1,128}")
_HUNG_UP = 499  # As nginx logs it.


class Gateway:
    def __init__(self, app: FastAPI, service: Service, metrics: Metrics) -> None:
        self.app = app
        self.service = service
        self.routes = RouteTable(app)
        self._guard = Guard(service.settings)
        self._metrics = metrics
        self._log = RequestLog() if service.settings.log_level in ("debug", "info") else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        started = time.perf_counter()
        headers: Headers = dict(scope["headers"])
        given_id = headers.get(b"x-request-id", b"")
        request_id = given_id.decode() if _PLAIN_ID.fullmatch(given_id) else f"{getrandbits(64):016x}"
        scope["request_id"] = request_id
        route = self.routes.find(scope["method"], scope["path"])
        status = _HUNG_UP
        marks = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]
        query, known = scope["query_string"], route.query_names
        if query and known is not None and (warning := query_warning(query, known)):
            marks.append((WARNING_HEADER.lower().encode(), warning.encode()))

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *marks]
            await send(message)

        try:
            await self._answer(scope, route, headers, receive, send_marked)
        except Abandoned:
            pass
        except (Exception, asyncio.CancelledError) as error:
            if status != _HUNG_UP:
                raise
            # The server cancels what is still running at the end of its drain.
            failure = (
                error if isinstance(error, Exception) else Busy("The service is stopping. Send the request again.")
            )
            response = problem_response(scope, failure)
            if response.status_code == 405:  # Starlette names only the methods of the first route with this path.
                response.headers["Allow"] = ", ".join(self.routes.methods_at(scope["path"]))
            await response(scope, receive, send_marked)
        finally:
            self._record(scope, route, status, time.perf_counter() - started)

    async def _answer(self, scope: Scope, route: Route, headers: Headers, receive: Receive, send: Send) -> None:
        method, path = scope["method"], scope["path"]
        caller = self._guard.admit(route.scopes, headers)
        call = Call(self.service, caller, headers, receive, SpooledRequest(self.service.spool))
        try:
            # FastAPI's routing and dependencies cost more than scoring a row does.
            if method == "POST" and (match := scoring.PATH.fullmatch(path)):
                await json_response(await scoring.answer(call, *match.groups()))(scope, receive, send)
            else:
                scope["call"] = call
                await self.app(scope, receive, send)
        finally:
            call.spooled.release()
        if call.counts is not None:
            self._metrics.count(*call.counts)

    def _record(self, scope: Scope, route: Route, status: int, seconds: float) -> None:
        self._metrics.observe(scope["method"], route.template, status, seconds)
        if self._log is not None:
            fields = {"request_id": scope["request_id"], "method": scope["method"], "path": scope["path"]}
            self._log.add(fields | {"status": status, "ms": int(100_000 * seconds) / 100})
