"""Limits are read from folders laid out as the kernel's documentation of each cgroup version describes."""

import math
import os

import pytest

from softmargin import settings
from softmargin.machine import memory_limit, usable_cores

GIB = 1 << 30


@pytest.mark.parametrize(
    ("membership", "files", "cores", "memory"),
    [
        ("0::/", {"cpu.max": "250000 100000", "memory.max": GIB}, 3, GIB),
        ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, 64, math.inf),
        ("0::/pod/app", {"pod/cpu.max": "50000 100000", "pod/memory.max": GIB, "pod/app/memory.max": 2 * GIB}, 1, GIB),
        (
            "4:memory:/docker/id\n2:cpu,cpuacct:/docker/id",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": 400000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
                "memory/memory.limit_in_bytes": GIB,
            },
            4,
            GIB,
        ),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64, math.inf),
    ],
)
def test_a_cgroups_limits_are_found(tmp_path, monkeypatch, membership, files, cores, memory):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name, content in {"../../../proc/self/cgroup": membership, **files}.items():
        (file := (tmp_path / "sys/fs/cgroup" / name).resolve()).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{content}\n")
    assert (usable_cores(tmp_path), memory_limit(tmp_path)) == (cores, memory)


def test_memory_settings_default_to_shares_of_the_limit(monkeypatch):
    monkeypatch.setattr(settings, "memory_limit", lambda: 3 * GIB)
    chosen = settings.Settings(model_cache="1GiB")
    assert (chosen.max_memory, chosen.kernel_memory, chosen.model_cache) == (GIB, 384 << 20, GIB)
    monkeypatch.setattr(settings, "memory_limit", lambda: math.inf)
    assert settings.Settings().max_memory == 8 * GIB
