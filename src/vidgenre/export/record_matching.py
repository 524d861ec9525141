"""Which record of a catalogue describes which video."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from vidgenre.export.answer import Answer
from vidgenre.inputs.catalogues import CatalogueRecord
from vidgenre.inputs.folders import fold
from vidgenre.remote import Location, locate

_Keys = Iterable[Hashable]
_Way = tuple[Callable[[Answer], _Keys], Callable[[CatalogueRecord], _Keys]]


def match(
    answers: Sequence[Answer], records: Sequence[CatalogueRecord], *, by_name: bool
) -> dict[str, str]:
    """Return the record's id for each video's id that has one.

    A video is found by its id, else by its path, and else, with `by_name`, by its file's name. What
    would fit several records, or several videos, is no evidence.
    """
    ways: list[_Way] = [
        (lambda answer: [answer.id], lambda record: [record.id]),
        (lambda answer: [answer.id], lambda record: record.identifiers),
        (_paths, lambda record: [record.media, *map(locate, record.names)]),
    ]
    if by_name:
        ways += [
            (lambda answer: [fold(path.name) for path in _paths(answer)], _file_names),
            (lambda answer: [fold(path.stem) for path in _paths(answer)], _file_names),
        ]
    found: dict[str, str] = {}
    for of_answer, of_record in ways:
        if all(one.id in found for one in answers):  # The later ways look for files on the disk.
            break
        videos = _owners((one.id, of_answer(one)) for one in answers)
        works = _owners((one.id, of_record(one)) for one in records)
        found = {id: works[key] for key, id in videos.items() if key in works} | found
    return found


def _owners(keyed: Iterable[tuple[str, _Keys]]) -> dict[Hashable, str]:
    """Return the id of each key that only one id has."""
    owners = defaultdict(set)
    for id, keys in keyed:
        for key in keys:
            owners[key].add(id)
    return {key: min(ids) for key, ids in owners.items() if len(ids) == 1}


def _paths(answer: Answer) -> list[Location]:
    return [*answer.former_paths, answer.location] if answer.location else []


def _file_names(record: CatalogueRecord) -> list[str]:
    return [fold(re.split(r"[/\\]", name)[-1]) for name in record.names]
