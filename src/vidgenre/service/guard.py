"""Who may ask: not another web site and, if there is a token, nobody without it."""

from __future__ import annotations

import hmac
import re

from starlette.datastructures import Headers, MutableHeaders, QueryParams
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vidgenre.service.answers import refusal, refused
from vidgenre.service.settings import is_loopback

# These hold nothing of the user's. The page must load before it can ask for the token.
OPEN = re.compile(r"/|/page/[a-z_]+\.(css|js)|/openapi\.json|/v1/(health|ready)")
# A <video> element cannot send a header, and a cookie would go to every port of the host.
PLAYED = re.compile(r"/v1/review/videos/[^/]+/media")

# The page sends the start of each text file of a drop.
_MOST_JSON_MB, _MOST_DROP_MB = 1, 24
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; "
        "media-src 'self' blob:; connect-src 'self'; base-uri 'none'; "
        "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class Guard:
    """Checks each request before the application sees it, and marks each answer as private.

    `media_key` stands in for the token where a video is played, and nowhere else. A client's
    address counts for nothing: behind a reverse proxy, every request comes from this machine.
    """

    def __init__(self, app: ASGIApp, token: str | None, media_key: str) -> None:
        self._app, self._token, self._media_key = app, token, media_key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = self._app
        if scope["type"] == "http":
            headers = Headers(scope=scope)
            try:
                _check_site(scope, headers)
                if self._token is None:
                    _check_host(headers)
                else:
                    self._check_token(scope, headers, self._token)
                _check_length(scope, headers)
            except HTTPException as error:
                app = refused(error)
        await app(scope, receive, send_marked)

    def _check_token(self, scope: Scope, headers: Headers, token: str) -> None:
        if OPEN.fullmatch(scope["path"]):
            return
        scheme, _, shown = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(shown.strip(), token):
            return
        key = QueryParams(scope["query_string"]).get("key", "")
        if not (PLAYED.fullmatch(scope["path"]) and _same(key, self._media_key)):
            raise refusal(401, "Send the service's token as `Authorization: Bearer TOKEN`.")


def _check_site(scope: Scope, headers: Headers) -> None:
    """Refuse what a browser marks as another site's request, unless it is a link to the page."""
    follows_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
    own = headers.get("sec-fetch-site") in (None, "none", "same-origin")
    if not own and not (follows_link and scope["path"] == "/"):
        raise refusal(403, "Other web sites may not use this service. Call it from your server.")


def _check_host(headers: Headers) -> None:
    """Keep other sites from a service with no token, even if they point their name at it.

    With a token this is needless, as no site knows it; and wrong, as a proxy may change `Host`.
    """
    host, origin = headers.get("host", ""), headers.get("origin")
    if not is_loopback(re.sub(r":\d{1,5}$", "", host)):
        raise refusal(403, "Call this service localhost, or start it with a token.")
    if origin and origin.partition("://")[2] != host and "sec-fetch-site" not in headers:
        raise refusal(403, "Other web sites may not use this service. Behind a proxy, set a token.")


def _check_length(scope: Scope, headers: Headers) -> None:
    """Bound the bodies that are read into memory. An upload is counted as it streams."""
    if scope["path"] == "/v1/tag":
        return
    if "transfer-encoding" in headers:
        raise refusal(411, "Send this body with a Content-Length.")
    most_mb = _MOST_DROP_MB if scope["path"] == "/v1/group" else _MOST_JSON_MB
    if int(headers.get("content-length", 0)) > most_mb << 20:
        raise refusal(413, f"The body is over {most_mb} MB. Send it in parts.")


def _same(shown: str, secret: str) -> bool:
    return hmac.compare_digest(shown.encode(), secret.encode())
