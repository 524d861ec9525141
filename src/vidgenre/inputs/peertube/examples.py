"""A site's videos as examples, labelled with the categories that people chose."""

from __future__ import annotations

import logging
import time
from collections.abc import Container, Sequence
from dataclasses import replace

from vidgenre.inputs.genre_finding import GenreFinder
from vidgenre.inputs.peertube import details, written
from vidgenre.inputs.peertube.details import Details, KeptDetails
from vidgenre.inputs.peertube.site import Listed, Site
from vidgenre.records import Example, Genre, Video
from vidgenre.remote import Address, State
from vidgenre.remote.calls import ServerError
from vidgenre.remote.faults import TRY_LATER

logger = logging.getLogger(__name__)

_FAILURES_IN_A_ROW, _MANY, _ASK_AGAIN_S = 3, 50, 600


def read_site(
    site: Site, categories: Sequence[Genre], failed: Container[str] = ()
) -> list[Example]:
    """Return the videos that are ready. Live ones are left out until they have a replay.

    Args:
        failed: the videos that could not be read. Their files may have moved without a new date.
    """
    names, kept = {genre.id: genre.name for genre in categories}, KeptDetails(site)
    listing = [one for one in site.videos() if not one.is_live]
    known = {one.uuid: kept.read(one.uuid) for one in listing}

    def is_due(one: Listed) -> bool:
        old = known[one.uuid]
        if old is None or not old.are_current(one):
            return not one.is_busy
        return one.uuid in failed and time.time() - old.asked_s > _ASK_AGAIN_S

    due = list(filter(is_due, listing))
    if len(due) >= _MANY:
        logger.info("Asking %s about %d videos, as fast as it allows.", site.origin, len(due))
    problems, in_a_row = dict[str, str](), 0
    for one in due:
        try:
            # While a known video's files are made anew, it stays as it was.
            if fetched := details.fetch(site, one.uuid):
                kept.write(one.uuid, fetched)
                known[one.uuid] = fetched
            in_a_row = 0
        except ServerError as error:
            if error.status in (401, 403, 404):  # It was hidden or deleted a moment ago.
                known[one.uuid] = None
                continue
            if (in_a_row := in_a_row + 1) == _FAILURES_IN_A_ROW:
                raise
            problems[one.uuid] = f"{error} {TRY_LATER}"
    kept.keep_only(known)

    examples = []
    for one in listing:
        page = f"{site.origin}/videos/watch/{one.uuid}"
        if one.uuid in problems:
            video = Video(one.uuid, Address(page, State(problem=problems[one.uuid])), one.title)
        elif found := known[one.uuid]:
            video = _video(site, one, found)
        else:
            continue
        is_label = one.category in names and not written.recall(one.uuid).explains(one)
        labels = (names[one.category],) if is_label else ()
        examples.append(Example(video, labels, extra={"page": page}, has_id=True))
    return examples


def on_list(examples: Sequence[Example], genres: Sequence[Genre]) -> list[Example]:
    """Keep as labels only the categories that a list of other genres names too."""
    finder = GenreFinder(genres)

    def listed(names: Sequence[str]) -> tuple[str, ...]:
        places = (finder.candidates(name) for name in names)
        return tuple(genres[found[0]].name for found in places if len(found) == 1)

    return [replace(one, genres=listed(one.genres)) if genres else one for one in examples]


def _video(site: Site, listed: Listed, found: Details) -> Video:
    return Video(
        listed.uuid,
        found.address(found.media, site),
        listed.title,
        found.description,
        tuple(found.tags),
        transcript=found.address(found.captions, site),
        uploader=listed.channel,
    )
