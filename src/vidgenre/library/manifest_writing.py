"""The labels as a manifest that `vidgenre train` and a spreadsheet both read."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import replace

from vidgenre.inputs.collection import NO_GENRE_FITS
from vidgenre.library.entries import Record
from vidgenre.records import Example
from vidgenre.store.spreadsheet import as_text

_ALWAYS = ("id", "video", "genre")


def as_manifest(records: Sequence[Record], examples: Mapping[int, Example]) -> bytes:
    """Return CSV with absolute paths, so that it can be saved anywhere.

    Args:
        records: the labelled videos.
        examples: each one's files and text, by its number.
    """
    # An empty cell would say that nobody has looked at the video.
    said = [replace(one, genres=one.genres or (NO_GENRE_FITS,)) for one in records]
    rows = [
        manifest_row(replace(examples[one.number], genres=one.genres))
        | {"genre_ids": "|".join(one.genre_ids), "row_key": one.row_key}
        for one in said
    ]
    if not all(row["fold"] for row, one in zip(rows, records, strict=True) if one.genres):
        rows = [row | {"fold": ""} for row in rows]
    columns = list(dict.fromkeys([*_ALWAYS, *(k for row in rows for k in row if row[k])]))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([as_text(row[column]) for column in columns] for row in rows)
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def manifest_row(example: Example) -> dict[str, str]:
    """Return the cells that a manifest needs to give this example back, with absolute paths."""
    video = example.video
    tags = "|".join(video.tags)
    return {
        "id": video.id,
        "video": str(video.path or ""),
        "genre": "|".join(example.genres),
        "title": video.title,
        "description": video.description,
        # Without a bar, a lone tag would be split at its commas.
        "tags": f"{tags}|" if len(video.tags) == 1 and set(tags) & set(",;") else tags,
        # Several sidecars were found beside the video, and will be again.
        "metadata": str(video.metadata[0]) if len(video.metadata) == 1 else "",
        "transcript": "" if video.transcript_was_found else str(video.transcript or ""),
        "uploader": video.uploader,
        "group": video.group,
        "fold": example.fold,
        "start_s": "" if video.start_s is None else str(video.start_s),
        "end_s": "" if video.end_s is None else str(video.end_s),
    }
