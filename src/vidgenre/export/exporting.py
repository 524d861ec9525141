"""An export over a whole collection."""

from __future__ import annotations

import os
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export import creating, journal, nfo, xmp
from vidgenre.export.answer import STALE, Answer
from vidgenre.export.catalogue import export_to_catalogue
from vidgenre.export.change import Change
from vidgenre.export.export_input import (
    Source,
    by_file,
    chosen_facets,
    library_of,
    of_facet,
    read_answers,
)
from vidgenre.export.jellyfin import export_to_jellyfin
from vidgenre.export.jellyfin_client import Jellyfin
from vidgenre.export.leftovers import Leftovers
from vidgenre.export.merge import Format, merge
from vidgenre.export.mode import Mode
from vidgenre.export.peertube import export_to_peertube
from vidgenre.export.places import Folder, Place, unfit
from vidgenre.inputs import Columns
from vidgenre.inputs.catalogues import is_catalogue
from vidgenre.inputs.formats.own_exports import key
from vidgenre.library import Library
from vidgenre.records import Genre
from vidgenre.remote import is_address
from vidgenre.store.journal import prepare as prepare_journal

_FORMATS: dict[str, Format] = {"nfo": nfo, "xmp": xmp}


def check_local(output: str | Path) -> None:
    """Refuse an address as the file of records. It is not repeated, as it may hold a signature."""
    # `Path` has already made one slash of an address's two.
    if is_address(re.sub(":/+", "://", str(output), count=1)):
        raise InputError("-o cannot be an address. Write a file on this machine, and upload that.")


def export(
    results: Source,
    to: str,
    write: bool = False,
    undo: bool = False,
    *,
    state: str | Path | None = None,
    facet: str | None = None,
    output: str | Path | None = None,
    columns: Columns | None = None,
    create: bool | None = None,
    force: bool = False,
    restore: bool = False,
    server: str | None = None,
    paths: Mapping[str, str] | Iterable[str] | None = None,
) -> list[Change]:
    """Merge accepted genres into the sidecars beside the videos, a server, or a catalogue.

    Args:
        results: a collection that has a library, a `Library`, or what `tag` or `list` wrote.
        to: "nfo", "xmp", "pbcore", "jellyfin" or "peertube".
        write: make the changes. Otherwise the same changes are only worked out.
        undo: take out what earlier exports put in, for every video named, accepted or not.
        state: the library's folder, if it is not the usual one.
        facet: export only this one, and leave what the others wrote. By default all are exported.
        output: the file of PBCore records; by default the collection, if that is one.
        columns: other headings for the columns of the results.
        create: make an NFO for a video that has none, unless it looks like a film, an episode or
            an extra. By default only a library does, if `sync` was told to or it has made some.
        force: write every NFO, even where it may hide what a server holds.
        restore: put back genres that may have been taken out by a server's refresh, or a
            category that a person cleared on a PeerTube.
        server: Jellyfin's address. Its key is in the environment, as JELLYFIN_API_KEY.
        paths: for each folder here, the server's name for it; or texts of the form "HERE=THERE".

    Returns:
        A record for each sidecar or item, and for each video passed over, in the videos' order.
        One that cannot be read or written is a `failed` record, not an error.
    """
    if to not in (*_FORMATS, "jellyfin", "peertube", "pbcore"):
        raise InputError(f"Cannot export to {to!r}. Choose jellyfin, peertube, pbcore, nfo or xmp.")
    if (to == "jellyfin") != bool(server) or (paths and not server):
        raise InputError("--to jellyfin needs --server URL. Nothing else takes --server or --map.")
    if create and to != "nfo":
        raise InputError("--create is for --to nfo. Leave it out.")
    if output and to != "pbcore":
        raise InputError("-o is for --to pbcore. Leave it out.")
    if output:
        check_local(output)
    mode = Mode(write, undo, bool(create), force, restore)
    with library_of(results, state, facet) as library:
        facets = chosen_facets(library, facet) if library else []
        known = read_answers(facets or results, columns, in_full=to == "pbcore")
        # The genres of the facets that are not exported stay as they are.
        others = [one for one in library.facets() if one not in facets] if library else []
        listed = [genre for one in others for genre in one.genres()]
        if facet is not None and not library:
            known, listed = of_facet(known, facet)
        mode = replace(mode, kept=frozenset(key(genre.name) for genre in listed))
        terms = {genre.name: genre for genre in listed if genre.id}
        terms |= {a.genre.name: a.genre for one in known for a in one.assigned if a.genre.id}
        if to not in ("pbcore", "peertube"):
            known = by_file(known)
        if undo:
            answers = [replace(answer, genres=(), objection="", assigned=()) for answer in known]
        else:
            answers = [answer for answer in known if not answer.is_missing]
        if write:
            prepare_journal()
        if to == "pbcore":
            source = library and library.source
            own = source if isinstance(source, Path) and is_catalogue(source) else None
            if not (file := output or own):
                raise InputError("--to pbcore needs a file for the records. Add -o FILE.")
            changes = export_to_catalogue(answers, Path(file), own, mode)
        elif to == "peertube":
            changes = export_to_peertube(answers, facets, mode)
        elif server:
            with Jellyfin(server) as client:
                changes = export_to_jellyfin(answers, client, paths or (), mode)
        elif library and to == "nfo":
            made = creating.has_made_nfos(library, known)
            choice = creating.remembered_choice(library) if create is None else create
            mode = replace(mode, create=made if choice is None else choice)
            changes = _to_sidecars(answers, to, mode, library, terms)
            if write:
                made |= any(one.action == "create" for one in changes)
                creating.note_making(library, made and not undo)
        else:
            changes = _to_sidecars(answers, to, mode, library, terms)
    return [replace(one, action="failed") if one.note == STALE else one for one in changes]


