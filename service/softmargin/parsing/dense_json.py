"""Reads the `points` of a JSON body straight into an array, in a fraction of pydantic's time and memory.

It takes only what is plainly right: rows of one length that hold numbers alone. All else is left to the general parser,
so that a body means the same, and fails in the same words, whichever of the two sees it first.
"""

import ctypes
import re
import secrets
import struct
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import orjson

from softmargin.contract.points import matrix
from softmargin.svm.arrays import Floats

try:
    import cysimdjson
except ImportError:  # It has wheels only for Linux on x86-64.
    cysimdjson = None

_START = re.compile(rb'"points"[ \t\r\n]*:[ \t\r\n]*(\[)')
_BETWEEN_ROWS = re.compile(rb"\][ \t\r\n]*,")
_PIECE_BYTES = 1 << 18  # A parser needs up to twelve times the memory of what it reads at once.
_THREAD = threading.local()  # Each keeps its parser, whose memory would take longer to get anew than to fill.
_LENGTH_BITS = (1 << 56) - 1  # Of the tape's first word.
_FLOAT, _INTEGER, _BRACKETS = ord("d") << 56, ord("l") << 56, np.frombuffer(b"[]", np.uint8)
_Memory = ctypes.c_char * (1 << 40)  # Of any length. ctypes would keep a type for each length for ever.
_PLACEHOLDER = secrets.token_hex()  # No caller can know it.


def read_with_dense_points(text: bytes, parse: Callable[[bytes], Any]) -> dict[str, Any] | None:
    """What `parse(text)` gives, with `points` as an array. None if the body is not of that plain kind."""
    if (found := _START.search(text)) is None:
        return None
    start = found.start(1)
    following = text.find(b'"', start)  # The next field's name, if there is one.
    end = text.rfind(b"]", start, len(text) if following < 0 else following) + 1
    try:
        points = _matrix(text, start + 1, end - 1)
        data = parse(b'%b"%b"%b' % (text[:start], _PLACEHOLDER.encode(), text[end:]))
    except (ValueError, TypeError, IndexError, RuntimeError, struct.error):
        return None
    # The match may have been in a nested object, or the field may be given again.
    return data | {"points": points} if isinstance(data, dict) and data.get("points") == _PLACEHOLDER else None


def _matrix(text: bytes, start: int, end: int) -> Floats:
    """The rows between these positions, which hold no string."""
    read_rows = _rows_by_orjson if cysimdjson is None else _rows_by_simdjson
    numbers, widths, view = bytearray(), set[int](), memoryview(text)
    while start <= end:
        gap = _BETWEEN_ROWS.search(text, start + _PIECE_BYTES, end)
        stop = end if gap is None else gap.end() - 1
        rows = read_rows(b"".join([b"[", view[start:stop], b"]"]))
        widths.add(rows.shape[1])
        numbers += rows.data
        start = stop + 1
    (width,) = widths
    return np.frombuffer(numbers).reshape(-1, width)


def _rows_by_orjson(text: bytes) -> Floats:
    if b"t" in text or b"f" in text:
        raise ValueError("`true` and `false` would be taken for numbers.")
    return matrix(orjson.loads(text))


def _rows_by_simdjson(text: bytes) -> Floats:
    """Reads simdjson's "tape" of 64-bit words, and so makes no Python object for any number.

    With orjson in its place, scoring 1,000 rows takes 40% more CPU time. On the tape, a bracket is one word with that
    character in its top byte. A number is two: one with "d" for a float or "l" for an integer, and then its value.
    """
    parser = vars(_THREAD).pop("parser", None) or cysimdjson.JSONParser()
    rows = parser.parse(text)
    if len(text) < 2 * _PIECE_BYTES:  # A single row can be far longer.
        _THREAD.parser = parser
    # A simdjson element starts with a pointer to its document, and that with one to its tape. The version is pinned.
    address = _word_at(_word_at(rows.get_addr()))
    memory: Any = _Memory.from_address(address)
    tape = np.frombuffer(memory, np.int64, count=_word_at(address) & _LENGTH_BITS)
    words = tape[2:-2].reshape(len(rows), -1)  # Without the marks of the document, and the outer brackets.
    kinds, values = words[:, 1:-1:2], words[:, 2:-1:2]
    is_float = kinds == _FLOAT
    if kinds.shape != values.shape or (words[:, :: words.shape[1] - 1] >> 56 != _BRACKETS).any():
        raise ValueError("These are not rows of one length.")
    if is_float.all():
        return values.view(np.float64).copy()
    if not (is_float | (kinds == _INTEGER)).all():
        raise ValueError("A row holds something other than numbers.")
    return np.where(is_float, values.view(np.float64), values)


def _word_at(address: int) -> int:
    return ctypes.c_uint64.from_address(address).value
