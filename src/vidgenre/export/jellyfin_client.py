"""The calls to a Jellyfin server that an export needs."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlencode

from vidgenre.errors import InputError, SetupError
from vidgenre.remote.calls import Calls, ServerError, parsed

KEY_VARIABLE = "JELLYFIN_API_KEY"
PAGE = 500

Item = dict[str, Any]

# The server keeps these if they are left out, and else rebuilds them from less than it had.
_KEPT_IF_LEFT_OUT = ("People", "ArtistItems", "AlbumArtists")


class Jellyfin:
    """One server. An update states the whole item, so it can be sent twice."""

    def __init__(self, url: str) -> None:
        # People copy the address of the web client, which is below the server's.
        self.url = re.sub(r"/web(?:/.*)?$", "", url.strip()).rstrip("/")
        if not re.fullmatch(r"https?://[^\s/@?#]+(?:/[^\s?#]*)?", self.url, re.IGNORECASE):
            raise InputError(
                "--server takes an address such as http://localhost:8096, with no key in it."
            )
        key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[\w.~-]+", key, re.ASCII):
            raise SetupError(
                f"Set {KEY_VARIABLE} to a key from Jellyfin's Dashboard, under API Keys."
            )
        self._headers = {
            "Authorization": f'MediaBrowser Token="{key}"',
            "Accept": "application/json",
        }
        self._calls = Calls(self.url, "--server")
        self._refuses_trickplay = False

    def __enter__(self) -> Jellyfin:
        return self

    def __exit__(self, *_: object) -> None:
        self._calls.close()

    @cached_property
    def id(self) -> str:
        """What tells this server from others, whatever its address."""
        return str(self._get("/System/Info/Public", dict).get("Id") or self.url)

    def items(self) -> Iterator[Item]:
        """Yield every video and sound, with its path, genres and locks."""
        seen: set[str] = set()
        start = 0
        while True:
            page = self._get(
                "/Items",
                dict,
                recursive="true",
                mediaTypes=("Video", "Audio"),
                fields=("Path", "Genres", "Settings", "ProviderIds"),
                # What is added meanwhile then comes last, and moves nothing to another page.
                sortBy=("DateCreated", "SortName"),
                collapseBoxSetItems="false",
                enableImages="false",
                enableUserData="false",
                startIndex=start,
                limit=PAGE,
            )
            listed = page.get("Items") or []
            new = [item for item in listed if item["Id"] not in seen]
            seen.update(item["Id"] for item in new)
            yield from new
            start += len(listed)  # A server may give fewer than it is asked for.
            if not new or start >= (page.get("TotalRecordCount") or start + 1):
                return

    def item(self, item_id: str) -> Item:
        """Return all of an item, as the server's own editor fetches it. A listing has less."""
        item: Item = self._get(
            f"/Items/{quote(item_id, safe='')}", dict, userId=self._administrator
        )
        if item.get("Id") != item_id:
            raise ServerError("Jellyfin answered with something other than the item.")
        return item

    def update(self, item: Item) -> None:
        """Replace an item. The server empties most fields that are left out."""
        route = f"/Items/{quote(item['Id'], safe='')}"
        item = {name: value for name, value in item.items() if name not in _KEPT_IF_LEFT_OUT}
        if not (self._refuses_trickplay and item.get("Trickplay")):
            try:
                self._call("POST", route, item)
                return
            except ServerError as error:
                if error.status != 500 or not item.get("Trickplay"):
                    raise
        # Jellyfin 10.11 cannot read its own list of preview images back. No update changes that.
        self._call("POST", route, {name: item[name] for name in item if name != "Trickplay"})
        self._refuses_trickplay = True

    @cached_property
    def _administrator(self) -> str:
        """A key belongs to no user, but a single item is only ever shown to one."""
        policies = {user["Id"]: user.get("Policy") or {} for user in self._get("/Users", list)}
        if not policies:
            raise SetupError("Jellyfin has no user yet. Finish setting it up.")
        rights = ("IsAdministrator", "EnableAllFolders")
        return str(max(policies, key=lambda user: [bool(policies[user].get(r)) for r in rights]))

    def _get(self, route: str, kind: type, **query: Any) -> Any:
        data = self._call("GET", f"{route}?{urlencode(query, doseq=True)}".rstrip("?"))
        if not isinstance(answer := parsed(data), kind):
            raise ServerError(f"{self.url} does not answer as Jellyfin does. Check --server.")
        return answer

    def _call(self, method: str, route: str, body: Item | None = None) -> bytes:
        headers = self._headers | ({"Content-Type": "application/json"} if body else {})
        response = self._calls.send(method, route, headers, json.dumps(body) if body else None)
        status = response.status
        if status in (401, 403):
            raise ServerError(
                f"Jellyfin refuses the key (HTTP {status}). Set {KEY_VARIABLE} to one from its "
                "Dashboard, under API Keys.",
                status,
            )
        if status >= 300:
            problem = f"{self.url} answered {method} {route.partition('?')[0]} with HTTP {status}."
            raise ServerError(f"{problem} Check --server, and Jellyfin's log.", status)
        return response.data
