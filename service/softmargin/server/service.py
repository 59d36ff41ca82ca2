"""The long-lived parts of one serving process."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial

from threadpoolctl import threadpool_limits

from softmargin.models.context import Context, start_fit_worker, start_worker
from softmargin.models.training import run_job
from softmargin.parsing.body import Rules
from softmargin.private_files import clear_scratch
from softmargin.server.access import Guard, count_keys
from softmargin.server.resolver import Resolver
from softmargin.server.spool import Spool
from softmargin.server.workers.jobs import JobRunner
from softmargin.server.workers.local_dispatch import LocalDispatcher
from softmargin.server.workers.scheduler import QueueLimits, Scheduler, WorkerCounts
from softmargin.server.workers.start import start_warm_data_worker, start_warm_fit_worker
from softmargin.settings import Settings

_DATA_WORKERS = 2
_FITS_WAITING, _DATA_TASKS_WAITING = 16, 64  # A request behind more than these waits only for max_wait.
_MOST_WAITING = 5000  # Each holds a connection, and perhaps one of PostgreSQL's 6,400 locks.
_WARMING_DELAY = 0.1  # Seconds. The server starts to listen first, which the workers' imports would hold up.


class Service:
    """Holds the store, the workers and the other parts that all requests share.

    A `transient` service serves one command: it starts workers only when needed, and runs only its own jobs.
    """

    def __init__(self, settings: Settings, *, transient: bool = False) -> None:
        self.settings = settings
        self._transient = transient
        self.guard = Guard(settings)
        self.context = Context(settings)
        self.store = self.context.store
        self.resolver = Resolver(self.store)
        self.rules = {allowed: Rules(settings, allowed) for allowed in (False, True)}  # By `may_use_datasets`.
        self.spool = Spool(settings.max_spool)
        self.scoring_thread = ThreadPoolExecutor(1, "scoring")
        express, spare = 0 if transient else settings.express_workers, settings.spare_workers
        usual = QueueLimits(_MOST_WAITING, _FITS_WAITING, settings.max_wait)
        limits = usual if settings.max_queue is None else QueueLimits(settings.max_queue)
        start = start_fit_worker if transient else start_warm_fit_worker
        counts = WorkerCounts(settings.fit_workers, express, spare)
        self.fit_workers = Scheduler(partial(start, settings), counts, limits, count_keys(settings, "compute"))
        # Large bodies, uploads, plots and exports have their own workers, so that they never wait for a fit.
        limits = usual._replace(patient_length=_DATA_TASKS_WAITING)
        counts = WorkerCounts(_DATA_WORKERS, express, spare)
        n_keys, start_spare = count_keys(settings, "predict"), partial(start_warm_data_worker, settings)
        self.data_workers = Scheduler(partial(start_worker, settings), counts, limits, n_keys, start_spare)
        runner = JobRunner(self.store.jobs, self.fit_workers, run_job)
        self.dispatcher = LocalDispatcher(self.store.database, runner, only_its_own=transient)

    def _warm_workers(self) -> None:
        if not self._transient:
            self.fit_workers.keep_warm()
            self.data_workers.start_a_spare()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self.store.prepare()
        clear_scratch()
        warming = asyncio.get_running_loop().call_later(_WARMING_DELAY, self._warm_workers)
        dispatching = asyncio.create_task(self.dispatcher.run()) if self.store.database.is_local else None
        try:
            # The products made while serving are small, and threads would only wait for busy cores.
            with threadpool_limits(1):
                yield
        finally:
            warming.cancel()
            if dispatching is not None:
                dispatching.cancel()
                with suppress(asyncio.CancelledError):
                    await dispatching
            await asyncio.gather(self.fit_workers.close(), self.data_workers.close())
            self.scoring_thread.shutdown(cancel_futures=True)
            self.store.close()
