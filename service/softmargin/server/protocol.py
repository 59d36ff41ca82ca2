"""uvicorn's HTTP/1.1, with less work for each request, and made to ignore an offer to upgrade to another protocol.

uvicorn's own steps take as long as all the rest of scoring a row. Those that this service has no use for are left out.

Java's HttpClient and `curl --http2` offer `Upgrade: h2c`. httptools takes all that follows such a request's head for
the other protocol, and so uvicorn would drop the body. Here the head is parsed a second time, without the offer.
"""

import time
from typing import Any
from urllib.parse import unquote

import httptools
from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from softmargin.server.exchange import Exchange, header_lines

_ASGI = {"version": "3.0", "spec_version": "2.3"}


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
