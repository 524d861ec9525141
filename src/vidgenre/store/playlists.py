"""HLS playlists. They are followed within their own folder or, on the web, their own server."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from vidgenre.errors import MediaError
from vidgenre.remote import Address, Location, State, UnreachableError, together
from vidgenre.store.files import as_text_file

SUFFIX = ".m3u8"
MAX_PLAYLIST_MB = 8
MAX_RENDITIONS = 200
_ENOUGH_LINES = 360
_MOST_BYTES = MAX_PLAYLIST_MB << 20
_KEPT_PLAYLISTS, _KEPT_BYTES = 4096, 128 << 10
_WHOLE_FILES = (".mp4", ".m4v", ".mov", ".vtt", ".webvtt")
_JOIN = "Join the video into one file."


@dataclass(frozen=True, slots=True)
class Piece:
    """A file, or `size` of its bytes from `start`."""

    path: Location
    start: int = 0
    size: int | None = None


@dataclass(frozen=True, slots=True)
class Segment:
    """The pieces that can be read by themselves when joined, and how long they play."""

    pieces: tuple[Piece, ...]
    duration_s: float


@dataclass(frozen=True, slots=True)
class Stream:
    """The segments of one rendition, and those of its sound if that is stored apart."""

    segments: tuple[Segment, ...]
    sound: Stream | None = None

    def pieces(self) -> Iterator[Piece]:
        """Yield what makes one media file when joined."""
        header: list[Piece] = []
        for segment in self.segments:
            *own, media = segment.pieces
            if own != header:
                yield from (header := own)
            yield media


def is_playlist(name: str) -> bool:
    """Whether a file's name is that of a playlist, which may or may not be one of HLS."""
    return name.lower().endswith(SUFFIX)


def named_files(playlist: Location) -> set[Location] | None:
    """Return a video's segments and renditions, or None if this is no playlist of one video.

    Raises:
        UnreachableError
    """
    if not (parsed := _parse_if_hls(playlist, playlist)):
        return None
    found = set(_files(parsed, playlist))
    for inner in [path for path in found if is_playlist(path.name)][:MAX_RENDITIONS]:
        if rendition := _parse_if_hls(inner, playlist):
            found.update(_files(rendition, playlist))
    return found - {playlist}


