"""Which of a file's tracks are the programme's, by their flags, languages and titles."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import Any

from av.stream import Disposition

_MOST_TRACKS = 16
_ASIDE_FLAGS = (
    Disposition.comment
    | Disposition.visual_impaired
    | Disposition.descriptions
    | Disposition.clean_effects
    | Disposition.karaoke
)
# Broadcasters' codes for audio description, and the code for no language at all.
_ASIDE_LANGUAGES = ("nar", "qad", "zxx")
_COMMENTARY = (
    r"[ck]omm?ent(?:ar|air|o\b|ář)|коммент|コメンタリ|解説|评论|評論|코멘터리"
    r"|\bdescri(?:ption|ptive|bed)\b|audio.?(?:des[ck]ri|beschr)|hörf(?:ilm|assung)|тифло"
    r"|syntolk|synstolk|visual(?:ly)?.impair|(?-i:\b(?:AD|DVS)\b)"
)
_ASIDE_TITLES = {
    "audio": re.compile(
        rf"{_COMMENTARY}|\bnarrati(?:on|ve)\b|\bm ?[&+] ?e\b|music (?:and|&) effects"
        r"|isolated (?:score|music)|(?:music|score|effects).only|karaoke|instrumental|\bltc\b",
        re.I,
    ),
    "subtitle": re.compile(
        rf"{_COMMENTARY}|\b(?:signs?|songs?|s ?[&+/] ?s|lyrics|karaoke|trivia|chapters?|chat)\b"
        r"|\bfor[cçz](?:ed|ée?s?|ad[oa]s?|at[io])\b|erzwungen|foreign|надписи|форсир|carteles",
        re.I,
    ),
}
_IS_WHOLE = re.compile(r"\b(?:full|complete?|dialog(?:ue)?s?|sdh)\b|полные", re.I)
_DENIED = re.compile(r"\b(?:no|non|not|without|ohne|sans|sin)\W+\w+", re.I)
_PARTS_OF_ONE_SOUND = ("mxf", "gxf")


def is_aside(stream: Any) -> bool:
    """Tell whether a track says that it is commentary, description, effects, signs or songs."""
    if stream.disposition & _ASIDE_FLAGS:
        return True
    if stream.type not in _ASIDE_TITLES:
        return False
    tags = {name.lower(): value for name, value in stream.metadata.items()}
    title = " ".join(tags.get(name, "")[:200] for name in ("title", "name", "handler_name"))
    title = _DENIED.sub(" ", title.replace("_", " "))
    is_subtitles = stream.type == "subtitle"
    if is_subtitles and _IS_WHOLE.search(title) and not re.search(_COMMENTARY, title, re.I):
        return False  # "Dialogue and signs", or a whole track that is flagged to be always shown.
    return bool(
        _language(stream) in _ASIDE_LANGUAGES
        or _ASIDE_TITLES[stream.type].search(title)
        or (is_subtitles and stream.disposition & (Disposition.forced | Disposition.lyrics))
    )


def best_first(streams: Iterable[Any]) -> list[Any]:
    """Return the tracks that have a decoder and may be the programme's, the default one first.

    Those that are beside the point are returned only if there are no others.
    """
    known = [stream for stream in streams if stream.codec_context]
    main = [stream for stream in known if not is_aside(stream)] or known
    return sorted(main, key=lambda s: not s.disposition & Disposition.default)[:_MOST_TRACKS]


def heard_together(sounds: Sequence[Any], file_format: str) -> list[Any]:
    """Return the first of some sound tracks, with those that are further channels of its sound.

    Cameras and editors store a channel or a pair in each track, uncompressed. In what is
    delivered to viewers, each track is a whole sound.
    """

    def is_channel(stream: Any) -> bool:
        is_part = stream.channels == 1 or file_format in _PARTS_OF_ONE_SOUND
        return bool(is_part and stream.codec_context.name.startswith("pcm_"))

    first, *others = sounds
    alike = (s for s in others if is_channel(s) and _language(s) == _language(first))
    return [first, *alike] if is_channel(first) else [first]


def _language(stream: Any) -> str:
    return str(stream.language or "und").lower()
