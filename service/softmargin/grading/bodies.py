"""Reads JSON that holds students' answers, so that one answer which the parser refuses does not fail the rest."""

import json
import math
from dataclasses import replace
from typing import Any

from pydantic_core import from_json

from softmargin.errors import InvalidRequest
from softmargin.parsing.body import Body, Schema

UNREADABLE = "unreadable"  # Malformed for every item, and in place of a whole object of answers.
_MOST_DIGITS = 400  # A longer whole number is past float64.


def read_leniently(content: bytes | str) -> Any:
    """Parses JSON even if it has half a surrogate pair, deep nesting or very long numbers.

    Raises ValueError or RecursionError if it cannot.
    """
    return json.loads(content, parse_int=lambda digits: int(digits) if len(digits) < _MOST_DIGITS else float(digits))


class ClassBody(Body[Schema]):
    """The body of an assignment, whose numbers may be text such as "2/3"."""

    def parse(self, small_memory: float = math.inf) -> Schema:
        body = Body(self.schema, self.content, replace(self.rules, read_number=_read_number))
        try:
            return body.parse(small_memory)
        except InvalidRequest as error:
            if error.errors or (mended := _mended(bytes(self.read()))) is None:
                raise
        return replace(body, content=mended).parse(small_memory)


def _read_number(text: str) -> float:
    # Imported here, since the server seldom needs exact arithmetic.
    from softmargin.grading.notation.arithmetic import Malformed
    from softmargin.grading.notation.choosing import read_number

    try:
        value = read_number(text).value
    except Malformed as fault:
        raise ValueError(f"This {fault}") from None
    return int(value.p) / int(value.q)


def _mended(content: bytes) -> bytes | None:
    """The body with each unreadable answer replaced. None if its fault lies elsewhere."""
    try:
        body = read_leniently(content.decode("utf-8-sig"))
        for submission in body["submissions"]:
            submission["answers"] = _readable(submission.get("answers"))
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return None
    return _strict_json(body)


def _readable(answers: object) -> object:
    if not isinstance(answers, dict):
        return None if answers is None else UNREADABLE
    # Each answer is tried at the depth that it has in the body.
    named = ((name, each) for name, each in answers.items() if _strict_json(name))
    return {name: each if _strict_json([[[[each]]]]) else UNREADABLE for name, each in named}


def _strict_json(value: object) -> bytes | None:
    try:
        from_json(content := json.dumps(value).encode(), allow_inf_nan=True)
    except (ValueError, RecursionError):
        return None
    return content
