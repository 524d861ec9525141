"""HLS playlists on a disk. Only files in a playlist's own folder, or below it, are followed."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from vidgenre.errors import MediaError
from vidgenre.store.files import as_text_file

SUFFIX = ".m3u8"
MAX_PLAYLIST_MB = 8
MAX_RENDITIONS = 200
_ENOUGH_LINES = 360
_JOIN = "Join the video into one file."


@dataclass(frozen=True, slots=True)
class Piece:
    """A file, or `size` of its bytes from `start`."""

    path: Path
    start: int = 0
    size: int | None = None


@dataclass(frozen=True, slots=True)
class Stream:
    """The pieces that make one media file when joined, and the playlist of any separate sound."""

    pieces: tuple[Piece, ...]
    sound: Path | None = None


def is_playlist(name: str) -> bool:
    """Whether a file's name is that of a playlist, which may or may not be one of HLS."""
    return name.lower().endswith(SUFFIX)


def named_files(playlist: Path) -> set[Path] | None:
    """Return a video's segments and renditions, or None if this is no playlist of one video."""
    try:
        parsed = _parse(playlist)
    except MediaError:
        return None
    root = playlist.parent
    found = set(_files(parsed, playlist, root))
    for inner in [path for path in found if is_playlist(path.name)][:MAX_RENDITIONS]:
        with suppress(MediaError):
            found.update(_files(_parse(_confined(inner, playlist)), inner, root))
    return found - {playlist}


def read_stream(playlist: Path) -> Stream:
    """Return the smallest rendition that is large enough, of those that are on the disk.

    Raises:
        MediaError: it is live, encrypted, elsewhere or not HLS.
    """
    parsed = _parse(playlist)
    if not parsed["playlists"]:
        return Stream(_pieces(parsed, playlist, playlist))
    errors = []
    for variant in sorted(parsed["playlists"], key=_preference)[:MAX_RENDITIONS]:
        try:
            inner = _follow(variant["uri"], playlist, playlist)
            pieces = _pieces(_parse(inner), inner, playlist)
            return Stream(pieces, _sound(parsed, variant, inner, playlist))
        except MediaError as error:
            errors.append(error)
    raise errors[0]


def _parse(path: Path) -> dict[str, Any]:
    import m3u8

    try:
        if not path.is_file():
            raise MediaError(f"{path}: there is no such file. Check the path.")
        with path.open("rb") as file:
            data = file.read((MAX_PLAYLIST_MB << 20) + 1)
        if len(data) > MAX_PLAYLIST_MB << 20:
            raise MediaError(f"{path}: this playlist is over {MAX_PLAYLIST_MB} MB. {_JOIN}")
        parsed: dict[str, Any] = m3u8.parse(as_text_file(data, "replace").read())
        is_hls = parsed["playlists"] or ("targetduration" in parsed and _has_segments(parsed, path))
    except (OSError, ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise MediaError(f"{path}: this playlist cannot be read ({error}). {_JOIN}") from error
    if not is_hls:
        raise MediaError(
            f"{path}: this playlist is not that of one HLS video, and is not followed. "
            "Name the media files themselves."
        )
    return parsed


def _has_segments(parsed: dict[str, Any], playlist: Path) -> bool:
    """Tell a video's segments from subtitles, thumbnails and whole MP4 files."""
    parsed["segments"] = [segment for segment in parsed["segments"] if segment.get("uri")]
    if not parsed["segments"] or parsed["is_images_only"]:
        return False
    first = parsed["segments"][0]
    path = _local(first["uri"], playlist, playlist.parent)
    if "init_section" in first or path is None or not path.is_file():
        return True
    with path.open("rb") as file:
        head = file.read(16)
    return head[4:8] != b"ftyp" and b"WEBVTT" not in head


def _files(parsed: dict[str, Any], playlist: Path, root: Path) -> Iterator[Path]:
    lists = ("playlists", "iframe_playlists", "media", "segments", "segment_map", "keys")
    uris = {entry.get("uri") for name in lists for entry in parsed[name] if entry}
    return filter(None, (_local(uri, playlist, root) for uri in uris if uri))


def _local(uri: str, playlist: Path, root: Path) -> Path | None:
    """Return the file that an entry names, or None if it is an address or outside `root`."""
    if "://" in uri or uri.startswith("//") or "\0" in unquote(uri):
        return None
    if not os.path.lexists(playlist.parent / uri):  # Some writers do not escape names.
        uri = unquote(uri.partition("?")[0])
    path = Path(os.path.normpath((playlist.parent / uri).absolute()))
    return path if path.is_relative_to(os.path.normpath(root.absolute())) else None


def _follow(uri: str, playlist: Path, top: Path) -> Path:
    return _confined(_local(uri, playlist, top.parent), top)


def _confined(path: Path | None, top: Path) -> Path:
    if path is None or not Path(os.path.realpath(path)).is_relative_to(top.parent.resolve()):
        raise MediaError(
            f"{top}: this playlist names an address or a file outside its folder, which is never "
            "followed. Put the whole video in that folder, under relative names."
        )
    return path


def _pieces(parsed: dict[str, Any], playlist: Path, top: Path) -> tuple[Piece, ...]:
    if any(key and key.get("method", "NONE") != "NONE" for key in parsed["keys"]):
        raise MediaError(f"{top}: this HLS stream is encrypted. Use an unprotected copy.")
    if not (parsed["is_endlist"] or parsed["playlist_type"] == "vod"):
        raise MediaError(
            f"{top}: this HLS playlist has no end, so it is live or still being written. "
            "Wait until it is finished."
        )
    pieces: list[Piece] = []
    header, end = None, 0
    for segment in parsed["segments"]:
        if (own := segment.get("init_section")) and own != header:
            header = own
            pieces.append(_piece(own, 0, playlist, top))
        pieces.append(last := _piece(segment, end, playlist, top))
        end = last.start + (last.size or 0)
    if not pieces or not any(os.path.lexists(piece.path) for piece in pieces):
        raise MediaError(f"{top}: this HLS playlist's segments are missing. Copy its whole folder.")
    return tuple(pieces)


def _piece(entry: dict[str, Any], start: int, playlist: Path, top: Path) -> Piece:
    path = _follow(entry.get("uri", ""), playlist, top)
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


def _sound(parsed: dict[str, Any], variant: dict[str, Any], inner: Path, top: Path) -> Path | None:
    """Return the playlist of the programme's sound, unless that is with the pictures."""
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
    sound = _follow(tracks[0]["uri"], top, top)
    return None if sound == inner else sound
