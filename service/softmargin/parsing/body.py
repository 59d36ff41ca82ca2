"""From the bytes of a JSON or binary body to a request, or to an error that points at each fault."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json

from softmargin.contract import binary
from softmargin.contract.base import MAX_FAULTS, NOT_FINITE, Location, check_count
from softmargin.contract.rows import Rows
from softmargin.errors import Fault, InvalidRequest
from softmargin.parsing.dense_json import read_with_dense_points
from softmargin.private_files import MappedFile
from softmargin.settings import Settings
from softmargin.svm.arrays import NamedArrays
from softmargin.svm.budget import Budget

Schema = TypeVar("Schema", bound=BaseModel)

# The memory of the Python objects for one JSON value, and for one array or object, with their validated copies.
_BYTES_PER_VALUE = 80
_BYTES_PER_CONTAINER = 300

# A body with this many more arrays than the row limit is refused unread.
_ARRAYS_BESIDE_ROWS = 1_000_000

# Parsing and answering a body within these takes a few milliseconds.
_SMALL_BYTES = 1 << 20
_SMALL_MEMORY = 4 << 20
_TINY_BYTES = _SMALL_MEMORY // _BYTES_PER_CONTAINER  # Small whatever it holds.

_FEW_POINTS_BYTES = 2000  # Up to here the general parser is as fast as the one for dense points.

_PLAINER = {
    "extra_forbidden": "This field is not known. Remove it, or check its spelling",
    "missing": "This field is required",
    "finite_number": NOT_FINITE,
    "float_type": "Send a finite JSON number, not text, a boolean, an array or null",
    "list_type": "Send a JSON array",
    "model_type": "Send a JSON object",
    "model_attributes_type": "Send a JSON object",
    "union_tag_not_found": "Add the field {discriminator}",
    "union_tag_invalid": "Set {discriminator} to one of {expected_tags}",
    "value_error": "{error}",
}


@dataclass(frozen=True)
class Rules:
    """What a request is checked against besides its schema. It is pydantic's validation context."""

    settings: Settings
    may_use_datasets: bool = True
    read_number: Callable[[str], float] | None = None  # For the numbers of a question that are written as text.


class _NotSmall(Exception):
    pass


@dataclass
class Body(Generic[Schema]):
    """A request that is not parsed yet, so that a large one can be handed to another process first."""

    schema: type[Schema]
    content: binary.Buffer | Path  # A large body waits in a file.
    rules: Rules

    def read(self) -> binary.Buffer:
        """The bytes of the body. A file is mapped into memory, so that its arrays are never copied."""
        return MappedFile.of(self.content) if isinstance(self.content, Path) else self.content

    def parse_if_small(self) -> Schema | None:
        """The request, unless parsing it would hold up the serving process's other requests."""
        if isinstance(self.content, Path) or len(self.content) > _SMALL_BYTES:
            return None
        try:
            return self.parse(_SMALL_MEMORY)
        except _NotSmall:
            return None

    def parse(self, small_memory: float = math.inf) -> Schema:
        content = self.read()
        data = (self._read_binary if binary.is_binary(content) else self._read_json)(content, small_memory)
        try:
            request: Schema = self.schema.__pydantic_validator__.validate_python(data, context=self.rules)
        except ValidationError as error:
            found = error.errors(include_url=False, include_input=False)
            raise invalid_request(Fault(_pointer(fault, data), _explain(fault)) for fault in found) from None
        return request

    def _admit(self, n_arrays: int, memory: int, small_memory: float) -> None:
        settings = self.rules.settings
        if memory > small_memory:
            raise _NotSmall
        if n_arrays > settings.max_rows + _ARRAYS_BESIDE_ROWS:
            check_count(n_arrays, "rows and other arrays", settings, "max_rows")
        Budget(memory=settings.max_memory).reserve(memory, "Reading this body")

    def _read_json(self, text: binary.Buffer, small_memory: float) -> Any:
        if len(text) > _SMALL_BYTES:  # A shorter one is measured without its dense points, which is quicker.
            self._admit(*_json_size(text), small_memory)
        try:
            text = bytes(text).removeprefix(b"\xef\xbb\xbf")
            if len(text) > _FEW_POINTS_BYTES and issubclass(self.schema, Rows):
                data = read_with_dense_points(text, partial(self._from_json, small_memory=small_memory))
                if data is not None:
                    self._admit(0, _arrays_memory({"points": data["points"]}), small_memory)
                    return data
            return self._from_json(text, small_memory)
        except ValueError as error:
            reason = str(error).replace("recursion limit exceeded", "it is nested too deeply")
            raise InvalidRequest(f"The body cannot be read: {reason}. Send one JSON object in UTF-8.") from None

    def _from_json(self, text: bytes, small_memory: float) -> Any:
        if _TINY_BYTES < len(text) <= _SMALL_BYTES:
            self._admit(*_json_size(text), small_memory)
        return from_json(text, allow_inf_nan=True, cache_strings="keys")  # NaN passes, so that validation points at it.

    def _read_binary(self, content: binary.Buffer, small_memory: float) -> Any:
        header, data = binary.split_header(content)
        fields, arrays = binary.read_arrays(self._read_json(header, small_memory), data)
        self._admit(0, _arrays_memory(arrays), small_memory)
        return binary.with_arrays(self._read_json(fields, small_memory), arrays)


