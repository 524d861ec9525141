"""Asking servers what state the remote files of some videos are in."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from vidgenre.records import Video
from vidgenre.remote import Address, look_up_all


def addresses_of(video: Video) -> Iterator[Address]:
    files = video.path, video.transcript, *video.metadata
    return (file for file in files if isinstance(file, Address))


def looked_up(videos: Sequence[Video]) -> list[Video]:
    """Return the videos with a state on each of their addresses."""
    found: dict[Any, Any] = look_up_all(one for video in videos for one in addresses_of(video))

    def with_states(video: Video) -> Video:
        path, transcript = (found.get(one, one) for one in (video.path, video.transcript))
        metadata = tuple(found.get(one, one) for one in video.metadata)
        return replace(video, path=path, transcript=transcript, metadata=metadata)

    return [with_states(one) if any(addresses_of(one)) else one for one in videos]
