"""The application: its routes, its page, its errors and its OpenAPI description."""

from __future__ import annotations

import logging
import secrets
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from vidgenre.errors import SetupError, VidgenreError
from vidgenre.library import LabelConflictError
from vidgenre.service.answers import LASTING_S, Answer, problems, refusal, refused
from vidgenre.service.draining import drain_before_closing
from vidgenre.service.facet_choice import by_facet, describe_facet
from vidgenre.service.guard import OPEN, PLAYED, Guard
from vidgenre.service.monitoring import Monitor
from vidgenre.service.review.overview import view_counts
from vidgenre.service.review.router import collection_routes
from vidgenre.service.review.served_library import ServedLibrary
from vidgenre.service.settings import Settings
from vidgenre.service.tagger import Tagger
from vidgenre.service.tagging_routes import tagging_routes

log = logging.getLogger(__name__)

# FastAPI reports to any OpenTelemetry provider in the process, and environment variables can
# make it add exporters of its own. Each switch is off.
_NO_TELEMETRY: Any = dict.fromkeys(
    ("tracing", "metrics", "logs", "operation_spans", "auto_configure"), False
)
_PAGE_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}


def create_app(settings: Settings, tagger: Tagger, served: ServedLibrary | None) -> ASGIApp:
    media_key, monitor = secrets.token_urlsafe(), Monitor(tagger)
    routes = partial(_routes, settings, tagger, monitor, media_key)
    app = routes(served)
    chosen: ASGIApp = app
    if served:
        monitor.add_gauge(
            "vidgenre_library_videos",
            "The videos in each of the review page's lists.",
            lambda: {str(view): n for view, n in view_counts(served).items()},
        )
        apps = {name: app if one is served else routes(one) for name, one in served.facets.items()}
        chosen = by_facet(served, apps)
        describe_facet(app.openapi())
    if settings.token:
        _describe_token(app.openapi())  # FastAPI keeps this very object, and serves it.
    guarded = monitor.watching(Guard(chosen, settings.token, media_key), app.openapi()["paths"])
    return drain_before_closing(_without_prefix(guarded, settings.prefix))


def _routes(
    settings: Settings, tagger: Tagger, monitor: Monitor, key: str, served: ServedLibrary | None
) -> FastAPI:
    app = FastAPI(
        title="vidgenre",
        version=version("vidgenre"),
        summary="Tell the genre of a video from its pictures, sound, speech and uploader's text.",
        docs_url=None,  # Both of these pages load scripts from other sites.
        redoc_url=None,
        redirect_slashes=False,
        responses=problems(403),
        generate_unique_id_function=lambda route: route.name,
        telemetry=_NO_TELEMETRY,
    )
    app.include_router(tagging_routes(tagger, settings, monitor, served))
    if served:
        app.include_router(collection_routes(served, tagger, key))
    for path in Path(__file__).with_name("page").iterdir():
        if path.suffix in _PAGE_TYPES:
            _add_page_file(app, path)
    for kind in (HTTPException, RequestValidationError, VidgenreError, ClientDisconnect):
        app.add_exception_handler(kind, _answer_error)
    return app


def _without_prefix(app: ASGIApp, prefix: str) -> ASGIApp:
    """Answer under a path's prefix as at the root. The page's own addresses are all relative."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == prefix:
            return await RedirectResponse(f"{prefix}/")(scope, receive, send)
        if scope["path"].startswith(f"{prefix}/"):
            scope = {**scope, "path": scope["path"].removeprefix(prefix)}
        await app(scope, receive, send)

    return serve


def _add_page_file(app: FastAPI, path: Path) -> None:
    content = path.read_bytes()

    async def page_file(_: Request) -> Response:
        return Response(content, media_type=_PAGE_TYPES[path.suffix])

    where = "/" if path.suffix == ".html" else f"/page/{path.name}"
    app.add_route(where, page_file, include_in_schema=False)


async def _answer_error(_: Request, error: Exception) -> Answer:
    match error:
        case HTTPException():
            return refused(error)
        case RequestValidationError():
            first = error.errors()[0]
            return refused(refusal(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}."))
        case SetupError():
            log.warning("%s", error)
            return refused(refusal(503, str(error), LASTING_S))
        case LabelConflictError():
            return refused(refusal(409, str(error)))
        case VidgenreError():
            return refused(refusal(422, str(error)))
    return refused(refusal(400, "The request was abandoned."))


def _describe_token(description: dict[str, Any]) -> None:
    description["components"]["securitySchemes"] = {
        "token": {"type": "http", "scheme": "bearer"},
        "media_key": {"type": "apiKey", "in": "query", "name": "key"},
    }
    meaning = problems(401)[401]["description"]
    for path, operations in description["paths"].items():
        for operation in () if OPEN.fullmatch(path) else operations.values():
            schemes = ["token", "media_key"] if PLAYED.fullmatch(path) else ["token"]
            operation["security"] = [{scheme: []} for scheme in schemes]
            operation["responses"]["401"] = operation["responses"]["403"] | {"description": meaning}
