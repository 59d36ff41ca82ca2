"""What the gateway must know of a route before it runs, read from the routes' own definitions."""

import re
from collections import defaultdict
from difflib import get_close_matches
from itertools import islice
from typing import NamedTuple, get_args, get_origin
from urllib.parse import parse_qs

from fastapi import FastAPI
from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import RouteContext, iter_route_contexts

from softmargin.contract.base import MAX_FAULTS
from softmargin.contract.inference import InferenceParameters
from softmargin.errors import Fault
from softmargin.parsing.body import invalid_request
from softmargin.server.access import GRANTED_BY, PUBLIC, scopes_of
from softmargin.server.openapi import body_fields
from softmargin.server.problems import is_open_inference

_LONGEST_QUOTED = 100  # Characters of a caller's parameter name.


class QueryRules(NamedTuple):
    """The query parameters that a route takes."""

    names: list[str]
    repeatable: set[str]
    body_fields: set[str]
    takes_others: bool = False

    @classmethod
    def of(cls, route: RouteContext) -> "QueryRules | None":
        """Returns a route's rules, or None for a route outside the API, where links and probes may carry any query."""
        if (path := route.path_format or "").startswith("/v2/") and path.endswith("/infer"):
            # Clients of this protocol may add parameters for a proxy. Only misplaced options are refused.
            return cls([], set(), set(InferenceParameters.model_fields), takes_others=True)
        if not path.startswith("/v1/"):
            return None
        fields = [field for field in get_flat_params(route.dependant) if isinstance(field.field_info, Query)]
        repeatable = {field.alias for field in fields if _may_be_list(field.field_info.annotation)}
        return cls([field.alias for field in fields], repeatable, body_fields(route.openapi_extra or {}))

    def check(self, query: bytes) -> None:
        """Refuses what FastAPI would ignore: an unknown parameter, or all but the last value of a repeated one."""
        given = parse_qs(query.decode("latin-1"), keep_blank_values=True)
        faults = (
            Fault(name[:_LONGEST_QUOTED], detail)
            for name, values in given.items()
            if (detail := self._fault(name[:_LONGEST_QUOTED], values))
        )
        if first_faults := list(islice(faults, MAX_FAULTS)):
            raise invalid_request(first_faults)

    def _fault(self, name: str, values: list[str]) -> str | None:
        if name in self.names:
            is_ambiguous = name not in self.repeatable and len(set(values)) > 1
            return "This query parameter is given with several values. Send it once" if is_ambiguous else None
        if name in self.body_fields:
            return "This is a field of the body, not a query parameter. Send it in the body"
        if self.takes_others:
            return None
        advice = f"This route takes {', '.join(self.names) or 'none'}"
        spellings = {known.lower(): known for known in (*self.body_fields, *self.names)}
        for close in get_close_matches(name.lower(), spellings, n=1, cutoff=0.75):
            meant = spellings[close]
            advice = f"Perhaps you mean `{meant}`" + ("" if meant in self.names else ", which is a field of the body")
        return f"This query parameter is not known. {advice}"


def _may_be_list(annotation: object) -> bool:
    return get_origin(annotation) is list or any(map(_may_be_list, get_args(annotation)))


class Route(NamedTuple):
    template: str
    scopes: frozenset[str]  # A caller needs one of them. PUBLIC if it needs no key.
    query: QueryRules | None = None


_UNKNOWN = Route("other", GRANTED_BY["write"])
# Open Inference clients try out extensions of the protocol, and take a 404 to mean that there is none.
_UNKNOWN_EXTENSION = Route("other", GRANTED_BY["predict"])


class RouteTable:
    def __init__(self, app: FastAPI) -> None:
        self._routes: dict[str, list[tuple[re.Pattern[str], Route]]] = defaultdict(list)
        for route in iter_route_contexts(app.routes):
            template = route.path or ""
            # FastAPI adds these routes itself.
            is_documentation = template.startswith(("/docs", "/openapi.json"))
            scopes = PUBLIC if is_documentation else scopes_of(route.endpoint)
            query = QueryRules.of(route)
            for method in route.methods or ("GET", "HEAD"):
                self._routes[method].append((route.path_regex, Route(template, scopes, query)))

    def find(self, method: str, path: str) -> Route:
        """The first route that matches, as in FastAPI's own routing."""
        matching = (route for pattern, route in self._routes.get(method, ()) if pattern.match(path))
        return next(matching, _UNKNOWN_EXTENSION if is_open_inference(path) else _UNKNOWN)

    def methods_at(self, path: str) -> list[str]:
        return sorted(name for name, routes in self._routes.items() if any(each.match(path) for each, _ in routes))
