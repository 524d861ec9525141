"""JSON answers, and the one shape that every refusal has."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import Any

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

# How long a client should wait: for a queue that is full, and for a disk that is.
_PASSING_S, LASTING_S = 2, 300
_MEANINGS = {
    400: "The request is malformed.",
    401: "The token is missing or wrong.",
    403: "The request came from another web site, or named another host.",
    404: "There is no such thing.",
    408: "The upload stalled.",
    409: "Somebody else changed this meanwhile, or retraining is under way.",
    411: "The body's length was not given.",
    413: "The request is too large.",
    415: "The body is neither a form nor JSON.",
    422: "A value is wrong, or the media cannot be read.",
    503: "The service is starting or full, or cannot write to its disk.",
}


@dataclass(frozen=True)
class Problem:
    """Why a request was refused, and the remedy."""

    error: str


class Answer(JSONResponse):
    """JSON from dataclasses. It is ASCII, as a file's name need not be valid Unicode."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, default=asdict, separators=(",", ":")).encode()


def refusal(status: int, message: str, wait_s: int = _PASSING_S) -> HTTPException:
    """Return the error to raise."""
    headers = {
        401: {"WWW-Authenticate": "Bearer"},
        408: {"Connection": "close"},
        503: {"Retry-After": str(wait_s)},
    }
    return HTTPException(status, message, headers.get(status))


def refused(error: HTTPException) -> Answer:
    return Answer(Problem(error.detail), error.status_code, error.headers)


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Describe a route's refusals for OpenAPI."""
    described: dict[int | str, dict[str, Any]] = {
        status: {"model": Problem, "description": _MEANINGS[status]} for status in statuses
    }
    if 503 in described:
        wait = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer"}}
        described[503]["headers"] = {"Retry-After": wait}
    return described


BODY_PROBLEMS = problems(400, 411, 413, 422)
"""The refusals of any route that takes JSON."""
