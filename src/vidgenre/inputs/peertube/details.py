"""What a listing lacks of a video: its whole text, its file and its captions.

Asking takes two calls a video, so the answers are kept until the listing shows a change.
"""

from __future__ import annotations

import json
import time
from collections.abc import Container
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any
from urllib.parse import urljoin

import platformdirs

from vidgenre.inputs.peertube.site import Listed, Site
from vidgenre.remote import Address, State
from vidgenre.remote.peertube import Json
from vidgenre.store.files import digest, write_whole

_PUBLIC, _UNLISTED = 1, 2
# The built-in recipes read frames of at most this height.
_LEAST_HEIGHT = 240
_CAPTIONS_DUE_S = 24 * 3600


@dataclass(frozen=True, slots=True)
class Details:
    """
    Attributes:
        good_until_s: a later date of change, by the server's clock, outdates these.
        asked_s: when they were fetched, by our clock.
        media, captions: addresses, or "".
        states: by address, what its server said of each.
    """

    good_until_s: float
    asked_s: float
    title: str
    summary: str
    description: str
    tags: list[str]
    is_private: bool
    media: str
    captions: str
    states: dict[str, list[Any]]

    def are_current(self, video: Listed) -> bool:
        # New captions change no date, and automatic ones come hours after the upload.
        due_s = video.created_s + _CAPTIONS_DUE_S
        may_have_captions = not self.captions and self.asked_s < due_s < time.time()
        is_same = (self.title, self.summary) == (video.title, video.summary)
        return is_same and video.updated_s <= self.good_until_s and not may_have_captions

    def address(self, url: str, site: Site) -> Address | None:
        """Return one of the files. Only a private one on the server itself gets the token."""
        if not url:
            return None
        file = Address(url, State(*self.states[url]) if url in self.states else None)
        if self.is_private and file.origin == site.origin:
            file.renew = lambda: Address(url, file.state, site.server.authorization())
        return file


def fetch(site: Site, uuid: str) -> Details | None:
    """Ask for a video's details; None if its files are still being made."""
    from vidgenre.remote.web import may_follow

    with site.reading_replies():
        video = site.server.get(f"/videos/{uuid}")
        if (listed := Listed.of(video)).is_busy:
            return None
        captions = _best_captions(video, site.server.get(f"/videos/{uuid}/captions")["data"])
        links = (link and urljoin(site.origin, link) for link in (_best_file(video), captions))
        media, captions = (url if may_follow(url) else "" for url in links)
        details = Details(
            *(listed.updated_s, time.time(), listed.title, listed.summary),
            str(video.get("description") or ""),
            list(map(str, video.get("tags") or ())),
            video["privacy"]["id"] not in (_PUBLIC, _UNLISTED),
            media,
            captions,
            {},
        )
    for url in (media, captions):
        file = details.address(url, site)
        state = file and file.looked_up().state
        if state and state.size >= 0 and not state.problem:
            details.states[url] = list(state)
    return details


def _best_file(video: Json) -> str:
    """Return the smallest plain file that is large enough, which browsers also play; else HLS."""
    files = {one["resolution"]["id"]: one["fileUrl"] for one in video.get("files") or ()}
    playlists = [one["playlistUrl"] for one in video.get("streamingPlaylists") or ()]
    if enough := [height for height in files if height >= _LEAST_HEIGHT]:
        return str(files[min(enough)])
    return str(playlists[0] if playlists else files[max(files)] if files else "")


def _best_captions(video: Json, captions: list[Json]) -> str:
    """Prefer the language that is spoken, and then a person's captions to automatic ones."""
    spoken = (video.get("language") or {}).get("id")
    best = min(
        captions,
        key=lambda one: (one["language"]["id"] != spoken, bool(one.get("automaticallyGenerated"))),
        default={},
    )
    return str(best.get("fileUrl") or best.get("captionPath") or "")


class KeptDetails:
    """A site's details in the user's state folder. Losing them costs only the calls."""

    def __init__(self, site: Site) -> None:
        self._folder = platformdirs.user_state_path("vidgenre") / "sites-1" / digest(site.url)

    def read(self, uuid: str) -> Details | None:
        with suppress(OSError, ValueError, TypeError):
            return Details(**json.loads((self._folder / uuid).read_bytes()))
        return None

    def write(self, uuid: str, details: Details) -> None:
        with suppress(OSError):
            self._folder.mkdir(0o700, parents=True, exist_ok=True)
            write_whole(self._folder / uuid, json.dumps(asdict(details)).encode(), durable=False)

    def outlast_write(self, checked: Listed, written_s: float) -> None:
        """Our own write changes a video's date, to within the second of the reply."""
        if (details := self.read(checked.uuid)) and details.are_current(checked):
            self.write(checked.uuid, replace(details, good_until_s=written_s + 1))

    def keep_only(self, uuids: Container[str]) -> None:
        with suppress(OSError):
            for file in self._folder.iterdir():
                if file.name not in uuids:
                    file.unlink()
