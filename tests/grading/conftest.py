import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.processes import environment

NO_SOCKETS = """
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(99))
"""


@pytest.fixture
def shell(tmp_path_factory):
    """`shell(script, NAME=value)` runs real processes, which may open no socket."""
    folder = tmp_path_factory.mktemp("offline")
    (folder / "sitecustomize.py").write_text(NO_SOCKETS)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = environment() | {"PATH": path, "PYTHONPATH": str(folder)}
    options = {"capture_output": True, "encoding": "utf-8-sig"}
    return lambda script, **more: subprocess.run(["sh", "-c", script], env=variables | more, **options)
