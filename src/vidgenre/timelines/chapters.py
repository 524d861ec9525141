"""Segments in the formats that players read. A genre's name stays text in each."""

from __future__ import annotations

import html
import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs import genre_key
from vidgenre.records import Genre, timestamp
from vidgenre.results import Reason, Segment

# Kodi skips a commercial break once, and lets the viewer go back into it.
COMMERCIAL_BREAK = 3
_NO_GENRE = Segment(0, 0).label
# Kodi looks for subtitles in these, as well as beside the video.
_SUBTITLE_FOLDERS = ("sub", "subs", "subtitle", "subtitles", "vobsub", "vobsubs")


def webvtt(segments: Iterable[Segment]) -> str:
    """Return WebVTT chapters, as a `<track kind="chapters">` reads them."""
    cues = (
        f"\n{number}\n{timestamp(one.start_s)} --> {timestamp(one.end_s)}\n"
        f"{html.escape(_one_line(_title(one)), quote=False)}\n"
        for number, one in enumerate(segments, 1)
    )
    return "WEBVTT\nKind: chapters\n" + "".join(cues)


def passes_for_subtitles(place: Path, video: Path) -> bool:
    """Tell whether Jellyfin or Kodi would show a WebVTT file at `place` as a video's subtitles."""
    folder = place.parent.resolve()
    near = (folder, folder.parent) if folder.name.lower() in _SUBTITLE_FOLDERS else (folder,)
    return (
        place.suffix.lower() == ".vtt"
        and place.name.lower().startswith(video.stem.lower())
        and video.parent.resolve() in near
    )


def ffmetadata(segments: Iterable[Segment]) -> str:
    """Return FFmpeg's metadata file, with a chapter for each segment."""
    chapters = (
        "\n[CHAPTER]\nTIMEBASE=1/1000\n"
        f"START={round(one.start_s * 1000)}\nEND={round(one.end_s * 1000)}\n"
        f"title={_for_ffmpeg(_title(one))}\n"
        for one in segments
    )
    return ";FFMETADATA1\n" + "".join(chapters)


def skipped_labels(genres: Sequence[Genre], names: Iterable[str]) -> set[str]:
    """Return the genres that some typed names stand for, with their descendants."""
    known = {genre_key(name): name for name in (_NO_GENRE, *(genre.name for genre in genres))}
    found = set()
    for typed in names:
        for name in [typed] if genre_key(typed) in known else typed.split(","):
            if genre_key(name) not in known:
                listed = ", ".join(list(known.values())[:40])
                raise InputError(
                    f"--skip: {name!r} is not one of the genres. Choose from: {listed}"
                )
            found.add(known[genre_key(name)])
    while children := {genre.name for genre in genres if genre.parent in found} - found:
        found |= children
    return found


def edl(segments: Iterable[Segment], skipped: Collection[str]) -> str:
    """Return an edit decision list, as comskip writes and Kodi reads it, that skips some genres.

    A player skips without asking, so only accepted segments are listed.
    """
    spans: list[list[float]] = []
    for one in segments:
        if one.decision != "accept" or not any(name in skipped for name in _genres(one)):
            continue
        if not spans or spans[-1][1] != one.start_s:
            spans.append([one.start_s, one.end_s])
        spans[-1][1] = one.end_s
    return "".join(f"{start_s:.2f}\t{end_s:.2f}\t{COMMERCIAL_BREAK}\n" for start_s, end_s in spans)


def _genres(segment: Segment) -> Sequence[str]:
    """A player shows no doubt, so what fits no genre must not pass there for the nearest one."""
    return segment.genres if segment.genres and segment.reason != Reason.NO_FIT else [_NO_GENRE]


def _title(segment: Segment) -> str:
    return " | ".join(_genres(segment))


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", " ").split())


def _for_ffmpeg(text: str) -> str:
    escaped = re.sub(r"[=;#\\]", r"\\\g<0>", _one_line(text))
    # FFmpeg takes any backslash at the end of a line, even an escaped one, to join the next line.
    return escaped + " " * escaped.endswith("\\")
