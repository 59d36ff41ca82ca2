import json
import sys
from typing import NamedTuple

import pytest

from softmargin.cli.main import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(http, tmp_path, monkeypatch, capsys):
    """`cli("models", "--json")` runs the command in this process and an empty folder, against the shared service."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOFTMARGIN_URL", str(http.base_url))

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["softmargin", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Outcome(ended.value.code, *capsys.readouterr())

    return run
