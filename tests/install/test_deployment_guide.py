import json
import os
import subprocess
import sys
from pathlib import Path

from tests.cli.pages import blocks
from tests.support.processes import environment


def test_the_guide_runs_from_the_start_to_a_checked_backup(launch, tmp_path):
    _, starting, calling, backing_up, *_ = blocks("deployment.md", "sh")
    variables = environment(port=0, fit_workers=1) | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    starting = starting.replace("softmargin serve --host 0.0.0.0", "exec softmargin serve --host 127.0.0.1")
    address = f"127.0.0.1:{launch(command=['sh', '-c', starting], options={'env': variables}).http.base_url.port}"

    def printed(block):
        return subprocess.check_output(["sh", "-ec", block], env=variables, cwd=tmp_path, text=True)

    answers = printed(calling.replace("localhost:8000", address).replace("curl ", r"curl -w '\n' "))
    assert json.loads(answers.splitlines()[-1])["predictions"] == [1]
    assert printed(backing_up) == "Wrote backup.db. Versions: 1.\nChecked backup.db. Versions: 1.\n"
