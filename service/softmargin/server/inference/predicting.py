"""Predictions and metadata in the terms of the Open Inference Protocol."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from softmargin.contract.base import check_count
from softmargin.contract.inference import (
    Datatype,
    InferenceParameters,
    InferenceRequest,
    InferenceResponse,
    ModelMetadata,
    OutputName,
    OutputTensor,
    TensorMetadata,
    TieParameters,
)
from softmargin.errors import InvalidRequest
from softmargin.models.context import Context
from softmargin.models.rows import LoadedRows, locating_faults
from softmargin.models.scoring import Scored, Tally, tie_rule
from softmargin.models.version import ModelVersion
from softmargin.parsing.body import Body
from softmargin.server.inference.tensor_columns import read_columns
from softmargin.server.inference.tensors import DTYPES, check_binary_length, read_numbers
from softmargin.store.registry import Resolved
from softmargin.svm.model.decision_function import BoundedScores
from softmargin.tables.frame import columns_of

_OUTPUTS: dict[OutputName, Datatype] = {"score": "FP64", "prediction": "INT64", "tie": "BOOL"}
_BYTES_PER_VALUE, _BYTES_PER_ROW = 16, 200
_DEFAULTS = InferenceParameters()


@dataclass
class InferenceBody(Body[InferenceRequest]):
    """The body of an inference request: `json_length` bytes of JSON, and then the bytes of any binary tensor."""

    json_length: int

    def read(self) -> bytes:
        return bytes(super().read()[: self.json_length])

    def read_tensor_bytes(self) -> memoryview:
        return memoryview(super().read())[self.json_length :]


def _outputs(version: ModelVersion) -> dict[OutputName, Datatype]:
    return _OUTPUTS if version.sigmoid is None else _OUTPUTS | {"probability": "FP64"}


def _wanted(request: InferenceRequest, version: ModelVersion, binary_by_default: bool) -> dict[OutputName, bool]:
    """The outputs in their order, and whether each is binary."""
    own = {output.name: output.parameters and output.parameters.binary_data for output in request.outputs or ()}
    if "probability" in own and version.sigmoid is None:
        raise InvalidRequest.at("/outputs", "This version gives no probabilities. Train one with `probability=true`.")
    return {name: binary_by_default if own.get(name) is None else bool(own[name]) for name in own or _outputs(version)}


def read_rows(context: Context, request: InferenceRequest, version: ModelVersion, body: InferenceBody) -> LoadedRows:
    tensors, columns, binary = request.inputs, version.columns, body.read_tensor_bytes()
    n_values = sum(math.prod(tensor.shape) for tensor in tensors)
    context.budget().reserve(n_values * _BYTES_PER_VALUE + request.n_rows * _BYTES_PER_ROW, "This tensor")
    if columns.kinds and (request.has_columns or columns.has_strings):
        check_count(max(tensors[0].shape), "rows", context.settings, "max_rows")
        with locating_faults("/inputs"):
            encoded = columns.encode_columns(read_columns(tensors, binary), named=len(tensors) + columns.n_columns > 2)
        return LoadedRows.of(encoded)
    if len(tensors) > 1:
        detail = f"There are {len(tensors)} tensors. Send all features in one, of shape [rows, features]."
        raise InvalidRequest.at("/inputs", detail)
    if tensors[0].datatype == "BYTES":
        raise InvalidRequest.at("/inputs/0/datatype", "This model takes numbers alone. Send the datatype FP64.")
    if (width := tensors[0].shape[1]) != columns.width:
        detail = f"The rows have length {width}. This model takes the shape [rows, {columns.width}]."
        raise InvalidRequest.at("/inputs/0/shape", detail)
    check_binary_length(tensors, binary)
    points = read_numbers(tensors[0], binary, "/inputs/0", may_be_missing=bool(columns.kinds))
    if not columns.kinds or not np.isnan(points).any():
        return LoadedRows.of(columns.encode_numbers(points))
    with locating_faults("/inputs"):
        return LoadedRows.of(columns.features_of(columns_of(points, columns.own_names)))


def infer(request: InferenceRequest, version: ModelVersion, table: LoadedRows, scores: BoundedScores) -> Scored:
    assert version.name is not None
    parameters = request.parameters or _DEFAULTS
    rule, n_rows, warnings = tie_rule(parameters, version), len(scores.values), table.warnings
    columns: dict[OutputName, NDArray[Any]] = dict(zip(_OUTPUTS, (scores.values, *rule.predict(*scores)), strict=True))
    if version.sigmoid is not None:
        columns["probability"] = version.sigmoid.probabilities(scores.values)

    outputs, tails = [], []
    for name, is_binary in _wanted(request, version, parameters.binary_data_output).items():
        outputs.append(output := OutputTensor(name=name, datatype=_outputs(version)[name], shape=[n_rows]))
        if is_binary:
            tails.append(columns[name].astype(DTYPES[output.datatype], copy=False).tobytes())
            output.parameters = {"binary_data_size": len(tails[-1])}
        else:
            output.data = columns[name].tolist()
    response = InferenceResponse(
        model_name=version.name,
        model_version=str(version.number),
        id=request.id,
        parameters=TieParameters(
            tie_policy=rule.policy,
            tie_tolerance=rule.tolerance,
            threshold=rule.threshold,
            warnings=" ".join(warning.message for warning in warnings) if warnings else None,
        ),
        outputs=outputs,
    )
    head = to_json(response)
    negative, abstained, positive = np.bincount(columns["prediction"] + 1, minlength=3).tolist()
    tally = Tally(n_rows, positive, negative, abstained, int(np.count_nonzero(columns["tie"])))
    return Scored(b"".join([head, *tails]), tally, len(head) if tails else None)


def _inputs(version: ModelVersion) -> list[TensorMetadata]:
    if not version.columns.has_strings:
        return [TensorMetadata(name="points", datatype="FP64", shape=[-1, version.model.n_features])]
    return [
        TensorMetadata(name=kind.name, datatype="FP64" if kind.type == "number" else "BYTES", shape=[-1])
        for kind in version.columns.kinds
    ]


def describe(context: Context, resolved: Resolved, all_versions: bool) -> ModelMetadata:
    numbers = context.store.registry.version_numbers(resolved.model) if all_versions else [resolved.version]
    version = context.models.get(resolved)
    return ModelMetadata(
        name=resolved.model,
        versions=list(map(str, numbers)),
        platform="softmargin",
        inputs=_inputs(version),
        outputs=[
            TensorMetadata(name=name, datatype=datatype, shape=[-1]) for name, datatype in _outputs(version).items()
        ],
    )
