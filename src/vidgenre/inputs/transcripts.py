"""What is said in a video, from subtitles, LIMSI transcripts and plain text."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from vidgenre.errors import InputError
from vidgenre.inputs.documents import parse_xml, xml_root
from vidgenre.inputs.text import MAX_SIDECAR_MB, read_text, tidy, unescape
from vidgenre.records import Cue

LIMSI_ROOT = "audiodoc"
MAX_CUE_S = 15.0
MAX_CUES = 200_000
MAX_CUE_CHARACTERS = 20_000

_TIME = r"(?:(\d{1,3}) ?: ?)?(\d{1,2}) ?: ?(\d{1,2})(?:[.,:](\d{1,3})\d*)?"
_TIMING = re.compile(rf"^[ \t]*{_TIME}[ \t]*(?:-{{1,2}} ?>|[–—]>)[ \t]*{_TIME}.*$", re.MULTILINE)
_ASS_EVENTS = re.compile(r"^[ \t]*\[Events\]", re.MULTILINE | re.IGNORECASE)
_TIMED_WORD = re.compile(r"<\d[\d:.,]*>")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z\d][^<>]*>|\{[\\/][^{}]*\}|\{[biu]\}")
_BREAK = re.compile(r"<br ?/?>|\\[Nnh]", re.IGNORECASE)
_NOTES = re.compile(r"\[[^\[\]]*\]|［[^［］]*］|【[^【】]*】|[♩♪♫♬🎵🎶]|>>+")
# Brackets inside a sentence are speech. Alone, or in capitals, they describe a sound.
_ASIDES = re.compile(r"(?:^|(?<=- ))[(（][^()（）]*[)）]|\([A-Z][A-Z ,-]{3,}\)|^\*[^*]+\*$")


class _Caption(NamedTuple):
    start_s: float
    end_s: float
    text: str


def read_transcript(path: Path | str) -> tuple[Cue, ...]:
    """Return a file's speech in order, free of markup and of notes on sounds."""
    path = Path(path)
    text = read_text(path, MAX_SIDECAR_MB).strip()
    suffix = path.suffix.lower()
    if text.count("\n") > 5 * MAX_CUES:
        raise InputError(f"{path} is over the limit of {5 * MAX_CUES:,} lines. Shorten it.")
    if not text:
        return ()
    if suffix == ".xml" or text.startswith("<?xml") or xml_root(text) == LIMSI_ROOT:
        return tuple(_limsi(parse_xml(text, path), path))
    if _ASS_EVENTS.search(text):
        return tuple(_once_only(_ass(text, path)))
    if _TIMING.search(text) or text.upper().startswith("WEBVTT"):
        return tuple(_once_only(_srt_or_vtt(text, path)))
    if suffix in (".srt", ".vtt", ".ass", ".ssa"):
        raise InputError(f"{path} holds no timed subtitles. If it is plain text, name it .txt.")
    if suffix in (".json", ".sub", ".smi", ".ttml", ".docx", ".pdf", ".rtf"):
        raise InputError(f"{path} is not a transcript that can be read. Save it as SRT or text.")
    return tuple(Cue(line) for line in _spoken_lines(text))


def _spoken_lines(text: str) -> list[str]:
    lines = _BREAK.sub("\n", text).split("\n")
    text = unescape(_MARKUP.sub("", "\n".join(map(tidy, lines))))
    text = _NOTES.sub(" ", _MARKUP.sub("", text))
    lines = [tidy(_ASIDES.sub(" ", line.strip())).lstrip("-–— ") for line in text.split("\n")]
    return [line for line in lines if any(map(str.isalnum, line))]


def _check_size(cues: list[str], path: Path) -> None:
    if len(cues) > MAX_CUES or any(len(cue) > MAX_CUE_CHARACTERS for cue in cues):
        raise InputError(
            f"{path} is over the limit of {MAX_CUES:,} cues, or of {MAX_CUE_CHARACTERS:,} "
            "characters in one. Shorten it."
        )


def _srt_or_vtt(text: str, path: Path) -> list[_Caption]:
    """Read either format by its content, since people mix and misname them."""
    head, *cues = _TIMING.sub(_regular_timing, text).split("\0")
    _check_size(cues, path)
    if not cues and "-->" in text:
        raise InputError(f"{path} has no readable times. Write them as 00:00:01.000.")
    body = "".join(map(_without_gaps, cues[:-1] + [cue + "\n\n" for cue in cues[-1:]]))
    if "WEBVTT" not in head.upper():
        return _with_pysubs2(body, "srt", path)
    import webvtt

    return [
        _Caption(_seconds(caption.start), _seconds(caption.end), caption.raw_text)
        for caption in webvtt.from_string(f"WEBVTT\n\n{body}").captions
    ]


def _regular_timing(timing: re.Match[str]) -> str:
    """Return a cue's times in the one spelling that both parsers know, after a NUL."""
    parts = timing.groups(default="0")
    start, end = (
        f"{int(hours):02}:{min(int(minutes), 59):02}:{min(int(seconds), 59):02}.{fraction:0<3}"
        for hours, minutes, seconds, fraction in (parts[:4], parts[4:])
    )
    return f"\0{start} --> {end}"


