"""What is said in a video, from subtitles, transcripts and plain text."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from vidgenre.errors import InputError
from vidgenre.inputs.documents import xml_root
from vidgenre.inputs.kinds import SUBTITLES
from vidgenre.inputs.text import MAX_SIDECAR_MB, read_text, tidy, unescape, visible
from vidgenre.inputs.timed_text import Caption, read_stamped, read_timed_text
from vidgenre.records import Cue
from vidgenre.remote import Location, locate, size_of

MAX_CUES = 200_000
MAX_CUE_CHARACTERS = 20_000

_TIME = r"(?:(\d{1,3}) ?: ?)?(\d{1,2}) ?: ?(\d{1,2})(?:[.,:](\d{1,3})\d*)?"
# SubViewer has a comma for the arrow. Whisper prints brackets around the times, and then the words.
_TIMING = re.compile(
    rf"^[ \t]*\[?{_TIME}(?:[ \t]*(?:-{{1,2}} ?>|[–—]>)[ \t]*|(?<=\.\d\d),|(?<=\.\d\d\d),){_TIME}"
    r"\]?(.*)$",
    re.MULTILINE,
)
_CUE_SETTINGS = re.compile(r"(?:[\s,;]*+(?:[A-Za-z]\w*:\S+|\Z))*+")
_NOT_SPEECH = re.compile(r"WEBVTT.*(?:\n.+)*?\nKind: *(?:chapters|metadata)", re.IGNORECASE)
_ASS_EVENTS = re.compile(r"^[ \t]*\[Events\]", re.MULTILINE | re.IGNORECASE)
_TIMED_WORD = re.compile(r"<\d[\d:.,]*>")
_MARKUP = re.compile(r"<rt>[^<]*|</?[A-Za-z\d][^<>]*>|\{[\\/][^{}]*\}|\{[biu]\}")
_BREAK = re.compile(r"<br ?/?>|\[br\]|\\[Nnh]", re.IGNORECASE)
_NOTES = re.compile(r"\[[^\[\]]*\]|［[^［］]*］|【[^【】]*】|[♩♪♫♬🎵🎶]|>>+")
# Brackets inside a sentence are speech. Alone, or in capitals, they describe a sound.
_ASIDES = re.compile(r"(?:^|(?<=- ))[(（][^()（）]*[)）]|\([A-Z][A-Z ,-]{3,}\)|^\*[^*]+\*$")


def read_transcript(path: Location | str) -> tuple[Cue, ...]:
    """Return a file's speech in order, free of markup and of notes on sounds.

    A camera's readings, saved as subtitles, are no speech.
    """
    path = locate(path)
    if path.suffix.lower() in (".srt", ".vtt") and is_telemetry(_first_cues(path)):
        return ()  # A drone writes a cue a frame, which soon passes every limit.
    text = visible(read_text(path, MAX_SIDECAR_MB)).strip()
    if text.count("\n") > 5 * MAX_CUES:
        raise InputError(f"{path} is over the limit of {5 * MAX_CUES:,} lines. Shorten it.")
    found = _captions(text, path) if text and not _NOT_SPEECH.match(text) else []
    if isinstance(found, str):
        return tuple(Cue(line) for line in _spoken_lines(found))
    if xml_root(text) == "audiodoc":  # LIMSI's words hold no markup, and never roll.
        return tuple(Cue(one.text, one.start_s, one.end_s) for one in found)
    _check_size([one.text for one in found if path.suffix.lower() != ".txt"], path)
    if not all(math.isfinite(one.start_s + one.end_s) for one in found):
        raise InputError(f"{path} has no readable times. Write them as 00:00:01.000.")
    cues = tuple(_once_only(found))
    return () if is_telemetry([cue.text for cue in cues]) else cues


def is_telemetry(texts: Sequence[str]) -> bool:
    """Whether cues are numbers rather than words: a drone's position, or a camcorder's clock."""
    sample = texts[:: len(texts) // 50 + 1]
    digits = [sum(map(str.isdigit, text)) for text in sample]
    letters = sum(sum(map(str.isalpha, text)) for text in sample)
    return sum(n >= 4 for n in digits) > 0.8 * len(sample) and sum(digits) > 0.25 * letters


def _first_cues(path: Location) -> list[str]:
    """Return the texts at the start of a large SRT or WebVTT file, without reading the rest."""
    with suppress(OSError, ValueError):
        if size_of(path) > 1 << 20:
            with path.open("rb") as file:
                start = (file.read(1 << 14) or b"").decode("utf-8", "replace")
            cues = _TIMING.sub("\0", start).split("\0")[1:-1]
            return [_MARKUP.sub("", cue.strip().rpartition("\n")[0]) for cue in cues]
    return []


def _captions(text: str, path: Location) -> list[Caption] | str:
    """Tell the format by the content, since people misname them. Plain text stays as it is."""
    suffix = path.suffix.lower()
    if (found := read_timed_text(text, path)) is not None:
        return found
    if _ASS_EVENTS.search(text):
        return _ass(text, path)
    if _TIMING.search(text) or text.upper().startswith("WEBVTT"):
        return _srt_or_vtt(text, path)
    if xml_root(text) == "sami" or suffix == ".sub":
        return _with_pysubs2(text, "microdvd" if suffix == ".sub" else "sami", path)
    if stamped := read_stamped(text):
        return stamped
    if suffix in SUBTITLES and suffix != ".lrc":
        raise InputError(f"{path} holds no timed subtitles. If it is plain text, name it .txt.")
    if suffix in (".json", ".docx", ".pdf", ".rtf"):
        raise InputError(f"{path} is not a transcript that can be read. Save it as SRT or text.")
    return text


def _spoken_lines(text: str) -> list[str]:
    lines = _BREAK.sub("\n", text).split("\n")
    text = unescape(_MARKUP.sub("", "\n".join(map(tidy, lines))))
    text = _NOTES.sub(" ", _MARKUP.sub("", text))
    lines = [tidy(_ASIDES.sub(" ", line.strip())).lstrip("-–— ") for line in text.split("\n")]
    return [line for line in lines if any(map(str.isalnum, line))]


def _check_size(cues: list[str], path: Location) -> None:
    if len(cues) > MAX_CUES or any(len(cue) > MAX_CUE_CHARACTERS for cue in cues):
        raise InputError(
            f"{path} is over the limit of {MAX_CUES:,} cues, or of {MAX_CUE_CHARACTERS:,} "
            "characters in one. Shorten it."
        )


def _srt_or_vtt(text: str, path: Location) -> list[Caption]:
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
        Caption(_seconds(caption.start), _seconds(caption.end), caption.raw_text)
        for caption in webvtt.from_string(f"WEBVTT\n\n{body}").captions
    ]


def _regular_timing(timing: re.Match[str]) -> str:
    """Return a cue's times in the one spelling that both parsers know, after a NUL."""
    parts = timing.groups(default="0")
    start, end = (
        f"{int(hours):02}:{min(int(minutes), 59):02}:{min(int(seconds), 59):02}.{fraction:0<3}"
        for hours, minutes, seconds, fraction in (parts[:4], parts[4:8])
    )
    words = "" if _CUE_SETTINGS.fullmatch(parts[8]) else f"\n{parts[8].strip()}"
    return f"\0{start} --> {end}{words}"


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


def _ass(text: str, path: Location) -> list[Caption]:
    # Styles do not matter here, and pysubs2 refuses a file for one odd value in them.
    events = "[Events]" + _ASS_EVENTS.split(text, maxsplit=1)[1]
    _check_size(events.split("\n"), path)
    return _with_pysubs2(events, "ass", path)


def _with_pysubs2(text: str, kind: str, path: Location) -> list[Caption]:
    import pysubs2

    try:
        # It warns of odd layers and margins, which do not matter here.
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            events = pysubs2.SSAFile.from_string(text, format_=kind, keep_html_tags=True, fps=25)
    except (ValueError, pysubs2.exceptions.Pysubs2Error) as error:
        raise InputError(f"{path} is not valid {kind.upper()}: {error}. Save it again.") from error
    return [
        Caption(event.start / 1000, event.end / 1000, re.sub(r"\{[^{}]*\}", "", event.text))
        for event in events
        if not event.is_comment and not re.search(r"\\p[1-9]", event.text)  # \p1 is a drawing.
    ]


def _once_only(captions: Iterable[Caption]) -> Iterator[Cue]:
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
