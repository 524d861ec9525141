"""The page of timelines: each file as a coloured strip, with a picture for each segment."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from vidgenre.errors import MediaError
from vidgenre.extraction import Options
from vidgenre.media import Decoder
from vidgenre.media.stretch import StretchPlan
from vidgenre.records import FramePlan
from vidgenre.report.page import write_page
from vidgenre.report.thumbnails import data_url
from vidgenre.results import Timeline

log = logging.getLogger(__name__)

_PICTURE = FramePlan(1, 256)
# Past so many, only the longest segments get a picture: the file stays portable.
_MOST_PICTURES = 3000


def write_timeline_report(path: Path, timelines: Sequence[Timeline], options: Options) -> None:
    """Write a page of the timelines, whole or not at all."""
    judged = [one for one in timelines if one.status != "failed"]
    seconds: Counter[str] = Counter()
    for segment in (segment for one in judged for segment in one.segments if segment.genres):
        seconds[segment.genres[0]] += round(segment.end_s - segment.start_s)
    lengths_s = sorted(s.end_s - s.start_s for one in judged if one.path for s in one.segments)
    least_s = lengths_s[-_MOST_PICTURES] if len(lengths_s) > _MOST_PICTURES else 0.0
    pictures = []
    with Decoder(options.time_limit_s) as decoder:
        for one in judged:
            pictures.append(_pictures(one, least_s, decoder))
            options.advance("Making thumbnails", len(pictures), len(judged))
    write_page(
        path,
        "timeline",
        files=list(zip(judged, pictures, strict=True)),
        segments=sum(len(one.segments) for one in judged),
        seconds=seconds.most_common(),
        ranks={genre: rank for rank, (genre, _) in enumerate(seconds.most_common())},
        failed=[one for one in timelines if one.status == "failed"],
    )


def _pictures(timeline: Timeline, least_s: float, decoder: Decoder) -> dict[int, str]:
    """Return the frame in the middle of each segment, as a data URL, by the segment's place."""
    found = {}
    try:
        if timeline.path and decoder.outline(path := Path(timeline.path), False).has_picture:
            for place, one in enumerate(timeline.segments):
                if one.end_s - one.start_s >= least_s:
                    time_s = (one.start_s + one.end_s) / 2
                    plan = StretchPlan(time_s, time_s + 0.01, (time_s,), (_PICTURE,))
                    for frame in decoder.stretch(path, plan).frames.values():
                        found[place] = data_url(frame)
    except MediaError as error:
        log.warning("No thumbnail: %s", error)
    return found
