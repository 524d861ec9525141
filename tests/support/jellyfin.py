"""A stand-in for a Jellyfin server, with the habits of the real one that can harm an export.

With JELLYFIN_OPENAPI set to the path of Jellyfin's OpenAPI description, every request and every
reply is also validated against that.
"""

import json
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from operator import itemgetter
from urllib.parse import parse_qs, urlsplit

from support.openapi import description

KEY = "0123456789abcdef"
ADMINISTRATOR, GUEST = "a" * 32, "b" * 32
# What a listing has without being asked, and what each of its `fields` adds.
LISTED = ("Id", "Name", "Type", "MediaType", "ProductionYear", "CommunityRating", "RunTimeTicks")
FIELDS = {"Settings": ("LockData", "LockedFields", "ForcedSortName")}
CREDITS = ("People", "ArtistItems", "AlbumArtists")
FAULTS = ("500", "503", "dropped before", "dropped after", "cut short")


def item(number, path, genres=(), **fields):
    named = [{"Name": name, "Id": "c" * 32} for name in ("Zoe", "Ann")]
    return {
        "Id": f"{number:032x}",
        "Name": f"Fête {number}",
        "Type": "Movie",
        "MediaType": "Video",
        "Path": str(path),
        "Genres": list(genres),
        "Overview": 'Q&A <b> "quoted"',
        "ForcedSortName": f"fete {number}",
        "ProductionYear": 1999,
        "PremiereDate": "1999-03-30T00:00:00.0000000Z",
        "CommunityRating": 7.3,
        "RunTimeTicks": 2**53 + 1,
        "Tags": ["kept"],
        "People": [one | {"Role": "Herself", "Type": "Actor"} for one in named],
        "ArtistItems": named,
        "AlbumArtists": named,
        "ProviderIds": {"Imdb": "tt0000001"},
        "LockData": False,
        "LockedFields": ["Name"],
    } | fields


class Server(ThreadingHTTPServer):
    """`fault(method)` may name one of `FAULTS` for a call. `violations` must stay empty."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/jellyfin"
        self.items, self.calls, self.violations = {}, [], []
        self.fault = lambda method: None
        self.largest_page = 300
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def hold(self, *items):
        self.items |= {one["Id"]: one for one in items}

    def fail_a_share(self, share):
        chance = random.Random(0)
        self.fault = lambda _: chance.choice(FAULTS) if chance.random() < share else None

    def answer(self, method, route, query, body):
        if route == "/System/Info/Public":
            return 200, {"Id": "d" * 32, "Version": "12.0.0"}
        if route == "/Users":
            providers = {"AuthenticationProviderId": "x", "PasswordResetProviderId": "x"}
            return 200, [
                {"Id": user, "Policy": {"IsAdministrator": user == ADMINISTRATOR, **providers}}
                for user in (GUEST, ADMINISTRATOR)
            ]
        if route == "/Items":
            return 200, self._page(query)
        stored = self.items.get(route.removeprefix("/Items/"))
        if stored is None:
            return 404, {"status": 404}
        if method == "GET":
            return (200, stored) if query.get("userId") == [ADMINISTRATOR] else (404, {})
        if body.get("Trickplay"):
            return 500, None
        kept = {name: stored[name] for name in ("Trickplay", *CREDITS) if name in stored}
        # Credits that are sent lose their order. Any other field that is left out is lost.
        anew = {n: sorted(body[n], key=itemgetter("Name")) for n in CREDITS if n in body}
        self.items[stored["Id"]] = body | kept | anew
        return 204, None

    def _page(self, query):
        start, limit = int(query["startIndex"][0]), min(int(query["limit"][0]), self.largest_page)
        names = [*LISTED, *(n for field in query["fields"] for n in FIELDS.get(field, [field]))]
        every = list(self.items.values()) if query.get("recursive") == ["true"] else []
        page = [{n: one[n] for n in names if n in one} for one in every[start : start + limit]]
        return {"Items": page, "TotalRecordCount": len(every), "StartIndex": start}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, url = self.server, urlsplit(self.path)
        route, query = url.path.removeprefix("/jellyfin"), parse_qs(url.query)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = json.loads(sent) if sent else None
        server.calls.append((self.command, route))
        fault = server.fault(self.command)
        if route == url.path:
            return self._reply(302, None, Location=f"{server.url}{route}")
        if fault in ("500", "503"):
            status, answer = int(fault), None
        elif self.headers["Authorization"] != f'MediaBrowser Token="{KEY}"' and "Pub" not in route:
            status, answer = 401, None
        elif sent and self.headers["Content-Type"] != "application/json":
            status, answer = 415, None
        elif fault != "dropped before":
            status, answer = server.answer(self.command, route, query, body)
            server.violations += _violations(self.command, route, query, body, status, answer)
        self.close_connection = fault in FAULTS[2:]
        if fault not in ("dropped before", "dropped after"):
            self._reply(status, answer, cut=fault == "cut short")

    do_POST = do_GET

    def _reply(self, status, answer, cut=False, **headers):
        data = b"" if answer is None else json.dumps(answer).encode()
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(data)}
        closing = {"Connection": "close"} if self.close_connection else {}
        for name, value in (usual | closing | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if cut else data)

    def log_message(self, *_):
        pass


def _violations(method, route, *exchange):
    spec = description("JELLYFIN_OPENAPI")
    route = re.sub(r"[0-9a-f]{32}", "{itemId}", route)
    return spec.violations(method, route, *exchange) if spec else []
