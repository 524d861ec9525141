"""The concepts of a SKOS vocabulary."""

from __future__ import annotations

import logging
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from rdflib import BNode, Literal

from vidgenre.inputs.text import tidy
from vidgenre.inputs.vocabularies.terms import Term, Text, marks_retired
from vidgenre.inputs.vocabularies.triples import RELATIVE, read_triples

logger = logging.getLogger(__name__)

_SKOS = "http://www.w3.org/2004/02/skos/core#"
_LINKS = {"broader", "narrower", "inScheme", "topConceptOf"}
_NOT_CONCEPTS = {"ConceptScheme", "Collection", "OrderedCollection", "Label", "Ontology"}

_Properties = dict[str, list[Any]]
"""A node's values by the property's local name, so that SKOS-XL's labels lie with SKOS's."""


def skos_terms(text: str, syntax: str, path: Path) -> list[Term]:
    """Return a file's concepts, in its order; none if it is some other RDF."""
    triples = read_triples(text, syntax, path)
    predicates = {predicate: _local_name(predicate) for predicate in {one[1] for one in triples}}
    if not any(str(predicate).startswith(_SKOS) for predicate in predicates) and not any(
        str(value) == f"{_SKOS}Concept" for _, _, value in triples
    ):
        return []
    nodes: dict[Any, _Properties] = defaultdict(lambda: defaultdict(list))
    # A concept may be mentioned, with its type alone, long before its own entry.
    for subject, predicate, value in sorted(triples, key=lambda one: predicates[one[1]] == "type"):
        nodes[subject][predicates[predicate]].append(value)
    types = {node: set(map(_local_name, found.get("type", ()))) for node, found in nodes.items()}
    schemes = [node for node in nodes if "ConceptScheme" in types[node]]
    listed_by = {top: scheme for scheme in schemes for top in nodes[scheme]["hasTopConcept"]}

    def texts(found: _Properties, *names: str) -> list[Text]:
        """Return the texts of the first of these properties that has any."""
        for name in names:
            literals = [one for value in found.get(name, ()) for one in _literals(value, nodes)]
            every = [Text(tidy(str(one)), (one.language or "").lower()) for one in literals]
            if filled := [one for one in every if one.words]:
                return filled
        return []

    terms: dict[Any, Term] = {}
    for node, found in nodes.items():
        is_concept = "Concept" in types[node] or ("prefLabel" in found and not types[node])
        if types[node] & _NOT_CONCEPTS or not (is_concept or _LINKS & found.keys()):
            continue
        own = [*found["inScheme"], *found["topConceptOf"], listed_by.get(node)]
        scheme = own[0] or (schemes[0] if len(schemes) == 1 else "")
        others = (texts(found, name) for name in ("altLabel", "hiddenLabel", "notation"))
        terms[node] = Term(
            _address(node),
            _address(scheme) or path.stem,
            names=texts(found, "prefLabel", "label", "title", "altLabel"),
            other_names=[one.words for some in others for one in some],
            definitions=texts(found, "definition", "description", "comment"),
            scope_notes=texts(found, "scopeNote"),
            retired=any(marks_retired(name, str(one)) for name in found for one in found[name]),
        )
    for node, term in terms.items():
        term.parents += [terms[above] for above in nodes[node]["broader"] if above in terms]
        for below in nodes[node]["narrower"]:
            if below in terms:
                terms[below].parents.append(term)
    # A bare mention of a concept that is described elsewhere, or no longer, is no loss.
    if nameless := [t.id for t in terms.values() if t.definitions and not t.names]:
        logger.warning(
            "%s: concepts with no label are left out: %d, such as %r.",
            *(path, len(nameless), nameless[0]),
        )
    return list(terms.values())


def _literals(value: Any, nodes: dict[Any, _Properties]) -> list[Literal]:
    """A label of SKOS-XL, and some notes, are nodes that hold their text."""
    held = nodes.get(value, {})
    found = [value, *held.get("literalForm", ()), *held.get("value", ())]
    return [one for one in found if isinstance(one, Literal)]


def _local_name(address: Any) -> str:
    return re.split("[/#:]", str(address))[-1]


def _address(node: Any) -> str:
    return "" if isinstance(node, BNode) else str(node).removeprefix(RELATIVE)
