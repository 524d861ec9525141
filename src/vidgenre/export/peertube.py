"""Categories written to a PeerTube, for the videos to which no person has given one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from vidgenre.errors import InputError, SetupError
from vidgenre.export.answer import Answer
from vidgenre.export.change import FAILURES_IN_A_ROW, NOT_TRIED, Change
from vidgenre.export.export_note import RESTORE
from vidgenre.export.mode import Mode
from vidgenre.inputs.formats.own_exports import key
from vidgenre.inputs.genre_finding import GenreFinder
from vidgenre.inputs.peertube import Site, written
from vidgenre.inputs.peertube.details import KeptDetails
from vidgenre.inputs.peertube.site import SCHEME, Listed
from vidgenre.inputs.peertube.written import Written
from vidgenre.library import Library, videos
from vidgenre.library.answers import Selection
from vidgenre.records import Genre
from vidgenre.remote.calls import ServerError
from vidgenre.remote.peertube import LOG_IN
from vidgenre.store.files import locked

_THEIRS, _CLEARED = "a person chose its category", f"a person cleared its category; {RESTORE}"
_GONE, _FORBIDDEN = "PeerTube no longer shows it", "this login may not change it"


def export_to_peertube(
    answers: Sequence[Answer], facets: Sequence[Library], mode: Mode
) -> list[Change]:
    """Give each video the first of its genres that is one of the server's categories."""
    if not (site := facets[0].database.collection.site if facets else None):
        raise InputError("--to peertube takes the address of a PeerTube that has been synced.")
    if mode.write and not site.server.has_login:
        raise SetupError(f"Writing to {site.origin} needs a login. {LOG_IN}")
    export = _Export(site, facets, mode)
    listing = {one.uuid: one for one in site.videos()}
    by_video: dict[str, list[Answer]] = {}
    for answer in answers:
        if answer.id in listing or not answer.is_missing:
            by_video.setdefault(answer.id, []).append(answer)
    changes, failures = [], 0
    for uuid, own in by_video.items():
        change = Change(Path(uuid), None, "failed", note=NOT_TRIED)
        if uuid not in listing:
            change = replace(change, action="skipped", note=_GONE)
        elif failures < FAILURES_IN_A_ROW:
            try:
                change = export.carry_out(listing[uuid], own)
                failures *= change.action != "update"
            except ServerError as error:
                if reason := {403: _FORBIDDEN, 404: _GONE}.get(error.status):
                    change = replace(change, action="skipped", note=reason)
                else:
                    change = replace(change, note=f"{error} Running this again is safe")
                    failures += error.status != 400  # That is about the one video.
        changes.append(replace(change, title=listing[uuid].title if uuid in listing else ""))
    return changes


class _Export:
    def __init__(self, site: Site, facets: Sequence[Library], mode: Mode) -> None:
        self._site, self._server, self._mode = site, site.server, mode
        self._categories = site.categories()
        self._names = {genre.id: genre.name for genre in self._categories}
        self._finder = GenreFinder(self._categories)
        self._genres = {one.facet: {genre.name: genre for genre in one.genres()} for one in facets}
        self._chosen_at_sync = set[str]().union(*map(_labelled_by_site, facets))

    def carry_out(self, listed: Listed, answers: Sequence[Answer]) -> Change:
        entry = written.recall(listed.uuid)
        change, _ = self._plan(listed, entry, answers)
        # An entry that is in doubt is settled by a fresh look, as the listing may be minutes old.
        is_settled = entry.is_overruled or not entry.category or entry.explains(listed)
        is_idle = change.action != "update" and entry.is_confirmed and is_settled
        if is_idle or not self._mode.write:
            return change
        with locked(written.path_of(listed.uuid).with_suffix(".lock")):
            for is_last in self._server.calls.tries():
                try:
                    done = self._write(listed, answers)
                    break
                except ServerError as error:
                    if is_last or not error.may_pass:
                        raise
        # If only the reply was lost, the next try finds nothing left to do.
        return change if change.action == "update" and done.action == "unchanged" else done

    def _write(self, listed: Listed, answers: Sequence[Answer]) -> Change:
        """Check a video and write to it, with no pause between in which a person could choose."""
        self._server.calls.make_room(2)
        with self._site.reading_replies():
            video = self._server.get(f"/videos/{listed.uuid}", once=True)
            now = Listed.of(video, listed.is_editable)
        entry = written.recall(now.uuid)
        change, wanted = self._plan(now, entry, answers)
        if change.action != "update":
            if not entry.explains(now):
                written.remember(now.uuid, Written(is_overruled=entry != Written()))
            elif not entry.is_confirmed:
                written.remember(now.uuid, Written(now.category))
            return change
        # From here on, the server may hold the old category or the new. Both are ours.
        pending = Written(wanted, now.category, now.updated_s, is_confirmed=False)
        written.remember(now.uuid, pending)
        try:
            written_s = self._server.set_category(now.uuid, wanted)
        except SetupError as error:
            if not (isinstance(error, ServerError) and error.may_pass):
                written.remember(now.uuid, entry)  # It was refused, and so changed nothing.
            raise
        written.remember(now.uuid, replace(pending, is_confirmed=True))
        KeptDetails(self._site).outlast_write(now, written_s)
        return change

    def _plan(self, video: Listed, entry: Written, answers: Sequence[Answer]) -> tuple[Change, str]:
        """Return what is to be done, and the id of the category to write."""
        skipped, has = Change(Path(video.uuid), None, "skipped"), video.category
        was_cleared = not entry.explains(video) or video.uuid in self._chosen_at_sync
        if has and not entry.explains(video):
            return replace(skipped, note=_THEIRS), ""
        if not has and was_cleared and not self._mode.restore:
            return replace(skipped, note=_CLEARED), ""
        found = (
            self._category(one.genre, self._genres[answer.facet])
            for answer in answers
            for one in answer.assigned
            if not one.part
        )
        wanted = next(filter(None, found), "")
        objection = next((one.objection for one in answers if one.objection), "")
        if any(one.genres for one in answers):
            objection = "its genre is none of PeerTube's categories"
        is_unknown = any(one.genres is None for one in answers)
        if not wanted and (is_unknown or key(self._names.get(has, "")) in self._mode.kept):
            wanted = has
        if wanted == has:
            is_skipped = objection and not wanted
            action = replace(skipped, action="unchanged")
            return replace(skipped, note=objection) if is_skipped else action, ""
        if self._server.has_login and not video.is_editable:
            return replace(skipped, note=_FORBIDDEN), ""
        added, removed = ((self._names.get(id, id),) if id else () for id in (wanted, has))
        return replace(skipped, action="update", added=added, removed=removed), wanted

    def _category(self, genre: Genre | None, genres: Mapping[str, Genre]) -> str:
        """Return the id of the category that a genre is, or is named after, or lies below."""
        while genre:
            if genre.scheme == SCHEME and genre.id in self._names:
                return genre.id
            for name in (genre.name, *genre.other_names):
                if not name.isdecimal() and len(places := self._finder.candidates(name)) == 1:
                    return self._categories[places[0]].id
            genre = genres.get(genre.parent)
        return ""


def _labelled_by_site(library: Library) -> set[str]:
    """Return the videos whose category was a person's at the last sync."""
    with library.database.reading() as connection:
        stored = videos.stored_fields(connection, Selection(connection).numbers())
    return {one["id"] for one in stored.values() if one.get("genres")}
