"""A deadline rush: many small gradings at once, beside runaway fits and large bodies, at the default settings.

Needs Linux. The exit code is 1 if a target is missed.
"""

import argparse
import http.client
import json
import re
import resource
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import numpy as np

from benchmarks.report import check_targets, print_headings, print_row
from benchmarks.servers import Server, softmargin
from benchmarks.serving import draw, problem, score_path

Targets = dict[str, bool]

MIB = 1 << 20


def encoded(body: object) -> bytes:
    return json.dumps(body).encode()


def small_problem(seed: int) -> dict[str, object]:
    """Six points with whole coordinates, as in an exercise."""
    labels = np.resize([1, -1], 6)
    return problem(np.random.default_rng(seed).integers(-3, 4, (6, 2)) + 2 * labels[:, None], labels)


def small_grading(seed: int) -> bytes:
    answers = {"w": [0.5, 0.5], "b": "-2", "objective": "1/4", "support_vectors": [0, 2]}
    rubric = {"hyperplane": 2, "objective": 1, "support_vectors": 1}
    submissions = [{"id": "s001", "answers": answers}]
    return encoded({"problem": small_problem(seed), "rubric": rubric, "submissions": submissions})


def runaway_grading() -> bytes:
    points, labels = draw(1500, 5)
    rows = {"points": points.tolist(), "labels": np.random.default_rng(0).permutation(labels).tolist()}
    models = [{"kernel": {"type": "linear"}}, {"kernel": {"type": "rbf", "gamma": 0.1}, "C": 1e9}]
    question = {"problem": rows, "test": rows, "required_accuracy": 0.99, "rubric": {"models": 1}}
    return encoded(question | {"submissions": [{"id": "s001", "answers": {"models": models}}]})


