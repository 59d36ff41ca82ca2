"""A TCP proxy in front of a test's service, which loses or replaces the answers that it is told to."""

import json
import re
import socket
import threading
import time
from collections import deque
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer
from typing import NamedTuple


class Seen(NamedTuple):
    line: str  # Such as "GET /v1/models".
    head: str
    at: float

    def header(self, name):
        found = re.search(rf"^{name}: (.*)\r$", self.head, re.IGNORECASE | re.MULTILINE)
        return found and found[1]


# A step is given the client's socket and a function that forwards the request and returns the answer.
def relay(client, forward):
    client.sendall(forward())


def lose_request(client, forward):
    pass


def lose_answer(client, forward):
    forward()


def cut_answer(client, forward):
    client.sendall(forward()[:-10])


def hang_up_and_go_on(client, forward):
    forward(after_sending=lambda: client.shutdown(socket.SHUT_RDWR))


def reply(status, body, *headers):
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = "\r\n".join([f"HTTP/1.1 {status}", f"Content-Length: {len(content)}", "Connection: close", *headers])
    return lambda client, forward: client.sendall(f"{head}\r\n\r\n".encode() + content)


def refusal(status, code, *headers, **members):
    document = {"type": "about:blank", "title": "Refused", "status": status, "code": code, "detail": "Not now."}
    return reply(f"{status} Refused", document | members, *headers)


class _Handler(StreamRequestHandler):
    def handle(self):
        proxy = self.server
        head = b"".join(iter(lambda: self.rfile.readline().removeprefix(b"\r\n"), b""))
        if not head:
            return
        seen = Seen(" ".join(head.decode().split()[:2]), head.decode(), time.monotonic())
        body = self.rfile.read(int(seen.header("Content-Length") or 0))
        proxy.requests.append(seen)

        def forward(after_sending=lambda: None):
            with socket.create_connection(proxy.upstream) as service, service.makefile("rb") as stream:
                service.sendall(head.replace(b"keep-alive", b"close") + b"\r\n" + body)
                after_sending()
                answer = stream.read()
            proxy.statuses.append(int(answer.split()[1]))
            return answer

        with suppress(ConnectionError):
            (proxy.steps.popleft() if proxy.steps else relay)(self.connection, forward)


@contextmanager
def proxy_for(http):
    """Append to `steps` what shall happen to the next requests. Later ones are relayed."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Handler) as proxy:
        proxy.upstream = http.base_url.host, http.base_url.port
        proxy.url = f"http://127.0.0.1:{proxy.server_address[1]}"
        proxy.steps, proxy.requests, proxy.statuses = deque(), [], []
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
