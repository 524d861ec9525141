"""Giving genres along the length of each file."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Unpack

from vidgenre import timelines
from vidgenre.api.arguments import Inputs, Keywords, find_videos, split_keywords
from vidgenre.results import SHORTEST_SEGMENT_S, Results, Timeline


def timeline(
    inputs: Inputs, *, shortest_s: float = SHORTEST_SEGMENT_S, **keywords: Unpack[Keywords]
) -> Results[Timeline]:
    """Return each file's segments, in input order. An unreadable one has the status `failed`.

    Args:
        inputs: videos, sounds, timed transcripts, folders, manifests, DataFrames or `Video`
            records.
        shortest_s: no segment is shorter, unless its whole file is.
        keywords: as for `tag`.

    Raises:
        VidgenreError: the call itself is wrong, or this machine lacks something.
    """
    return Results(iter_timelines(inputs, shortest_s=shortest_s, **keywords))


def iter_timelines(
    inputs: Inputs, *, shortest_s: float = SHORTEST_SEGMENT_S, **keywords: Unpack[Keywords]
) -> Iterator[Timeline]:
    """Do as `timeline` does, but yield each record once it is ready."""
    spec, options = split_keywords(keywords, inputs)
    videos = find_videos(inputs, spec.columns)
    return timelines.iter_timelines(videos, spec.resolve(options, videos), options, shortest_s)
