"""Programmes whose genre changes at known times, joined from labelled clips with FFmpeg.

An item is several clips of one genre, so most cuts are not changes of genre. The sets whose names
start with `tuning` served to choose the timeline's constants. Of the others, only `ordered` shares
their genres, and only `doubt_power` was chosen with the help of one, `long`.
A set with `-chatter` has the same pictures as the one without, under talk from unrelated clips.
"""

from __future__ import annotations

import csv
import random
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av

from vidgenre import Example, Video
from vidgenre.records import Cue, timestamp

TUNING = (
    *("vehicles/autos", "cooking", "music", "news/events/politics"),
    *("animals/pets", "science/technology", "animation"),
)
VAGUE = (*TUNING[:4], "howto", "education", "advertisement", "documentary")
HELD_OUT = ("sports/actions", "food/drink", "gaming", "beauty/fashion", "travel", "movie/comedy")
CHATTER = ("kids/family", "people", "tv shows")
_RATE = 3  # frames a second, as MSR-VTT's clips have


@dataclass(frozen=True)
class Kind:
    """A set of programmes.

    Attributes:
        items_s: each item lasts at least one of these, drawn at random.
        studio: the picture throughout is one frame of a clip of this genre.
        heard: the clips have their own sound, and no subtitles.
        ordered: the share of the items whose genre follows a fixed order, as in a schedule.
    """

    genres: tuple[str, ...]
    items_s: tuple[int, ...]
    programmes: int
    items: int = 6
    studio: str = ""
    heard: bool = False
    ordered: float = 0


KINDS = {
    "tuning": Kind(TUNING, (45,), 7),
    "tuning-mixed": Kind(TUNING, (20, 20, 45, 120), 4),
    "tuning-long": Kind(TUNING, (45, 45, 60, 90), 14),
    "tuning-vague": Kind(VAGUE, (45, 45, 60, 90), 10),
    "tuning-short": Kind(TUNING, (20,), 12),
    "tuning-studio": Kind(TUNING, (60,), 4, studio="news/events/politics"),
    "long": Kind(HELD_OUT, (45, 45, 60, 90), 7),
    "short": Kind(HELD_OUT, (20,), 4),
    "studio": Kind(HELD_OUT, (45, 90), 4, studio="movie/comedy"),
    "ordered": Kind(VAGUE, (30, 45), 20, ordered=0.8),
    "tuning-sound": Kind((), (30,), 3, items=5, heard=True),
}
SETS = (*KINDS, "tuning-chatter", "tuning-long-chatter", "tuning-vague-chatter", "long-chatter")


@dataclass(frozen=True)
class Clip:
    path: Path
    text: str = ""

    @property
    def seconds(self) -> int:
        with av.open(self.path) as file:
            return file.duration // av.time_base


def write_programmes(name: str, data: Path, folder: Path) -> list[Example]:
    """Return a set's items as labelled parts. Programmes that the folder lacks are written."""
    shown = name.removesuffix("-chatter")
    kind, draw, parts = KINDS[shown], random.Random(shown), []
    clips = _with_sound(data) if kind.heard else _transcribed(data, kind.genres, bool(kind.studio))
    talk = [clip for own in _transcribed(data, CHATTER, True).values() for clip in own]
    chatter = _dealt(talk, random.Random(name))
    # A clip comes again only when all those of its genre have been used.
    decks = {genre: _dealt(own, draw) for genre, own in clips.items()}
    for number in range(kind.programmes):
        path, chosen, now_s = folder / f"{shown}-{number}.mkv", [], 0
        subtitles = None if kind.heard else folder / f"{name}-{number}.vtt"
        for genre in _running_order(sorted(clips), kind, draw):
            start_s, least_s, own = now_s, draw.choice(kind.items_s), []
            while now_s - start_s < least_s and len(own) < len(clips[genre]):
                own.append(next(decks[genre]))
                now_s += own[-1].seconds
            times = {"start_s": start_s, "end_s": now_s}
            video = Video(f"{path.stem} {start_s}", path, transcript=subtitles, **times)
            parts.append(Example(video, (genre,)))
            chosen += own
        still = next(decks[kind.studio]) if kind.studio else None
        if not path.exists():
            _join(chosen, path, still, kind.heard)
        if name != shown:
            chosen = [Clip(clip.path, next(chatter).text) for clip in chosen]
        if subtitles:
            write_subtitles(subtitles, list(_cues(chosen)))
    return parts


