"""Runs a SQLite store's jobs inside the service. A job belongs to the process that holds its lock."""

import asyncio
import logging
from contextlib import suppress

from softmargin.errors import StorageUnavailable
from softmargin.store.database import Database, Release
from softmargin.workers.jobs import JobRunner

logger = logging.getLogger(__name__)

_POLL_SECONDS = 1.0  # Only jobs that another process accepted, or left behind, wait for this.


class LocalDispatcher:
    def __init__(self, database: Database, runner: JobRunner) -> None:
        self._database = database
        self._runner = runner
        self._wanted = asyncio.Event()
        self._running = 0
        self._most = max(1, runner.pool.size - 1)  # One worker stays free for callers who are waiting.

    def wake(self) -> None:
        self._wanted.set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as group:
            while True:
                self._wanted.clear()
                with suppress(StorageUnavailable):
                    for job_id in await asyncio.to_thread(self._runner.jobs.unfinished):
                        if self._running < self._most and (release := self._database.try_lock(f"job-{job_id}")):
                            self._running += 1
                            group.create_task(self._run_locked(job_id, release))
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await self._wanted.wait()

    async def _run_locked(self, job_id: str, release: Release) -> None:
        try:
            await self._runner.run(job_id)
            self.wake()
        except Exception:
            logger.exception("A job could not be started", extra={"fields": {"job_id": job_id}})
        finally:
            release()
            self._running -= 1
