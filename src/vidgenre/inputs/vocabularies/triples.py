"""RDF/XML, Turtle and JSON-LD into triples, with nothing fetched."""

from __future__ import annotations

import logging
import re
from pathlib import Path
from typing import Any, Self
from xml.parsers import expat

from rdflib import Graph
from rdflib.plugins.parsers.jsonld import to_rdf

from vidgenre.errors import InputError
from vidgenre.inputs.documents import MAX_DEPTH, json_values
from vidgenre.inputs.vocabularies.terms import MAX_VOCABULARY_MB

RELATIVE = "http://relative.invalid/"
"""The base of relative addresses. The default, the working folder, would make ids vary."""
MAX_ENTITY_CHARACTERS = 1000

_SYNTAXES = {"xml": "RDF/XML", "turtle": "Turtle", "json-ld": "JSON-LD"}
_REFERENCE = re.compile(r"&([^\s&;#]+);")

# rdflib logs a traceback for each malformed date, though we read none.
logging.getLogger("rdflib.term").setLevel(logging.ERROR)


class _TripleList(Graph):
    """Keeps the file's order, which a graph loses, and spares the time of indexing."""

    def __init__(self) -> None:
        super().__init__(bind_namespaces="none")
        self.added: list[Any] = []

    def add(self, triple: Any) -> Self:
        self.added.append(triple)
        return self


def read_triples(text: str, syntax: str, path: Path) -> list[Any]:
    """Return a file's triples of rdflib's nodes, in order. `syntax` is rdflib's name for it."""
    graph = _TripleList()
    try:
        if syntax == "json-ld":
            for _, document in json_values(text, path):
                _check_contexts(document, path)
                to_rdf(document, graph, base=RELATIVE, version=1.1)
        else:
            if syntax == "xml":
                # The text is decoded already, so the encoding that it declares no longer holds.
                text = re.sub(r"^\s*<\?xml\s[^>]*>", "", text)
                _check_xml(text, path)
            graph.parse(data=text, format=syntax, publicID=RELATIVE)
    except InputError:
        raise
    except Exception as error:  # rdflib's parsers raise nearly any kind.
        cause = " ".join(str(error).replace(RELATIVE, "").split())[:200]
        raise InputError(
            f"{path} is not valid {_SYNTAXES[syntax]}: {cause}. Correct it, or download it again."
        ) from error
    return graph.added


def _check_contexts(value: Any, path: Path, is_context: bool = False) -> None:
    """Refuse a context that is given by its address, which rdflib would fetch."""
    if isinstance(value, dict):
        for key, inner in value.items():
            _check_contexts(inner, path, key in ("@context", "@import"))
    elif isinstance(value, list):
        for inner in value:
            _check_contexts(inner, path, is_context)
    elif is_context and isinstance(value, str):
        raise InputError(
            f"{path} takes its JSON-LD context from {value[:200]!r}, which is never fetched. Paste "
            "that context into the file, or download the vocabulary as RDF/XML or Turtle."
        )


def _check_xml(text: str, path: Path) -> None:
    """Refuse deep nesting, and any entity but a short abbreviation such as `&skos;`."""
    sizes = dict.fromkeys(("amp", "lt", "gt", "quot", "apos"), 1)
    longest = min(MAX_ENTITY_CHARACTERS, (4 * MAX_VOCABULARY_MB << 20) // (text.count("&") + 1))
    depth = 0

    def declare(name: str, is_parameter: bool, value: str | None, *_: Any) -> None:
        inner = (sizes.get(one, longest) for one in _REFERENCE.findall(value or ""))
        size = sizes.setdefault(name, len(value or "") + sum(inner))
        if value is None or is_parameter or "<" in value or size > longest:
            raise InputError(
                f"{path} declares the XML entity {name!r}, which is not plain text of at most "
                f"{longest:,} characters. Write out what it stands for."
            )

    def nest(step: int) -> None:
        nonlocal depth
        if (depth := depth + step) > MAX_DEPTH * 2:  # RDF/XML takes two elements a level.
            raise InputError(f"{path} is nested past the limit of {MAX_DEPTH} levels. Flatten it.")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = declare
    parser.StartElementHandler = lambda *_: nest(1)
    parser.EndElementHandler = lambda *_: nest(-1)
    parser.Parse(text, True)
