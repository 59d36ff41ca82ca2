"""The whole `client.train` call, with sending and storing, beside `LinearSVC.fit`; and then using a wide version.

python -m benchmarks.training_call DATA_FOLDER
"""

import argparse
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from benchmarks.public_data import load
from benchmarks.report import check_targets, print_headings, print_row
from benchmarks.servers import softmargin
from benchmarks.wide_data import add_cache_option, load_wide
from softmargin.client import Client
from softmargin.svm.arrays import Floats, Points

COSTS = {"a9a": 1.0, "imdb": 1.0, "shirts": 0.1, "embeddings": 1.0, "fashion": 0.01}
_SETTLE_SECONDS = 0.5  # For the store's log to be emptied, so that this slows neither side's next run.


def timed(call: Callable[[], object], repeats: int, pause: float = 0.0) -> float:
    """The median seconds."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - started)
        time.sleep(pause)
    return statistics.median(seconds)


def compare(client: Client, name: str, points: Points, labels: Floats, repeats: int) -> tuple[float, bool]:
    """How many times as fast as LinearSVC the call is, and whether its fit is certified."""
    cost, pause = COSTS[name], _SETTLE_SECONDS + points.data.nbytes / 200e6
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        peer = timed(partial(LinearSVC(loss="hinge", C=cost, random_state=0).fit, points, labels), repeats)
    ours = timed(partial(client.train, name, points, labels, C=cost), repeats, pause)
    certificate = client.version(name).certificate
    assert certificate is not None
    print_row(
        [name, f"{cost:g}", *(f"{each:.2f}" for each in (peer, ours, certificate.seconds)), f"{peer / ours:.2f}×"]
    )
    return peer / ours, certificate.status == "optimal"


def use_wide_version(client: Client, name: str, points: Points) -> None:
    calls: dict[str, Callable[[], object]] = {
        "list the models": lambda: list(client.models()),
        f"list its {client.model(name).n_versions} versions": lambda: list(client.versions(name)),
        "fetch a version": partial(client.version, name),
        "score 1 row": partial(client.score, name, points[:1]),
        "score 1,000 rows": partial(client.score, name, points[:1000]),
        f"score {points.shape[0]:,} rows": partial(client.score, name, points),
    }
    print_headings(f"{name}, with {points.shape[1]:,} features", "ms")
    for what, call in calls.items():
        print_row([what, f"{1000 * timed(call, 9):.1f}"])


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder that holds a9a")
    parser.add_argument("--sets", nargs="+", choices=COSTS, default=list(COSTS))
    parser.add_argument("--repeats", type=int, default=3)
    add_cache_option(parser)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as store,
        softmargin(data_dir=store) as server,
        Client(str(server.http.base_url)) as client,
    ):
        client.train("warm-up", *load(options.folder, "a9a"))
        print_headings("set", "C", "`LinearSVC.fit`", "`client.train`", "of which the fit", "speed")
        results = []
        for name in options.sets:
            rows = load(options.folder, name) if name == "a9a" else load_wide(name, options.cache)
            results.append(compare(client, name, *rows, options.repeats))
        if "imdb" in options.sets:
            use_wide_version(client, "imdb", load_wide("imdb", options.cache)[0])
    mean = statistics.geometric_mean(speed for speed, _ in results)
    return check_targets(
        {
            f"level with `LinearSVC.fit` by geometric mean ({mean:.2f}×)": mean >= 1,
            "every fit is `optimal`": all(is_optimal for _, is_optimal in results),
        }
    )


if __name__ == "__main__":
    sys.exit(not main())
