"""Finds what in a new OpenAPI schema would break a client that was written against an old one."""

from dataclasses import dataclass

_LOWER = ("minimum", "exclusiveMinimum", "minItems", "minLength")
_UPPER = ("maximum", "exclusiveMaximum", "maxItems", "maxLength", "maxProperties")


def _alternatives(document, schema):
    if "$ref" in schema:
        return _alternatives(document, document["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    if isinstance(schema.get("type"), list):
        return [schema | {"type": each} for each in schema["type"]]
    members = schema.get("anyOf") or schema.get("oneOf")
    return [each for member in members for each in _alternatives(document, member)] if members else [schema]


def _values(schema):
    """Without those of `x-opt-in`, which only a request that uses a later field or route can bring about."""
    values = [schema["const"]] if "const" in schema else schema.get("enum")
    return values and [value for value in values if value not in schema.get("x-opt-in", ())]


def _default(schema):
    return schema.get("default", schema.get("x-default"))


@dataclass
class _Message:
    """What the sender may write must be something that the reader takes."""

    sender: dict
    reader: dict
    is_request: bool

    def breaks(self, sent, read, where):
        if self.is_request and _default(sent) != _default(read):
            yield f"{where}: another default"
        for one in _alternatives(self.sender, sent):
            if one.get("type") == "null" and None in sent.get("x-opt-in", ()):
                continue
            attempts = [list(self._breaks_of_one(one, other, where)) for other in _alternatives(self.reader, read)]
            yield from min(attempts, key=len)

    def _breaks_of_one(self, sent, read, where):
        if read.get("type") not in (None, sent.get("type"), "number" if sent.get("type") == "integer" else None):
            yield f"{where}: another type"
            return
        if _values(read) and not (_values(sent) and all(value in _values(read) for value in _values(sent))):
            yield f"{where}: other values"
        for limits, sign in ((_LOWER, 1), (_UPPER, -1)):
            for limit in set(limits) & set(read):
                if limit not in sent or sign * sent[limit] < sign * read[limit]:
                    yield f"{where}: another {limit}"
        if read.get("pattern") not in (None, sent.get("pattern")):
            yield f"{where}: another pattern"
        for name in set(read.get("required", ())) - set(sent.get("required", ())):
            yield f"{where}.{name}: required on one side only"
        sent_fields, read_fields = sent.get("properties", {}), read.get("properties", {})
        for name in sent_fields if self.is_request else read_fields:
            if name in sent_fields and name in read_fields:
                yield from self.breaks(sent_fields[name], read_fields[name], f"{where}.{name}")
            else:
                yield f"{where}.{name}: removed"
        for inner in ("items", "additionalProperties"):
            if isinstance(sent.get(inner), dict) and isinstance(read.get(inner), dict):
                yield from self.breaks(sent[inner], read[inner], f"{where}[]")


def _as_sent(parameter):
    """In a header, a list of texts is one text with commas."""
    texts, schema = {"type": "array", "items": {"type": "string"}}, parameter["schema"]
    if parameter["in"] == "header" and texts in schema.get("anyOf", ()):
        return schema | {"anyOf": [{"type": "string"} if each == texts else each for each in schema["anyOf"]]}
    return schema


def _parameters(operation):
    listed = {f"{each['in']} {each['name']}": each for each in operation.get("parameters", ())}
    required = [name for name, each in listed.items() if each.get("required")]
    return {"properties": {name: _as_sent(each) for name, each in listed.items()}, "required": required}


def _contents(operation):
    parts = {"request": operation.get("requestBody", {})} | operation["responses"]
    empty = {(part, None): {} for part in operation["responses"]}
    return empty | {
        (part, media_type): content.get("schema", {})
        for part, description in parts.items()
        for media_type, content in description.get("content", {}).items()
    }


def breaking_changes(old, new):
    request, response = _Message(old, new, is_request=True), _Message(new, old, is_request=False)
    for path, methods in old["paths"].items():
        for method, before in methods.items():
            where = f"{method.upper()} {path}"
            if (after := new["paths"].get(path, {}).get(method)) is None:
                yield f"{where}: removed"
                continue
            if "x-scopes" in after and not set(before.get("x-scopes", ["none"])) <= set(after["x-scopes"]):
                yield f"{where}: fewer scopes"
            yield from request.breaks(_parameters(before), _parameters(after), where)
            for (part, media_type), was in _contents(before).items():
                if part == "401" and "x-scopes" not in after:
                    continue  # A route that needs no key refuses none.
                if (now := _contents(after).get((part, media_type))) is None:
                    yield f"{where} {part}: removed"
                elif part == "request":
                    yield from request.breaks(was, now, f"{where} {part}")
                else:
                    yield from response.breaks(now, was, f"{where} {part}")
