"""Collections annotated with concepts, from which the papers' detectors learn."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from vidgenre.errors import InputError
from vidgenre.inputs.collection import read_examples
from vidgenre.inputs.columns import Columns
from vidgenre.inputs.manifests import ANNOTATED, read_manifest, require_every_file
from vidgenre.inputs.names import genre_key, usual_spellings
from vidgenre.papers.detectors.relations import Relations
from vidgenre.records import Video

PRESENT, ABSENT, UNJUDGED = 1, -1, 0


@dataclass(frozen=True, slots=True, eq=False)
class Annotations:
    """Which concepts each item shows.

    Attributes:
        matrix: int8 (videos, concepts): 1 present, -1 absent, 0 not judged.
        model_labelled: whether `--annotate` has just made the marks.
    """

    videos: tuple[Video, ...]
    concepts: tuple[str, ...]
    matrix: np.ndarray
    model_labelled: bool = False


class _Item(NamedTuple):
    video: Video
    where: str
    present: list[str]
    absent: list[str]
    unjudged: list[str]


def read_annotations(
    source: Path | str, relations: Path | None = None, headings: Columns | None = None
) -> Annotations:
    """Read a manifest or a folder of concepts' folders, and spread its labels by `relations`.

    A concept that is neither listed nor follows from a relation is absent, unless the manifest
    has a column `absent`: then it is not judged.
    """
    rules = Relations(relations and Path(relations))
    items, default = _items(Path(source), headings)
    usual = usual_spellings(name for i in items for name in (*i.present, *i.absent, *i.unjudged))
    keys = {name: genre_key(name) for name in usual}
    names = rules.names | {keys[name]: spelling for name, spelling in usual.items()}
    given = {keys[name] for item in items for name in item.present}
    if not given:
        raise InputError(
            f"{source} marks no concept as present. List them in a column 'genre', "
            "put each concept's items in a subfolder, or have a network mark them with --annotate."
        )
    listed = sorted(rules.spread(given, set())[0].union(keys.values()))
    columns = {key: column for column, key in enumerate(listed)}
    matrix = np.full((len(items), len(columns)), default, dtype=np.int8)
    for labels, item in zip(matrix, items, strict=True):
        stated = [{keys[name] for name in each} for each in item[2:]]
        present, absent = rules.spread(stated[0], stated[1])
        if both := present & absent:
            raise InputError(
                f"{item.where}: {names[min(both & stated[0] or both)]!r} is both present and "
                "absent, as listed or through the relations. Correct the labels or the relations."
            )
        for value, concepts in ((UNJUDGED, stated[2]), (ABSENT, absent), (PRESENT, present)):
            labels[[columns[key] for key in concepts if key in columns]] = value
    videos = tuple(item.video for item in items)
    return Annotations(videos, tuple(names[key] for key in listed), matrix)


def _items(source: Path, headings: Columns | None) -> tuple[list[_Item], int]:
    """Return the items, and the value of a concept that an item does not list."""
    if source.is_dir():
        examples = read_examples(source, labelled=False)
        return [_Item(e.video, e.video.id, list(e.genres), [], []) for e in examples], ABSENT
    table, entries = read_manifest(source, ANNOTATED.headed(headings))
    require_every_file(entries)
    items = [
        _Item(
            entry.video,
            f"{source}, {entry.rows[0].place}",
            entry.labels("genre"),
            entry.labels("absent"),
            entry.labels("unjudged"),
        )
        for entry in entries
    ]
    return items, UNJUDGED if "absent" in table.columns else ABSENT
