"""Which part of a PeerTube an address means, and its categories and videos."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import quote

from vidgenre.errors import InputError
from vidgenre.inputs.kinds import is_file_name
from vidgenre.records import Genre
from vidgenre.remote import Address, is_address, locate
from vidgenre.remote.calls import ServerError
from vidgenre.remote.peertube import Json, PeerTube, connect

SCHEME = "PeerTube"
PAGE = 100
"""The most videos that the server gives at once."""

_OVERLAP, _MOST_STEPS_BACK = 10, 20
_HOME = re.compile(r"home|videos(/(local|browse|overview|trending|recently-added))?")
_OWNER = re.compile(r"(c|video-channels|a|accounts)/([^/]+)(/(videos|video-[a-z]+|about|home))?")
# Only moderators may ask for these: videos that are not yet published, and all five privacies.
_EVERYTHING = {"include": 1, "privacyOneOf": (1, 2, 3, 4, 5)}
# Being transcoded, imported, moved to object storage, edited, or moved back.
_BUSY_STATES = (2, 3, 6, 9, 10)


@dataclass(frozen=True, slots=True)
class Listed:
    """What a listing says of a video.

    Attributes:
        category: its id; "" if it has none.
        summary: the start of the description.
        is_busy: its files are still being made. Most listings do not tell.
        is_editable: the login may change it.
    """

    uuid: str
    title: str
    summary: str
    category: str
    updated_s: float
    created_s: float
    channel: str
    account: str
    is_live: bool
    is_busy: bool
    is_editable: bool

    @classmethod
    def of(cls, video: Json, is_editable: bool = True) -> Listed:
        if not re.fullmatch(r"[0-9a-f-]{36}", video["uuid"]):  # It becomes part of paths.
            raise ValueError(video["uuid"])
        return cls(
            video["uuid"],
            str(video["name"]),
            str(video.get("truncatedDescription") or ""),
            str((video.get("category") or {}).get("id") or ""),
            datetime.fromisoformat(video["updatedAt"]).timestamp(),
            datetime.fromisoformat(video["createdAt"]).timestamp(),
            str(video["channel"]["name"]),
            str(video["account"]["name"]),
            bool(video.get("isLive")),
            (video.get("state") or {}).get("id") in _BUSY_STATES,
            is_editable,
        )


@dataclass(frozen=True)
class Site:
    """A server's own videos; or those of one `channel` or one `account`."""

    origin: str
    channel: str = ""
    account: str = ""

    @property
    def url(self) -> str:
        """Its address, spelled one way."""
        owner = f"/c/{self.channel}" if self.channel else self.account and f"/a/{self.account}"
        return self.origin + quote(owner, "/@:")

    @property
    def server(self) -> PeerTube:
        return connect(self.origin)

    @contextmanager
    def reading_replies(self) -> Iterator[None]:
        """Report a reply that lacks PeerTube's fields."""
        try:
            yield
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise self.server.unlike_peertube() from error

    def categories(self) -> list[Genre]:
        """Return the server's categories, which plugins may have added to."""
        try:
            names = self.server.get("/videos/categories")
        except ServerError as error:
            raise (self.server.unlike_peertube() if error.status == 404 else error) from None
        with self.reading_replies():
            return as_genres({str(int(id)): name.strip() for id, name in names.items()})

    def videos(self) -> list[Listed]:
        """Return all the videos that the login may see, oldest first; or raise, but never some."""
        server = self.server
        route = f"/video-channels/{quote(self.channel)}" if self.channel else ""
        route = f"/accounts/{quote(self.account)}" if self.account else route
        more = _EVERYTHING if server.is_moderator else {}
        try:
            found = self._all(f"{route}/videos", server.is_moderator, isLocal="true", **more)
        except ServerError as error:
            if error.status == 404 and route:
                raise InputError(f"{self.url} does not exist. Check the name.") from error
            raise
        if server.has_login and not server.is_moderator:
            own = self._all("/users/me/videos", True, includeCollaborations="true")
            found |= {
                uuid: one
                for uuid, one in own.items()
                if self.channel in ("", one.channel) and self.account in ("", one.account)
            }
        return sorted(found.values(), key=lambda one: (one.created_s, one.uuid))

    def _all(self, route: str, is_editable: bool, **query: Any) -> dict[str, Listed]:
        # Sensitive videos are asked for by name, or the account's taste could hide them.
        with self.reading_replies():
            return {
                video["uuid"]: Listed.of(video, is_editable)
                for nsfw in ("false", "true")
                for video in self._pages(route, query | {"nsfw": nsfw})
            }

    def _pages(self, route: str, query: Json) -> Iterator[Json]:
        """Pages overlap, since a deletion moves later videos up to a page that was read."""
        seen: set[str] = set()
        start = steps_back = 0
        while True:
            page = self.server.get(route, **query, sort="-createdAt", start=start, count=PAGE)
            videos, total = page["data"], page["total"]
            uuids = {video["uuid"] for video in videos}
            if (start and seen.isdisjoint(uuids)) or len(videos) < min(total, 2):
                if (steps_back := steps_back + 1) > _MOST_STEPS_BACK:
                    raise ServerError(f"{self.url} gives no whole list of videos. Try it later.")
                start = max(0, start - PAGE + _OVERLAP)
                continue
            yield from videos
            seen |= uuids
            if start + len(videos) >= total:
                return
            start += len(videos) - min(_OVERLAP, len(videos) // 2)


def as_genres(names: Mapping[str, str]) -> list[Genre]:
    """Return categories, given their names by their ids."""
    return [Genre(name, id=id, scheme=SCHEME) for id, name in names.items()]


def site_of(given: object) -> Site | None:
    """Return the site that an INPUT names, as people copy its pages' addresses. Asks no server."""
    if not (isinstance(given, str | Address) and is_address(given)):
        return None
    address = locate(given)
    if not isinstance(address, Address) or address.is_s3 or is_file_name(address.name):
        return None
    path = "/".join(address.parts[1:])
    if _HOME.fullmatch(path) or not (path or "?" in address.url):
        return Site(address.origin)
    if not (owner := _OWNER.fullmatch(path)):
        return None
    name = owner[2].removesuffix("@" + address.origin.partition("://")[2])
    is_account = owner[1].startswith("a")
    return Site(address.origin, account=name) if is_account else Site(address.origin, name)
