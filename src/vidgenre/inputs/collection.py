"""An INPUT, be it a file, a folder or a manifest, as a list of examples."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.inputs import manifests
from vidgenre.inputs.catalogues import is_catalogue, read_catalogue
from vidgenre.inputs.columns import Columns
from vidgenre.inputs.dataframes import TypedTable
from vidgenre.inputs.folders import Listing, absolute, exists, is_within, list_folder, natural_key
from vidgenre.inputs.genre_finding import is_id_heading
from vidgenre.inputs.kinds import MANIFESTS, is_file_name, suffix_of
from vidgenre.inputs.left_out import report_left_out
from vidgenre.inputs.manifests import MANIFEST, read_manifest
from vidgenre.inputs.names import usual_spellings
from vidgenre.inputs.paths import Locator
from vidgenre.inputs.peertube import on_list, read_site, site_of
from vidgenre.inputs.sidecars import SUBTITLE_FOLDERS, Sidecars, is_transcript
from vidgenre.inputs.text import tidy
from vidgenre.inputs.walking import walk
from vidgenre.inputs.wildcards import without_companions
from vidgenre.records import Example, Genre, Video
from vidgenre.remote import Address, Location, UnreachableError, locate, without_signatures
from vidgenre.store.playlists import is_playlist

logger = logging.getLogger(__name__)

NO_GENRE_FITS = "none of these"
"""What a manifest's cell says of a video that a person found no genre for."""


def read_videos(
    sources: Sequence[Location | str | TypedTable], columns: Columns | None = None
) -> list[Example]:
    """Return the videos to tag, each once, from media files, folders and manifests.

    A manifest's genres are kept. So is a row whose file is missing, unless every row's is. A
    subfolder that cannot be listed stands for the videos in it, and fails as they would.
    """
    locator = Locator(Path())
    found: dict[str, Example] = {}
    given = [one if isinstance(one, TypedTable) else _existing(one) for one in sources]
    for source in without_companions(given, locator):
        for example in _to_tag(source, locator, columns):
            earlier = found.setdefault(example.video.id, example)
            if earlier.video != example.video:
                for id in _other_ids(source, example.video.id):
                    renamed = replace(example, video=replace(example.video, id=id))
                    if found.setdefault(id, renamed).video == renamed.video:
                        break
            elif not earlier.genres:
                found[example.video.id] = example
    return _respelled(list(found.values()))


def _other_ids(source: Location | TypedTable, id: str) -> Iterator[str]:
    """Two manifests may each have a row 1, and addresses may differ only in what is not shown."""
    if str(source) != id:
        yield (id := f"{source}:{id}")
    yield from (f"{id} ({number})" for number in count(2))


def read_examples(
    source: Location | str | TypedTable,
    columns: Columns | None = None,
    *,
    labelled: bool = True,
    genres: Sequence[Genre] = (),
) -> list[Example]:
    """Return the videos of a manifest, or of a folder whose subfolders name the genres.

    Every file must exist. With `labelled`, at least one video must have a genre. A row that says
    "none of these" is left out, since there is no genre to learn from it or to score it by.
    Of PBCore's or PeerTube's genres, only those among `genres` count, if that is given.
    """
    path = source if isinstance(source, TypedTable) else _existing(source)
    if isinstance(path, TypedTable) or (_is_manifest(path) and not path.is_dir()):
        table, entries = read_manifest(path, MANIFEST.headed(columns))
        if labelled and not ("genre" in table.columns or any(map(is_id_heading, table.headings))):
            raise InputError(
                f"{path} has no column 'genre'; it has {', '.join(map(repr, table.headings))}. "
                "Name the column with the labels 'genre', or give `--column genre=HEADING`."
            )
        entries = [entry for entry in entries if entry.genres != (NO_GENRE_FITS,)]
        manifests.require_every_file(entries)
        manifests.require_whole_folds(entries)
        examples = [entry.example() for entry in entries]
        remedy = "Fill in its column 'genre'."
    elif site_of(path):
        examples = on_list(_to_tag(path, Locator(Path()), columns), genres)
        remedy = "Give some of its videos a category."
    elif path.is_dir():
        examples = _by_subfolder(path)
        remedy = "Put the videos of each genre in a subfolder named after it."
    elif is_catalogue(path):
        examples = read_catalogue(path, genres)
        remedy = f"Give its records a pbcoreGenre{' that is on the list' if genres else ''}."
    else:
        examples = _to_tag(path, Locator(Path()), columns)
        remedy = "Give a manifest (.csv, .tsv, .jsonl, .xlsx), or a folder of genres' folders."
    if labelled and not any(example.genres or example.genre_ids for example in examples):
        raise InputError(f"{path} gives no video a genre. {remedy}")
    return _respelled(examples)


