"""Schemathesis, on every route: no 500, and no answer that departs from the schema."""

import subprocess
import sys
from pathlib import Path

from tests.support.requests import train

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)


def test_generated_requests_find_no_failure(start_service, tmp_path):
    http = start_service(max_time_limit=60)
    train(http, "demo")
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{http.base_url}/openapi.json", "--no-color"]
    options = ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "15", "--seed", "0"]
    options += ["--generation-database", "none", "--suppress-health-check", "all"]
    ended = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-8000:] + ended.stderr[-2000:]
