"""The parameter `facet`, which says which of a collection's libraries a request is about."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from starlette.datastructures import QueryParams
from starlette.types import ASGIApp, Receive, Scope, Send

from vidgenre.errors import InputError
from vidgenre.service.answers import problems, refusal, refused
from vidgenre.service.review.served_library import ServedLibrary

_OF_A_LIBRARY = re.compile(r"/v1/(tag|genres|feedback|review(/.*)?)")
_PARAMETER = {
    "name": "facet",
    "in": "query",
    "description": "One of the collection's facets; by default the one that `serve` was given.",
    "schema": {"type": "string"},
}


def by_facet(served: ServedLibrary, apps: Mapping[str, ASGIApp]) -> ASGIApp:
    """Pass each request to its facet's application."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        typed = QueryParams(scope["query_string"]).get("facet")
        is_asked = typed is not None and _OF_A_LIBRARY.fullmatch(scope["path"])
        try:
            chosen = served.facet(typed or "") if is_asked else served
        except InputError as error:
            return await refused(refusal(404, str(error)))(scope, receive, send)
        await apps[chosen.library.facet](scope, receive, send)

    return serve


def describe_facet(description: dict[str, Any]) -> None:
    """Add the parameter to an OpenAPI description."""
    meaning = problems(404)[404]["description"]
    for path, operations in description["paths"].items():
        for operation in operations.values() if _OF_A_LIBRARY.fullmatch(path) else ():
            operation.setdefault("parameters", []).append(_PARAMETER)
            responses = operation["responses"]
            responses.setdefault("404", responses["403"] | {"description": meaning})
