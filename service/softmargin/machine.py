"""The cores and memory that this process may use. A container sees its host's, and is held to its cgroup's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_ROOT = Path("/")


def _cgroups(controller: str, root: Path) -> Iterator[Path]:
    """The process's cgroups of both versions, with their ancestors, whose limits apply too."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (root / "sys/fs/cgroup" / controllers / folder for folder in (own, *own.parents))


def _limits(controller: str, root: Path, *spellings: tuple[str, ...]) -> Iterator[list[int]]:
    """The numbers of each limit that is set. One that is not reads "max" or -1."""
    for folder in _cgroups(controller, root):
        for files in spellings:
            with suppress(OSError, ValueError):
                numbers = [int(word) for file in files for word in (folder / file).read_text().split()]
                if numbers and min(numbers) > 0:
                    yield numbers


def usable_cores(root: Path = _ROOT) -> int:
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _limits("cpu", root, ("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
    return min([visible, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_limit(root: Path = _ROOT) -> float:
    """In bytes, and infinite without one."""
    limits = _limits("memory", root, ("memory.max",), ("memory.limit_in_bytes",))
    return min((numbers[0] for numbers in limits), default=math.inf)
