"""One HTTP request and its response: uvicorn's, with shorter ways to take its body and to answer it."""

import asyncio
import os
import time
from collections.abc import Coroutine, Iterable, Iterator
from contextlib import suppress
from io import FileIO
from typing import Any

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

_READ_AT_ONCE, _READS_IN_TURN = 1 << 20, 8


def header_lines(headers: Iterable[tuple[bytes, bytes]]) -> bytes:
    return b"".join(map(b"%b: %b\r\n".__mod__, headers))


class Exchange(RequestResponseCycle):
    scope: Any

    def __init__(self, connection: HttpToolsProtocol, scope: Any, keep_alive: bool) -> None:
        super().__init__(
            scope, connection.transport, connection.flow, connection.logger, connection.access_logger, False,
            connection.server_state.default_headers, asyncio.Event(), connection.expect_100_continue, keep_alive,
            connection.on_response_complete,
        )  # fmt: skip
        self._connection, self.headers, self.started = connection, dict(connection.headers), time.perf_counter()
        self.pieces: list[bytes] = []  # Of the body. uvicorn would copy each into a bytearray and out again.
        self.n_waiting = self.n_taken = 0  # Their bytes, and those of the body before them.
        self.n_unread = 0  # The bytes still to come, once the body is read without the parser.

    def start(self) -> None:
        """Runs the ASGI application, which takes this object out of the scope."""
        self.scope["exchange"] = self
        self.start_task(self.run_asgi(self._connection.app))

    def start_task(self, work: Coroutine[Any, Any, None]) -> None:
        """The server waits for such tasks when it stops."""
        self._connection.tasks.add(task := self._connection.loop.create_task(work))
        task.add_done_callback(self._connection.tasks.discard)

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
        waiting, source = self.take_waiting(), FileIO(os.dup(self.transport.get_extra_info("socket").fileno()))
        self.n_unread = int(self.headers[b"content-length"]) - self.n_taken
        return self._pieces_from(waiting, source)

    def _pieces_from(self, waiting: bytes, source: FileIO) -> Iterator[bytes | memoryview]:
        with source:
            yield waiting
            buffer = memoryview(bytearray(min(_READ_AT_ONCE, 1 + (self.n_taken + self.n_unread) // 16)))
            with suppress(OSError):  # A hang-up is left for the event loop to find, and so is the last byte.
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
