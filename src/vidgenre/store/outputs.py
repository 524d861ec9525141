"""The one check of whether an output may take the place of a file that is there already.

A name proves nothing, since `-o *.mp4` hands us a video and `-o *.csv` somebody's labels. So a
file is replaced only if it begins as that kind of output does, or holds nothing.
"""

from __future__ import annotations

import mimetypes
import re
import zipfile
from dataclasses import dataclass
from pathlib import Path

from vidgenre.errors import InputError, SetupError
from vidgenre.store import parquet

_HEAD_BYTES = 1 << 16
# The header of a workbook, of Parquet or of .npz can be a lone word too, but its file is longer.
_PLACEHOLDER_BYTES = 100
_ZIP = b"PK\x03\x04"


@dataclass(frozen=True)
class Kind:
    """A kind of output.

    Attributes:
        name: what it is, for messages.
        starts: a pattern for each way in which its text can begin.
        endings: those of its usual names, under which a lone word is only a placeholder.
    """

    name: str
    starts: tuple[str, ...]
    endings: tuple[str, ...] = ()


def _header(*headings: str) -> str:
    """Match a header as we wrote it, or as a spreadsheet saved it again."""
    return "[,;\t]".join(f'"?{heading}"?' for heading in headings) + r"(?:[,;\t\n]|\Z)"


def _json_start(**values: str) -> str:
    fields = r",\s*".join(rf'"{key}":\s*{value}' for key, value in values.items())
    return rf"\[?\s*\{{\s*{fields}"


_TEXT = r'(?:null|"(?:[^"\\]|\\.)*")'

RESULTS = Kind(
    "a file of results",
    (
        # tag, list and search
        _header("id", "path", "status", "genres"),
        _header("id", "path", "status", r"[^,;\t\n]+_genres"),
        _json_start(id=_TEXT, path=_TEXT, status='"(?:ok|partial|failed|waiting|missing)"'),
        r"video  +(?:title  +)?\S+  +(?:confidence|score)  ",
        r"\S+ Q0 \S+ \d+ \S+ \S+\n",
        r"\[\n\]\n\Z",
        # list --counts
        r"genre(?:,|\t|  +)videos\n(?:.*[,\t ]\d+\n)*\Z",
        r"genre(?:,|\t|  +)videos(?:(?:,|\t|  +)(?:facet|genre_id))+\n",
        _json_start(genre=_TEXT, videos=r"\d"),
        # discover
        _header("name", "description", "size", "words", "seen"),
        _json_start(size=r"\d+", words=r"\["),
        r"1\. [\d,]+ videos?(?:, now mostly .*)?\n   \w",
        # timeline, whose JSON begins as tag's does
        _header("id", "path", "start_s", "end_s", "genres", "confidence", "decision"),
        r"(?:.+\n)+?(?:  \d+:\d\d:\d\d){2}  .*  (?:accept|review)\b",
        r"(?:.+ \(failed\)\n)+\Z",
    ),
    (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet", ".trec"),
)
EMBEDDINGS = Kind(
    "a file of embeddings",
    (r"ids?(?:,(?:frames|sound|speech|metadata))+\n\Z",),
    (".npz", ".parquet"),
)
SHEET = Kind(
    "a table to fill in",
    (_header("id", "genre", "guess", "confidence"), _header("id", "suggested", "genres")),
    (".csv", ".tsv", ".xlsx"),
)
PAGE = Kind(
    "a report", (r"<!doctype html>\n(?:<.*\n){1,9}<title>[^<]* · vidgenre</title>",), (".html",)
)
# Any file of PBCore records is added to, and never replaced.
CATALOGUE = Kind("a file of PBCore records", (), (".xml",))
WEBVTT = Kind("a file of WebVTT chapters", (r"WEBVTT\nKind: chapters\n",))
FFMETADATA = Kind("a file of FFmpeg chapters", (r";FFMETADATA1\n(?:\Z|\n\[CHAPTER\]\n)",))
EDL = Kind("an EDL", (r"(?:\d+\.\d\d\t\d+\.\d\d\t3\n)+\Z",))


def check_replaceable(path: Path, kind: Kind) -> None:
    """Refuse to write `kind` over a file that is anything else."""
    if not is_replaceable(path, kind):
        raise InputError(
            f"{path} would be overwritten, and is not {kind.name} that vidgenre wrote. "
            "Name another file, or delete this one first."
        )


def is_replaceable(path: Path, kind: Kind) -> bool:
    """Tell whether writing `kind` to `path` would lose nothing but an earlier one."""
    try:
        if not path.is_file():  # A pipe or a terminal is written to, and not replaced.
            return not path.is_block_device()
        text, is_short = _beginning(path), path.stat().st_size <= _PLACEHOLDER_BYTES
    except (OSError, SetupError):
        return False
    if not text:  # As `mktemp` leaves it; but an empty video may be one that is yet to arrive.
        media_type = mimetypes.guess_type(path.name)[0] or ""
        return not media_type.startswith(("video/", "audio/", "image/"))
    if is_short and path.suffix.lower() in kind.endings and re.fullmatch(r"\w{1,20}\n?", text):
        return True
    return any(re.match(start, text) for start in kind.starts)


def _beginning(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
        head += file.readline(_HEAD_BYTES)
    if head.startswith(parquet.MAGIC) and (headings := parquet.own_headings(path)):
        return ",".join(headings) + "\n"
    if head.startswith(_ZIP) and (header := _array_names(path) or _workbook_header(path)):
        return header
    return head.decode("utf-8-sig", "replace").replace("\r\n", "\n")


def _array_names(path: Path) -> str | None:
    """Return the names of the arrays in NumPy's .npz as a header."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
    except zipfile.BadZipFile:
        return None
    is_numpy = all(name.endswith(".npy") for name in names)
    return ",".join(name.removesuffix(".npy") for name in names) + "\n" if is_numpy else None


def _workbook_header(path: Path) -> str | None:
    """Return the first row of a workbook as CSV. One with several sheets is not ours alone."""
    from openpyxl import load_workbook

    with path.open("rb") as file:
        try:
            (sheet,) = load_workbook(file, read_only=True).worksheets
            return ",".join(map(str, next(sheet.values))) + "\n"
        except Exception:  # Any archive may begin so, and openpyxl's errors share no root.
            return None
