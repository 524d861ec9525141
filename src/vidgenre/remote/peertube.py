"""The calls to a PeerTube server, and the login that they are made with."""

from __future__ import annotations

import math
import os
import re
import threading
import time
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from vidgenre.errors import SetupError
from vidgenre.remote.address import Address, is_address
from vidgenre.remote.calls import Calls, ServerError, parsed, server_time_s

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse as Response

Json = dict[str, Any]

LOG_IN = "Set PEERTUBE_URL, and either PEERTUBE_USERNAME and PEERTUBE_PASSWORD or PEERTUBE_TOKEN."
_ADMINISTRATOR, _MODERATOR = 0, 1
# A token is renewed after this share of its life, so that no reading of a file outlasts it.
_RENEW_AFTER = 0.8


class PeerTube:
    """One server. Without a token or a password, it shows only its public videos."""

    def __init__(self, origin: str, token: str, username: str, password: str) -> None:
        self.origin, self.calls = origin, Calls(origin, "the address")
        self.has_login = bool(token or password)
        self._token, self._username, self._password = token, username, password
        self._refresh_token, self._renew_s = "", math.inf if token else -math.inf
        self._turn = threading.Lock()

    @cached_property
    def is_moderator(self) -> bool:
        """Whether the login may see and change everybody's videos."""
        role = self.get("/users/me").get("role") if self.has_login else None
        return (role.get("id") if isinstance(role, dict) else role) in (_ADMINISTRATOR, _MODERATOR)

    def get(self, route: str, *, once: bool = False, **query: Any) -> Json:
        route = f"{route}?{urlencode(query, doseq=True)}".rstrip("?")
        return self._object(self._call("GET", route, once=once))

    def set_category(self, uuid: str, category: str) -> float:
        """Give a video a category by its id, or with "" none. Return the server's time.

        The server keeps every field that is left out, so no other is sent. It is tried only once,
        since the video must be checked again before another try.
        """
        from urllib3 import encode_multipart_formdata

        body, kind = encode_multipart_formdata({"category": category or "null"})
        reply = self._call("PUT", f"/videos/{uuid}", body, {"Content-Type": kind}, once=True)
        return server_time_s(reply)

    def authorization(self) -> str:
        """Return the header for this server, with a token that is still good; "" if none is."""
        with self._turn:
            if self._password and time.monotonic() >= self._renew_s:
                self._log_in()
            return self._token and f"Bearer {self._token}"

    def unlike_peertube(self) -> ServerError:
        return ServerError(
            f"{self.origin} does not answer as PeerTube does. Give the address of a PeerTube, "
            "of a channel or an account there, or of a file.",
            200,
        )

    def _call(
        self,
        method: str,
        route: str,
        body: bytes | None = None,
        headers: Json | None = None,
        *,
        once: bool,
    ) -> Response:
        for may_renew in (bool(self._password), False):
            login = {"Authorization": self.authorization()} if self.has_login else {}
            response = self.calls.send(
                method, f"/api/v1{route}", login | (headers or {}), body, once=once
            )
            if response.status != 401 or not may_renew:
                break
            self._renew_s = -math.inf  # It was revoked before its time.
        if (status := response.status) == 401 and self.has_login:
            raise SetupError(f"{self.origin} refuses the token, which may have expired. {LOG_IN}")
        if status >= 300:
            problem = f"{self.origin} answered {method} {route.partition('?')[0]}"
            raise ServerError(f"{problem} with HTTP {status}. Check PeerTube's log.", status)
        return response

    def _log_in(self) -> None:
        client = self._object(self.calls.send("GET", "/api/v1/oauth-clients/local", {}))
        ids = {name: client.get(name, "") for name in ("client_id", "client_secret")}
        grants = [
            {"grant_type": "refresh_token", "refresh_token": self._refresh_token},
            {"grant_type": "password", "username": self._username, "password": self._password},
        ]
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        for grant in grants[not self._refresh_token :]:
            body = urlencode(ids | grant)
            response = self.calls.send("POST", "/api/v1/users/token", form, body, own_limit=True)
            if response.status not in (400, 401):
                break
        else:
            raise SetupError(
                f"{self.origin} refuses the login. Correct PEERTUBE_USERNAME and "
                "PEERTUBE_PASSWORD. An account with two-factor login needs PEERTUBE_TOKEN."
            )
        granted = self._object(response)
        if not _is_token(token := str(granted.get("access_token", ""))):
            raise self.unlike_peertube()
        self._token, self._refresh_token = token, granted.get("refresh_token", "")
        self._renew_s = time.monotonic() + _RENEW_AFTER * granted.get("expires_in", math.inf)

    def _object(self, response: Response) -> Json:
        if (status := response.status) >= 429:
            raise ServerError(f"{self.origin} answers with HTTP {status}. Try it later.", status)
        if status != 200 or not isinstance(answer := parsed(response.data), dict):
            raise self.unlike_peertube()
        return answer


# PeerTube allows few logins, and its rate limit spans commands. So a process keeps its clients.
_kept = lru_cache(8)(PeerTube)


def connect(origin: str) -> PeerTube:
    """Return a server's client. It has the environment's login only if that is for this server."""
    url, token, username = (
        os.environ.get(f"PEERTUBE_{name}", "").strip() for name in ("URL", "TOKEN", "USERNAME")
    )
    password = os.environ.get("PEERTUBE_PASSWORD", "")
    if (token or username or password) and not is_address(url):
        raise SetupError(
            "Set PEERTUBE_URL to the address of the server that your login is for, such as "
            "https://tube.example. No other server is given it."
        )
    if not is_address(url) or Address(url).origin != origin:
        return _kept(origin, "", "", "")
    token = token.removeprefix("Bearer ")
    if bool(username) != bool(password) or (token and not _is_token(token)):
        raise SetupError(f"The login for PeerTube is not whole. {LOG_IN}")
    return _kept(origin, token, username, password)


def _is_token(text: str) -> bool:
    return bool(re.fullmatch(r"[!-~]+", text))
