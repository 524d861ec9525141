"""XML that is edited by splicing, so that every byte outside an edit stays as it was."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.parsers import expat

from vidgenre.errors import InputError
from vidgenre.inputs.documents import declared_encoding

MAX_BYTES = 16 * 2**20
MAX_DEPTH = 200
MAX_ELEMENTS = 250_000

_START_TAG = re.compile(rb"""<(?:"[^"]*+"|'[^']*+'|[^'">]++)*+>""")
_ATTRIBUTE = re.compile(rb"""\s++([^\s=]++)\s*+=\s*+(?:"[^"]*+"|'[^']*+')""")
# People type "Q&A", which XML forbids. The parser is given another character of the same length.
_BARE_AMPERSAND = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)")
_LITERAL_OR_BARE = re.compile(
    rb"<!--.*?-->|<!\[CDATA\[.*?]]>|<\?.*?\?>|(%b)" % _BARE_AMPERSAND.pattern, re.DOTALL
)
_STAND_IN = "\x7f"
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_SPACE = b" \t\r\n"
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class Edit(NamedTuple):
    """Text to put in the place of `body[start:end]`."""

    start: int
    end: int
    text: str = ""


@dataclass(slots=True, eq=False)
class Element:
    """An element, with its names as written and its byte offsets in the document's body.

    `inside` is just past the start tag, and `end` just past the whole element.
    """

    name: str
    attributes: dict[str, str]
    parent: Element | None
    start: int
    inside: int
    end: int = 0
    children: list[Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces).replace(_STAND_IN, "&").strip()

    def qualify(self, name: str) -> tuple[str, str]:
        """Return the namespace and local part of a name written in this element's start tag."""
        prefix, _, local = name.rpartition(":")
        declaration = f"xmlns:{prefix}" if prefix else "xmlns"
        scope: Element | None = self
        while scope and declaration not in scope.attributes:
            scope = scope.parent
        # Programs disagree on whether some namespaces end in a slash.
        return (scope.attributes[declaration].rstrip("/") if scope else "", local)


@dataclass(frozen=True, slots=True)
class Encoding:
    """How a file spells its text. With `ascii_only`, new text uses character references."""

    codec: str = "utf-8"
    bom: str = ""
    ascii_only: bool = False


def decode(data: bytes) -> tuple[str, Encoding]:
    """Return a file's text, in an encoding that gives the very same bytes back."""
    named = declared_encoding(data)
    wide = [c for c in _WIDE if data.startswith(("\ufeff".encode(c), "<".encode(c)))]
    # Latin-1 fits any bytes, and what is added to such a file is ASCII, so no guess can spoil it.
    for codec in wide[:1] or ["utf-8", *([] if named.startswith("utf") else [named]), "latin-1"]:
        with suppress(UnicodeError, LookupError):
            text = data.decode(codec)
            if text.encode(codec) == data:
                bom = "\ufeff" if text.startswith("\ufeff") else ""
                unicode = codecs.lookup(codec).name.startswith("utf") and named.startswith("utf")
                return text[len(bom) :], Encoding(codec, bom, not unicode)
    raise InputError("its UTF-16 or UTF-32 text is cut short or damaged")


def encode(text: str, encoding: Encoding) -> bytes:
    """Undo `decode`."""
    return (encoding.bom + text).encode(encoding.codec)


def line_ending(text: str) -> str:
    """Return the first line ending in `text`, or a line feed."""
    found = re.search(r"\r\n|\r|\n", text)
    return found[0] if found else "\n"


def escape(text: str) -> str:
    """Return `text` as the content of an element."""
    return text.translate(_ESCAPES)


def check_well_formed(text: str) -> None:
    """Refuse what is not XML. This builds no elements, and so is much quicker than `Document`."""
    _Parser(text.encode(), False, 0).check()


