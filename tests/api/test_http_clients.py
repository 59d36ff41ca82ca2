"""Other languages' HTTP clients at their defaults, and the offer of HTTP/2 that some of them make."""

import json
import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
import requests

from tests.support.processes import eventually
from tests.support.requests import metric, train

PATH = "/v1/models/called/versions/1/score"
SIZES = (1, 120_000)  # Rows. The second body waits on disk.
CALLERS = Path(__file__).with_name("callers")
COMMANDS = {
    "java": (["java", "-XX:TieredStopAtLevel=1", CALLERS / "Post.java"], 3),
    "node": (["node", CALLERS / "post.mjs"], 2),
    "go": (["go", "run", CALLERS / "post.go"], 2),
}
# CI installs Java. Node and Go are tried on machines that have them.
PROGRAMS = ["java", *filter(shutil.which, ("node", "go"))]
OFFER = "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAMAAABk\r\n"


@pytest.fixture(scope="module")
def url(http):
    train(http, "called")
    return f"{http.base_url}{PATH}"


@pytest.fixture
def files(tmp_path):
    for n_rows in SIZES:
        (tmp_path / f"{n_rows}.json").write_text(json.dumps({"points": n_rows * [[3.0, 3.0]]}))
    return [tmp_path / f"{n_rows}.json" for n_rows in SIZES]


def printed_scores(command):
    if shutil.which(command[0]) is None:
        pytest.skip(f"{command[0]} is not installed.")
    printed = subprocess.check_output(command, env=os.environ | {"no_proxy": "127.0.0.1"}, timeout=300)
    return [json.loads(line).get("scores", line) for line in printed.splitlines()]


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_default_client_posts_small_and_large_bodies(url, files, program):
    command, n_ways = COMMANDS[program]
    assert printed_scores([*command, url, *files]) == [n_rows * [1] for n_rows in SIZES for _ in range(n_ways)]


@pytest.mark.parametrize("header", ["Expect:", "Expect: 100-continue", "Transfer-Encoding: chunked"])
def test_curl_posts_with_an_offer_of_http2(url, files, header):
    for n_rows, file in zip(SIZES, files, strict=True):
        command = ["curl", "-sS", "--http2", "-H", header, "--json", f"@{file}", "-w", r"\n", url, url]
        assert printed_scores(command) == 2 * [n_rows * [1]]


def test_requests_posts_whole_and_in_chunks(url, files):
    with requests.Session() as session:
        session.trust_env = False
        for n_rows, file in zip(SIZES, files, strict=True):
            for body in (file.read_bytes(), iter([file.read_bytes()])):
                assert session.post(url, data=body).json()["scores"] == n_rows * [1]


def exchange(http, sent, piece_size):
    """All that the service answers until it closes the connection."""
    with socket.create_connection((http.base_url.host, http.base_url.port), timeout=30) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for start in range(0, len(sent), piece_size):
            connection.sendall(sent[start : start + piece_size].encode())
        with connection.makefile("rb") as answers:
            return answers.read().decode()


@pytest.mark.parametrize("piece_size", [1, 10_000])
def test_offers_are_ignored_throughout_one_connection(http, url, piece_size):
    def post(x, headers):
        body = json.dumps({"points": [[x, x]]})
        return f"POST {PATH} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}"

    get = f"GET /health/live HTTP/1.1\r\nHost: localhost\r\n{OFFER}\r\n"
    sent = post(3, OFFER) + get + post(4, "") + post(5, "Connection: close, Upgrade\r\nUpgrade: websocket\r\n")
    _, *answers = exchange(http, sent, piece_size).split("HTTP/1.1 200 OK")
    documents = [json.loads(each.partition("\r\n\r\n")[2]) for each in answers]
    assert [document.get("scores") for document in documents] == [[1], None, [2], [3]]


@pytest.mark.parametrize("piece_size", [70_001, 10**8])
def test_long_bodies_end_where_their_lengths_say(http, url, piece_size):
    """They are read past the parser, which must then take up the next request."""

    def post(n_rows, headers=""):
        body = json.dumps({"points": [[row + 2, row + 2] for row in range(n_rows)]})
        return f"POST {PATH} HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}"

    sent = post(120_000) + post(1) + post(130_000, OFFER) + post(2, "Connection: close\r\n")
    _, *answers = exchange(http, sent, piece_size).split("HTTP/1.1 200 OK")
    scores = [json.loads(each.partition("\r\n\r\n")[2])["scores"] for each in answers]
    assert scores == [list(range(n_rows)) for n_rows in (120_000, 1, 130_000, 2)]


def test_a_caller_that_stops_within_a_long_body_holds_little_room_and_then_none(launch, tmp_path):
    http = launch("serve", data_dir=tmp_path).http
    head = "POST /v1/models/m/versions HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-safetensors\r\n"

    def room():
        return sum(file.stat().st_size for file in tmp_path.glob("softmargin-upload-*"))

    with socket.create_connection((http.base_url.host, http.base_url.port), timeout=30) as connection:
        connection.sendall(f"{head}Content-Length: {500 << 20}\r\n\r\n".encode() + bytes(3 << 20))
        assert eventually(room) < 30 << 20
        assert http.get("/health/ready").is_success
    eventually(lambda: not room() and metric(http, "softmargin_spool_bytes") == 0)


@pytest.mark.parametrize("sent", ["no request\r\n\r\n", f"CONNECT localhost:1 HTTP/1.1\r\n{OFFER}\r\n"])
def test_what_is_no_request_for_this_service_gets_a_400(http, sent):
    assert exchange(http, sent, 10_000).startswith("HTTP/1.1 400")
