"""A client that openapi-python-client generates from the schema does the README's example."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.requests import ROOT

GENERATOR = Path(sys.prefix, "client-generator")
SCHEMA = ROOT / "openapi" / "openapi.json"
EXAMPLE = """
import json, sys
from generated import Client
from generated.api.scoring import predict
from generated.api.training import train
from generated.models import PredictRequest, TrainingRequest

with Client(sys.argv[1], raise_on_unexpected_status=True, httpx_args={"trust_env": False}) as client:
    problem = TrainingRequest.from_dict({"points": [[3, 3], [4, 3], [1, 1]], "labels": [1, 1, -1], "C": 1})
    version = train.sync(sys.argv[2], client=client, body=problem)
    queries = PredictRequest.from_dict({"points": [[5, 4], [2, 2], [0, 1]], "tie_policy": "abstain"})
    answer = predict.sync(sys.argv[2], "latest", client=client, body=queries)
print(json.dumps([version.solution.w, answer.scores, answer.predictions]))
"""


def test_a_generated_client_has_every_route_and_does_the_readmes_example(http, name, tmp_path):
    if not GENERATOR.is_dir():
        pytest.skip("openapi-python-client is not installed. scripts/test installs it.")
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(GENERATOR)}, "text": True}
    (tmp_path / "config.json").write_text(json.dumps({"post_hooks": []}))
    generating = [
        "generate",
        "--path",
        SCHEMA,
        "--meta",
        "none",
        "--output-path",
        "generated",
        "--config",
        "config.json",
    ]
    subprocess.run([sys.executable, "-m", "openapi_python_client", *generating], check=True, **options)

    paths = json.loads(SCHEMA.read_text(encoding="utf-8"))["paths"]
    operations = {operation["operationId"] for methods in paths.values() for operation in methods.values()}
    assert operations - {file.stem.rstrip("_") for file in tmp_path.glob("generated/api/*/*.py")} == set()
    printed = subprocess.check_output([sys.executable, "-c", EXAMPLE, str(http.base_url).rstrip("/"), name], **options)
    assert json.loads(printed) == [[0.5, 0.5], [2.5, 0.0, -1.5], [1, None, -1]]
