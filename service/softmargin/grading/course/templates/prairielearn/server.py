"""Shows the variant that PrairieLearn's seed picks. The grader picks the same one, from the same seed."""

import json
from pathlib import Path
from typing import Any


def generate(data: dict[str, Any]) -> None:
    variants = json.loads(Path(data["options"]["question_path"], "variants.json").read_bytes())
    data["params"].update(variants[data["variant_seed"] % len(variants)])
