"""Comparing a collection with its library: what is new, changed, moved, missing or back."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import PurePosixPath

from vidgenre.errors import InputError
from vidgenre.extraction import Options
from vidgenre.extraction.extractors.appearance import same_work
from vidgenre.inputs.folders import natural_key
from vidgenre.inputs.looking_up import addresses_of, looked_up
from vidgenre.inputs.manifests import fragment
from vidgenre.library import answers, labels, listing, matching, videos
from vidgenre.library.collection import Collection, Stored, file_state, storable
from vidgenre.library.database import Connection, Database
from vidgenre.library.entries import Changes
from vidgenre.library.genres import NONE_OF_THESE, Vocabulary, key_of
from vidgenre.library.videos import Snapshot
from vidgenre.media import Decoder
from vidgenre.records import Example
from vidgenre.store.files import digest

log = logging.getLogger(__name__)

_MOST_NAMED = 10

IsSettled = Callable[[str, str], bool]
"""Given a video's place and digest, whether its files have stopped changing."""

_NO_FILE = "[]"


def scan(
    database: Database, examples: Sequence[Example], options: Options, is_settled: IsSettled | None
) -> Changes:
    """Bring the list of videos up to date, and mark those that must be read."""
    collection, changes = database.collection, Changes()
    with database.reading() as connection:
        earlier, labelled = videos.snapshots(connection), labels.spoken_of(connection)
        finder = Vocabulary(connection).finder
        failed = set(answers.Selection(connection, status="failed").numbers()) - labelled
    found = looked_up([example.video for example in examples])
    examples = [
        x if x.video is v else replace(x, video=v) for x, v in zip(examples, found, strict=True)
    ]
    labelled_rows = (replace(x, genres=finder.labels(x)) if x.genre_ids else x for x in examples)
    now = [_snapshot(collection, example, row) for row, example in enumerate(labelled_rows, 1)]
    now, earlier = _without_unreachable(database, now, earlier, changes)
    # A row whose file has gone is missing. One whose file never existed is reported as failed.
    once_read = {known.place for known in earlier if known.content}
    now = [one for one in now if not (one.path and one.file == _NO_FILE and one.place in once_read)]
    # So is a folder that cannot be listed, whose videos are not known to be gone.
    if locked := {one.path for one in now if one.path and one.file == _NO_FILE}:
        earlier = [k for k in earlier if locked.isdisjoint(map(str, PurePosixPath(k.path).parents))]

    pairs = matching.unchanged(now, earlier)
    fresh, paired = [one for one in now if one not in pairs], set(pairs.values())
    # A file is read here only if some earlier video could turn out to have its content.
    sought = {k.content for k in earlier if k.content and (k.original or k not in paired)}
    for done, one in enumerate(fresh, 1):
        if one.example and (sought or not one.path):
            one.content = collection.content(one.example.video)
            options.advance("Comparing files", done, len(fresh))
    if is_settled and not collection.site:  # A site lists a video only once its files are whole.
        # A file with the whole content of an earlier one has been moved, and need not be awaited.
        late = [
            x for x in fresh if x.content not in sought and not is_settled(x.place, x.row_digest)
        ]
        changes.unsettled, places = [one.name for one in late], {one.place for one in late}
        now = [one for one in now if one in pairs or one.place not in places]
        earlier = [known for known in earlier if known in paired or known.place not in places]

    def is_same_work(one: Snapshot, known: Snapshot) -> bool:
        with database.reading() as connection:
            before = videos.appearance(connection, known.number)
        if one.example and one.content and before:
            return same_work(before, one.example.video, decoder)
        # Of a file that cannot be read only the path is known. That is too little to pass a label
        # on to other content.
        return not one.content or not known.content or known.number in failed

    with Decoder(options.time_limit_s) as decoder:
        matching.complete(now, earlier, pairs, labelled, is_same_work)
    with database.writing() as connection:
        _apply(connection, now, earlier, pairs, changes)
    return changes


def _without_unreachable(
    database: Database, now: list[Snapshot], earlier: list[Snapshot], changes: Changes
) -> tuple[list[Snapshot], list[Snapshot]]:
    """Leave known videos as they are while their server is away, and report them as failed."""
    by_id, by_place = {k.id: k for k in earlier if k.id}, {k.place: k for k in earlier if k.path}
    away: dict[Snapshot, tuple[Snapshot, str]] = {}
    for one in now:
        states = (file.state for file in addresses_of(one.example.video)) if one.example else ()
        problem = next((state.problem for state in states if state and state.problem), "")
        known = by_id.get(one.id) or by_place.get(one.place)
        if problem and known and known.content:
            away[one] = known, problem
    problems = {known.number: problem for known, problem in away.values()}
    with database.reading() as connection:
        records = listing.records(connection, [*problems])
    changes.failed = [replace(one, status="failed", error=problems[one.number]) for one in records]
    return [x for x in now if x not in away], [k for k in earlier if k.number not in problems]


def _snapshot(collection: Collection, example: Example, row: int) -> Snapshot:
    video, stored = example.video, collection.stored(example)
    files = [file_state(path) for path in (video.path, video.transcript, *video.metadata)]
    id = storable(video.id) if example.has_id else ""
    # Neither a row's number nor the spelling of its genres says anything of the video.
    meant = stored | {"id": id, "genres": sorted(map(key_of, example.genres))}
    return Snapshot(
        id,
        name=storable(stored["id"]),
        path=storable(stored["path"]["path"]) if video.path else "",
        part=fragment(video.start_s, video.end_s),
        content="",
        row_digest=digest(json.dumps([meant, [state[:3] for state in files]])),
        file=json.dumps(files[0]),
        position=row
        if collection.has_rows
        else natural_key(stored["id"])[0].encode(errors="surrogatepass"),
        example=example,
    )


