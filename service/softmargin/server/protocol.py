"""uvicorn's HTTP/1.1, with less work for each request, and made to ignore an offer to upgrade to another protocol.

uvicorn's own steps take as long as all the rest of scoring a row. Those that this service has no use for are left out.

Java's HttpClient and `curl --http2` offer `Upgrade: h2c`. httptools takes all that follows such a request's head for
the other protocol, and so uvicorn would drop the body. Here the head is parsed a second time, without the offer.
"""

import asyncio
import os
import time
from collections.abc import Coroutine, Iterable, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import httptools
from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

_ASGI = {"version": "3.0", "spec_version": "2.3"}
_READ_AT_ONCE, _READS_IN_TURN = 1 << 20, 8


def header_lines(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join(map(b"%b: %b\r\n".__mod__, headers))


class Exchange(RequestResponseCycle):
    """One request and its response."""

    scope: Any

    def __init__(self, connection: "Connection", scope: Any, keep_alive: bool) -> None:
        super().__init__(
            scope, connection.transport, connection.flow, connection.logger, connection.access_logger, False,
            connection.server_state.default_headers, asyncio.Event(), connection.expect_100_continue, keep_alive,
            connection.on_response_complete,
        )  # fmt: skip
        self.connection, self.headers, self.started = connection, dict(connection.headers), time.perf_counter()
        self.pieces: list[bytes] = []  # Of the body. uvicorn would copy each into a bytearray and out again.
        self.n_waiting = self.n_taken = 0  # Their bytes, and those of the body before them.
        self.n_unread = 0  # Of a body that is read past the parser.

    def start(self) -> None:
        """Runs the ASGI application, which takes this object out of the scope."""
        self.scope["exchange"] = self
        self.connection.start_task(self.run_asgi(self.connection.app))

    def take_waiting(self) -> bytes:
        body, self.pieces, self.n_waiting = b"".join(self.pieces), [], 0
        self.n_taken += len(body)
        return body

    def read_directly(self) -> Iterator[bytes | memoryview]:
        """Gives a thread the next pieces of a body of stated length, until the socket is empty or its turn is over.

        That halves the time of a long upload. Each piece is overwritten by the next. Do not receive meanwhile.
        """
        if not self.more_body or b"content-length" not in self.headers or self.transport.is_closing():
            return iter(())
        self.flow.pause_reading()
        waiting, source = self.take_waiting(), os.dup(self.transport.get_extra_info("socket").fileno())
        self.n_unread = int(self.headers[b"content-length"]) - self.n_taken
        return self._pieces_from(waiting, open(source, "rb", buffering=0))  # noqa: PTH123, SIM115

    def _pieces_from(self, waiting: bytes, source: Any) -> Iterator[bytes | memoryview]:
        with source:
            yield waiting
            buffer = memoryview(bytearray(min(_READ_AT_ONCE, 1 + (self.n_taken + self.n_unread) // 16)))
            # The last byte is left for the event loop, and so is a hang-up.
            with suppress(OSError):
                for _ in range(_READS_IN_TURN):
                    if not (size := source.readinto(buffer[: self.n_unread - 1])):
                        return
                    self.n_unread, self.n_taken = self.n_unread - size, self.n_taken + size
                    yield buffer[:size]

    async def receive(self) -> Any:
        message: Any = await super().receive()
        if message["type"] == "http.request":
            message["body"] = self.take_waiting()
        return message

    def respond(self, status: int, headers: bytes, content: bytes) -> None:
        """Sends a whole response in one write. The caller vouches for the lines of the headers."""
        if self.disconnected or self.transport.is_closing():
            self.disconnected = True
            return
        headers += header_lines(self.default_headers) + (b"" if self.keep_alive else b"connection: close\r\n")
        body = b"" if self.scope["method"] == "HEAD" else content
        self.transport.write(b"%b%bcontent-length: %d\r\n\r\n%b" % (STATUS_LINE[status], headers, len(content), body))
        self.response_started = self.response_complete = True
        if not self.keep_alive:
            self.transport.close()
        self.on_response()


class Connection(HttpToolsProtocol):
    """Its application is the gateway, which may answer a request without a task."""

    app: Any
    cycle: Exchange  # The last request to arrive.
    pipeline: Any  # Those that are not yet started.
    _is_answering = False
    _last_answered = 0.0
    _head_without_offer = b""

    def data_received(self, data: bytes) -> None:
        if (exchange := self.cycle) is not None and exchange.n_unread:
            piece, data = data[: exchange.n_unread], data[exchange.n_unread :]
            exchange.n_unread -= len(piece)
            self.on_body(piece)
            if not exchange.n_unread:
                self.on_message_complete()
                self._renew_parser()
        while data:
            try:
                self.parser.feed_data(data)
                break
            except httptools.HttpParserError:
                self.send_400_response("Invalid HTTP request received.")
                return
            except httptools.HttpParserUpgrade as upgrade:
                (end_of_head,) = upgrade.args
                data, self._head_without_offer = self._head_without_offer + data[end_of_head:], b""
                self._renew_parser()  # After "Connection: close" the old one would read no further request.
        self._start_next()

    def _renew_parser(self) -> None:
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._start_next()

    def _start_next(self) -> None:
        """Starts a request only once the last is answered, and the caller is reading its answers."""
        if self.pipeline and not (self._is_answering or self.flow.write_paused):
            self._is_answering, exchange = True, self.pipeline.popleft()
            if not self.app.take_into_batch(exchange):
                exchange.start()
        if self.pipeline:
            self.flow.pause_reading()

    def start_task(self, work: Coroutine[Any, Any, None]) -> None:
        """The server waits for such tasks when it stops."""
        self.tasks.add(task := self.loop.create_task(work))
        task.add_done_callback(self.tasks.discard)

    def on_message_begin(self) -> None:
        self.url, self.headers, self.expect_100_continue = b"", [], False

    def on_headers_complete(self) -> None:
        parser = self.parser
        method, version = parser.get_method(), parser.get_http_version()
        # httptools counts CONNECT as an upgrade too, with no such header.
        if parser.should_upgrade() and b"upgrade" in dict(self.headers):
            headers = header_lines(header for header in self.headers if header[0] != b"upgrade")
            self._head_without_offer = b"%b %b HTTP/%b\r\n%b\r\n" % (method, self.url, version.encode(), headers)
            return
        url = httptools.parse_url(self.url)
        path = url.path.decode("ascii")
        scope = {
            "type": "http",
            "asgi": _ASGI,
            "http_version": version,
            "root_path": "",
            "method": method.decode("ascii"),
            "path": unquote(path) if "%" in path else path,
            "query_string": url.query or b"",
            "headers": self.headers,
        }
        keep_alive = version != "1.0" and parser.should_keep_alive() and time.monotonic() < self.deadline
        self.cycle = Exchange(self, scope, keep_alive)
        self.pipeline.append(self.cycle)

    def on_body(self, body: bytes) -> None:
        if not (exchange := self.cycle).response_complete:
            exchange.pieces.append(body)
            exchange.n_waiting += len(body)
            if exchange.n_waiting > HIGH_WATER_LIMIT:
                self.flow.pause_reading()
            exchange.message_event.set()

    def on_message_complete(self) -> None:
        if not self._head_without_offer:
            self.cycle.more_body = False
            self.cycle.message_event.set()

    def on_response_complete(self) -> None:
        if not self.transport.is_closing():
            self._is_answering, self._last_answered = False, time.monotonic()
            self.flow.resume_reading()
            self._start_next()
            if self.timeout_keep_alive_task is None:
                self.timeout_keep_alive_handler()

    def timeout_keep_alive_handler(self) -> None:
        """Closes an idle connection. One timer looks now and then, since one for each request is slow to set."""
        self.timeout_keep_alive_task = None
        if not self._is_answering:
            if (left := self._last_answered + self.timeout_keep_alive - time.monotonic()) > 0:
                self.timeout_keep_alive_task = self.loop.call_later(left, self.timeout_keep_alive_handler)
            else:
                self.transport.close()