def _without_gaps(cue: str) -> str:
    """Put a cue's text right below its times, and make lines of spaces empty ones."""
    timing, _, rest = cue.partition("\n")
    blocks = re.split(r"\n\s*\n", rest.strip())
    # One line that touches the next cue's times, and not these, is that cue's name or number.
    touches_next = re.search(r"\S[ \t]*\n\Z", rest) and not rest.partition("\n")[0].strip()
    if touches_next and len(blocks) == 1 and "\n" not in blocks[0]:
        blocks = []
    return timing + "\n" + "\n\n".join(blocks) + "\n\n"


def _seconds(time: str) -> float:
    hours, minutes, seconds = map(float, time.split(":"))
    return round(hours * 3600 + minutes * 60 + seconds, 3)


def _ass(text: str, path: Path) -> list[_Caption]:
    # Styles do not matter here, and pysubs2 refuses a file for one odd value in them.
    events = "[Events]" + _ASS_EVENTS.split(text, maxsplit=1)[1]
    _check_size(events.split("\n"), path)
    return _with_pysubs2(events, "ass", path)


def _with_pysubs2(text: str, kind: str, path: Path) -> list[_Caption]:
    import pysubs2

    try:
        # It warns of odd layers and margins, which do not matter here.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            events = pysubs2.SSAFile.from_string(text, format_=kind, keep_html_tags=True)
    except (ValueError, pysubs2.exceptions.Pysubs2Error) as error:
        raise InputError(f"{path} is not valid {kind.upper()}: {error}. Save it again.") from error
    return [
        _Caption(event.start / 1000, event.end / 1000, re.sub(r"\{[^{}]*\}", "", event.text))
        for event in events
        if not event.is_comment and not re.search(r"\\p[1-9]", event.text)  # \p1 is a drawing.
    ]


def _once_only(captions: Iterable[_Caption]) -> Iterator[Cue]:
    """Drop the lines that rolling captions carry over, and copies that are drawn as layers."""
    ordered = sorted(dict.fromkeys(captions), key=lambda caption: caption.start_s)
    shown = [_spoken_lines(caption.text) for caption in ordered]
    carried = [0] + [
        _overlap(shown[i - 1], shown[i]) if ordered[i].start_s - ordered[i - 1].end_s < 10 else 0
        for i in range(1, len(ordered))
    ]
    # In ordinary subtitles a repeat was said twice. Rolling ones repeat and go on, again and again.
    scrolls = sum(0 < count < len(lines) for count, lines in zip(carried, shown, strict=False))
    timed = any(_TIMED_WORD.search(caption.text) for caption in ordered)
    rolling = scrolls >= max(1 if timed else 2, sum(map(bool, shown)) / 5)
    for caption, lines, count in zip(ordered, shown, carried, strict=False):
        if caption.end_s - caption.start_s < 0.05 and count:
            continue  # YouTube holds a finished line for 10 ms.
        if rolling:
            # What the speaker repeats is still a new line, below the one carried over.
            is_new = len(lines) > 1 or _TIMED_WORD.search(caption.text)
            lines = lines[min(count, len(lines) - 1) if is_new else count :]
        if lines:
            yield Cue(" ".join(lines), caption.start_s, max(caption.start_s, caption.end_s))


def _overlap(before: list[str], after: list[str]) -> int:
    """Return how many lines end one caption and begin the next."""
    most = min(len(before), len(after), 4)
    return next((count for count in range(most, 0, -1) if before[-count:] == after[:count]), 0)


def _limsi(root: Element, path: Path) -> Iterator[Cue]:
    if root.tag != LIMSI_ROOT:
        raise InputError(f"{path} is not a LIMSI transcript. Give that, SRT, WebVTT, ASS or text.")
    for segment in root.iter("speechsegment"):
        words: list[_Caption] = []
        for word in _best_words(segment, path):
            if words and word.end_s - words[0].start_s > MAX_CUE_S:
                yield _joined(words)
                words = []
            words.append(word)
        if words:
            yield _joined(words)


def _best_words(segment: Element, path: Path) -> Iterator[_Caption]:
    """Yield the words, less fillers and the lesser alternatives, which share a word's times."""
    previous = None
    for word in segment.iterfind("word"):
        try:
            times = float(word.attrib["stime"]), float(word.attrib["dur"])
        except (KeyError, ValueError):
            times = math.nan, math.nan
        text = tidy(unescape(word.text or ""))
        if not math.isfinite(sum(times)):
            raise InputError(f"{path}: the word {text!r} has no valid 'stime' and 'dur'. Add them.")
        if times != previous and text and text[0] not in "{[":
            yield _Caption(times[0], round(sum(times), 3), text)
        previous = times


def _joined(words: list[_Caption]) -> Cue:
    text = re.sub(r" (?=[.,?!](?: |$))", "", " ".join(word.text for word in words))
    return Cue(text, words[0].start_s, words[-1].end_s)
