"""Telling a vocabulary in XML, Turtle or JSON-LD from a table, by its content."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs.documents import json_values
from vidgenre.inputs.text import MAX_TABLE_MB, ascii_start, decode, read_bytes, read_text
from vidgenre.inputs.vocabularies.classification_schemes import scheme_terms
from vidgenre.inputs.vocabularies.terms import MAX_VOCABULARY_MB, Term

_TURTLE = re.compile(
    r"(?:\s|#[^\n]*)*+(?:@prefix\s|@base\s|(?i:prefix\s+[\w.-]*:|base)\s*<"
    r"|(?:<\w+:[^\s>]*>|_:\w+)\s+(?:a\s|<\w+:[^\s>]*>))"
)
_XML = re.compile(r"\s*<(?:[?!]|[A-Za-z_][\w.:-]*[\s/>])")
_JSON_LD = re.compile(r'\s*(?:\[\s*)?\{.*?"@(?:context|graph|id)"\s*:', re.DOTALL)
# A table in JSON is a list of names or of objects.
_OTHER_JSON = re.compile(r"\s*\[\s*(?:\[|(?:-?[\d.]+|true|false|null)\s*(?:,|\]\s*$))")
_SUFFIXES = {".ttl": "turtle", ".nt": "turtle", ".jsonld": "json-ld"}
_RDF_NAMESPACE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_KINDS = {"xml": "XML", "turtle": "RDF", "json-ld": "JSON"}


def published_terms(path: Path) -> list[Term] | None:
    """Return the terms of SKOS or of a classification scheme, or None if this may be a table."""
    start = ascii_start(path)
    starts = {"turtle": _TURTLE, "xml": _XML, "json-ld": _JSON_LD}
    found = (syntax for syntax, pattern in starts.items() if pattern.match(start))
    if not (syntax := next(found, _SUFFIXES.get(path.suffix.lower()))):
        if _OTHER_JSON.match(start) or _is_one_object(start, path):
            raise _no_vocabulary(path, "JSON")
        return None
    return _parsed(read_bytes(path, MAX_VOCABULARY_MB), syntax, path)


def _is_one_object(start: str, path: Path) -> bool:
    """Whether a file is one JSON object, other than a table under a key, as {"genres": [...]}."""
    if not re.match(r'\s*\{\s*["}]', start):
        return False
    (_, first), *more = islice(json_values(read_text(path, MAX_TABLE_MB), path), 2)
    return not more and [type(value) for value in first.values()] != [list]


@lru_cache(maxsize=4)  # One command asks for its list several times.
def _parsed(data: bytes, syntax: str, path: Path) -> list[Term]:
    text, terms = decode(data, path), []
    if syntax != "xml" or (_RDF_NAMESPACE in text and "/skos" in text):
        from vidgenre.inputs.vocabularies.skos import skos_terms

        terms = skos_terms(text, syntax, path)
    elif "ClassificationScheme" in text:
        terms = scheme_terms(text, path)
    if not terms:
        raise _no_vocabulary(path, _KINDS[syntax])
    return terms


def _no_vocabulary(path: Path, kind: str) -> InputError:
    return InputError(
        f"{path} is {kind}, but holds neither SKOS concepts nor a classification scheme. Save its "
        "terms as a table with the columns id, name, description and parent."
    )
