"""Manifests: a row a video, with its files, text and labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from itertools import repeat

from vidgenre.errors import InputError
from vidgenre.inputs.columns import Schema
from vidgenre.inputs.dataframes import TypedTable
from vidgenre.inputs.folders import exists
from vidgenre.inputs.genre_cells import read_genre_cells
from vidgenre.inputs.genre_finding import ids_in
from vidgenre.inputs.headings import MANIFEST_HEADINGS
from vidgenre.inputs.looking_up import looked_up
from vidgenre.inputs.names import usual_spellings
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.rows import Row, Table
from vidgenre.inputs.tables import read_table
from vidgenre.inputs.text import tidy
from vidgenre.inputs.times import read_parts
from vidgenre.records import Example, Video
from vidgenre.remote import Address, Location, without_signatures

_CONTENT = ("video", "title", "description", "tags", "metadata", "transcript")
_SYNONYMS = {
    "id": "identifier videoid clipid itemid",
    "video": "videos file files filename filepath path videofile videofilename videopath clip "
    "media mediafile mediapath image imagefile imagepath audio audiofile audiopath",
    "genre": "genres genrename category categories categoryname label labels class classes "
    "classname concept concepts",
    "title": "titles videotitle headline",
    "description": "descriptions desc videodescription summary synopsis plot text",
    "tags": "tag keywords keyword videotags",
    "metadata": "metadatafile metadatapath sidecar",
    "transcript": "transcripts transcriptfile transcriptpath subtitles subtitlefile captions",
    "uploader": "uploaders uploadername uploadedby channel channelname channeltitle author creator",
    "group": "groups groupid",
    "fold": "folds cvfold kfold",
    "start_s": "startsec startsecs startseconds",
    "end_s": "endsec endsecs endseconds",
}
MANIFEST = Schema(
    _SYNONYMS,
    needed=_CONTENT,
    lists=("genre", "tags"),
    translations=MANIFEST_HEADINGS,
    keeps_others=True,
)
ANNOTATED = replace(
    MANIFEST,
    synonyms=_SYNONYMS
    | {"genre": _SYNONYMS["genre"] + " present", "absent": "", "unjudged": "notjudged"},
    lists=("genre", "tags", "absent", "unjudged"),
)


@dataclass(slots=True)
class Entry:
    """A video of a manifest, and the rows that describe it."""

    video: Video
    genres: tuple[str, ...]
    fold: str
    rows: list[Row]
    has_genre_column: bool = True

    def labels(self, column: str) -> list[str]:
        """Return what any of its rows lists in a column."""
        if column == "genre":
            return list(self.genres)
        return [name for row in self.rows for name in row.items(column)]

    def example(self) -> Example:
        """Return it with the cells of the other columns, of which the first row's count."""
        extra = self.rows[0].extra
        if len(self.rows) > 1:
            extra = {name: cell for row in self.rows[::-1] for name, cell in row.extra.items()}
        extra = {name: without_signatures(cell) for name, cell in extra.items()}
        # Where a person has emptied the cell of genres, the ids beside it are only left over.
        counted = self.rows if self.genres or not self.has_genre_column else []
        ids = tuple(id for row in counted for id in ids_in(row.extra))
        return Example(self.video, self.genres, self.fold, extra, bool(self.rows[0].raw("id")), ids)


def read_manifest(path: Location | TypedTable, schema: Schema) -> tuple[Table, list[Entry]]:
    """Read a manifest. Rows about the same video, or the same part of one, become one entry."""
    table = read_table(path, schema)
    for column, heading in schema.chosen.items():
        if heading and column not in table.columns:
            raise InputError(
                f"{path} has no column {heading!r}; it has {', '.join(map(repr, table.headings))}. "
                f"Correct `--column {column}={heading}`."
            )
    locator = Locator(path.parent)
    entries: dict[tuple[str | Location | int, str], Entry] = {}
    columns = (
        row_videos(table, locator),
        read_genre_cells(table.rows, "genre"),
        _sets(table, "fold"),
    )
    for number, (row, video, genres, fold) in enumerate(zip(table.rows, *columns, strict=True), 1):
        name, part = video.id, fragment(video.start_s, video.end_s)
        id = name or (without_signatures(row.raw("video")) + part if video.path else str(number))
        video = video if name else replace(video, id=id)
        entry = Entry(video, genres, fold, [row], "genre" in table.columns)
        earlier = entries.setdefault((name or video.path or number, part), entry)
        if earlier is not entry:
            _merge(earlier, entry)
    parts = Counter(name for name, _ in entries) if "id" in table.columns else Counter()
    first: dict[str, Entry] = {}
    locator.list_together(entry.video.path for entry in entries.values())
    for (key, part), entry in entries.items():
        if isinstance(key, str) and parts[key] > 1:  # The id is the whole file's.
            entry.video = replace(entry.video, id=key + part)
        if first.setdefault(entry.video.id, entry) is not entry:
            raise _conflict(first[entry.video.id], entry, "id")
        entry.video = with_sidecars(entry.video, locator)
    return table, list(entries.values())