def _existing(source: Location | str) -> Location:
    found = locate(source)
    if site_of(found):
        return found
    if isinstance(found, Address) and found.is_s3 and not is_file_name(found.name):
        try:
            found = found.listed(recursive=True)
        except UnreachableError as error:
            raise InputError(str(error)) from error
    if not source or not (
        exists(found) if isinstance(found, Path) else found.is_dir() or exists(found)
    ):
        is_unread = isinstance(found, Path) and "://" in str(source)
        hint = " Only http://, https:// and s3:// addresses are read." * is_unread
        name = without_signatures(str(source))
        raise InputError(f"{name!r} does not exist.{hint} Give a video, folder or manifest.")
    return found


def _is_manifest(path: Location) -> bool:
    return suffix_of(path.name) in MANIFESTS


def _to_tag(
    source: Location | TypedTable, locator: Locator, columns: Columns | None
) -> list[Example]:
    if isinstance(source, TypedTable) or (_is_manifest(source) and not source.is_dir()):
        _, entries = read_manifest(source, MANIFEST.headed(columns))
        manifests.require_any_file(entries)
        return [entry.example() for entry in entries]
    if site := site_of(source):
        if not (examples := read_site(site, site.categories())):
            raise InputError(f"{site.url} shows no video of its own that is ready.")
        return examples
    if source.is_dir():
        listings = _listings(absolute(source))
        videos = _videos(source, listings, Listing.media, unreadable=True)
        if not videos:
            raise _no_media(source)
        return [Example(video) for video in videos]
    if is_catalogue(source):
        return read_catalogue(source)
    if is_transcript(source):
        return [Example(Video(str(source), transcript=absolute(source)))]
    return [Example(manifests.with_sidecars(Video(str(source), absolute(source)), locator))]


def _no_media(folder: Location) -> InputError:
    return InputError(
        f"The folder {folder} holds no video or sound file. "
        "Name images directly, or list them or their folders in a manifest."
    )


def _listings(top: Location) -> list[Listing]:
    listings = list(walk(top))
    if listings[0].error:
        raise InputError(listings[0].error)
    report_left_out(listings)
    return listings


def _videos(
    top: Location,
    listings: list[Listing],
    pick: Callable[[Listing], list[str]],
    *,
    unreadable: bool = False,
) -> list[Video]:
    """Return the picked files in natural order, with ids that begin as `top` was typed."""
    root, videos = absolute(top), []
    listed = {listing.folder: listing for listing in listings}
    for listing in listings:
        typed = top / "/".join(listing.folder.parts[len(root.parts) :])
        if listing.error and unreadable:
            videos.append(Video(str(typed), listing.folder))
        if names := pick(listing):
            beside = Sidecars(listing, lambda folder: listed.get(folder) or list_folder(folder))
            prefix = str(typed / "_")[:-1]
            videos += (
                Video(
                    prefix + name,
                    listing.folder / name,
                    metadata=beside.metadata(name),
                    transcript=transcript,
                    transcript_was_found=transcript is not None,
                )
                for name, transcript in zip(names, map(beside.transcript, names), strict=True)
            )
    locator = Locator(root)
    for place, video in enumerate(videos):
        if is_playlist(video.id):  # Its sidecars may lie beside its folder.
            videos[place] = manifests.with_sidecars(Video(video.id, video.path), locator)
    return sorted(videos, key=lambda video: natural_key(video.id))


def _by_subfolder(top: Location) -> list[Example]:
    root = next(walk(absolute(top)))
    if root.error:
        raise InputError(root.error)
    real = top.resolve()
    examples, every = [], [root]
    for name in sorted(root.folders, key=natural_key):
        target = (real / name).resolve()
        if is_within(real, target):
            continue
        # A link from one genre's folder to the top is skipped, as it leads above that folder.
        listings = list(walk(root.folder / name, root))
        every += listings
        if listings[0].is_ignored:
            continue
        videos = _videos(top, listings, Listing.media)
        if all(suffix_of(video.id) == ".gif" for video in videos):
            # One GIF in a collection of images does not make the others its posters.
            videos = _videos(top, listings, lambda each: each.images() + each.media())
        for problem in filter(None, (listing.error for listing in listings)):
            logger.warning("%s Its videos are left out.", problem)
        if not videos and not listings[0].error and name.lower() not in SUBTITLE_FOLDERS:
            logger.warning("The folder %s holds no video, sound or image.", top / name)
        examples += [Example(video, (tidy(name),)) for video in videos]
    report_left_out(every)
    loose = _videos(top, [root], Listing.media)
    if not examples and not loose and not (loose := _videos(top, [root], Listing.images)):
        raise _no_media(top)
    return examples + [Example(video) for video in loose]


def _respelled(examples: list[Example]) -> list[Example]:
    """Spell each genre one way."""
    usual = usual_spellings(genre for example in examples for genre in example.genres)
    return [
        example
        if all(usual[genre] == genre for genre in example.genres)
        else replace(example, genres=tuple(dict.fromkeys(usual[one] for one in example.genres)))
        for example in examples
    ]