def _apply(
    connection: Connection,
    now: Sequence[Snapshot],
    earlier: Sequence[Snapshot],
    pairs: matching.Pairs,
    changes: Changes,
) -> None:
    state = attrgetter("row_digest", "name", "position", "present", "original")
    collection, paired = connection.collection, set(pairs.values())
    gone = [known for known in earlier if known.present and not (known in paired or known.cut_from)]
    changed = [one for one in now if one not in pairs or state(one) != state(pairs[one])]
    if not gone and not changed:
        return
    touched = [known.number for known in (*gone, *(pairs[x] for x in changed if x in pairs))]
    before = videos.stored_fields(connection, touched)
    # A copy that now stands in for its original has not gone anywhere.
    copies = {(one.place, one.content) for one in changed}
    changes.missing = [
        collection.id(before[k.number]) for k in gone if (k.place, k.content) not in copies
    ]
    videos.set_missing(connection, [known.number for known in gone])
    rows_before = {k.place: before[k.number] for k in earlier if k.present and k.number in before}

    due, manifest = [], _ManifestLabels(connection)
    for one in changed:
        assert one.example
        stored, known = collection.stored(one.example), pairs.get(one)
        number = known.number if known else videos.add(connection, stored)
        if not known or not known.row_digest:
            changes.added.append(collection.id(stored))
        elif known.path != one.path or (known.id and one.id and known.id != one.id):
            changes.moved.append((collection.id(before[number]), collection.id(stored)))
        elif not known.present:
            changes.returned.append(collection.id(stored))
        videos.update(connection, number, one, stored)
        if not known or not known.present or known.row_digest != one.row_digest:
            due.append(number)
            own = before[number] if known and known.row_digest else None
            manifest.note(number, one.example.genres, own, rows_before.get(one.place, own))
        touched += [] if known else [number]
    parts = videos.follow(connection, touched)
    answers.expect(connection, due + parts)
    manifest.store()
    if gone or due:
        videos.count_scan(connection)
    answers.settle(connection, touched + parts)


class _ManifestLabels:
    """Turns the changes in a manifest's column of genres into labels."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._vocabulary = connection, Vocabulary(connection)
        # On a site it is the uploaders who choose, and a label given here outranks theirs.
        self._source: labels.Source = "site" if connection.collection.site else "manifest"
        self._known = set(self._vocabulary.terms)
        self._deleted: set[str] = set()
        self._unclear: set[str] = set()
        self._plain: dict[int, labels.Ids | None] = {}
        self._corrections: dict[int, labels.Ids | None] = {}

    def note(
        self, video: int, names: Sequence[str], own: Stored | None, in_row: Stored | None
    ) -> None:
        """Note a row's genres, given the fields that its video had, and that the row itself had."""

        def keys(stored: Stored | None) -> set[str]:
            return set(map(key_of, (stored or {}).get("genres", ())))

        if keys(own) == (typed := set(map(key_of, names))):
            return
        vocabulary, before = (
            self._vocabulary,
            labels.of_manifest(self._connection, video) if own else (),
        )
        named = [
            name for name in names if key_of(name) not in NONE_OF_THESE - vocabulary.shown.keys()
        ]
        try:
            ids = tuple(vocabulary.among(x, before) or vocabulary.written(x) for x in named)
        except InputError as error:  # One unclear label must not hold up the whole collection.
            self._unclear.add(str(error))
            return
        self._deleted |= {
            name for name, id in zip(named, ids, strict=True) if not vocabulary.now(id)
        }
        # The manifest may only have caught up with a genre that was renamed here.
        if own and ids and set(vocabulary.ids(ids)) == set(vocabulary.ids(before)):
            return
        # Only a cell that somebody changed is newer than a label given here. A video that has
        # moved into another row has not been judged anew.
        is_edit = names and own and keys(in_row) != typed and self._source == "manifest"
        is_newer = is_edit and labels.standing(self._connection, [video])[video].version
        (self._corrections if is_newer else self._plain)[video] = ids if names else None

    def store(self) -> None:
        for doubt in sorted(self._unclear):
            log.warning("A label in the manifest does not count. %s", doubt)
        if self._deleted:
            log.warning(
                "New labels in the manifest do not count, as their genres were deleted here: %s. "
                "Undo the deletion to have them.",
                ", ".join(sorted(self._deleted)),
            )
        new = [term.name for id, term in self._vocabulary.terms.items() if id not in self._known]
        if new and self._source == "manifest" and self._vocabulary.finder.has_ids:
            log.warning(
                "The vocabulary lacks some labels of the manifest, so each is a new genre: %s. "
                "Correct any that is a slip.",
                ", ".join(new[:_MOST_NAMED]) + ", and more" * bool(new[_MOST_NAMED:]),
            )
        who = storable(self._connection.collection.name)
        for kind, given in (("manifest", self._plain), ("label", self._corrections)):
            if given:
                text = f"label {len(given)} from the {self._source}"
                action = labels.begin(self._connection, kind, who, text, source=self._source)
                labels.add(self._connection, action, given)
