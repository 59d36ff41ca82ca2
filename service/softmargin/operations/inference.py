"""Predictions and metadata in the terms of the Open Inference Protocol."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

from softmargin.errors import InvalidRequest
from softmargin.operations.context import Context
from softmargin.operations.scoring import tie_rule
from softmargin.operations.served import Served
from softmargin.operations.tallies import Scored, Tally
from softmargin.operations.tensors import DTYPES, read_tensor
from softmargin.schemas.inference import (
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
from softmargin.schemas.parsing import Body
from softmargin.store.registry import Resolved

_OUTPUTS: dict[OutputName, Datatype] = {"score": "FP64", "prediction": "INT64", "tie": "BOOL"}
_BYTES_PER_VALUE, _BYTES_PER_ROW = 16, 200
_DEFAULTS = InferenceParameters()


@dataclass(frozen=True)
class InferenceBody(Body[InferenceRequest]):
    """JSON, and after it the bytes of a binary tensor."""

    json_length: int

    def read(self) -> bytes:
        return bytes(super().read()[: self.json_length])

    def read_tensor_bytes(self) -> memoryview:
        return memoryview(super().read())[self.json_length :]

    @cached_property
    def is_small(self) -> bool:
        return isinstance(self.content, bytes) and Body(self.schema, self.read(), self.rules).is_small


def _wanted(request: InferenceRequest, binary_by_default: bool) -> dict[OutputName, bool]:
    """The outputs in their order, and whether each is binary."""
    own = {output.name: output.parameters and output.parameters.binary_data for output in request.outputs or ()}
    return {name: binary_by_default if own.get(name) is None else bool(own[name]) for name in own or _OUTPUTS}


def infer(context: Context, request: InferenceRequest, served: Served, body: InferenceBody) -> Scored:
    assert served.name is not None
    tensor, parameters = request.inputs[0], request.parameters or _DEFAULTS
    n_rows, width = tensor.shape
    if width != served.model.n_features:
        detail = f"The rows have length {width}. This model takes the shape [rows, {served.model.n_features}]."
        raise InvalidRequest.at("/inputs/0/shape", detail)
    context.budget().reserve(n_rows * (width * _BYTES_PER_VALUE + _BYTES_PER_ROW), "This tensor")
    scores = served.model.score(read_tensor(tensor, body.read_tensor_bytes())).values
    rule = tie_rule(parameters, served)
    columns: dict[OutputName, NDArray[Any]] = dict(zip(_OUTPUTS, (scores, *rule.predict(scores)), strict=True))

    outputs, tails = [], []
    for name, is_binary in _wanted(request, parameters.binary_data_output).items():
        outputs.append(output := OutputTensor(name=name, datatype=_OUTPUTS[name], shape=[n_rows]))
        if is_binary:
            tails.append(columns[name].astype(DTYPES[output.datatype], copy=False).tobytes())
            output.parameters = {"binary_data_size": len(tails[-1])}
        else:
            output.data = columns[name].tolist()
    response = InferenceResponse(
        model_name=served.name,
        model_version=str(served.version),
        id=request.id,
        parameters=TieParameters(tie_policy=rule.policy, tie_tolerance=rule.tolerance),
        outputs=outputs,
    )
    head = to_json(response)
    negative, abstained, positive = np.bincount(columns["prediction"] + 1, minlength=3).tolist()
    tally = Tally(n_rows, positive, negative, abstained, int(np.count_nonzero(columns["tie"])))
    return Scored(b"".join([head, *tails]), tally, len(head) if tails else None)


def describe(context: Context, resolved: Resolved, all_versions: bool) -> ModelMetadata:
    numbers = context.store.registry.version_numbers(resolved.model) if all_versions else [resolved.version]
    n_features = context.models.get(resolved).model.n_features
    return ModelMetadata(
        name=resolved.model,
        versions=list(map(str, numbers)),
        platform="softmargin",
        inputs=[TensorMetadata(name="points", datatype="FP64", shape=[-1, n_features])],
        outputs=[TensorMetadata(name=name, datatype=datatype, shape=[-1]) for name, datatype in _OUTPUTS.items()],
    )
