import subprocess

import numpy as np
from matplotlib.image import imread
from sklearn.svm import SVC

from tests.cli.pages import commands, comparable, write_tutorial_files
from tests.support.processes import COMMAND, environment


def test_the_tutorial_runs_as_it_is_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_tutorial_files()
    steps = list(commands("tutorial.md"))
    assert [arguments[0] for arguments, _ in steps] == ["train", "evaluate", "plot", "plot"]

    for arguments, shown in steps:
        options = {"env": environment(), "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        ran = subprocess.run([*COMMAND, *arguments], **options)
        assert (comparable(ran.stdout), ran.returncode) == (comparable(shown), 0)

    assert not np.array_equal(imread("train.png"), imread("test.png"))
    train, test = (np.loadtxt(file, delimiter=",", skiprows=1) for file in ("train.csv", "test.csv"))
    chosen = next(line for line in steps[0][1].splitlines() if line.endswith("chosen")).split()
    mean, deviation = train[:, :2].mean(axis=0), train[:, :2].std(axis=0)
    peer = SVC(kernel=chosen[0], C=float(chosen[2]), tol=1e-8).fit((train[:, :2] - mean) / deviation, train[:, 2])
    assert f"({(peer.predict((test[:, :2] - mean) / deviation) == test[:, 2]).sum()} of 200)" in steps[1][1]


def test_the_examples_of_the_reference_run_as_they_are_written(cli, start_service, monkeypatch):
    monkeypatch.setenv("SOFTMARGIN_URL", str(start_service().base_url))
    write_tutorial_files()
    steps = list(commands("cli.md"))
    assert {arguments[0] for arguments, _ in steps} == {"train", "predict", "evaluate", "plot", "models", "export"}

    for arguments, shown in steps:
        code, out, err = cli(*arguments)
        assert (comparable(err + out), code) == (comparable(shown), 3 if "FAILED" in shown else 0)
