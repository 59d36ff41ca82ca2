"""Serving: requests a second beside plain FastAPI over SVC, start-up, memory, and latency under other work.

Needs wrk, Linux and two cores: one for the server and one for wrk. The exit code is 1 if a target is missed.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import joblib
import numpy as np
from sklearn.svm import SVC

from benchmarks.report import check_targets, print_headings, print_row
from benchmarks.servers import Server, cores, serving, softmargin

N_FEATURES = 30
KERNELS = ("linear", "rbf")
LEAST_RATIOS = {("linear", 1): 5, ("rbf", 1): 4, ("linear", 1000): 20, ("rbf", 1000): 8}
MOST_MIB, MOST_P99_MS = 100, 50


def draw(n_rows: int, n_features: int = N_FEATURES, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(seed)
    points = random.normal(size=(n_rows, n_features))
    return points, np.where(points.sum(axis=1) / n_features**0.5 + 0.8 * random.normal(size=n_rows) > 0, 1, -1)


def problem(points: np.ndarray, labels: np.ndarray, kernel: str = "linear") -> dict[str, object]:
    return {"points": points.tolist(), "labels": labels.tolist(), "kernel": {"type": kernel}}


def score_path(kernel: str) -> str:
    return f"/v1/models/{kernel}/versions/latest/score"


def requests_a_second(server: Server, kernel: str, n_rows: int, seconds: int) -> float:
    body = json.dumps({"points": draw(n_rows, seed=1)[0].tolist()})
    return server.requests_a_second(score_path(kernel), body, 16 if n_rows == 1 else 2, seconds)


def compare_throughput(folder: Path, options: argparse.Namespace) -> bool:
    points, labels = draw(3500)
    peers = {kernel: SVC(kernel=kernel).fit(points, labels) for kernel in KERNELS}
    joblib.dump(peers, folder / "baseline.joblib")
    print("Support vectors:", ", ".join(f"{kernel} {len(peer.support_):,}" for kernel, peer in peers.items()))

    with ExitStack() as stack:
        command = ["uvicorn", "benchmarks.baseline:app", "--no-access-log"]
        baseline = stack.enter_context(serving(command, {"BASELINE_MODELS": str(folder / "baseline.joblib")}))
        ours = {"SQLite": stack.enter_context(softmargin(data_dir=folder / "throughput"))}
        if options.database_url:
            ours["PostgreSQL"] = stack.enter_context(softmargin(database_url=options.database_url))
        for server in ours.values():
            for kernel, peer in peers.items():
                server.http.post(f"/v1/models/{kernel}/versions", json=problem(points, labels, kernel))
                scores = server.http.post(score_path(kernel), json={"points": points[:50].tolist()}).json()["scores"]
                np.testing.assert_allclose(scores, peer.decision_function(points[:50]), atol=0.02)
        for server in (baseline, *ours.values()):
            server.wait_until_idle()
            server.pin_to(cores()[0])

        print_headings("model", "rows", "baseline", *ours, "target")
        met = True
        for (kernel, n_rows), least in LEAST_RATIOS.items():
            rounds = [
                [requests_a_second(each, kernel, n_rows, options.seconds) for each in (baseline, *ours.values())]
                for _ in range(options.rounds)
            ]
            theirs, *rates = np.median(rounds, axis=0)
            cells = (f"{rate:,.0f} ({rate / theirs:.1f}×)" for rate in rates)
            print_row([kernel, f"{n_rows:,}", f"{theirs:,.1f}", *cells, f"{least}×"])
            met &= rates[0] >= least * theirs
        print(f"\nBaseline: ready in {baseline.seconds_to_ready:.2f} s, {baseline.resident_mib:.0f} MiB")
        print(f"Softmargin after these runs: {(mib := ours['SQLite'].resident_mib):.0f} MiB")
    return check_targets(
        {"on SQLite every ratio reaches its target": met, f"the server stays under {MOST_MIB} MiB": mib < MOST_MIB}
    )


def p99_during(server: Server, description: str, work: list[str]) -> float:
    """The single-row p99 while curl, a process of its own, makes the large request."""
    row, latencies = json.dumps({"points": draw(1)[0].tolist()}).encode(), []
    with ThreadPoolExecutor() as threads:
        working = threads.submit(subprocess.check_output, ["curl", "-sSf", "--noproxy", "*", *work])
        while not working.done():
            latencies.append(server.timed_post(score_path("linear"), row)[0])
            time.sleep(0.005)
        working.result()
    p99 = float(np.percentile(latencies, 99))
    print_row([description, f"{len(latencies):,}", f"{p99:.1f}", f"{max(latencies):.0f}"])
    return p99


def footprint(server: Server, description: str) -> float:
    """The server's MiB once it has stored a small model and scored with it."""
    server.http.post("/v1/models/linear/versions", json=problem(*draw(200))).raise_for_status()
    server.http.post(score_path("linear"), json={"points": draw(1)[0].tolist()}).raise_for_status()
    mib = server.resident_mib
    workers = sum(worker.memory_info().rss for worker in server.process.children()) / 2**20
    print(f"{description}: ready in {server.seconds_to_ready:.2f} s, {mib:.0f} MiB, and {workers:.0f} MiB in workers")
    return mib


def measure_responsiveness(folder: Path) -> bool:
    with softmargin(data_dir=folder / "latency") as server:
        mib = footprint(server, "Softmargin on a new store")
    with softmargin(data_dir=folder / "latency") as server:
        mib = max(mib, footprint(server, "Softmargin"))

        url = server.http.base_url
        (folder / "fit.json").write_text(json.dumps(problem(*draw(50_000), "rbf")))
        print_headings("one row during", "requests", "p99, ms", "worst, ms")
        fit = ["-H", "Content-Type: application/json", "--data-binary", f"@{folder}/fit.json"]
        p99s = [p99_during(server, "an RBF fit of 50,000 posted rows", [*fit, f"{url}/v1/models/large/versions"])]

        table = io.BytesIO()
        np.savetxt(table, np.column_stack(draw(20_000)), fmt="%.6g", delimiter=",")
        size = (folder / "upload.csv").write_bytes(table.getvalue() * 40)
        upload = ["-F", f"file=@{folder}/upload.csv", f"{url}/v1/datasets"]
        p99s.append(p99_during(server, f"an upload of {size / 2**20:.0f} MiB", upload))
    return check_targets(
        {
            f"the server holds under {MOST_MIB} MiB": mib < MOST_MIB,
            f"p99 stays under {MOST_P99_MS} ms": max(p99s) < MOST_P99_MS,
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database-url", help="a scratch PostgreSQL database, to measure that too")
    parser.add_argument("--seconds", type=int, default=4, help="of each wrk run")
    parser.add_argument("--rounds", type=int, default=3, help="wrk runs for each median")
    parser.add_argument("--only", choices=["throughput", "latency"], help="run one part")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [
            options.only == "latency" or compare_throughput(Path(folder), options),
            options.only == "throughput" or measure_responsiveness(Path(folder)),
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
