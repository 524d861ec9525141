"""A stand-in for a PeerTube server, with its paging, rights, tokens and rate limit.

With PEERTUBE_OPENAPI set to the path of PeerTube's OpenAPI description, every request to its API
and every reply is also validated against that.
"""

import json
import math
import random
import re
import threading
from collections import Counter
from datetime import UTC, datetime
from email.utils import formatdate
from urllib.parse import parse_qs, urlsplit

from support import web
from support.openapi import description

PASSWORD = "correct horse & staple"
ROLES = {"root": 0, "ann": 2, "bob": 2}
CATEGORIES = {"1": "Music", "5": "Sports", "18": "Food"}
FAULTS = ("500", "503", "dropped before", "dropped after", "failed after")
TOKEN_LIFE_S, WINDOW_S, LIMIT = 3600, 10, 50
_CLIENT = {"client_id": "c" * 32, "client_secret": "s" * 32}
_UUID = r"[0-9a-f-]{36}"


class Clock:
    """Takes the place of the module `time`, so that waiting for the rate limit takes none."""

    def __init__(self):
        self.now_s = 1_700_000_000.0

    def sleep(self, seconds):
        self.now_s += seconds

    def time(self):
        return self.now_s

    monotonic = time


def uuid_of(number):
    return f"00000000-0000-4000-8000-{number:012x}"


class Server(web.Web):
    """Serves the files in `root` too; those below `private` only with a token.

    Attributes:
        trouble: given a call's method and route, may name one of `FAULTS`.
        calls: the method and route of each call to the API.
        violations: must stay empty. A call over the rate limit is one.
    """

    def __init__(self, root):
        super().__init__(root)
        self._server.RequestHandlerClass = _Handler
        self.clock, self.turn, self.categories = Clock(), threading.RLock(), dict(CATEGORIES)
        self.videos, self.captions, self.calls, self.violations = {}, {}, [], []
        self.tokens, self.refresh_tokens, self.grants = {}, {}, Counter()
        self.trouble = lambda method, route: None
        self._window_end_s = self._used = 0

    def upload(self, number, file=None, category=None, owner="ann", privacy=1, **fields):
        url = file if "://" in str(file) else f"{self.url}/{file}"
        is_hls = url.endswith(".m3u8")
        uuid = uuid_of(number)
        self.videos[uuid] = {
            "uuid": uuid,
            "name": f"Fête {number}",
            "description": f"Q&A <b> number {number}",
            "tags": ["kept"],
            "createdAt": self._date(),
            "privacy": {"id": privacy},
            "state": {"id": 1},
            "language": {"id": "fr"},
            "isLive": False,
            "isLocal": True,
            "nsfw": False,
            "scheduledUpdate": {"updateAt": "2040-01-01T00:00:00.000Z"} if privacy == 3 else None,
            "account": {"name": owner},
            "channel": {"name": f"{owner}_channel"},
            "files": [{"resolution": {"id": 360}, "fileUrl": url}] if file and not is_hls else [],
            "streamingPlaylists": [{"type": 1, "playlistUrl": url}] if is_hls else [],
        }
        self.edit(number, category=category, **fields)
        return uuid

    def edit(self, number, **fields):
        self.clock.sleep(2)  # People are slower than calls.
        self.videos[uuid_of(number)] |= fields | {"updatedAt": self._date()}

    def chosen(self):
        """Return the categories, by the videos' numbers."""
        return {int(uuid[-12:], 16): one["category"] for uuid, one in self.videos.items()}

    def snapshot(self):
        return {uuid: one | {"updatedAt": ""} for uuid, one in self.videos.items()}

    def fail_a_share(self, share):
        chance = random.Random(0)
        self.trouble = lambda *_: chance.choice(FAULTS) if chance.random() < share else None

    def token_for(self, user):
        token = f"hush{len(self.tokens)}{sum(self.grants.values())}"
        self.tokens[token] = user, self.clock.time() + TOKEN_LIFE_S
        return token

    def user_of(self, header):
        user, end_s = self.tokens.get((header or "").removeprefix("Bearer "), (None, 0))
        return user if self.clock.time() < end_s else None

    def count_call(self):
        """Return the rate limit's headers, with Retry-After for a call too many."""
        self.clock.sleep(0.01)
        if (now_s := self.clock.time()) >= self._window_end_s:
            self._window_end_s, self._used = now_s + WINDOW_S, 0
        self._used += 1
        headers = {"X-RateLimit-Limit": LIMIT, "X-RateLimit-Remaining": max(LIMIT - self._used, 0)}
        headers["X-RateLimit-Reset"] = math.ceil(self._window_end_s)
        if self._used > LIMIT:
            self.violations.append("over the rate limit")
            headers["Retry-After"] = math.ceil(self._window_end_s - now_s)
        return headers

    def answer(self, method, route, query, body, user):
        if route == "/oauth-clients/local":
            return 200, _CLIENT
        if route == "/users/token":
            return self._grant(body)
        if route.startswith("/users/me") and not user:
            return 401, None
        if route == "/users/me":
            return 200, {"username": user, "role": {"id": ROLES[user]}}
        if route == "/videos/categories":
            return 200, self.categories
        if route.endswith("/videos"):
            return self._page(route, query, user)
        if not (video := self.videos.get(route.split("/")[2])):
            return 404, None
        may_manage = user in ("root", video["account"]["name"])
        if not may_manage and (method == "PUT" or video["privacy"]["id"] > 2):
            return 403 if user else 401, None
        if method == "PUT":
            if str(body.get("category")) not in (*self.categories, "None"):
                return 400, None
            video |= body | {"updatedAt": self._date()}
            return 204, None
        if route.endswith("/captions"):
            return 200, {"data": self.captions.get(video["uuid"], [])}
        return 200, self._shown(video)

    def _grant(self, form):
        self.grants[form["grant_type"]] += 1
        user = form.get("username") if form.get("password") == PASSWORD else None
        user = self.refresh_tokens.pop(form.get("refresh_token"), user)
        if user not in ROLES or not _CLIENT.items() <= form.items():
            return 400, None
        token = self.token_for(user)
        self.refresh_tokens[f"{token}r"] = user
        return 200, {
            "access_token": token,
            "refresh_token": f"{token}r",
            "expires_in": TOKEN_LIFE_S,
        }

    def _page(self, route, query, user):
        if query.keys() & {"include", "privacyOneOf"} and user != "root":
            return 401, None
        start, count = int(query["start"][0]), int(query["count"][0])
        if count > 100:
            return 400, None
        every, is_own = list(self.videos.values())[::-1], route == "/users/me/videos"
        if route != "/videos":
            kind = "channel" if route.startswith("/video-channels") else "account"
            name = user if is_own else route.split("/")[2]
            if name.removesuffix("_channel") not in ROLES:
                return 404, None
            every = [one for one in every if one[kind]["name"] == name]
        privacies = query.get("privacyOneOf", "12345" if is_own else "1")
        every = [
            one
            for one in every
            if str(one["privacy"]["id"]) in privacies
            and one["nsfw"] == (query.get("nsfw") == ["true"])
            and (one["isLocal"] or "isLocal" not in query)
        ]
        hidden = {"description", "tags", "files", "streamingPlaylists", "scheduledUpdate"}
        hidden |= set() if is_own or "include" in query else {"state"}
        page = (self._shown(one) for one in every[start : start + count])
        data = [{name: one[name] for name in one.keys() - hidden} for one in page]
        return 200, {"total": len(every), "data": data}

    def _shown(self, video):
        label = self.categories.get(str(video["category"]), "Unknown")
        category = {"id": video["category"], "label": label}
        return video | {"category": category, "truncatedDescription": video["description"][:250]}

    def _date(self):
        return datetime.fromtimestamp(self.clock.time(), UTC).isoformat(timespec="milliseconds")


