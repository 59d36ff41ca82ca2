"""`softmargin grade` as a real process that may open no socket, and the example in docs/grading.md."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from softmargin.cli.main import main
from tests.cli.pages import blocks, commands
from tests.grading.classes import HARD, body_of
from tests.support.processes import environment

MAKE_FILES, GRADESCOPE, PRAIRIELEARN = blocks("grading.md", "sh")
NO_SOCKETS = """
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(99))
"""


@pytest.fixture(autouse=True)
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    subprocess.run(["sh", "-ec", MAKE_FILES], check=True)


@pytest.fixture
def shell(tmp_path_factory):
    folder = tmp_path_factory.mktemp("offline")
    (folder / "sitecustomize.py").write_text(NO_SOCKETS)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = environment() | {"PATH": path, "PYTHONPATH": str(folder)}
    return lambda script: subprocess.run(["sh", "-c", script], env=variables, capture_output=True, encoding="utf-8-sig")


@pytest.fixture
def here(monkeypatch, capsys):
    """`here("assignment.json", ...)` runs the command in this process, which is quicker."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["softmargin", "grade", *arguments])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def autograde(shell, script, root, source, submission, answers):
    """Lays out the platform's folders under this one, and runs its script there."""
    for file, place in (("assignment.json", f"{source}/assignment.json"), (answers, f"{submission}/answers.json")):
        Path(root, place).parent.mkdir(parents=True)
        shutil.copy(file, Path(root, place))
    ran = shell(script.replace(f" /{root}/", f" {root}/"))
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, "", "")
    return json.loads(Path(root, "results/results.json").read_bytes())


def test_the_gradebook_of_the_page(shell):
    ((arguments, shown),) = commands("grading.md")
    before = set(Path().iterdir())
    ran = shell(shlex.join(["softmargin", *arguments]))
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, shown, "")
    assert set(Path().iterdir()) == before


def test_the_gradescope_script_of_the_page(shell):
    report = autograde(shell, GRADESCOPE, "autograder", "source", "submission", "cy.json")
    assert report["score"] == 0
    assert [(test["name"], test["max_score"], test["status"], test["output"][:9]) for test in report["tests"]] == [
        ("hyperplane", 3, "failed", "Malformed"),
        ("margin_width", 1, "failed", "Incorrect"),
    ]


def test_the_prairielearn_script_of_the_page(shell):
    report = autograde(shell, PRAIRIELEARN, "grade", "tests", "student", "ben.json")
    assert (report["gradable"], report["score"]) == (True, 0.25)
    assert [(test["points"], test["max_points"]) for test in report["tests"]] == [(0, 3), (1, 1)]


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [({"time_limit": 1e-9}, 3, "warning ungraded"), ({"decimals": -1}, 1, "/decimals"), (None, 2, "No such file")],
)
def test_the_exit_code_tells_a_failure_from_a_wrong_answer(shell, options, code, message):
    if options:
        Path("q.json").write_text(json.dumps(body_of(HARD, "hyperplane", **options)))
    ran = shell("softmargin grade q.json ada.json --format gradescope -o results.json")
    assert (ran.returncode, Path("results.json").exists()) == (code, code == 3)
    assert message in ran.stderr


def test_the_command_prints_what_the_route_and_the_page_do(here, http):
    submissions = [{"id": "ben", "answers": json.loads(Path("ben.json").read_text())}]
    body = json.loads(Path("assignment.json").read_text()) | {"submissions": submissions}
    Path("class.json").write_text(json.dumps(body))
    shown = {"results": [json.loads(blocks("grading.md", "json")[0])], "warnings": []}
    assert json.loads(here("class.json")[1]) == http.post("/v1/grade", json=body).json() == shown


@pytest.mark.parametrize("content", [None, b"", b"{'b': 1}", b"\xff\x00\xfe", b"[" * 100_000], ids=range(5))
def test_a_file_that_cannot_be_read_costs_no_attempt(here, content):
    if content is not None:
        Path("answers.json").write_bytes(content)
    code, out, err = here("assignment.json", "answers.json", "--format", "prairielearn")
    assert (code, json.loads(out)["gradable"]) == (0, False)
    assert "graded as malformed" in err


def test_files_of_one_name_are_told_apart_by_their_paths(here):
    for student, encoding in (("ada", "utf-8-sig"), ("ben", "utf-16")):
        Path(student).mkdir()
        Path(student, "answers.json").write_text(Path(f"{student}.json").read_text(), encoding)
    results = json.loads(here("assignment.json", "ada/answers.json", "ben/answers.json")[1])["results"]
    assert [(each["id"], each["score"]) for each in results] == [("ada/answers.json", 4), ("ben/answers.json", 1)]


def test_a_report_is_for_one_submission(here):
    assert "one submission, not 2" in here("assignment.json", "ada.json", "ben.json", "--format", "gradescope")[0]


def test_a_data_set_with_no_store_creates_none(here):
    Path("q.json").write_text(json.dumps(body_of({"dataset": "0" * 32}, "objective")))
    assert "no store" in here("q.json")[0]
    assert not Path("models").exists()
