"""The arguments that the public functions share, turned into records at the door."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vidgenre.errors import InputError
from vidgenre.extraction import Options, OptionValues
from vidgenre.inputs import Columns, read_examples, read_videos
from vidgenre.inputs.dataframes import DataFrame, TypedTable, from_dataframe, is_dataframe
from vidgenre.inputs.peertube import site_of
from vidgenre.model.spec import Spec, SpecValues
from vidgenre.records import Example, Genre, Video
from vidgenre.remote import Address

Inputs = str | Path | Video | DataFrame | Iterable[str | Path | Video | DataFrame]
"""Media files, folders, manifests, DataFrames, or `Video` records."""
PartlyLabelled = Inputs | Example | Iterable[str | Path | Video | DataFrame | Example]
"""The same, or `Example` records. Those with a genre count as labelled."""
Labelled = str | Path | DataFrame | Sequence[Example]
"""A manifest, a DataFrame, a folder whose subfolders name the genres, or `Example` records."""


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
    """Return the videos that the inputs stand for, in order.

    A DataFrame of pandas or Polars is read as a manifest is, with the same columns. A cell of
    genres or tags may be a list, a missing value is an empty cell, a named index is a column, and a
    relative path starts at the current folder. Each row is a video, except that rows with the same
    id, or with the same file and no id, are one.
    """
    return [example.video for example in find_examples(inputs, columns)]


def find_examples(inputs: PartlyLabelled, columns: Columns | None = None) -> list[Example]:
    """Do as `find_videos` does, and keep a manifest's genres and other columns with each video."""
    is_one = isinstance(inputs, str | Path | Video | Example) or is_dataframe(inputs)
    several: Any = [inputs] if is_one else inputs
    given = [from_dataframe(one) if is_dataframe(one) else one for one in several]
    for one in given:
        if not isinstance(one, str | Path | Address | TypedTable | Video | Example):
            raise InputError(
                f"An input is {one!r:.60}. Give paths, addresses, DataFrames or `Video` records."
            )
    sources = [one for one in given if not isinstance(one, Video | Example)]
    if len(sources) == len(given):
        return read_videos(sources, columns)
    return [
        example
        for one in given
        for example in (
            [_absolute(one)] if isinstance(one, Video | Example) else read_videos([one], columns)
        )
    ]


def labelled_examples(
    labelled: Labelled,
    columns: Columns | None = None,
    needs_labels: bool = True,
    genres: Sequence[Genre] = (),
) -> Sequence[Example]:
    source: Any = from_dataframe(labelled) if is_dataframe(labelled) else labelled
    if isinstance(source, str | Path | TypedTable):
        return read_examples(source, columns, labelled=needs_labels, genres=genres)
    return list(source)


def checked_precision(precision: float | None) -> float:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"--precision must lie between 0 and 1, such as 0.9; not {precision:g}.")
    return precision or 0.0


def _absolute(record: Video | Example) -> Example:
    example = Example(record) if isinstance(record, Video) else record
    path = example.video.path.absolute() if example.video.path else None
    return replace(example, video=replace(example.video, path=path))
