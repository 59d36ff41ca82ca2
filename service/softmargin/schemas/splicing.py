"""Joins JSON that is already written. A stored version can run to megabytes, and parsing it would stall the server."""

from collections.abc import Iterable

from pydantic import BaseModel
from pydantic_core import to_json


def merge_objects(head: BaseModel, tail: bytes) -> bytes:
    """The fields of `head`, then those of the non-empty JSON object `tail`."""
    return b"".join((to_json(head)[:-1], b",", memoryview(tail)[1:]))


def page_of(items: Iterable[bytes], next_cursor: str | None) -> bytes:
    return b'{"items":[%b],"next_cursor":%b}' % (b",".join(items), to_json(next_cursor))
