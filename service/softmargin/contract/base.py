"""What all requests and responses have in common."""

import ast
import inspect
import sys
from collections.abc import Iterable
from functools import cache
from itertools import islice, pairwise
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, InitErrorDetails, PydanticCustomError

from softmargin.errors import TooLarge

MAX_FAULTS = 20
NOT_FINITE = "Send a finite number: NaN, infinity and numbers past 1.8e308 are refused"
_MOST_FIELDS = 100
# A process uses few of the schemas, so each is built at its first use. That saves the server 2 MiB.
_CONFIG = ConfigDict(
    defer_build=True,
    alias_generator=lambda name: name.removesuffix("_"),  # So the attribute `lambda_` is the field `lambda`.
    serialize_by_alias=True,
)

Location = tuple[str | int, ...]
Item = TypeVar("Item")


@cache
def _field_docstrings(module: str) -> dict[tuple[str, str], str]:
    """The docstring below each field of a module's classes, by the names of the class and the field."""
    classes = (node for node in ast.parse(inspect.getsource(sys.modules[module])).body if type(node) is ast.ClassDef)
    found = {}
    for owner in classes:
        for pair in pairwise(owner.body):
            match pair:
                case ast.AnnAssign(target=ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                    found[owner.name, field] = inspect.cleandoc(text)
    return found


class Described(BaseModel):
    """Makes each field's docstring its description. It is read only when needed, and not at each process's start."""

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def description_of(cls, name: str) -> str | None:
        owner = next(each for each in cls.__mro__ if name in inspect.get_annotations(each))
        return _field_docstrings(owner.__module__).get((owner.__name__, name), cls.model_fields[name].description)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema)["properties"]
        for name, field in cls.model_fields.items():
            if text := cls.description_of(name):
                properties[field.alias or name]["description"] = text
        return schema


class RequestSchema(Described):
    model_config = _CONFIG | ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_a_flood_of_fields(cls, data: Any) -> Any:
        # pydantic would build one error for each, and a large body holds millions.
        if isinstance(data, dict) and len(data) > _MOST_FIELDS:
            raise ValueError(f"This object has {len(data):,} fields. It takes only {', '.join(cls.model_fields)}")
        return data


class ResponseSchema(Described):
    """Unknown fields are ignored, so that a client can read a later service."""

    model_config = _CONFIG | ConfigDict(validate_by_name=True)


class Page(ResponseSchema, Generic[Item]):
    items: list[Item]
    next_cursor: str | None
    """Send as `cursor` for the next page. Null on the last."""
    damaged: list[str] = Field(default_factory=list, exclude_if=lambda damaged: not damaged)
    """Names each item that is left out of this page because its stored data fails its checksum."""


def only_if_set(default: Any = None) -> Any:
    """A response field that is left out unless it has a value."""
    return Field(default, exclude_if=lambda value: value is None)


def refuse(faults: Iterable[tuple[Location, str]]) -> None:
    """Inside a validator: fail with these faults, if there are any, each located below the value in hand."""
    details = [
        InitErrorDetails(type=PydanticCustomError("refused", "{text}", {"text": text}), loc=location, input=None)
        for location, text in islice(faults, MAX_FAULTS)
    ]
    if details:
        raise ValidationError.from_exception_data("request", details)


def check_count(count: int, things: str, settings: object, setting: str) -> None:
    """Refuses a count above the setting of that name."""
    if count > (limit := getattr(settings, setting)):
        raise TooLarge(
            f"There are {count:,} {things}, and the limit is {limit:,}. "
            f"Send fewer, or raise SOFTMARGIN_{setting.upper()}."
        )


def at_most(setting: str) -> AfterValidator:
    """Bounds a number by the setting of that name."""

    def check(value: float, info: ValidationInfo) -> float:
        if info.context is not None and value > (limit := getattr(info.context.settings, setting)):
            raise ValueError(f"The most allowed is {limit:g}. Send less, or raise SOFTMARGIN_{setting.upper()}")
        return value

    return AfterValidator(check)


# JSON does not tell 3.0 from 3.
WHOLE = BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value)

Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
TimeLimit = Annotated[Positive, at_most("max_time_limit")]
