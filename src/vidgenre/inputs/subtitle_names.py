"""What the words after a video's name say of its subtitles, as in talk.English - SDH.srt."""

from __future__ import annotations

import re

_LANGUAGES = """
    ar ara arabic العربية bg bul bulgarian ca cat catalan cs ces cze czech čeština da dan danish
    dansk de deu ger german deutsch el ell gre greek ελληνικά en eng english es spa spanish español
    espanol castellano latino fa fas per persian fi fin finnish suomi fr fra fre french français
    francais he heb hebrew hi hin hindi hr hrv croatian hu hun hungarian magyar id ind indonesian it
    ita italian italiano ja jpn japanese 日本語 ko kor korean 한국어 nl nld dut dutch nederlands no
    nb nob nor norwegian norsk pl pol polish polski pt por portuguese português brazilian ro ron rum
    romanian română ru rus russian русский sk slk slovak sl slv slovenian sr srp serbian sv swe
    swedish svenska th tha thai tr tur turkish türkçe uk ukr ukrainian українська vi vie vietnamese
    zh zho chi chs cht chinese 中文
"""
_FLAGS = """
    auto automatic caption captions cc default full generated meta metadata orig original sdh sub
    subs subtitle subtitles transcribed transcript transcription whisper
"""
_KNOWN = frozenset((_LANGUAGES + _FLAGS).split())
# Such a track has a video's name, but not what is said in it.
_NOT_SPEECH = re.compile(
    r"forced?|foreign|signs|commentary|chapters?|chat|rechat|danmaku|descriptions?|storyboards?"
    r"|thumbnails?"
)
_LANGUAGE_TAG = re.compile(r"\.(?:[a-z]{2,3}(?:[-_][\w-]+|\[\w+\])?|\d{1,2}(?=\.))(?:\.|$)")


def describes_track(rest: str) -> bool:
    """Whether what follows a video's name is a language, a flag or a track's title.

    Anything else, as in talk.Reloaded.srt or talk.2.srt, may belong to a video that is elsewhere.
    """
    words = _words(rest)
    if rest.startswith(".") and (
        all(_LANGUAGE_TAG.match(f".{part}.") for part in rest[1:].split("."))
        or any(word in _KNOWN and len(word) > 3 for word in words)
        or _KNOWN.intersection(rest.split(".")[-1:])
    ):
        return bool(words)
    return bool(words) and _KNOWN.issuperset(words)


def is_speech(rest: str) -> bool:
    """Whether the track is the video's whole speech, unlike forced subtitles or a commentary."""
    return not any(map(_NOT_SPEECH.fullmatch, _words(rest)))


def language_rank(rest: str) -> int:
    """Put no language or the original first, then English, then the others."""
    words = set(_words(rest)).difference(_FLAGS.split())
    return 0 if not words or "orig" in rest else 1 if words & {"en", "eng", "english"} else 2


def _words(rest: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", rest)
