"""The arguments that the public functions share, turned into records at the door."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.extraction import Options, OptionValues
from vidgenre.inputs import Columns, read_examples, read_videos
from vidgenre.model.spec import Spec, SpecValues
from vidgenre.records import Example, Video

Inputs = str | Path | Video | Iterable[str | Path | Video]
"""Media files, folders, manifests, or `Video` records."""
Labelled = str | Path | Sequence[Example]
"""A manifest, a folder whose subfolders name the genres, or `Example` records."""


class Keywords(SpecValues, OptionValues, total=False):
    """The fields of `Spec` and of `Options`."""


def split_keywords(keywords: Keywords) -> tuple[Spec, Options]:
    """Sort keyword arguments into what decides the answers, and how to use the machine."""
    rest: dict[str, Any] = dict(keywords)
    chosen = {name: rest.pop(name) for name in SpecValues.__annotations__ if name in rest}
    return Spec(**chosen), Options(**rest)


def find_videos(inputs: Inputs, columns: Columns | None = None) -> list[Video]:
    """Return the videos that the inputs stand for, in order."""
    given = [inputs] if isinstance(inputs, str | Path | Video) else list(inputs)
    paths = [one for one in given if not isinstance(one, Video)]
    if len(paths) == len(given):
        return [example.video for example in read_videos(paths, columns)]
    return [
        video
        for one in given
        for video in ([_absolute(one)] if isinstance(one, Video) else find_videos(one, columns))
    ]


def find_examples(
    labelled: Labelled, columns: Columns | None = None, needs_labels: bool = True
) -> Sequence[Example]:
    if isinstance(labelled, str | Path):
        return read_examples(labelled, columns, labelled=needs_labels)
    return labelled


def checked_precision(precision: float | None) -> float:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"--precision must lie between 0 and 1, such as 0.9; not {precision:g}.")
    return precision or 0.0


def _absolute(video: Video) -> Video:
    return replace(video, path=Path(video.path).absolute() if video.path else None)
