"""Which earlier video each file or row of the collection is.

A video is its id, where a manifest gives one. Else it is its content, wherever that moves. Else
it is its path, but only if the new file is the same work.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence

from vidgenre.library.videos import Sighting

Pairs = dict[Sighting, Sighting]
"""The earlier video that each present one is."""
Mark = Callable[[Sighting], Hashable]
IsSameWork = Callable[[Sighting, Sighting], bool]

# What makes two sightings one video, the surest first. Of several copies, the nearest is taken.
_SAME_VIDEO: tuple[Mark, ...] = (
    lambda one: one.id,
    lambda one: one.content and (one.content, one.place),
    lambda one: one.content and (one.content, os.path.basename(one.path)),  # noqa: PTH119
    lambda one: one.content,
)
_SAME_PATH: tuple[Mark, ...] = (
    lambda one: one.path and (one.path, one.part),
    lambda one: one.path and (os.path.splitext(one.path)[0], one.part),  # noqa: PTH122
)


def unchanged(now: Sequence[Sighting], earlier: Sequence[Sighting]) -> Pairs:
    """Pair the videos whose rows and files are as they were, which takes no reading."""
    pairs: Pairs = {}
    _pair(now, earlier, pairs, lambda one: (one.version, one.name))
    _pair(now, earlier, pairs, lambda one: one.version)  # A row of text has been moved.
    for one, known in pairs.items():
        one.content = known.content
    return pairs


def complete(
    now: Sequence[Sighting],
    earlier: Sequence[Sighting],
    pairs: Pairs,
    labelled: Container[int],
    is_same_work: IsSameWork,
) -> None:
    """Pair the rest. Where two earlier videos could be the one, that with a label is."""
    earlier = sorted(earlier, key=lambda known: known.number not in labelled)
    _give_back(now, earlier, pairs, labelled)
    for mark in _SAME_VIDEO:
        _pair(now, earlier, pairs, mark)
    for mark in _SAME_PATH:
        _pair(now, earlier, pairs, mark, is_same_work)
    _lend(earlier, pairs, labelled)
    for one, known in pairs.items():
        one.original = _original(one, known) if known.number in labelled else ""


def _pair(
    now: Sequence[Sighting],
    earlier: Sequence[Sighting],
    pairs: Pairs,
    mark: Mark,
    is_same: IsSameWork = lambda *_: True,
) -> None:
    if not (unpaired := [one for one in now if one not in pairs]):
        return
    taken, free = set(pairs.values()), defaultdict(list)
    for known in reversed(earlier):
        if known not in taken and (own := mark(known)):
            free[own].append(known)
    for one in unpaired:
        alike = free.get(mark(one), [])
        for place in reversed(range(len(alike))):
            if is_same(one, alike[place]):
                pairs[one] = alike.pop(place)
                break


def _lend(earlier: Sequence[Sighting], pairs: Pairs, labelled: Container[int]) -> None:
    """Let a copy without a label stand in for a labelled video that is gone."""
    taken = set(pairs.values())
    gone = {k.content: k for k in earlier if k.number in labelled and k.content and k not in taken}
    for one, known in pairs.items() if gone else ():
        if one.content in gone and not one.id and known.number not in labelled:
            pairs[one] = gone.pop(one.content)


def _give_back(
    now: Sequence[Sighting], earlier: Sequence[Sighting], pairs: Pairs, labelled: Container[int]
) -> None:
    """Take a video from the copy that stood in for it, once its own file is back."""
    lent = {(known.original, known.content): known for known in earlier if known.original}
    contents, copies = (
        {content for _, content in lent},
        {known: one for one, known in pairs.items()},
    )
    for one in (one for one in now if one.content in contents):
        is_free = one not in pairs or pairs[one].number not in labelled
        if is_free and (known := lent.pop((_whereabouts(one), one.content), None)):
            if known in copies:
                del pairs[copies[known]]
            pairs[one] = known


def _original(one: Sighting, known: Sighting) -> str:
    """Return where a video was before a copy took its place; "" if none has."""
    if one.content != known.content or _whereabouts(one) == known.original:
        return ""
    is_same_file = one.id == known.id and json.loads(one.file)[3:] == json.loads(known.file)[3:]
    return known.original or (
        "" if is_same_file or one.place == known.place else _whereabouts(known)
    )


def _whereabouts(one: Sighting) -> str:
    """The time of writing tells a file that is back from one that was downloaded again."""
    return json.dumps([one.place, json.loads(one.file)[1:2]])
