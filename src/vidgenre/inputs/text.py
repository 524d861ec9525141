"""Files into text, within limits, and text into plain words."""

from __future__ import annotations

import html
import re
import stat
import unicodedata
from collections.abc import Iterator

from vidgenre.errors import InputError
from vidgenre.remote import Address, Location
from vidgenre.store.files import as_text_file

MAX_SIDECAR_MB = 32
MAX_TABLE_MB = 256

CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_PIECE_CHARACTERS = 1 << 20
# Around a file that was copied from a chat or a wiki.
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]")
# With its semicolon only: `html.unescape` alone finds a © in "?a=1&copy=2".
_ENTITY = re.compile(r"&#?\w{1,32};")
_HIDDEN = re.compile(r"<(script|style)\b[^<>]*>[^<]*</\1>|<!--[^<>]*>", re.IGNORECASE)
# Tags by name, since "a <b and c> d" is rare but "<3" and "<Official Video>" are not.
_INLINE = re.compile(
    r"</?(?:a|abbr|b|big|cite|code|em|font|i|mark|s|small|span|strike|strong|su[bp]|tt|u|wbr)"
    r"(?:\s*/?|\s[^<>=]*=[^<>]*)>|\[/?(?:B|I|COLOR(?: \w+)?)\]",
    re.IGNORECASE,
)
_BLOCK = re.compile(
    r"</?(?:address|article|blockquote|body|br|center|d[dlt]|div|embed|figure|form|h[1-6r]|head"
    r"|html|iframe|img|input|li|link|meta|object|[ou]l|p|param|pre|script|section|style"
    r"|t(?:able|body|head|[dhr])|\w+:\w+)(?:\s*/?|\s[^<>=]*=[^<>]*)>|\[CR\]",
    re.IGNORECASE,
)


def read_bytes(path: Location, limit_mb: int) -> bytes:
    """Return the content of a regular file of at most `limit_mb` mebibytes."""
    try:
        if isinstance(path, Address):
            size = (path := path.looked_up()).status().size
        elif stat.S_ISREG((status := path.stat()).st_mode):
            size = status.st_size
        else:
            raise InputError(f"{path} is not a regular file. Name a file.")
        if size > limit_mb << 20:
            raise InputError(
                f"{path} is larger than the limit of {limit_mb} MB. Shorten or split it."
            )
        return path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"{path} cannot be read: {cause}. Check the path.") from error


def ascii_start(path: Location) -> str:
    """Return the ASCII of a file's start, which is enough to tell its kind in UTF-16 too."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            return (file.read(8192) or b"").replace(b"\0", b"").decode("ascii", "ignore")
    except (OSError, ValueError):
        return ""


def decode(data: bytes, path: Location) -> str:
    """Return a file's text, whatever its encoding, with lines that end in a line feed."""
    return "".join(decode_pieces(data, path))


def decode_pieces(data: bytes, path: Location) -> Iterator[str]:
    """Yield what `decode` returns in pieces of whole lines.

    One emoji makes a string take four bytes a character, so a large table is never held whole.
    """
    file, refusal = as_text_file(data), f"{path} is not text in a known encoding. Save it as UTF-8."
    try:
        while text := (file.read(_PIECE_CHARACTERS) + file.readline()).rstrip("\x00\x1a"):
            if text.count("\0") > len(text) / 10:
                raise InputError(refusal)
            for ending in ("\r\r\n", "\r\n", "\r"):
                text = text.replace(ending, "\n")
            yield _FENCE.sub("", text.replace("\ufeff", "").replace("\0", " "))
    except UnicodeError as error:
        raise InputError(refusal) from error


def read_text(path: Location, limit_mb: int) -> str:
    """Return the text of a file of at most `limit_mb` mebibytes."""
    return decode(read_bytes(path, limit_mb), path)


def content_lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line that is neither empty nor a comment, stripped, with its number."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not is_comment(line):
            yield number, line.strip()


def is_comment(line: str) -> bool:
    """Tell a comment from a hashtag or a name such as "#1 hits"."""
    return re.match(r"\s*(?:#+|//)(?:\s|$)", line) is not None


def tidy(text: str) -> str:
    """Return text on one line, in NFC, without control or invisible characters."""
    if text.isascii() and text.isprintable():
        return " ".join(text.split())
    text = CONTROLS.sub(" ", _INVISIBLE.sub("", text))
    return " ".join(unicodedata.normalize("NFC", text).split())


def visible(text: str) -> str:
    """Return text with its lines, but without invisible characters or no-break spaces."""
    return _INVISIBLE.sub("", text).replace("\xa0", " ")


def unescape(text: str) -> str:
    """Replace HTML's character references by their characters."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def plain(text: str) -> str:
    """Return text without HTML tags or entities."""
    # Feeds escape text that was escaped already, and its tags with it.
    text = _HIDDEN.sub(" ", unescape(unescape(unescape(text))))
    return tidy(_BLOCK.sub(" ", _INLINE.sub("", text)))
