"""The properties of an XMP packet, whether written as elements or as attributes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

from vidgenre.errors import InputError
from vidgenre.export.spliced_xml import Document, Edit, Element, escape

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"


class Name(NamedTuple):
    """A property's name. The prefix is only for writing: a file may use any."""

    prefix: str
    namespace: str
    local: str


@dataclass(frozen=True, slots=True)
class Property:
    """A child `element` of an `rdf:Description` or, if there is none, its `attribute`."""

    description: Element
    element: Element | None = None
    attribute: str = ""

    @property
    def array(self) -> Element | None:
        """The `rdf:Seq`, `rdf:Bag` or `rdf:Alt` that holds the values, unless there is just one."""
        children = self.element.children if self.element else []
        return next((child for child in children if _is(child, "Seq", "Bag", "Alt")), None)

    @property
    def values(self) -> list[str]:
        if self.element is None:
            texts = [self.description.attributes[self.attribute].strip()]
        else:
            texts = [item.text for item in (self.array.children if self.array else [self.element])]
        return [text for text in texts if text]


def graph(document: Document) -> Element:
    """Return the `rdf:RDF` element."""
    for element in (document.root, *document.root.children):
        if _is(element, "RDF"):
            return element
    raise InputError("it is XML but not XMP, having no rdf:RDF element")


def find(document: Document, name: Name) -> list[Property]:
    """Return the top-level properties of that name; those within structures are about others."""
    found = []
    wanted = (name.namespace.rstrip("/"), name.local)
    for node in graph(document).children:
        found += [Property(node, None, a) for a in node.attributes if node.qualify(a) == wanted]
        found += [Property(node, e) for e in node.children if e.qualify(e.name) == wanted]
    return found


def values(document: Document, name: Name) -> list[str]:
    """Return the values of a property, none if it is absent or empty."""
    return [value for found in find(document, name) for value in found.values]


def delete(document: Document, properties: Collection[Property]) -> Document:
    """Take out properties, and any description that is left with nothing to say."""
    edits: list[Edit] = []
    grouped: dict[Element, list[Property]] = {}
    for found in properties:
        grouped.setdefault(found.description, []).append(found)
    for node, doomed in grouped.items():
        stated = [
            a for a in node.attributes if not a.startswith("xmlns") and not _is_about(node, a)
        ]
        if len(doomed) == len(stated) + len(node.children):
            edits.append(document.remove(node))
            continue
        edits += [
            document.remove(p.element)
            if p.element
            else document.remove_attribute(node, p.attribute)
            for p in doomed
        ]
    return document.edited(edits)


def extend(document: Document, array: Element, items: Sequence[str]) -> Document:
    """Add items to an array, under the prefix that the array itself has."""
    li = array.name[: -len("Seq")] + "li"
    lines = [f"<{li}>{escape(item)}</{li}>" for item in items]
    return document.edited([document.append(array, lines)] if lines else [])


def describe(document: Document, properties: Mapping[Name, str | Sequence[str]]) -> Document:
    """Add properties in a description of their own, so that no existing tag has to change."""
    lines = []
    for name, value in properties.items():
        tag = f"{name.prefix}:{name.local}"
        if isinstance(value, str):
            lines.append(f" <{tag}>{escape(value)}</{tag}>")
        else:
            items = [f"   <rdf:li>{escape(item)}</rdf:li>" for item in value]
            lines += [f" <{tag}>", "  <rdf:Seq>", *items, "  </rdf:Seq>", f" </{tag}>"]
    return add_description(document, properties, lines)


def add_description(document: Document, names: Collection[Name], lines: Sequence[str]) -> Document:
    """Add a description that declares the prefixes of `names`, and holds these lines of markup."""
    root = graph(document)
    # XMP demands that all descriptions be about the same thing.
    subjects = (n.attributes[a] for n in root.children for a in n.attributes if _is_about(n, a))
    start = f"<rdf:Description rdf:about={quoteattr(next(subjects, ''))}"
    if root.qualify("rdf:li")[0] != RDF:
        start += f' xmlns:rdf="{RDF}"'
    start += "".join(f' xmlns:{name.prefix}="{name.namespace}"' for name in names) + ">"
    return document.edited([document.append(root, [start, *lines, "</rdf:Description>"])])


def _is(element: Element, *names: str) -> bool:
    namespace, local = element.qualify(element.name)
    return namespace == RDF and local in names


def _is_about(element: Element, attribute: str) -> bool:
    return attribute == "about" or element.qualify(attribute) == (RDF, "about")
