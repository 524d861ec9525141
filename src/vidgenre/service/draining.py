"""Letting a refused client finish sending, so that it gets to read why it was refused."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_QUIET_S, _LONGEST_S = 2, 30


def drain_before_closing(app: ASGIApp) -> ASGIApp:
    """Discard the rest of a request before its connection is closed.

    Closing with unread data resets the connection, and many clients read only once they have
    sent everything. The server sees to this itself for connections that stay open.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        unread = scope["type"] == "http" and _will_close(scope)

        async def receive_tracked() -> Message:
            nonlocal unread
            message = await receive()
            unread = unread and message.get("more_body", False)
            return message

        async def send_after_draining(message: Message) -> None:
            if unread and message["type"] == "http.response.body" and not message.get("more_body"):
                await send({**message, "more_body": True})
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LONGEST_S):
                        while unread:
                            await asyncio.wait_for(receive_tracked(), _QUIET_S)
                message = {"type": "http.response.body"}
            await send(message)

        await app(scope, receive_tracked, send_after_draining)

    return serve


def _will_close(scope: Scope) -> bool:
    asked = Headers(scope=scope).get("connection", "").lower()
    return scope["method"] == "POST" and ("close" in asked or scope["http_version"] == "1.0")
