"""Timed speech as downloaders and recognisers save it, in formats that pysubs2 does not read."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from vidgenre.errors import InputError
from vidgenre.inputs.columns import Schema
from vidgenre.inputs.documents import json_values, parse_xml, xml_root
from vidgenre.inputs.tables import read_table
from vidgenre.inputs.text import tidy, unescape
from vidgenre.remote import Location

MAX_CUE_S = 15.0

# LIMSI's, TTML, and YouTube's srv1 and srv2 or srv3.
_XML_ROOTS = ("audiodoc", "tt", "transcript", "timedtext")
_JSON = re.compile(
    r'\s*\{\s*"text"\s*:|\s*\{.*?"(?:wireMagic|tStartMs|segments|transcription)"\s*:', re.DOTALL
)
_TABLE = re.compile(
    r"^(?=.*\bstart\b)(?=.*\bend\b)(?=.*\btext\b)(?=.*[\t,;|]).{,80}$", re.IGNORECASE | re.MULTILINE
)
_TABLE_COLUMNS = Schema({"start": "", "end": "", "text": ""}, needed=("text",))
_WHOLE = re.compile(r"\d+|[1-9]\d{0,2}(?:[.,]\d{3})+|[\d.]+[eE]\+?\d+")
_SUB = re.compile(r"\s*\{\d+\}\{\d*\}|.*?^\d+:\d\d:\d\d\.\d+,\d", re.DOTALL | re.MULTILINE)
_CLOCK = r"(?:\d{1,3}:){1,2}[0-5]\d(?:[.,]\d+)?|\d+\.\d+s"
# "[00:12] Hello", "0:12 Hello", "[0.00s -> 2.50s] Hello", and "Ann 0:12" on a line of its own.
_STAMP = re.compile(
    rf"^[ \t]*(?:[\[(]?({_CLOCK})(?: *[-–]+>? *({_CLOCK}))?[\])]?(?:(?<=[\])])|[ \t:-]+|$)"
    rf"|(?:[A-Z]\S* ){{1,2}}(?:\d+ )? *\(?({_CLOCK})\)?:?[ \t]*$)",
    re.MULTILINE,
)


class Caption(NamedTuple):
    """Words as they were saved, and when they are said."""

    start_s: float
    end_s: float
    text: str


def holds_speech(start: str) -> bool:
    """Whether XML, JSON, a table or a .sub file is a transcript, judged by how its text starts."""
    if xml_root(start) in _XML_ROOTS or _JSON.match(start) or _SUB.match(start):
        return True
    return not start.lstrip().startswith(("{", "[", "<")) and bool(_TABLE.search(start[:500]))


def read_timed_text(text: str, path: Location) -> list[Caption] | str | None:
    """Return the captions of XML, JSON or a table; its text if it has no times; else None."""
    try:
        if (
            path.suffix.lower() == ".xml"
            or text.startswith("<?xml")
            or xml_root(text) in _XML_ROOTS
        ):
            return list(_from_xml(parse_xml(text, path), path))
        if _JSON.match(text):
            return _from_json(next(json_values(text, path))[1])
        if path.suffix.lower() in (".tsv", ".csv") and _TABLE.search(text[:500]):
            return _from_table(path)
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(
            f"{path} is not a transcript that can be read ({error!r:.80}). Save it as SRT or text."
        ) from error
    return None


def read_stamped(text: str) -> list[Caption]:
    """Return the captions of plain text or LRC with a time before each; none if it has no such."""
    stamps = list(_STAMP.finditer(text))
    if len(stamps) < 2 or text.count("\n", 0, stamps[0].start()) > 20:
        return []
    starts = [_seconds(stamp[1] or stamp[3]) for stamp in stamps]
    ends = [*starts[1:], starts[-1]]
    before = Caption(0.0, starts[0], text[: stamps[0].start()])
    said = (
        text[a.end() : b and b.start()] for a, b in zip(stamps, [*stamps[1:], None], strict=True)
    )
    return [before] + [
        Caption(start_s, _seconds(stamp[2]) if stamp[2] else end_s, words)
        for stamp, start_s, end_s, words in zip(stamps, starts, ends, said, strict=True)
    ]


def _from_table(path: Location) -> list[Caption]:
    table = read_table(path, _TABLE_COLUMNS)
    starts, ends = (["".join(one.split()) for one in table.keys(name)] for name in ("start", "end"))
    # Whisper writes whole milliseconds, and other programs seconds.
    unit, times = "", starts + ends
    if any(map(str.isdigit, times)) and all(map(_WHOLE.fullmatch, times)):
        unit = "ms"
        starts, ends = ([re.sub(r"[.,](?=\d{3}\b)", "", t) for t in one] for one in (starts, ends))
    return [
        Caption(_seconds(start + unit), _seconds(end + unit), row.text("text"))
        for row, start, end in zip(table.rows, starts, ends, strict=True)
    ]


def _from_json(saved: Any) -> list[Caption] | str:
    if "events" in saved:  # YouTube's json3
        return [
            _lasting(
                event["tStartMs"],
                event.get("dDurationMs"),
                "".join(piece.get("utf8", "") for piece in event.get("segs", ())),
            )
            for event in saved["events"]
        ]
    if "transcription" in saved:  # whisper.cpp
        return [
            Caption(
                one["offsets"]["from"] / 1000, one["offsets"]["to"] / 1000, str(one["text"] or "")
            )
            for one in saved["transcription"]
        ]
    segments = saved.get("segments") or ()
    found = [
        Caption(float(one["start"]), float(one["end"]), str(one["text"] or "")) for one in segments
    ]
    return found or str(saved.get("text") or "")


def _from_xml(root: Element, path: Location) -> Iterator[Caption]:
    if root.tag not in _XML_ROOTS:
        raise InputError(f"{path} is not a LIMSI, TTML or YouTube transcript. Give SRT or text.")
    if root.tag == "audiodoc":
        yield from _limsi(root, path)
        return
    for line_break in root.iter("br"):
        line_break.text = "\n"
    rates = {name.rpartition("}")[2]: value for name, value in root.attrib.items()}
    for cue in (one for one in root.iter() if one.tag in ("p", "text")):
        words, times = "".join(cue.itertext()), cue.attrib
        if "t" in times:
            yield _lasting(times["t"], times.get("d"), words)
        else:
            start_s = _seconds(times.get("begin") or times.get("start") or "0", rates)
            end_s = start_s + _seconds(times.get("dur", "0"), rates)
            yield Caption(
                start_s, _seconds(times["end"], rates) if "end" in times else end_s, words
            )


def _lasting(start_ms: Any, length_ms: Any, words: str) -> Caption:
    return Caption(int(start_ms) / 1000, (int(start_ms) + int(length_ms or 0)) / 1000, words)


def _seconds(time: str, rates: dict[str, str] | None = None) -> float:
    """Read seconds, a clock's time, or any of TTML's other forms: 00:00:01:12, 40ms, 90t."""
    frame_s = 1 / float((rates or {}).get("frameRate", 30))
    tick_s = 1 / float((rates or {}).get("tickRate", 1))
    units = {"": 1, "s": 1, "ms": 0.001, "m": 60, "h": 3600, "f": frame_s, "t": tick_s}
    number = time.strip().rstrip("smhft")
    parts = [float(part) for part in number.replace(",", ".").split(":")]
    frames = parts.pop() if len(parts) == 4 else 0
    whole = sum(part * 60**place for place, part in enumerate(reversed(parts)))
    return round(whole * units[time.strip()[len(number) :]] + frames * frame_s, 3)


def _limsi(root: Element, path: Location) -> Iterator[Caption]:
    for segment in root.iter("speechsegment"):
        words: list[Caption] = []
        for word in _best_words(segment, path):
            if words and word.end_s - words[0].start_s > MAX_CUE_S:
                yield _joined(words)
                words = []
            words.append(word)
        if words:
            yield _joined(words)


def _best_words(segment: Element, path: Location) -> Iterator[Caption]:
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
            yield Caption(times[0], round(sum(times), 3), text)
        previous = times


def _joined(words: list[Caption]) -> Caption:
    text = re.sub(r" (?=[.,?!](?: |$))", "", " ".join(word.text for word in words))
    return Caption(words[0].start_s, words[-1].end_s, text)
