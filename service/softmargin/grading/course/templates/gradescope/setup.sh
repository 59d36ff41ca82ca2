#!/usr/bin/env bash
# Gradescope runs this once, when it builds the image. Its own Python is too old, so uv brings another.
set -euo pipefail
cd "${GRADER_ROOT:-/autograder}/source"

python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
python3 -m pip install --quiet --target tools "uv>=0.13.15"
tools/bin/uv venv --python @PYTHON@ env
tools/bin/uv pip install --no-cache --compile-bytecode --python env/bin/python -r requirements.txt

@LIMITS@
@WARM_UP@
# An assignment that cannot be graded fails here, and not at the first submission.
env/bin/python -m softmargin grade assignment.json --output /dev/null
