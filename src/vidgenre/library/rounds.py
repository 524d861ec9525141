"""A round of syncs: one for each of a collection's libraries that a caller means."""

from __future__ import annotations

import logging
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from vidgenre.errors import VidgenreError
from vidgenre.library import asking, facet_options, sync
from vidgenre.library.entries import Changes
from vidgenre.library.facet_options import Keywords
from vidgenre.library.facets import called
from vidgenre.library.models import Models
from vidgenre.library.scanning import IsSettled

log = logging.getLogger(__name__)

Round = dict[str, Changes]
"""What each library's sync found, by its facet."""


def with_options(
    libraries: Sequence[Models], keywords: Mapping[str, Any]
) -> list[tuple[Models, Keywords]]:
    """The options are the first library's. The others get those that all facets share."""
    first, *others = libraries
    if first.database.collection.facet.is_default:
        facet_options.check_shared(first.database, keywords)
    shared = [(one, facet_options.for_another(one.database, keywords)) for one in others]
    return [(first, dict(keywords)), *shared]


def sync_one(
    models: Models,
    keywords: Mapping[str, Any],
    stop: threading.Event,
    is_settled: IsSettled | None = None,
) -> Changes:
    changes = sync.sync(models, keywords, stop, is_settled)
    changes.asked = asking.ask_within_budget(models, keywords, stop)
    return changes


def once(
    libraries: Sequence[Models], keywords: Mapping[str, Any], stop: threading.Event
) -> Iterator[Round]:
    """Yield one round. A library that fails holds up no other: its error is raised afterwards."""
    found, errors = Round(), list[VidgenreError]()
    for models, own in with_options(libraries, keywords):
        facet = models.database.collection.facet.name
        try:
            found[facet] = sync_one(models, own, stop)
        except VidgenreError as error:
            if libraries[1:]:
                log.warning("Could not sync %s.", called(facet))
            errors.append(error)
    if found:
        yield found
    if errors:
        raise errors[0]


def seen_from(facet: str, found: Round) -> Changes:
    """Return one library's changes, with those of the others inside."""
    others = {name: changes for name, changes in found.items() if name != facet}
    return replace(found.get(facet, Changes()), facets=others)