class _Handler(web._Handler):
    def date_time_string(self, timestamp=None):
        return formatdate(self.server.web.clock.time(), usegmt=True)

    def do_GET(self):
        server, url, login = self.server.web, urlsplit(self.path), self.headers["Authorization"]
        self.name, self.failure = url.path, None
        if url.path.startswith("/private") and not server.user_of(login):
            return self._send(403)
        if not url.path.startswith("/api/v1"):
            return super().do_GET()
        route, query, body = url.path.removeprefix("/api/v1"), parse_qs(url.query), self._body()
        with server.turn:
            server.calls.append((self.command, route))
            fault, headers = server.trouble(self.command, route), server.count_call()
            status, answer, user = 500, None, server.user_of(login)
            if "Retry-After" in headers:
                status = 429
            elif login and not user:
                status = 401
            elif fault in ("500", "503"):
                status = int(fault)
            elif fault != "dropped before":
                status, answer = server.answer(self.command, route, query, body, user)
                server.violations += self._violations(route, query, body, status, answer)
        self.close_connection = fault in ("dropped before", "dropped after")
        if fault == "failed after":  # A proxy gives up waiting, and so sends no rate limit.
            return self._send(504)
        if not self.close_connection:
            self._send(status, b"" if answer is None else json.dumps(answer).encode(), **headers)
        return None

    do_HEAD = do_PUT = do_POST = do_GET

    def _body(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        if self.command != "PUT":
            return {name: values[0] for name, values in parse_qs(sent).items()}
        # The server reads numbers from a form's text, and takes "null" for nothing.
        fields = re.findall(r'name="([^"]+)"\r\n\r\n(.*?)\r\n--', sent, re.DOTALL)
        return {name: json.loads(value) for name, value in fields}

    def _violations(self, route, query, body, status, answer):
        if not (spec := description("PEERTUBE_OPENAPI", _as_the_server_is)):
            return []
        # An account's listing takes what a channel's does.
        route = re.sub(r"(video-channels|accounts)/[^/]+", "video-channels/{channelHandle}", route)
        route, kind = re.sub(_UUID, "{id}", route), self.headers.get_content_type()
        return spec.violations(self.command, f"/api/v1{route}", query, body, status, answer, kind)


def _as_the_server_is(spec):
    """Correct the description where the server's source shows it to be wrong."""
    schemas = spec["components"]["schemas"]
    schemas["VideoCategorySet"] = {"type": ["integer", "null"]}
    for text in (schemas["username"], *schemas["OAuthClient"]["properties"].values()):
        del text["pattern"]  # These have JavaScript's slashes, and match nothing.
    replies = {
        "/users/me": {"$ref": "#/components/schemas/User"},
        "/videos/categories": {"type": "object", "additionalProperties": {"type": "string"}},
    }
    for route, schema in replies.items():
        reply = spec["paths"][f"/api/v1{route}"]["get"]["responses"]["200"]
        reply["content"]["application/json"]["schema"] = schema
