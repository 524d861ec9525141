"""The timelines of many files, one after the other, each on all the cores."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.extraction.item import failure, failure_from
from vidgenre.features import Features
from vidgenre.learn.threads import one_blas_thread
from vidgenre.media import Decoder
from vidgenre.model import Model
from vidgenre.networks import usable_cores
from vidgenre.networks.machine import parallel_calls
from vidgenre.records import Video
from vidgenre.results import SHORTEST_SEGMENT_S, Timeline
from vidgenre.store.feature_cache import Cache
from vidgenre.timelines import hearing
from vidgenre.timelines.recording import Recording, Resources, without_overlaps
from vidgenre.timelines.segmenting import segments_of
from vidgenre.timelines.windows import concatenated, embedded

log = logging.getLogger(__name__)

_UNTIMED = "nothing in it has times. Use `tag`, or give a video, a sound or timed subtitles."


def iter_timelines(
    videos: Sequence[Video],
    model: Model,
    options: Options,
    shortest_s: float = SHORTEST_SEGMENT_S,
    *,
    all_speech: bool = False,
) -> Iterator[Timeline]:
    """Yield each file's timeline, in order. What is wrong with one alone makes it `failed`.

    Args:
        all_speech: transcribe it all, for searching, and not only what can change the answer.
    """
    if not 0 <= shortest_s < math.inf:
        raise InputError(f"--shortest must be 0 seconds or more, not {shortest_s:g}.")
    if options.workers or options.scheduler:
        log.warning("Timelines are made on this machine's cores, and not on a cluster.")
    return _timelines(videos, model, options, shortest_s, all_speech)


def is_untimed(timeline: Timeline) -> bool:
    """Tell whether a file failed only because it has nothing that a timeline could follow."""
    return (timeline.error or "").endswith(_UNTIMED)


def _timelines(
    videos: Sequence[Video], model: Model, options: Options, shortest_s: float, all_speech: bool
) -> Iterator[Timeline]:
    with _resources(options) as resources:
        options.advance("Finding segments", 0, len(videos))
        for done, video in enumerate(videos, 1):
            try:
                found = _timeline(Recording(video, model, resources), model, shortest_s, all_speech)
            except Exception as error:
                found = Timeline(video.id, _path(video), "failed", failure_from(video, error).error)
            options.advance("Finding segments", done, len(videos))
            yield found


@contextmanager
def _resources(options: Options) -> Iterator[Resources]:
    threads = parallel_calls()
    pool = ThreadPoolExecutor(threads, thread_name_prefix="vidgenre")
    runtime = replace(options.runtime(), threads=max(1, usable_cores() // threads))
    try:
        with Decoder(options.time_limit_s) as decoder:
            yield Resources(Cache.of_videos(options.cache), decoder, runtime, pool, options)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@one_blas_thread()
def _timeline(recording: Recording, model: Model, shortest_s: float, all_speech: bool) -> Timeline:
    video, segments = recording.video, []
    if recording.duration_s:
        sample = hearing.sample(recording, recording.start_s, recording.end_s)
        recording.read_through(recording.unheard() if all_speech else sample)
        segments = segments_of(recording, model, shortest_s)
    elif any(recording.whole.values()):
        return Timeline(video.id, _path(video), "failed", failure(video, _UNTIMED).error)
    return Timeline(
        id=video.id,
        path=_path(video),
        status="partial" if recording.damage else "ok",
        error=" ".join(recording.damage) or None,
        title=recording.title,
        duration_s=round(recording.duration_s, 3),
        segments=tuple(segments),
        windows=_embeddings(recording),
    )


def _embeddings(recording: Recording) -> dict[str, Features]:
    found = {}
    for source in ("frames", "speech"):
        windows = (recording.found[one] for one in without_overlaps(recording.seen(source)))
        if parts := list(filter(None, map(embedded, windows))):
            found[source] = concatenated(parts)
    return found


def _path(video: Video) -> str | None:
    return str(video.path) if video.path else None
