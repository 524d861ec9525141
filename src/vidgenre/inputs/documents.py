"""JSON and XML, within limits on nesting and on the number of parts."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from mmap import ACCESS_READ, mmap
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from vidgenre.errors import InputError
from vidgenre.inputs.text import CONTROLS, MAX_SIDECAR_MB, decode, read_bytes
from vidgenre.remote import Address, Location, size_of

MAX_DEPTH = 64
MAX_JSON_PARTS = 5_000_000
MAX_XML_TAGS = 1_000_000
MAX_JSON_MB = 1024
_LARGE_JSON_MB = 1

_BETWEEN_VALUES = re.compile(r"(?:[\s,]|(?:#|//)[^\n]*)*+")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)")
_DECLARED = re.compile(r"""\s*+<\?xml[^>]{0,80}?encoding\s*=\s*["']([\w.-]{1,40})""")
_XML_ROOT = re.compile(
    r"(?:\s|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>]*>)*+<(?:!ENTITY|([A-Za-z][\w.:-]*)[\s/>])", re.DOTALL
)


def json_values(text: str, path: Location) -> Iterator[tuple[int, Any]]:
    """Yield each of a file's JSON values, with the line that it starts on."""
    if sum(map(text.count, "[{,")) > MAX_JSON_PARTS:
        raise InputError(f"{path} is over the limit of {MAX_JSON_PARTS:,} values. Split it.")
    decoder = json.JSONDecoder(strict=False)
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except RecursionError:
            raise _too_deep(path) from None
        except ValueError as error:
            raise InputError(f"{path} is not valid JSON: {error}. Correct it there.") from error
        _check_depth(value, path)
        yield line, value


def large_json_fields(path: Location, names: Sequence[str]) -> dict[str, Any] | None:
    """Return some fields of a large JSON object, without loading the others, such as comments.

    A file that is small, or is not such an object in strict JSON, gives None.
    """
    try:
        if not _LARGE_JSON_MB << 20 < size_of(path) <= MAX_JSON_MB << 20:
            return None
        import msgspec

        fields = msgspec.defstruct("Fields", [(name, Any, None) for name in names])
        if isinstance(path, Address):
            return msgspec.structs.asdict(msgspec.json.decode(path.read_bytes(), type=fields))
        with path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
            return msgspec.structs.asdict(msgspec.json.decode(data, type=fields))
    except (OSError, ValueError, RecursionError):
        return None


def _check_depth(value: Any, path: Location) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise _too_deep(path)


def _too_deep(path: Location) -> InputError:
    return InputError(f"{path} is nested past the limit of {MAX_DEPTH} levels. Flatten it.")


def xml_root(text: str) -> str | None:
    """Return the root's name in lower case ("" behind entities), or None if this is not XML."""
    match = _XML_ROOT.match(text)
    return (match[1] or "").lower() if match else None


class _Builder(TreeBuilder):
    """Builds a tree of bounded depth, with tags in lower case and free of namespaces."""

    def __init__(self, path: Location) -> None:
        super().__init__()
        self.path = path
        self.depth = 0
        self.root: Element | None = None

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _too_deep(self.path)
        return super().start(tag.rpartition("}")[2].lower(), attrs)

    def end(self, tag: str, /) -> Element:
        self.depth -= 1
        element = super().end(tag.rpartition("}")[2].lower())
        if not self.depth:
            self.root = element
        return element


def declared_encoding(data: bytes) -> str:
    """Return the encoding that an XML file says it has, in lower case."""
    declared = _DECLARED.match(data[:200].decode("latin-1"))
    return declared[1].lower() if declared else "utf-8"


def read_xml(path: Location, limit_mb: int = MAX_SIDECAR_MB) -> Element:
    """Return the first root element of a file."""
    data = read_bytes(path, limit_mb)
    named = declared_encoding(data)
    # Editors save as UTF-8 and leave the declaration, and Windows' text claims to be Latin-1.
    if not named.startswith("utf") and named != "iso-8859-1":
        try:
            data.decode()
        except UnicodeError:
            with suppress(UnicodeError, LookupError):
                data = data.decode(named).encode()
    return parse_xml(decode(data, path), path)


def parse_xml(text: str, path: Location) -> Element:
    """Return the first root element. Text keeps its entities, other than XML's five."""
    from defusedxml import DefusedXmlException
    from defusedxml.ElementTree import DefusedXMLParser

    if text.count("<") > MAX_XML_TAGS:
        raise InputError(f"{path} is over the limit of {MAX_XML_TAGS:,} tags. Shorten it.")
    builder = _Builder(path)
    parser = DefusedXMLParser(target=builder)
    try:
        # Files edited by hand hold "Q&A" and "&nbsp;", which XML forbids.
        parser.feed(_BARE_AMPERSAND.sub("&amp;", CONTROLS.sub(" ", text)).lstrip())
        return parser.close()
    except DefusedXmlException as error:
        raise InputError(
            f"{path} declares XML entities, which are never expanded. Remove its DOCTYPE."
        ) from error
    except ParseError as error:
        # Kodi allows a URL, or further episodes, after the root.
        if builder.root is not None:
            return builder.root
        raise InputError(f"{path} is not valid XML: {error}. Correct it there.") from error