def write_subtitles(path: Path, cues: Sequence[Cue]) -> None:
    blocks = (f"{timestamp(cue.start_s)} --> {timestamp(cue.end_s)}\n{cue.text}\n" for cue in cues)
    path.write_text("\n".join(["WEBVTT\n", *blocks]), "utf-8")


def _running_order(genres: Sequence[str], kind: Kind, draw: random.Random) -> list[str]:
    left = draw.sample(genres, len(genres) if kind.ordered else kind.items)
    order = [left.pop(0)]
    while len(order) < kind.items:
        usual = genres[(genres.index(order[-1]) + 1) % len(genres)]
        is_usual = kind.ordered and usual in left and draw.random() < kind.ordered
        order.append(left.pop(left.index(usual) if is_usual else 0))
    return order


def _rows(manifest: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(manifest.read_text("utf-8").splitlines()))


def _transcribed(data: Path, genres: Sequence[str], spoken_only: bool) -> dict[str, list[Clip]]:
    folder, clips = data / "msrvtt", {genre: [] for genre in genres}
    for row in _rows(folder / "with-speech.csv"):
        if row["genre"] in clips and (row["transcript"] or not spoken_only):
            text = (folder / row["transcript"]).read_text("utf-8") if row["transcript"] else ""
            clips[row["genre"]].append(Clip(folder / row["video"], text))
    return clips


def _with_sound(data: Path) -> dict[str, list[Clip]]:
    folder, games = data / "clips" / "speech", _rows(data / "games" / "manifest.csv")
    clips = {"gaming": [Clip(data / "games" / row["video"]) for row in games]}
    for row in _rows(next(folder.glob("*.csv"))):
        clips.setdefault(row["genre"], []).append(Clip(folder / row["video"]))
    return clips


def _dealt(clips: Sequence[Clip], draw: random.Random) -> Iterator[Clip]:
    while True:
        yield from draw.sample(clips, len(clips))


def _cues(clips: Sequence[Clip]) -> Iterator[Cue]:
    """Spread each clip's sentences over it. None starts on a cut, which would give that away."""
    start_s = 0
    for clip in clips:
        sentences = re.split(r"(?<=[.?!])\s+", clip.text.strip()) if clip.text.strip() else []
        now_s, pace = start_s + 0.5, (clip.seconds - 1) / max(sum(map(len, sentences)), 1)
        for sentence in sentences:
            yield Cue(sentence, now_s, now_s := now_s + pace * len(sentence))
        start_s += clip.seconds


def _join(clips: Sequence[Clip], path: Path, still: Clip | None, heard: bool) -> None:
    shown = [(clip, clip.seconds, "null") for clip in clips]
    if still:
        shown = [(still, sum(clip.seconds for clip in clips), "trim=start=2:duration=0.3")]
    command, graph, joined = ["ffmpeg", "-nostdin", "-v", "error"], "", ""
    for place, (clip, seconds, chosen) in enumerate(shown):
        command += ["-threads", "1", "-i", str(clip.path)]
        graph += (
            f"[{place}:v]{chosen},setpts=PTS-STARTPTS,fps={_RATE},scale=298:224,setsar=1,"
            f"tpad=stop=-1:stop_mode=clone,trim=duration={seconds}[v{place}];"
        )
        graph += f"[{place}:a]aresample=16000,apad,atrim=0:{seconds}[a{place}];" * heard
        joined += f"[v{place}]" + f"[a{place}]" * heard
    graph += f"{joined}concat=n={len(shown)}:a={heard:d}"
    encoding = f"-r {_RATE} -preset ultrafast -g {4 * _RATE} -ac 1 -c:a flac -map_metadata -1"
    subprocess.run([*command, "-filter_complex", graph, *encoding.split(), path], check=True)