def _json_size(text: binary.Buffer) -> tuple[int, int]:
    """Estimates how many arrays the JSON holds, and how many bytes of memory parsing it takes."""
    characters = np.frombuffer(text, np.uint8)  # Ten times as fast as bytes.count.

    def count(mark: str) -> int:
        return int(np.count_nonzero(characters == ord(mark)))

    # Most bodies are a single object, and a search for a second is six times as fast as a count.
    arrays, objects = count("["), 1 if isinstance(text, bytes) and text.find(b"{", 1) < 0 else count("{")
    return arrays, count(",") * _BYTES_PER_VALUE + (arrays + objects) * _BYTES_PER_CONTAINER


def _arrays_memory(arrays: NamedArrays) -> int:
    """Points become float64, and other arrays lists. Each row costs the Python objects of its answer."""
    return sum(
        array.size * (8 if binary.is_of_points(name) else _BYTES_PER_VALUE)
        + len(array) * (array.ndim == 2 or name.endswith("indptr")) * _BYTES_PER_CONTAINER
        for name, array in arrays.items()
    )


def invalid_request(faults: Iterable[Fault]) -> InvalidRequest:
    """One error for all the faults. A union fails once for each of its members, and those are joined."""
    details: dict[str, list[str]] = {}
    for pointer, detail in faults:
        if len(details) == MAX_FAULTS and pointer not in details:
            break
        if detail not in details.setdefault(pointer, []):
            details[pointer].append(detail)
    errors = [Fault(pointer, ". Or: ".join(texts) + ".") for pointer, texts in details.items()]
    others = " `errors` lists further faults." if len(errors) > 1 else ""
    return InvalidRequest(f"{errors[0].pointer or 'The body'}: {errors[0].detail}{others}", errors)


def _explain(fault: Mapping[str, Any]) -> str:
    plainer = _PLAINER.get(fault["type"])
    return (plainer.format(**fault.get("ctx", {})) if plainer else str(fault["msg"])).removesuffix(".")


def _pointer(fault: Mapping[str, Any], data: Any) -> str:
    """pydantic's location also names the members of unions, so keep only the steps that exist in the data."""
    location: Location = fault["loc"]
    steps = []
    for position, step in enumerate(location, start=1):
        in_object = isinstance(data, dict) and step in data
        in_array = isinstance(data, list | np.ndarray) and isinstance(step, int) and step < len(data)
        if in_object or in_array:
            data = data[step]
        elif not (position == len(location) and fault["type"] in ("missing", "refused")):
            continue
        steps.append("/" + str(step)[:100].replace("~", "~0").replace("/", "~1"))
    return "".join(steps)
