"""How well timelines agree with labelled parts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from vidgenre.inputs import genre_key
from vidgenre.results import Agreement, Segment

WITHIN_S = 3.0


def agreement(files: Iterable[tuple[Sequence[Segment], Sequence[Segment]]]) -> Agreement | None:
    """Compare each file's labelled parts with its segments; None if there is no file."""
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
    if not count:
        return None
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
