"""The same videos in several of a collection's libraries, each of which numbers them itself."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from vidgenre.errors import InputError
from vidgenre.library import listing, videos
from vidgenre.library.answers import Selection
from vidgenre.library.database import Database
from vidgenre.library.entries import Record

_PAGE = 500


def counterparts(here: Database, there: Database, numbers: Sequence[int]) -> dict[int, int]:
    """Return the numbers that videos have in another library, for those that it has.

    One library may have been synced without the other, so a name alone proves nothing.
    """
    if there is here:
        return {number: number for number in numbers}
    found = {}
    with here.reading() as ours, there.reading() as theirs:
        for number, row in videos.read(ours, numbers).items():
            same = [
                one
                for one in videos.having(theirs, "name", row["name"])
                if row["id"] or one["content"] in (row["content"], "") or not row["content"]
            ]
            if not same and row["content"] and not row["id"]:
                same = list(videos.having(theirs, "content", row["content"]))
            if same:
                found[number] = same[0]["number"]
    return found


def selected(libraries: Sequence[Database], filters: Mapping[str, Any]) -> list[int]:
    """Return the first library's numbers of the videos that pass the filters in any library."""
    first, chosen, errors = libraries[0], dict[int, None](), []
    for library in libraries if any(filters.values()) else [first]:
        try:
            with library.reading() as connection:
                numbers = Selection(connection, **filters).numbers()
        except InputError as error:  # A genre is usually one library's only.
            errors.append(error)
        else:
            chosen |= dict.fromkeys(counterparts(library, first, numbers).values())
    if errors and (len(errors) == len(libraries) or not any(filters.values())):
        raise next((one for one in errors if "Did you mean" in str(one)), errors[0])
    with first.reading() as connection:
        in_order = filter(chosen.__contains__, Selection(connection).numbers())
    return [*dict.fromkeys([*in_order, *chosen])]


def differ(libraries: Sequence[Database]) -> bool:
    """Tell whether some library wants a sync. A part that one has labelled is its own."""
    counts = set()
    for library in libraries:
        with library.reading() as connection:
            counts.add(len({*Selection(connection).numbers()} - {*videos.parts(connection)}))
    return len(counts) > 1


def records(
    libraries: Sequence[Database], numbers: Sequence[int]
) -> Iterator[tuple[Record, dict[str, Record]]]:
    """Yield each video's record in the first library, and those in the named ones by facet."""
    for start in range(0, len(numbers), _PAGE):
        page, found = numbers[start : start + _PAGE], {}
        for library in libraries:
            theirs = counterparts(libraries[0], library, page)
            with library.reading() as connection:
                read = {x.number: x for x in listing.records(connection, [*theirs.values()])}
            found[library.collection.facet.name] = {
                ours: read[number] for ours, number in theirs.items() if number in read
            }
        for number, record in next(iter(found.values())).items():
            yield record, {name: x[number] for name, x in found.items() if name and number in x}
