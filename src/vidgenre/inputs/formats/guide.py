"""A broadcast's entry in the programme guide, whichever receiver saved it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from vidgenre.inputs.formats.entry import Entry, distinct, first
from vidgenre.inputs.formats.own_exports import without
from vidgenre.records import Metadata

# By the high half of a DVB content code (ETSI EN 300 468).
_CONTENT = {
    1: "Movie/Drama",
    2: "News/Current affairs",
    3: "Show/Game show",
    4: "Sports",
    5: "Children's/Youth programmes",
    6: "Music/Ballet/Dance",
    7: "Arts/Culture",
    8: "Social/Political issues/Economics",
    9: "Education/Science/Factual topics",
    10: "Leisure hobbies",
}
# Guides from the web append such lines to the description.
_GENRE_LINE = re.compile(
    r"^[ \t]*(?:genres?|category|categories|kategorie|catégorie)[ \t]*:(.*)$",
    re.IGNORECASE | re.MULTILINE,
)


def guide_entry(
    title: str,
    descriptions: Sequence[str],
    channel: str = "",
    codes: Iterable[int] = (),
    tags: Iterable[str] = (),
) -> Entry:
    """Return an entry whose descriptions, short and long, are joined and free of their genres."""
    named = [
        name
        for one in descriptions
        for line in _GENRE_LINE.findall(one)
        for name in line.split(",")
    ]
    genres = distinct([*named, *(_CONTENT.get(code >> 4, "") for code in codes)])
    paragraphs = distinct(_GENRE_LINE.sub("", one) for one in descriptions)
    description = " ".join(without(paragraphs, [title, *genres]))
    text = Metadata(first([title]), description, without(distinct(tags), genres), first([channel]))
    return Entry(text, genres)
