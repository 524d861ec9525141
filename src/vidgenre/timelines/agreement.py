"""How well timelines agree with labelled parts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from vidgenre.inputs import genre_key
from vidgenre.results import Segment

WITHIN_S = 3.0


@dataclass(frozen=True)
class Agreement:
    """Figures over the labelled time of some files.

    Attributes:
        time_right: the share of it that was given a genre, and none that is wrong.
        accepted, precision: the share of it that was accepted, and of that the share right.
        changes: how many changes of genre the labels have.
        changes_f1: of the changes that were found, where one within `within_s` is right.
        genres: the F1 of each labelled genre's time.
    """

    files: int
    seconds: float
    time_right: float
    accepted: float
    precision: float | None
    changes: int
    changes_found: int
    changes_f1: float | None
    within_s: float
    genres: dict[str, float]


def agreement(files: Iterable[tuple[Sequence[Segment], Sequence[Segment]]]) -> Agreement:
    """Compare each file's labelled parts with the segments that were found in it."""
    seconds: Any = Counter()  # By what is counted, and by genre.
    names: dict[str, str] = {}
    count = true = found = matched = 0
    for parts, segments in files:
        count += 1
        parts = sorted(parts, key=lambda part: part.start_s)
        names |= {genre_key(name): name for part in parts for name in part.genres}
        for part in parts:
            _count_time(seconds, part, segments)
        true_s, found_s = _labelled_changes(parts), _found_changes(segments, parts)
        true, found = true + len(true_s), found + len(found_s)
        matched += _matches(true_s, found_s)
    total_s, accepted_s = seconds["all", ""] or 1, seconds["accepted", ""]
    return Agreement(
        files=count,
        seconds=round(seconds["all", ""], 3),
        time_right=seconds["right", ""] / total_s,
        accepted=accepted_s / total_s,
        precision=seconds["accepted right", ""] / accepted_s if accepted_s else None,
        changes=true,
        changes_found=found,
        changes_f1=2 * matched / (true + found) if true + found else None,
        within_s=WITHIN_S,
        genres={
            name: 2 * seconds["both", key] / (seconds["labelled", key] + seconds["given", key] or 1)
            for key, name in sorted(names.items())
        },
    )


def _keys(segment: Segment) -> set[str]:
    return set(map(genre_key, segment.genres))


def _count_time(seconds: Any, part: Segment, segments: Sequence[Segment]) -> None:
    labels, length_s = _keys(part), part.end_s - part.start_s
    seconds.update({("all", ""): length_s, **{("labelled", key): length_s for key in labels}})
    for segment in segments:
        shared_s = min(part.end_s, segment.end_s) - max(part.start_s, segment.start_s)
        if shared_s > 0:
            given, accepted = _keys(segment), segment.decision == "accept"
            right = bool(given) and given <= labels
            counts = {"right": right, "accepted": accepted, "accepted right": accepted and right}
            seconds.update({(name, ""): shared_s * holds for name, holds in counts.items()})
            seconds.update({("given", key): shared_s for key in given})
            seconds.update({("both", key): shared_s for key in given & labels})


def _labelled_changes(parts: Sequence[Segment]) -> list[float]:
    """Where parts lie further apart than the tolerance, the labels do not say when it changes."""
    return [
        (a.end_s + b.start_s) / 2
        for a, b in pairwise(parts)
        if _keys(a) != _keys(b) and b.start_s - a.end_s <= WITHIN_S
    ]


def _found_changes(segments: Sequence[Segment], parts: Sequence[Segment]) -> list[float]:
    """Leave out the changes in, or at the edge of, time that has no label."""

    def is_labelled(time_s: float) -> bool:
        return any(p.start_s - WITHIN_S / 2 <= time_s <= p.end_s + WITHIN_S / 2 for p in parts)

    return [
        b.start_s
        for a, b in pairwise(segments)
        if _keys(a) != _keys(b)
        and is_labelled(b.start_s - WITHIN_S)
        and is_labelled(b.start_s + WITHIN_S)
    ]


def _matches(true_s: Sequence[float], found_s: Sequence[float]) -> int:
    """Count the pairs within the tolerance, where each change is in one pair at most."""
    matched = place = 0
    for time_s in true_s:
        while place < len(found_s) and found_s[place] < time_s - WITHIN_S:
            place += 1
        if place < len(found_s) and found_s[place] <= time_s + WITHIN_S:
            matched, place = matched + 1, place + 1
    return matched
