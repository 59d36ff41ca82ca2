"""The `softmargin` command as a real process."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import psutil

COMMAND = (sys.executable, "-m", "softmargin")


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("SOFTMARGIN_")}
    settings = {"express_workers": 0} | settings  # Each takes seconds to warm up, and few tests need one.
    return inherited | {f"SOFTMARGIN_{name.upper()}": str(value) for name, value in settings.items()}


def run(*arguments, **settings):
    return subprocess.run([*COMMAND, *arguments], env=environment(**settings), capture_output=True, text=True)


def eventually(condition, seconds=90):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while True:
        asked = time.monotonic()
        if value := condition():
            return value
        assert time.monotonic() < deadline, "The condition never held."
        # Asking a service too often takes the processor from the workers that are waited for.
        time.sleep(min(0.02 + 5 * (time.monotonic() - asked), 0.1))


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Running:
    def __init__(self, command, log, start=subprocess.Popen, **options):
        self._log = log
        with log.open("wb") as stream:
            self.process = start(command, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream, **options)
        self._http = None

    def log(self):
        return self._log.read_text()

    def log_lines(self):
        return [json.loads(line) for line in self.log().splitlines()]

    def wait_for_log(self, pattern):
        def found():
            ended = self.process.poll() is not None
            match = re.search(pattern, self.log())
            assert match or not ended, self.log()
            return match

        return eventually(found)

    @property
    def http(self):
        """A client, once the service listens."""
        if self._http is None:
            port = self.wait_for_log(r"running on http://\S+:(\d+)")[1]
            self._http = httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False)
            eventually(self._answers)
        return self._http

    def _answers(self):
        with suppress(httpx.TransportError):
            return self._http.get("/health/live")

    def descendants(self):
        return [child for child in psutil.Process(self.process.pid).children(recursive=True) if not is_gone(child)]

    def wait_until_fitting(self):
        """The worker, once it has spent some time on a task. It must have been warm before."""
        before = {child: child.cpu_times().user for child in self.descendants()}
        return eventually(lambda: next((one for one in before if one.cpu_times().user > before[one] + 0.3), None))

    @contextmanager
    def paused(self):
        os.kill(self.process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(self.process.pid, signal.SIGCONT)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def terminate(self):
        self.process.terminate()
        return self.process.wait(60)

    def close(self):
        if self._http is not None:
            self._http.close()
        if self.process.poll() is None:
            for child in self.descendants():
                with suppress(psutil.NoSuchProcess):
                    child.kill()
        self.kill()
