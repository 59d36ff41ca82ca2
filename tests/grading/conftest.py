import os
import subprocess
import sys
from pathlib import Path

import pytest

from softmargin.cli.main import main
from tests.cli.conftest import Outcome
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


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """`command("grade", ...)` runs in this process, which is quicker, and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["softmargin", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    return run