def fetch_ahead(playlists: Iterable[Address]) -> None:
    """Fetch listed playlists several at a time, for `named_files` to find."""

    def fetch(playlist: Address) -> None:
        with suppress(MediaError, OSError):
            _read(playlist)

    together(fetch, islice(playlists, _KEPT_PLAYLISTS // 2))


def read_stream(playlist: Location) -> Stream:
    """Return the smallest rendition that is large enough, of those that are there.

    Raises:
        MediaError: it is live, encrypted, elsewhere or not HLS.
    """
    parsed = _parse(playlist, playlist)
    if not parsed["playlists"]:
        return Stream(_segments(parsed, playlist))
    errors = []
    for variant in sorted(parsed["playlists"], key=_preference)[:MAX_RENDITIONS]:
        try:
            inner = _follow(variant["uri"], parsed, playlist)
            segments = _segments(_parse(inner, playlist), playlist)
            return Stream(segments, _sound(parsed, variant, inner, playlist))
        except UnreachableError:  # Another rendition would give another answer than usual.
            raise
        except MediaError as error:
            errors.append(error)
    raise errors[0]


def _parse_if_hls(path: Location, top: Location) -> dict[str, Any] | None:
    try:
        return _parse(path if path == top else _confined(path, top), top)
    except UnreachableError:
        raise
    except MediaError:
        return None


def _read(path: Location) -> tuple[bytes, Location]:
    """Return a playlist's text, and the place that its names are relative to."""
    if isinstance(path, Path):
        if not path.is_file():
            raise FileNotFoundError
        with path.open("rb") as file:
            return file.read(_MOST_BYTES + 1), path
    if path.is_s3 and path.state and path.state.tag and path.state.size <= _KEPT_BYTES:
        return _kept_text(path.url, path.state), path
    return path.read_page(_MOST_BYTES + 1)


@lru_cache(_KEPT_PLAYLISTS)
def _kept_text(url: str, state: State) -> bytes:
    return Address(url, state).read_bytes()


def _parse(path: Location, top: Location) -> dict[str, Any]:
    import m3u8

    name = path if isinstance(path, Path) else top
    try:
        data, base = _read(path)
        if len(data) > _MOST_BYTES:
            raise MediaError(f"{name}: this playlist is over {MAX_PLAYLIST_MB} MB. {_JOIN}")
        parsed: dict[str, Any] = m3u8.parse(as_text_file(data, "replace").read()) | {"base": base}
        is_hls = parsed["playlists"] or ("targetduration" in parsed and _has_segments(parsed, path))
    except FileNotFoundError:
        what = "there is no such file" if name == path else "a playlist that it names is missing"
        raise MediaError(f"{name}: {what}. Check the path.") from None
    except (OSError, ValueError, LookupError, TypeError, ArithmeticError) as error:
        cause = f" ({error})" if isinstance(path, Path) else ""  # It may quote a signed link.
        raise MediaError(f"{name}: this playlist cannot be read{cause}. {_JOIN}") from None
    if not is_hls:
        raise MediaError(
            f"{name}: this playlist is not that of one HLS video, and is not followed. "
            "Name the media files themselves."
        )
    return parsed


def _has_segments(parsed: dict[str, Any], playlist: Location) -> bool:
    """Tell a video's segments from subtitles, thumbnails and whole MP4 files."""
    parsed["segments"] = [segment for segment in parsed["segments"] if segment.get("uri")]
    if not parsed["segments"] or parsed["is_images_only"]:
        return False
    first = parsed["segments"][0]
    path = _place(first["uri"], parsed["base"], playlist)
    if "init_section" in first or path is None:
        return True
    if isinstance(path, Address):  # Listing a folder fetches no media.
        return path.suffix.lower() not in _WHOLE_FILES
    if not path.is_file():
        return True
    with path.open("rb") as file:
        head = file.read(16)
    return head[4:8] != b"ftyp" and b"WEBVTT" not in head


def _files(parsed: dict[str, Any], top: Location) -> Iterator[Location]:
    lists = ("playlists", "iframe_playlists", "media", "segments", "segment_map", "keys")
    uris = {entry.get("uri") for name in lists for entry in parsed[name] if entry}
    return filter(None, (_place(uri, parsed["base"], top) for uri in uris if uri))


def _place(uri: str, base: Location, top: Location) -> Location | None:
    """Return the file that an entry names, or None if `top` may not lead there."""
    if isinstance(base, Path):
        return _local(uri, base, Path(str(top)).parent)
    found, folder = base.follow(uri), top.parent.parts
    if found and found.is_s3 and (found.parts[: len(folder)] != folder or ".." in found.parts):
        return None
    return found


def _local(uri: str, playlist: Path, root: Path) -> Path | None:
    if "://" in uri or uri.startswith("//") or "\0" in unquote(uri):
        return None
    if not os.path.lexists(playlist.parent / uri):  # Some writers do not escape names.
        uri = unquote(uri.partition("?")[0])
    path = Path(os.path.normpath((playlist.parent / uri).absolute()))
    return path if path.is_relative_to(os.path.normpath(root.absolute())) else None


def _follow(uri: str, parsed: dict[str, Any], top: Location) -> Location:
    return _confined(_place(uri, parsed["base"], top), top)


def _confined(path: Location | None, top: Location) -> Location:
    if isinstance(path, Address):
        return path
    if isinstance(top, Address):
        where = "outside its folder" if top.is_s3 else "on another server"
        raise MediaError(
            f"{top}: this playlist names a file {where}, which is never followed. "
            "Give a playlist that lies with its segments."
        )
    if path is None or not Path(os.path.realpath(path)).is_relative_to(top.parent.resolve()):
        raise MediaError(
            f"{top}: this playlist names an address or a file outside its folder, which is never "
            "followed. Put the whole video in that folder, under relative names."
        )
    return path


def _segments(parsed: dict[str, Any], top: Location) -> tuple[Segment, ...]:
    if any(key and key.get("method", "NONE") != "NONE" for key in parsed["keys"]):
        raise MediaError(f"{top}: this HLS stream is encrypted. Use an unprotected copy.")
    if not (parsed["is_endlist"] or parsed["playlist_type"] == "vod"):
        raise MediaError(
            f"{top}: this HLS playlist has no end, so it is live or still being written. "
            "Wait until it is finished."
        )
    follow = lru_cache(2)(lambda uri: _follow(uri, parsed, top))  # Ranges share their file.
    segments, end = [], 0
    for entry in parsed["segments"]:
        own, duration_s = entry.get("init_section"), entry.get("duration", 0.0)
        if not (math.isfinite(duration_s) and duration_s >= 0):
            raise MediaError(f"{top}: this playlist has a duration that is not valid. {_JOIN}")
        header = [_piece(own, 0, follow(own.get("uri", "")), top)] if own else []
        last = _piece(entry, end, follow(entry["uri"]), top)
        segments.append(Segment((*header, last), duration_s))
        end = last.start + (last.size or 0)
    files = [segment.pieces[-1].path for segment in segments]
    if not files or (isinstance(top, Path) and not any(map(os.path.lexists, map(str, files)))):
        raise no_segments(top)
    return tuple(segments)


def no_segments(playlist: Location) -> MediaError:
    """Return the error for a playlist whose segments are not there."""
    return MediaError(
        f"{playlist}: this HLS playlist's segments are missing. Copy its whole folder."
    )


def _piece(entry: dict[str, Any], start: int, path: Location, top: Location) -> Piece:
    if not entry.get("byterange"):
        return Piece(path)
    size, _, offset = entry["byterange"].partition("@")
    if not (size + offset).isdecimal() or not size or len(size + offset) > 36:
        raise MediaError(f"{top}: this playlist has a byte range that is not valid. {_JOIN}")
    return Piece(path, int(offset or start), int(size))


def _preference(variant: dict[str, Any]) -> tuple[bool, float, float]:
    info = variant["stream_info"]
    sides = [int(side) for side in info.get("resolution", "").split("x") if side.isdecimal()]
    lines = min(sides, default=0)
    return lines < _ENOUGH_LINES, abs(lines - _ENOUGH_LINES), -info.get("bandwidth", 0)


def _sound(
    parsed: dict[str, Any], variant: dict[str, Any], inner: Location, top: Location
) -> Stream | None:
    """Return the programme's sound, unless that is with the pictures."""
    group = ("AUDIO", variant["stream_info"].get("audio"))
    tracks = [one for one in parsed["media"] if (one.get("type"), one.get("group_id")) == group]
    tracks.sort(
        key=lambda one: (
            "describes-video" in one.get("characteristics", ""),
            one.get("default") != "YES",
        )
    )
    if not tracks or not tracks[0].get("uri"):
        return None
    sound = _follow(tracks[0]["uri"], parsed, top)
    return None if sound == inner else Stream(_segments(_parse(sound, top), top))
