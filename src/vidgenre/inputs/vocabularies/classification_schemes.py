"""The classification schemes of TV-Anytime, the EBU and MPEG-7: `Term` elements, nested."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from vidgenre.inputs.documents import parse_xml
from vidgenre.inputs.text import tidy, unescape
from vidgenre.inputs.vocabularies.terms import Term, Text, marks_retired

logger = logging.getLogger(__name__)

_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def scheme_terms(text: str, path: Path) -> list[Term]:
    """Return the terms of a file's classification schemes. An id that recurs is one term."""
    found: dict[object, Term] = {}
    for scheme in parse_xml(text, path).iter("classificationscheme"):
        if scheme.find("import") is not None:
            logger.warning("%s imports another scheme, whose terms are not read.", path)
        for term in _terms(scheme, [], unescape(scheme.get("uri", path.stem))):
            first = found.setdefault(term.id or term, term)
            if first is not term:
                logger.warning("%s: only the first term with the id %r is used.", path, term.id)
                found[term] = term
                term.retired = True
    return list(found.values())


def _terms(above: Element, parents: list[Term], scheme: str) -> Iterator[Term]:
    for element in above.findall("term"):
        names = sorted(element.findall("name"), key=lambda name: name.get("preferred") != "true")
        term = Term(
            unescape(element.get("termID", "")).strip(),
            scheme,
            names=_texts(names),
            definitions=_texts(element.findall("definition")),
            parents=parents,
            retired=any(marks_retired(child.tag, child.text or "") for child in element),
        )
        # ETSI keeps the number of a deleted term, and names it "void".
        term.retired |= [name.words.lower() for name in term.names] == ["void"]
        yield term
        yield from _terms(element, [term], scheme)


def _texts(elements: list[Element]) -> list[Text]:
    return [
        Text(words, element.get(_LANGUAGE, "").lower())
        for element in elements
        if (words := tidy(unescape("".join(element.itertext()))))
    ]