class Document:
    """A parsed file. With `trailer`, anything may follow the root element, as in an NFO."""

    def __init__(
        self,
        text: str,
        encoding: Encoding,
        *,
        trailer: bool = False,
        max_elements: int = MAX_ELEMENTS,
    ) -> None:
        self.text = text
        self.encoding = encoding
        self._trailer = trailer
        self._max_elements = max_elements
        self._body = text.encode()
        self.root = _Parser(self._body, trailer, max_elements).parse()

    def first_fault(self) -> tuple[int, str] | None:
        """Return where a strict parser gives up, if it does, and at what."""
        if self._body[:1].isspace() and self._body.lstrip(_SPACE).startswith(b"<?xml "):
            return 0, "the blank space before <?xml"
        for found in _LITERAL_OR_BARE.finditer(self._body, 0, self.root.end):
            if found[1]:
                line = self._body.count(b"\n", 0, found.start()) + 1
                return found.start(), f"the bare & in line {line} (write &amp;)"
        return None

    def edited(self, edits: Iterable[Edit]) -> Document:
        """Return the document with edits that do not overlap made. The result is parsed again."""
        if (text := self.spliced(edits)) == self.text:
            return self
        return Document(text, self.encoding, trailer=self._trailer, max_elements=self._max_elements)

    def spliced(self, edits: Iterable[Edit]) -> str:
        """Return the text with edits that do not overlap made."""
        spelling = "ascii" if self.encoding.ascii_only else "utf-8"
        parts, done = [], 0
        for edit in sorted(edits, key=lambda edit: edit.start):
            parts += [
                self._body[done : edit.start],
                edit.text.encode(spelling, "xmlcharrefreplace"),
            ]
            done = edit.end
        return b"".join([*parts, self._body[done:]]).decode()

    def append(self, parent: Element, lines: Sequence[str], after: Element | None = None) -> Edit:
        """Add markup after a child, by default the last, laid out as that child is.

        Each line brings the space before it, which `remove` takes away again.
        """
        after = after or (parent.children[-1] if parent.children else None)
        margin = self._margin(after or parent)
        if after is None and "\n" in self.text:
            margin = line_ending(self.text) + margin.lstrip("\r\n") + "  "
        markup = "".join(margin + (line if margin else line.lstrip()) for line in lines)
        if parent.inside == parent.end:
            return Edit(parent.end - len("/>"), parent.end, f">{markup}</{parent.name}>")
        at = after.end if after else parent.inside
        return Edit(at, at, markup)

    def prepend(self, parent: Element, lines: Sequence[str]) -> Edit:
        """Add markup before all else in an element, laid out as `append` would."""
        markup = self.append(parent, lines, next(iter(parent.children), None)).text
        return Edit(parent.inside, parent.inside, markup)

    def remove(self, element: Element) -> Edit:
        """Take out an element and the space before it."""
        return Edit(element.start - len(self._margin(element)), element.end)

    def remove_attribute(self, element: Element, name: str) -> Edit:
        """Take an attribute out of a start tag."""
        written = _ATTRIBUTE.finditer(self._body, element.start, element.inside)
        return Edit(*next(match for match in written if match[1].decode() == name).span())

    def set_text(self, element: Element, text: str) -> Edit:
        """Replace the content of an element that has an end tag."""
        return Edit(element.inside, self._body.rindex(b"</", 0, element.end), escape(text))

    def _margin(self, element: Element) -> str:
        """Return the line break and indentation before an element."""
        start = element.start
        while start and self._body[start - 1] in _SPACE:
            start -= 1
            if self._body[start] == ord("\n"):
                start -= self._body[start - 1 : start] == b"\r"
                break
        return self._body[start : element.start].decode()


class _RootEnded(Exception):
    """Stops the parser before the text that follows the root."""


class _Parser:
    """Builds `Element`s with Expat, which alone among the standard parsers reports offsets."""

    def __init__(self, body: bytes, trailer: bool, max_elements: int) -> None:
        self._body = _BARE_AMPERSAND.sub(_STAND_IN.encode(), body)
        self._trailer = trailer
        # Strictly nothing may precede the declaration, but editors leave blank lines there.
        self._skipped = len(body) - len(body.lstrip(_SPACE))
        self._open = [Element("", {}, None, 0, 0)]
        self._count, self._max_elements = 0, max_elements
        self._expat = expat.ParserCreate("utf-8")
        self._expat.buffer_text = True
        self._expat.StartDoctypeDeclHandler = self._doctype

    def parse(self) -> Element:
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = lambda text: self._open[-1].pieces.append(text)
        self.check()
        return self._open[0].children[0]

    def check(self) -> None:
        try:
            with suppress(_RootEnded):
                self._expat.Parse(self._body[self._skipped :], True)
        except expat.ExpatError as error:
            line = error.lineno + self._body.count(b"\n", 0, self._skipped)
            reason = expat.ErrorString(error.code)
            raise InputError(f"it is not XML, at line {line}: {reason}") from error

    def _doctype(self, _name: str, _system: str | None, _public: str | None, subset: int) -> None:
        if subset:
            raise InputError("its DOCTYPE makes declarations, and entities are never expanded")

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if len(self._open) > MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} deep")
        self._count += 1
        if self._count > self._max_elements:
            raise InputError(f"it has more than {self._max_elements:,} elements")
        tag = _START_TAG.match(self._body, self._skipped + self._expat.CurrentByteIndex)
        assert tag is not None
        attributes = {key: value.replace(_STAND_IN, "&") for key, value in attributes.items()}
        element = Element(name, attributes, self._open[-1], *tag.span())
        self._open[-1].children.append(element)
        self._open.append(element)

    def _end(self, _name: str) -> None:
        element = self._open.pop()
        if self._body.endswith(b"/>", 0, element.inside):
            element.end = element.inside
        else:
            element.end = self._body.index(b">", self._skipped + self._expat.CurrentByteIndex) + 1
        if self._trailer and len(self._open) == 1:
            raise _RootEnded
