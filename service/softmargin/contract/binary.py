"""Requests as safetensors files, so that large arrays never become text. docs/api.md defines the form.

A file is the length of a JSON header, that header, and the arrays' bytes. The safetensors library is not used, since
it copies each array and wants the whole file in memory to write it.
"""

import math
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from mmap import mmap
from typing import Annotated, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field, NonNegativeInt, TypeAdapter, ValidationError
from pydantic_core import to_json

from softmargin.contract.arrays import NamedArrays, blocks
from softmargin.errors import InvalidRequest

MEDIA_TYPE = "application/x-safetensors"

Buffer: TypeAlias = bytes | bytearray | memoryview | mmap

_LENGTH = struct.Struct("<Q")
_METADATA = "__metadata__"
_PIECE_BYTES = 1 << 20
_MOST_ARRAYS = 16
_DTYPES: dict[str, np.dtype[Any]] = {"BOOL": np.dtype(bool)} | {
    f"{kind.upper()}{8 * size}": np.dtype(f"<{kind}{size}")
    for kind, sizes in (("f", (2, 4, 8)), ("i", (1, 2, 4, 8)), ("u", (1, 2, 4, 8)))
    for size in sizes
}
_DTYPE_NAMES = {dtype: name for name, dtype in _DTYPES.items()}


def is_binary(content: Buffer) -> bool:
    """Whether a body is binary: its first eight bytes, the header's length, end in zeros, which JSON never holds."""
    return bytes(content[4:9]) == b"\0\0\0\0{"


def can_hold(array: NDArray[Any]) -> bool:
    return array.dtype.newbyteorder("<") in _DTYPE_NAMES and array.ndim in (1, 2)


@dataclass(frozen=True)
class BinaryBody:
    """The bytes of a request, made piece by piece each time it is iterated."""

    fields: bytes  # The JSON object of all that is no array.
    arrays: NamedArrays  # By their field, as in "labels" or "points.values".

    @cached_property
    def _widest_first(self) -> NamedArrays:
        """The arrays with the widest items first, so that each starts at a multiple of its item size."""
        return dict(sorted(self.arrays.items(), key=lambda named: -named[1].itemsize))

    @cached_property
    def _head(self) -> bytes:
        header: dict[str, Any] = {_METADATA: {"request": self.fields.decode()}}
        end = 0
        for name, array in self._widest_first.items():
            dtype = _DTYPE_NAMES[array.dtype.newbyteorder("<")]
            header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": (end, end := end + array.nbytes)}
        text = to_json(header)
        text += b" " * (-len(text) % 8)
        return _LENGTH.pack(len(text)) + text

    @property
    def n_bytes(self) -> int:
        return len(self._head) + sum(array.nbytes for array in self.arrays.values())

    def __iter__(self) -> Iterator[bytes | memoryview]:
        yield self._head
        for array in self._widest_first.values():
            for rows in blocks(len(array), _PIECE_BYTES // max(1, array[:1].nbytes)):
                yield np.ascontiguousarray(array[rows], array.dtype.newbyteorder("<")).ravel().view(np.uint8).data


class _Entry(BaseModel, strict=True):
    dtype: str
    shape: Annotated[list[Annotated[int, Field(ge=0, lt=1 << 40)]], Field(min_length=1, max_length=2, fail_fast=True)]
    data_offsets: Annotated[list[NonNegativeInt], Field(min_length=2, max_length=2, fail_fast=True)]


_ENTRIES = TypeAdapter(dict[str, _Entry])


def _unreadable(reason: str) -> InvalidRequest:
    return InvalidRequest(f"The binary body cannot be read: {reason}.")


def check_start(content: Buffer) -> None:
    if not is_binary(content):
        raise _unreadable("it does not start as a safetensors file does, with eight bytes of length and a JSON header")


def split_header(content: Buffer) -> tuple[memoryview, memoryview]:
    """The JSON header, and the bytes of the arrays."""
    end = _LENGTH.size + _LENGTH.unpack_from(content)[0]
    if end > len(content):
        raise _unreadable(f"it is cut short within its header, after {len(content):,} of {end:,} bytes")
    return memoryview(content)[_LENGTH.size : end], memoryview(content)[end:]


def read_arrays(header: dict[str, Any], data: memoryview) -> tuple[bytes, NamedArrays]:
    """The JSON of the request's other fields, and its arrays as views of `data`."""
    metadata = header.pop(_METADATA, None) or {}
    if not (isinstance(metadata, dict) and isinstance(fields := metadata.get("request", "{}"), str)):
        raise _unreadable(f"`{_METADATA}.request` must be the other fields' JSON, as one text")
    if len(header) > _MOST_ARRAYS:
        raise _unreadable(f"it has {len(header):,} arrays, and no request takes more than {_MOST_ARRAYS}")
    try:
        entries = _ENTRIES.validate_python(header)
    except ValidationError as error:
        fault = error.errors()[0]
        raise _unreadable(f"in its header, {'.'.join(map(str, fault['loc']))[:100]}: {fault['msg']}") from None
    arrays, reached = {}, 0
    for name, entry in sorted(entries.items(), key=lambda named: named[1].data_offsets):
        (start, end), shown = entry.data_offsets, repr(name[:100])
        if (dtype := _DTYPES.get(entry.dtype)) is None:
            raise _unreadable(f"{shown} has the dtype {entry.dtype[:20]!r}. Use one of {', '.join(_DTYPES)}")
        if 0 in entry.shape and len(entry.shape) > 1:
            raise _unreadable(f"{shown} has the shape {entry.shape}, and so no numbers")
        if end - start != (size := math.prod(entry.shape) * dtype.itemsize):
            raise _unreadable(f"the shape of {shown} takes {size:,} bytes, and its offsets span {end - start:,}")
        if start != reached:
            raise _unreadable(f"{shown} starts at byte {start:,}, and not at {reached:,}. Leave no gap or overlap")
        if (reached := end) > len(data):
            raise _unreadable(f"it is cut short within {shown}, after {len(data):,} of {end:,} bytes of arrays")
        arrays[name] = np.frombuffer(data[start:end], dtype).reshape(entry.shape)
    if reached < len(data):
        raise _unreadable(f"{len(data) - reached:,} bytes follow its last array")
    return fields.encode(), arrays


def is_of_points(name: str) -> bool:
    """Whether a field stays an array. Only points do: any other becomes a list, as in JSON."""
    return name.partition(".")[0] == "points"


def with_arrays(fields: Any, arrays: Mapping[str, NDArray[Any]]) -> Any:
    """The request, with each array in the field that it is named for."""
    for name, array in arrays.items():
        parent, _, field = name.rpartition(".")
        target = fields.setdefault(parent, {}) if parent and isinstance(fields, dict) else fields
        if not isinstance(target, dict) or field in target:
            raise _unreadable(f"the array {name[:100]!r} clashes with another field. Send each field once")
        target[field] = array if is_of_points(name) or name == "labels" else array.tolist()
    return fields
