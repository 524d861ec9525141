"""What names mean: which genres are the same, and which file names hold words."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from vidgenre.inputs.kinds import KNOWN, suffix_of
from vidgenre.inputs.text import tidy
from vidgenre.inputs.video_ids import is_video_id
from vidgenre.remote import Location, locate
from vidgenre.store.playlists import is_playlist

_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_BRACKETED_ID = re.compile(r"\[(?:[\w-]{11}|[\w-]*\d[\w-]*)\]", re.ASCII)
_YOUTUBE_ID = re.compile(r"(?:^|[-_ ])([\w-]{10}[AEIMQUYcgkosw048])$", re.ASCII)
# What follows a rip's source or codec is the rest of its technical data, and its maker's name.
_RELEASE = re.compile(
    r"(?<![^\W_])(?:\d{3,4}[pi]\d{0,3}|\d{3,4}x\d{3,4}|[xh]\.?26[45]|hevc|xvid|divx|blu-?ray"
    r"|(?:bd|br|dvd|hd|web)-?rip|web-?dl|hdtv|aac(?:\d\.\d)?|e?ac3|dts|\d+(?:fps|kbps|bit)"
    r"|[248]k|u?hd|fhd|hdr)(?![^\W_])(?:-(?-i:[A-Z0-9]{2,})$)?",
    re.IGNORECASE,
)
_SAYABLE = re.compile(r"(?![a-z]*(?:[^aeiouy]{5}|q[^u]))(?=[a-z]*[aeiouy])[a-z]+")
_WORD_BREAK = re.compile(r"[\s_.+()\[\]{}]+|(?<=\s)-+(?=\s)")
_WORDS_OF_DEVICES = """
    am at audio avseq capture chapter cam camera cimg clip copy dcim default disc dji download
    draft dsc dscf dscn edit edited export file film final footage frame from fullsizerender gopr
    gopro image img imgp input item master media mov movie mvi new of original out output part
    photo pic pict picture pm project ptt pxl raw rec record recorded recording render rpreplay
    sample scene screen screencast screenrecording screenshot sec segment seq sequence shot sound
    take tape temp test timeline title tmp track trim unknown unnamed untitled upload version vid
    video videoplayback vlc voice vts whatsapp win zoom aud gmt
"""
_OF_PACKAGERS = re.compile(
    r"^(?:(?:prog|index|playlist|chunklist|manifest|stream|main|hls|vod|variant|master)[-_\d]*)+(?=\.)",
    re.IGNORECASE,
)
_FILLERS = frozenset(_WORDS_OF_DEVICES.split()) | {suffix[1:] for suffix in KNOWN} | {"vdr"}


def genre_key(name: str) -> str:
    """Return what is equal for genres that differ only in case, spacing or Unicode form."""
    return "".join(unicodedata.normalize("NFKC", tidy(name)).casefold().split()).replace("’", "'")


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each name to its genre's most frequent spelling, or the first of those."""
    counts = Counter(names)
    usual: dict[str, str] = {}
    for name, _ in counts.most_common():
        usual.setdefault(genre_key(name), name)
    return {name: usual[genre_key(name)] for name in counts}


def title_from_name(path: Location | str) -> str:
    """Return the words of a file's own name, or "" if a device or a program made it up."""
    name = locate(path).name
    if is_playlist(name):
        name = _OF_PACKAGERS.sub("0", name)
    while suffix_of(name) in KNOWN:
        name = name.rpartition(".")[0]
    name = re.sub(r"\.f\d{2,3}$", "", name)  # yt-dlp's number for a format.
    name = _BRACKETED_ID.sub(" ", _UUID.sub(" ", tidy(name.replace("%20", " ")))).strip()
    if is_video_id(name):
        return ""
    if (tail := _YOUTUBE_ID.search(name)) and tail.start() and _is_random(tail[1]):
        name = name[: tail.start()]
    is_slug = " " not in name.strip()
    name = _RELEASE.sub(" ", name)
    if is_slug:
        name = name.replace("-", " ")
    parts = (part.strip("-") for part in _WORD_BREAK.split(name))
    words = [part for part in parts if part and not _is_code(part)]
    return " ".join(words) if any(map(_holds_a_word, words)) else ""


def _is_random(text: str) -> bool:
    """Whether case and digits alternate as they do in an id, and not in words."""
    pieces = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", text)
    if text.islower() or text.isupper():
        return len(re.findall(r"\d+[A-Za-z]", text)) >= 2 and len(pieces) >= 5
    wordy = [p for p in pieces if len(p) >= 3 and not p.isupper() and _SAYABLE.fullmatch(p.lower())]
    dated = [p for p in pieces if p.isdigit() and len(p) >= 2]
    return len(pieces) >= 3 and sum(map(len, wordy + dated)) < 0.7 * len("".join(pieces))


def _is_code(part: str) -> bool:
    """Whether a part of a name is a hash, a time stamp or a random id."""
    if re.fullmatch(r"(?=.*\d)[0-9a-fA-F]{8,}|\d{5,}", part):
        return True
    return len(part) >= 10 and part.isascii() and part.isalnum() and _is_random(part)


def _holds_a_word(part: str) -> bool:
    # A few capitals before a counter are a camera's prefix: MAH00123, SANY0001.
    if part.lower() in _FILLERS or re.fullmatch(r"[A-Z]{3,4}\d{4,}", part):
        return False
    if any(letter.isalpha() and not letter.isascii() for letter in part):
        return True
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", part)
    return any(len(word) >= 3 and word.lower() not in _FILLERS for word in words)