def row_videos(table: Table, locator: Locator) -> Iterator[Video]:
    """Yield the video that each row describes. Its id is "" unless the row has one."""
    columns = (
        table.keys("id"),
        read_parts(table.rows) if table.columns & {"start_s", "end_s"} else repeat((None, None)),
        *(_sets(table, name) for name in ("uploader", "group")),
    )
    for row, name, part, uploader, group in zip(table.rows, *columns, strict=False):
        yield Video(
            id=without_signatures(name),
            path=_file(row, "video", locator),
            title=row.text("title"),
            description=row.text("description"),
            tags=row.items("tags", "|,;"),
            metadata=tuple(locator.find(each) for each in _sidecar_names(row)),
            transcript=_file(row, "transcript", locator),
            uploader=uploader,
            group=group,
            start_s=part[0],
            end_s=part[1],
        )


def fragment(start_s: float | None, end_s: float | None) -> str:
    """Return what tells a part's id from its file's, as a media fragment of a URL does."""
    if end_s is None:
        return f"#t={start_s:.12g}" if start_s else ""
    return f"#t={start_s or 0:.12g},{end_s:.12g}"


def _sets(table: Table, column: str) -> list[str]:
    """Return a column that groups videos. "Sam" and "sam " must not land in different folds."""
    values = [tidy(value) for value in table.keys(column)]
    usual = usual_spellings(values)
    return [usual[value] for value in values]


def with_sidecars(video: Video, locator: Locator) -> Video:
    """Add the sidecars that lie beside a video, unless others are given."""
    if video.path is None:
        return video
    places = locator.names_of(locator.as_listed(video.path))
    if places[0] is not video.path:
        video = replace(video, path=places[0])
    metadata, transcript = video.metadata, video.transcript
    for place in places:
        beside = locator.sidecars(place.parent)
        metadata += () if video.metadata else beside.metadata(place.name)
        transcript = transcript or beside.transcript(place.name)
    if (metadata, transcript) == (video.metadata, video.transcript):
        return video
    was_found = transcript != video.transcript
    return replace(video, metadata=metadata, transcript=transcript, transcript_was_found=was_found)


def _file(row: Row, column: str, locator: Locator) -> Location | None:
    typed = row.raw(column)
    return locator.find(typed) if typed else None


def _sidecar_names(row: Row) -> tuple[str, ...]:
    cell = row.cells.get("metadata", "")
    return tuple(filter(None, [row.raw("metadata")] if isinstance(cell, str) else cell))


def _merge(earlier: Entry, later: Entry) -> None:
    """Fill an entry's blanks from a later row, which may not contradict it."""
    for name in (field.name for field in fields(Video) if field.name != "id"):
        old, new = getattr(earlier.video, name), getattr(later.video, name)
        if old and new and old != new:
            raise _conflict(earlier, later, "video" if name == "path" else name)
        if new and not old:
            earlier.video = replace(earlier.video, **{name: new})
    if earlier.fold and later.fold and earlier.fold != later.fold:
        raise _conflict(earlier, later, "fold")
    earlier.fold = earlier.fold or later.fold
    earlier.genres = tuple(dict.fromkeys(earlier.genres + later.genres))
    earlier.rows += later.rows


def _conflict(earlier: Entry, later: Entry, column: str) -> InputError:
    return later.rows[0].error(
        column,
        f"the id {later.video.id!r} is also on {earlier.rows[0].place}, which says otherwise. "
        "Make the rows agree, or give each its own 'id'.",
    )


def require_any_file(entries: list[Entry]) -> None:
    """Refuse a manifest with nothing to tag, whose paths are surely relative to elsewhere."""
    if all(entry.video.path and not exists(entry.video.path) for entry in entries):
        require_every_file(entries)


def require_every_file(entries: list[Entry]) -> None:
    """Refuse a manifest that names a missing file, or that has a row without content."""
    for entry, video in zip(entries, looked_up([one.video for one in entries]), strict=True):
        entry.video = video
    problems = [problem for entry in entries for problem in _problems(entry)]
    if problems:
        more = f"\n... and {len(problems) - 5:,} more." if len(problems) > 5 else ""
        raise InputError("\n".join(map(str, problems[:5])) + more)


def _problems(entry: Entry) -> Iterator[InputError]:
    video = entry.video
    given = {"video": [video.path], "metadata": video.metadata, "transcript": [video.transcript]}
    for column, paths in given.items():
        row = next((row for row in entry.rows if row.items(column)), None)
        for path in paths:
            if row and path and not exists(path):
                start = "current folder" if isinstance(row.path, TypedTable) else "manifest"
                remedy = f"Give a file's path, absolute or relative to the {start}."
                if isinstance(path, Address):
                    remedy = "Correct the address."
                elif "://" in row.items(column)[0]:
                    remedy = "Only http://, https:// and s3:// addresses are read."
                yield row.error(column, f"there is no file {str(path)[:300]!r}. {remedy}")
    if not any(row.items(column) for row in entry.rows for column in _CONTENT):
        yield entry.rows[0].error("video", "there is no file and no text. Fill or delete the row.")


def require_whole_folds(entries: list[Entry]) -> None:
    """Refuse a fold column that only some labelled videos have a value in."""
    if any(entry.fold for entry in entries):
        for entry in entries:
            if not entry.fold and entry.genres:
                raise entry.rows[0].error(
                    "fold", "it is empty, but other rows have a fold. Fill in all or none."
                )