def large_body() -> bytes:
    row = encoded(draw(1)[0][0].tolist())
    return b'{"points": [%b]}' % b",".join([row] * (60 * MIB // (len(row) + 1)))


def send(server: Server, path: str, content: bytes) -> http.client.HTTPConnection:
    """Makes a request on a connection of its own, and does not wait for the answer."""
    caller = http.client.HTTPConnection("127.0.0.1", server.http.base_url.port, timeout=120)
    caller.request("POST", path, content)
    return caller


def status_of(caller: http.client.HTTPConnection) -> int:
    with closing(caller):
        response = caller.getresponse()
        response.read()
        return response.status


def peak_mib(server: Server) -> float:
    """Since the last call."""
    folder = Path(f"/proc/{server.process.pid}")
    kib = re.findall(r"VmHWM:\s+(\d+)", (folder / "status").read_text())[0]
    (folder / "clear_refs").write_text("5")
    return int(kib) / 1024


def busy_workers(server: Server) -> int:
    return int(float(re.findall(r'softmargin_workers_busy{pool="fits"} (\S+)', server.http.get("/metrics").text)[0]))


@contextmanager
def runaways(server: Server, count: int) -> Iterator[None]:
    with ExitStack() as stack:
        for _ in range(count):
            stack.enter_context(closing(send(server, "/v1/grade", runaway_grading())))
        time.sleep(0.5)
        yield
        if busy_workers(server) < 2:
            raise RuntimeError("The runaway gradings ended before the measurement did.")


def rush(server: Server) -> Targets:
    contents = [small_grading(seed) for seed in range(1000)]
    peak_mib(server)
    started = time.perf_counter()
    statuses = Counter(map(status_of, [send(server, "/v1/grade", content) for content in contents]))
    seconds = time.perf_counter() - started
    print_headings("small gradings at once", "answered", "all done in, s", "server's peak, MiB")
    print_row(["1,000", f"{statuses[200]:,}", f"{seconds:.1f}", f"{peak_mib(server):.0f}"])
    return {"1,000 gradings at once are all answered": statuses[200] == 1000}


def small_beside_long(server: Server) -> Targets:
    requests = {"/v1/grade": small_grading(0), "/v1/solve": encoded(small_problem(0))}

    def p99s() -> np.ndarray:
        times = [[server.timed_post(*request)[0] for request in requests.items()] for _ in range(100)]
        return np.asarray(np.percentile(times, 99, axis=0))

    print_headings("runaway gradings", "small grading's p99, ms", "small solve's p99, ms")
    idle, worst = p99s(), 0.0
    print_row(["none", *(f"{p99:.1f}" for p99 in idle)])
    for count in (2, 4):
        with runaways(server, count):
            loaded = p99s()
        print_row([count, *(f"{p99:.1f} ({p99 / alone:.1f}×)" for p99, alone in zip(loaded, idle, strict=True))])
        worst = max(worst, *loaded / idle)
        server.wait_until_idle()
    return {"small work stays under 10× its idle p99": worst < 10}


def waiting_bodies(server: Server) -> Targets:
    content = large_body()
    with runaways(server, 2), ThreadPoolExecutor(40) as threads:
        before = server.resident_mib
        peak_mib(server)
        callers = list(threads.map(lambda _: send(server, "/v1/solve", content), range(40)))
        time.sleep(0.5)
        peak = peak_mib(server)
        for caller in callers:
            caller.close()
    print_headings("waiting bodies", "server before, MiB", "at its peak, MiB")
    print_row(["40 of 60 MiB", f"{before:.0f}", f"{peak:.0f}"])
    return {"2.3 GiB of waiting bodies add under 64 MiB to the server": peak - before < 64}


def milliseconds_during(work: Callable[[], object], probe: Callable[[], object]) -> list[float]:
    times = []
    with ThreadPoolExecutor() as threads:
        working = threads.submit(work)
        while not working.done():
            started = time.perf_counter()
            probe()
            times.append(1000 * (time.perf_counter() - started))
            time.sleep(0.005)
        working.result()
    return times


def scoring_beside_large_work(server: Server) -> Targets:
    points, labels = draw(12_000)
    models = {
        "linear": problem(*draw(200)),
        "wide": problem(*draw(200, 200)),
        "rbf": problem(points, np.random.default_rng(0).permutation(labels), "rbf"),
        # Far from their centre, distances are taken by subtraction, which is many times slower than is foreseen.
        "spread": problem(1e4 * points[:1000], labels[:1000]) | {"kernel": {"type": "rbf", "gamma": 1}},
    }
    for name, model in models.items():
        server.timed_post(f"/v1/models/{name}/versions", encoded(model))
    large = large_body()

    def at_once(model: str, content: bytes, count: int) -> Callable[[], None]:
        def work() -> None:
            with ThreadPoolExecutor(count) as threads:
                if set(threads.map(lambda _: status_of(send(server, score_path(model), content)), range(count))) != {
                    200
                }:
                    raise RuntimeError("A request failed.")

        return work

    def scoring(model: str, n_features: int) -> Callable[[], object]:
        content = encoded({"points": draw(1000, n_features)[0].tolist()})
        return lambda: server.timed_post(score_path(model), content)

    def health() -> object:
        return server.http.get("/health/live").raise_for_status()

    rows = encoded({"points": points[:2000].round(3).tolist()})
    at_once("linear", large, 3)()  # The data workers start at their first use.
    server.wait_until_idle()
    cases = [
        ("1,000 rows of 30 features", scoring("linear", 30), "12 bodies of 60 MiB", at_once("linear", large, 12), 1000),
        ("1,000 rows of 200 features", scoring("wide", 200), "12 bodies of 60 MiB", at_once("linear", large, 12), 1000),
        ("/health/live", health, "4 × 2,000 rows, RBF of 12,000 rows", at_once("rbf", rows, 4), 100),
        ("/health/live", health, "4 × 2,000 rows, RBF of unscaled rows", at_once("spread", rows, 4), 100),
    ]
    print_headings("request", "during", "requests", "median, ms", "worst, ms", "target, ms")
    met = True
    for request, probe, during, work, most in cases:
        times = milliseconds_during(work, probe)
        print_row([request, during, len(times), f"{np.median(times):.1f}", f"{max(times):.0f}", f"{most:,}"])
        met &= max(times) < most
    return {"large work holds up neither scoring nor health": met}


CASES = {"rush": rush, "runaways": small_beside_long, "bodies": waiting_bodies, "scoring": scoring_beside_large_work}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=CASES, action="append", help="run this case; may be repeated")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, 2 * resource.getrlimit(resource.RLIMIT_NOFILE)[1:])
    targets: Targets = {}
    with tempfile.TemporaryDirectory() as folder, softmargin(data_dir=folder) as server:
        server.timed_post("/v1/grade", small_grading(0))
        for name in options.only or CASES:
            server.wait_until_idle()
            targets |= CASES[name](server)
    sys.exit(not check_targets(targets))


if __name__ == "__main__":
    main()
