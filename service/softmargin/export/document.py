"""A model's stored numbers, as the fields of its JSON file."""

from itertools import pairwise
from typing import Any

import numpy as np

from softmargin.schemas.export import ExportedScaling
from softmargin.svm.budget import Budget
from softmargin.svm.model.decision_function import KernelModel, LinearModel, Model

_BYTES_PER_NUMBER = 120  # As a Python float in two lists, and as text.


def scoring_fields(model: Model, budget: Budget) -> dict[str, Any]:
    if isinstance(model, LinearModel):
        return {"b": model.b, "w": model.w.tolist()}
    assert isinstance(model, KernelModel)
    vectors, scaler = model.support_vectors, model.scaler
    budget.reserve(_BYTES_PER_NUMBER * vectors.size, "This export")
    fields = {
        "b": model.b,
        "scaling": scaler and ExportedScaling(offset=scaler.offset.tolist(), scale=scaler.scale.tolist()),
        "coefficients": model.coefficients.tolist(),
    }
    if isinstance(vectors, np.ndarray):
        return fields | {"support_vectors": vectors.tolist()}
    rows = [slice(*ends) for ends in pairwise(vectors.indptr.tolist())]
    return fields | {
        "support_vectors": [vectors.data[row].tolist() for row in rows],
        "support_columns": [vectors.indices[row].tolist() for row in rows],
    }
