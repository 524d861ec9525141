"""Which earlier video each file or row of the collection is.

A video is its id, where a manifest gives one. Else it is its content, wherever that moves. Else
it is its path, but only if the new file is the same work.
"""

from __future__ import annotations

import json
import os
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Sequence

from vidgenre.library.videos import Snapshot

Pairs = dict[Snapshot, Snapshot]
"""The earlier video that each present one is."""
MatchKey = Callable[[Snapshot], Hashable]
IsSameWork = Callable[[Snapshot, Snapshot], bool]

# What makes two snapshots one video, the surest first. Of several copies, the nearest is taken.
_SAME_VIDEO: tuple[MatchKey, ...] = (
    lambda one: one.id,
    lambda one: one.content and (one.content, one.place),
    lambda one: one.content and (one.content, os.path.basename(one.path)),  # noqa: PTH119
    lambda one: one.content,
)
_SAME_PATH: tuple[MatchKey, ...] = (
    lambda one: one.path and (one.path, one.part),
    lambda one: one.path and (os.path.splitext(one.path)[0], one.part),  # noqa: PTH122
)


def unchanged(now: Sequence[Snapshot], earlier: Sequence[Snapshot]) -> Pairs:
    """Pair the videos whose rows and files are as they were, which takes no reading."""
    pairs: Pairs = {}
    _pair(now, earlier, pairs, lambda one: (one.row_digest, one.name))
    _pair(now, earlier, pairs, lambda one: one.row_digest)  # A row of text has been moved.
    for one, known in pairs.items():
        one.content = known.content
    return pairs


def complete(
    now: Sequence[Snapshot],
    earlier: Sequence[Snapshot],
    pairs: Pairs,
    labelled: Container[int],
    is_same_work: IsSameWork,
) -> None:
    """Pair the rest. Where two earlier videos could be the one, that with a label is."""
    earlier = sorted(earlier, key=lambda known: known.number not in labelled)
    _give_back(now, earlier, pairs, labelled)
    for key in _SAME_VIDEO:
        _pair(now, earlier, pairs, key)
    _pair_earlier_encodings(now, earlier, pairs)
    for key in _SAME_PATH:
        _pair(now, earlier, pairs, key, is_same_work)
    _lend(earlier, pairs, labelled, is_same_work)
    for one, known in pairs.items():
        one.original = _original(one, known) if known.number in labelled else ""


def _pair(
    now: Sequence[Snapshot],
    earlier: Sequence[Snapshot],
    pairs: Pairs,
    key: MatchKey,
    is_same: IsSameWork = lambda *_: True,
) -> None:
    if not (unpaired := [one for one in now if one not in pairs]):
        return
    taken, free = set(pairs.values()), defaultdict(list)
    for known in reversed(earlier):
        if known not in taken and (own := key(known)):
            free[own].append(known)
    for one in unpaired:
        alike = free.get(key(one), [])
        for place in reversed(range(len(alike))):
            if is_same(one, alike[place]):
                pairs[one] = alike.pop(place)
                break


def _pair_earlier_encodings(
    now: Sequence[Snapshot], earlier: Sequence[Snapshot], pairs: Pairs
) -> None:
    """A video that was encoded again is still the file that it was before."""
    taken = set(pairs.values())
    free = {old: k for k in earlier if k not in taken for old in k.encodings.splitlines()}
    for one in now if free else ():
        if one not in pairs and (known := free.get(one.content)) and known not in taken:
            pairs[one] = known
            taken.add(known)


def _lend(
    earlier: Sequence[Snapshot], pairs: Pairs, labelled: Container[int], is_same_work: IsSameWork
) -> None:
    """Let a copy without a label stand in for a labelled video that is gone.

    A copy has the same content, or is the same work under the same name with another ending.
    """
    taken = set(pairs.values())
    if gone := [known for known in earlier if known.number in labelled and known not in taken]:
        copies = [x for x, known in pairs.items() if not x.id and known.number not in labelled]
        lent: Pairs = {}
        _pair(copies, gone, lent, lambda one: one.content)
        _pair_earlier_encodings(copies, gone, lent)
        # Comparing takes a decoder, so it is done once: at the sync that finds the video gone.
        _pair(
            copies, [known for known in gone if known.present], lent, _SAME_PATH[-1], is_same_work
        )
        pairs |= lent


def _give_back(
    now: Sequence[Snapshot], earlier: Sequence[Snapshot], pairs: Pairs, labelled: Container[int]
) -> None:
    """Take a video from the copy that stood in for it, once its own file is back."""
    if not (lent := {known.original: known for known in earlier if known.original}):
        return
    copies = {known: one for one, known in pairs.items()}
    for one in now:
        is_free = one not in pairs or pairs[one].number not in labelled
        if is_free and (known := lent.pop(_whereabouts(one), None)):
            if known in copies:
                del pairs[copies[known]]
            pairs[one] = known


def _original(one: Snapshot, known: Snapshot) -> str:
    """Return the `_whereabouts` that a video had before a copy took its place; "" if none has."""
    if _whereabouts(one) == known.original:
        return ""
    was_renamed = (one.id, one.inode, one.content) == (known.id, known.inode, known.content)
    return known.original or (
        "" if was_renamed or one.place == known.place else _whereabouts(known)
    )


def _whereabouts(one: Snapshot) -> str:
    """The time of writing tells a file that is back from one that was downloaded again."""
    return json.dumps([one.place, one.written_ns, one.content])
