"""The record of what an export did."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Action = Literal["create", "update", "delete", "unchanged", "locked", "skipped", "failed"]

FAILURES_IN_A_ROW = 5
"""After so many, a server's other items are `NOT_TRIED`."""
NOT_TRIED = "not tried, as the server keeps failing"


@dataclass(frozen=True, slots=True)
class Change:
    """What happened to one sidecar or one item on a server, or would have without `write`.

    Attributes:
        video: the video that it describes.
        sidecar: None on a server, and if the video was passed over before one was chosen.
        action: `locked`, `skipped` and `failed` leave it alone, and `note` says why.
        added, removed: the genres that appear and disappear, as they are spelled there.
        record: the id of the PBCore record, in whose case `sidecar` is the whole file.
        title: that of a video on a PeerTube, in whose case `video` is only its uuid.
    """

    video: Path
    sidecar: Path | None
    action: Action
    added: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    note: str = ""
    record: str = ""
    title: str = ""
