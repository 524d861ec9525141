"""The arguments that the public functions share, turned into records at the door."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.extraction import Options, OptionValues
from vidgenre.inputs import Columns, read_examples, read_videos
from vidgenre.inputs.peertube import site_of
from vidgenre.model.spec import Spec, SpecValues
from vidgenre.records import Example, Genre, Video

Inputs = str | Path | Video | Iterable[str | Path | Video]
"""Media files, folders, manifests, or `Video` records."""
PartlyLabelled = str | Path | Video | Example | Iterable[str | Path | Video | Example]
"""The same, or `Example` records. Those with a genre count as labelled."""
Labelled = str | Path | Sequence[Example]
"""A manifest, a folder whose subfolders name the genres, or `Example` records."""


class Keywords(SpecValues, OptionValues, total=False):
    """The fields of `Spec` and of `Options`."""


def with_site_genres(keywords: Mapping[str, Any], inputs: object) -> dict[str, Any]:
    """If `inputs` is one PeerTube, make its categories the genres, unless others were chosen."""
    site = site_of(inputs[0] if isinstance(inputs, list | tuple) and len(inputs) == 1 else inputs)
    if site and keywords.get("genres") is None and keywords.get("model") is None:
        return {**keywords, "genres": site.categories()}
    return dict(keywords)


def split_keywords(keywords: Keywords, inputs: object = None) -> tuple[Spec, Options]:
    """Sort keyword arguments into what decides the answers, and how to use the machine."""
    rest = with_site_genres(keywords, inputs)
    chosen = {name: rest.pop(name) for name in SpecValues.__annotations__ if name in rest}
    spec = Spec(**chosen)
    spec.check_vocabulary_options()
    return spec, Options(**rest)


def find_videos(inputs: Inputs, columns: Columns | None = None) -> list[Video]:
    """Return the videos that the inputs stand for, in order."""
    return [example.video for example in find_examples(inputs, columns)]


def find_examples(inputs: PartlyLabelled, columns: Columns | None = None) -> list[Example]:
    """Do as `find_videos` does, and keep a manifest's genres and other columns with each video."""
    given = [inputs] if isinstance(inputs, str | Path | Video | Example) else list(inputs)
    paths = [one for one in given if isinstance(one, str | Path)]
    if len(paths) == len(given):
        return read_videos(paths, columns)
    return [
        example
        for one in given
        for example in (
            read_videos([one], columns) if isinstance(one, str | Path) else [_absolute(one)]
        )
    ]


def labelled_examples(
    labelled: Labelled,
    columns: Columns | None = None,
    needs_labels: bool = True,
    genres: Sequence[Genre] = (),
) -> Sequence[Example]:
    if isinstance(labelled, str | Path):
        return read_examples(labelled, columns, labelled=needs_labels, genres=genres)
    return labelled


def checked_precision(precision: float | None) -> float:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"--precision must lie between 0 and 1, such as 0.9; not {precision:g}.")
    return precision or 0.0


def _absolute(record: Video | Example) -> Example:
    example = Example(record) if isinstance(record, Video) else record
    path = example.video.path.absolute() if example.video.path else None
    return replace(example, video=replace(example.video, path=path))
