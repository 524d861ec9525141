"""The whole files behind labelled parts, and how well their timelines agree with the labels."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from vidgenre.extraction import Options
from vidgenre.model import Model
from vidgenre.records import Example, Video
from vidgenre.results import Segment
from vidgenre.timelines.running import iter_timelines


def compared_files(
    examples: Iterable[Example], model: Model, options: Options
) -> Iterator[tuple[Sequence[Segment], Sequence[Segment]]]:
    """Yield each file's labelled parts with its timeline, from the first label to the last."""
    files: dict[object, list[Example]] = {}
    for example in examples:
        if example.video.is_part:
            files.setdefault(example.video.path or example.video.transcript, []).append(example)
    if not files:
        return
    spans = [_span([example.video for example in parts]) for parts in files.values()]
    for parts, found in zip(files.values(), iter_timelines(spans, model, options), strict=True):
        if found.segments:
            times = ((one.video.part, one.genres) for one in parts)
            end_s = found.segments[-1].end_s
            labelled = [Segment(a, min(b, end_s), genres) for (a, b), genres in times if a < end_s]
            yield labelled, found.segments


def _span(parts: Sequence[Video]) -> Video:
    """Return one part that covers them all. Text that describes only one of them is left out."""
    start_s, end_s = min(one.part[0] for one in parts), max(one.part[1] for one in parts)
    whole = replace(parts[0], title="", description="", tags=(), start_s=start_s)
    return replace(whole, end_s=None if math.isinf(end_s) else end_s)
