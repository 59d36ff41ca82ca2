"""Runs the command in the test's own process, which is quicker than starting one."""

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


def run_command(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", ["softmargin", *map(str, arguments)])
    with pytest.raises(SystemExit) as ended:
        main()
    return Outcome(ended.value.code, *capsys.readouterr())