def _to_sidecars(
    answers: list[Answer], to: str, mode: Mode, library: Library | None, terms: Mapping[str, Genre]
) -> list[Change]:
    folder = cache(Folder)
    leftovers = Leftovers(to, _FORMATS[to], folder)
    located = [(answer, _locate(answer, to, folder, leftovers, mode)) for answer in answers]
    if mode.undo and library and isinstance(library.source, Path) and library.source.is_dir():
        located += [(Answer(one.video, ()), [one]) for one in leftovers.under(library.source)]
    steps: list[Change | tuple[Answer, Place, dict[Path, tuple[str, ...]]]] = []
    # Several videos may share a sidecar. It is written once, with the genres of them all.
    shared: dict[str, dict[Path, tuple[str, ...]]] = {}
    # Two facets may give one name different ids, so a video's own terms come first.
    any_terms = {name: [term] for name, term in terms.items()}
    for answer, places in located:
        if isinstance(places, Change):
            steps.append(places)
            continue
        for place in places:
            real = os.path.realpath(place.sidecar)
            if real not in shared:
                steps.append((answer, place, shared.setdefault(real, {})))
            if place.video == answer.video:
                shared[real][place.video] = answer.genres or ()
            else:
                shared[real].setdefault(place.video, ())

    def carry_out(answer: Answer, place: Place, wanted: dict[Path, tuple[str, ...]]) -> Change:
        own: dict[str, list[Genre]] = {}
        for one in answer.assigned:
            own.setdefault(one.genre.name, []).append(one.genre)
        change = merge(_FORMATS[to], replace(place, terms=ChainMap(own, any_terms)), wanted, mode)
        # A sidecar that cannot be read does not matter if it never had, nor needs, genres of ours.
        is_idle = change.action == "unchanged" or not journal.recall(place.sidecar)
        if answer.objection and not any(wanted.values()) and is_idle and not change.removed:
            return Change(answer.video, None, "skipped", note=answer.objection)
        return change

    return [step if isinstance(step, Change) else carry_out(*step) for step in steps]


def _locate(
    answer: Answer, to: str, folder: Callable[[Path], Folder], leftovers: Leftovers, mode: Mode
) -> list[Place] | Change:
    """Return the sidecars to change for an answer, or the record of why there are none."""
    video = answer.video
    earlier = partial(leftovers.of_former_names, answer)
    try:
        if reason := unfit(video, to) or (answer.objection if answer.genres is None else ""):
            return Change(video, None, "skipped", note=reason)
        video.stat()
        places = folder(video.parent).places(video, to, mode)
    except (OSError, ValueError) as error:
        # Undo does without the video, but not without a name that the file system can spell.
        if mode.undo and isinstance(error, FileNotFoundError):
            places = leftovers.of(video) + leftovers.in_renamed_folder(video) + earlier()
            if places or answer.is_missing:
                return places
            return Change(video, None, "skipped", note="it is gone, and left no sidecar there")
        note = f"{getattr(error, 'strerror', error)}. If the video has moved, tag it again"
        return Change(video, None, "failed", note=note)
    places = [replace(place, title=answer.title) for place in places]
    if not answer.genres:
        places = [replace(place, template=None) for place in places] + leftovers.of(video)
    return places + earlier()
