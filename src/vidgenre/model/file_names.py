"""Keeping labels out of the titles that are read from file names.

People who sort videos often name them for their genre, as in `sports/sports_01.mp4`. New videos
have no such names, so neither a model nor an estimate of its accuracy may rest on them.
"""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from vidgenre.inputs import title_from_name
from vidgenre.records import Example, Video

log = logging.getLogger(__name__)

_WORD = re.compile(r"[A-Z]?[a-z]+(?![^\W\d_A-Z])|[A-Z]+(?![^\W\d_A-Z])|[^\W\d_]+")
# A word files videos if this share of a genre's names have it; fewer if it spells the genre.
_FILING_SHARE, _SPELLING_SHARE = 0.7, 0.3
# "sport" spells "sports", but "the" does not spell "theatre".
_SHORTEST_STEM = 4


def without_labels_in_names(examples: Sequence[Example]) -> list[Example]:
    """Take the words by which the files were sorted out of their names, and keep the rest."""
    titles = [_title(example.video) for example in examples]
    words = [frozenset(word.casefold() for word in _WORD.findall(title)) for title in titles]
    by_genre: dict[str, list[frozenset[str]]] = defaultdict(list)
    for example, own in zip(examples, words, strict=True):
        for genre in example.genres if own else ():
            by_genre[genre].append(own)
    # Taking a word from one genre's names alone would make its absence a clue.
    filing = {word for genre, names in by_genre.items() for word in _filing_words(genre, names)}

    cleaned = [
        replace(example, video=_renamed(example.video, title, filing)) if own & filing else example
        for example, title, own in zip(examples, titles, words, strict=True)
    ]
    read = sum(
        bool(own & filing) and _lacks_title(e.video) for e, own in zip(examples, words, strict=True)
    )
    if read:
        log.info(
            "The names of %d files give their genre away. These words in them are not read: %s",
            read,
            ", ".join(sorted(filing)[:20]),
        )
    return cleaned


def _title(video: Video) -> str:
    return title_from_name(video.file_name or video.path or "")


def _lacks_title(video: Video) -> bool:
    return not video.title and not video.metadata


def _filing_words(genre: str, names: Sequence[frozenset[str]]) -> set[str]:
    spelled = {word.casefold() for word in _WORD.findall(genre)}
    spelled.add("".join(_WORD.findall(genre)).casefold())

    def spells(word: str) -> bool:
        stems = (sorted((word, other), key=len) for other in spelled)
        return word in spelled or any(
            len(a) >= _SHORTEST_STEM and b.startswith(a) for a, b in stems
        )

    found = set()
    for word, count in Counter(word for name in names for word in name).items():
        share = count / len(names)
        if share >= _SPELLING_SHARE if spells(word) else count > 1 and share >= _FILING_SHARE:
            found.add(word)
    # So does a name that is only the genre, or that several files share but for a number.
    for name, count in Counter(names).items():
        if all(map(spells, name)) or (count > 1 and len(name) == 1):
            found |= name
    return found


def _renamed(video: Video, title: str, filing: set[str]) -> Video:
    rest = _WORD.sub(lambda word: " " if word[0].casefold() in filing else word[0], title)
    # A manifest's title may be no more than the file's name.
    copied = title_from_name(video.title).casefold() == title.casefold()
    name = " ".join(rest.replace("/", " ").split()) or "0"
    return replace(video, file_name=name, title="" if copied else video.title)
