"""Warm processes that each run one task at a time, and are killed when their task is abandoned."""

import asyncio
import os
import pickle
import signal
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from softmargin.errors import Busy, SoftmarginError, TimeLimitExceeded
from softmargin.workers.child import LENGTH

Result = TypeVar("Result")

# -P keeps the working directory off the path, where a user's file could shadow a library.
_COMMAND = [sys.executable, "-P", "-c", "from softmargin.workers.child import main; main()"]


class WorkerDied(SoftmarginError):
    pass


class Worker:
    def __init__(self, setup: Callable[[], object]) -> None:
        self._socket, theirs = socket.socketpair()
        self._socket.setblocking(False)
        with theirs:
            # Its own session makes it a process group, so that one signal also ends whatever it started.
            self._process = subprocess.Popen(
                [*_COMMAND, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self._killed = False
        self._warming = asyncio.create_task(self._exchange(setup, ()))

    @property
    def is_alive(self) -> bool:
        return not self._killed and self._process.poll() is None

    async def warmed(self) -> None:
        # Shielded: one caller's hang-up should not undo the start-up that the next one needs.
        if isinstance(failure := await asyncio.shield(self._warming), Exception):
            self.kill()
            raise failure

    async def run(self, task: Callable[..., Result], *arguments: object) -> Result:
        """Calls `task(state, *arguments)` in the process, where `state` is what its setup returned."""
        try:
            outcome = await self._exchange(task, arguments)
        except asyncio.CancelledError:
            self.kill()
            raise
        if isinstance(outcome, Exception):
            raise outcome
        result: Result = outcome
        return result

    async def _exchange(self, task: Callable[..., object], arguments: tuple[object, ...]) -> Any:
        loop = asyncio.get_running_loop()
        message = pickle.dumps((task, arguments), pickle.HIGHEST_PROTOCOL)
        try:
            await loop.sock_sendall(self._socket, LENGTH.pack(len(message)))
            await loop.sock_sendall(self._socket, message)
            del message
            (size,) = LENGTH.unpack(await self._receive(LENGTH.size))
            return pickle.loads(await self._receive(size))
        except ConnectionError:
            self.kill()
            if await asyncio.to_thread(self._process.wait) == -signal.SIGALRM:
                return TimeLimitExceeded("The work was stopped at its time_limit. Raise it, scale the data or lower C.")
            return WorkerDied("The worker process died, perhaps for lack of memory. Try again, or send less data.")

    async def _receive(self, size: int) -> bytearray:
        buffer = bytearray()
        while len(buffer) < size:
            piece = await asyncio.get_running_loop().sock_recv(self._socket, min(size - len(buffer), 1 << 18))
            if not piece:
                raise ConnectionError
            buffer += piece
            await asyncio.sleep(0)  # A long answer must not hold up other requests.
        return buffer

    def kill(self) -> None:
        if not self._killed:
            self._killed = True
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    async def close(self) -> None:
        self.kill()
        await self._warming
        self._socket.close()
        await asyncio.to_thread(self._process.communicate)


class WorkerPool:
    def __init__(self, setup: Callable[[], object], size: int, max_waiting: int) -> None:
        self.size = size
        self.in_use = 0
        self.waiting = 0
        self._setup = setup
        self._max_waiting = max_waiting
        self._keep_warm = False
        self._places = asyncio.Semaphore(size)
        self._idle: list[Worker] = []  # The last is taken first, and so new ones go in front.
        self._closing: set[asyncio.Task[None]] = set()

    def keep_warm(self) -> None:
        """Starts every worker now, and replaces each as soon as it is lost. Otherwise they start when needed."""
        self._keep_warm = True
        self._idle = [Worker(self._setup) for _ in range(self.size)]

    def refuse_if_full(self) -> None:
        if self.in_use + self.waiting >= self.size + self._max_waiting:
            raise Busy("Every worker is busy and the queue is full. Try again shortly.")

    @asynccontextmanager
    async def lease(self) -> AsyncIterator[Worker]:
        self.waiting += 1
        try:
            await self._places.acquire()
        finally:
            self.waiting -= 1
        self.in_use += 1
        try:
            worker = self._take()
            try:
                await worker.warmed()
                yield worker
            finally:
                self._give_back(worker)
        finally:
            self.in_use -= 1
            self._places.release()

    async def run(self, task: Callable[..., Result], *arguments: object) -> Result:
        self.refuse_if_full()
        async with self.lease() as worker:
            return await worker.run(task, *arguments)

    def _take(self) -> Worker:
        while self._idle:
            if (worker := self._idle.pop()).is_alive:
                return worker
            self._discard(worker)
        return Worker(self._setup)

    def _give_back(self, worker: Worker) -> None:
        if worker.is_alive:
            self._idle.append(worker)
            return
        self._discard(worker)
        if self._keep_warm:
            self._idle.insert(0, Worker(self._setup))

    def _discard(self, worker: Worker) -> None:
        closing = asyncio.create_task(worker.close())
        self._closing.add(closing)
        closing.add_done_callback(self._closing.discard)

    async def close(self) -> None:
        self._keep_warm = False
        while self.in_use:  # Their tasks are cancelled by now, and about to give them back.
            await asyncio.sleep(0.01)
        while self._idle:
            self._discard(self._idle.pop())
        await asyncio.gather(*self._closing)
