"""An export over a whole collection: from results to sidecars."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path

from vidgenre.errors import InputError
from vidgenre.export import journal, nfo, xmp
from vidgenre.export.merge import Change, Format, merge
from vidgenre.export.places import Folder, Place, unfit
from vidgenre.export.results import Result, read_results

_FORMATS: dict[str, Format] = {"nfo": nfo, "xmp": xmp}


def export(
    results: str | os.PathLike[str], to: str, write: bool = False, undo: bool = False
) -> list[Change]:
    """Merge the accepted genres of a results file into the sidecars beside its videos.

    Args:
        results: what `vidgenre tag` wrote, as JSON Lines or CSV.
        to: "nfo" or "xmp".
        write: change the files. Otherwise the same changes are only worked out.
        undo: take out what earlier exports put in, for every video named, accepted or not.

    Returns:
        A record for each sidecar, and for each video passed over, in the order of the results.
        A sidecar that cannot be read or written is a `failed` record, not an error.
    """
    if to not in _FORMATS:
        raise InputError(f"Cannot export to {to!r}. Choose nfo or xmp.")
    latest = {result.video: result for result in read_results(Path(results))}
    if write:
        journal.prepare()
    folder = cache(Folder)
    steps: list[Change | tuple[Place, list[str]]] = []
    # Versions of a video may share a sidecar. It is written once, with the genres of them all.
    shared: dict[str, list[str]] = {}
    for result in latest.values():
        places = _locate(result, to, undo, folder)
        if isinstance(places, Change):
            steps.append(places)
            continue
        for place in places:
            real = os.path.realpath(place.sidecar)
            if real not in shared:
                steps.append((place, shared.setdefault(real, [])))
            shared[real] += result.genres
    return [
        step
        if isinstance(step, Change)
        else merge(_FORMATS[to], step[0], None if undo else step[1], write=write)
        for step in steps
    ]


def _locate(
    result: Result, to: str, undo: bool, folder: Callable[[Path], Folder]
) -> list[Place] | Change:
    """Return the sidecars to change for a result, or the record of why there are none."""
    video = result.video
    try:
        if reason := unfit(video, to) or ("" if undo else result.objection):
            return Change(video, None, "skipped", note=reason)
        # Undo does without the video, but not without a name that the file system can spell.
        with suppress(FileNotFoundError) if undo else nullcontext():
            video.stat()
        places = folder(video.parent).places(video, to)
        if undo:
            places += _former_places(video, folder(video.parent).possible(video, to))
    except (OSError, ValueError) as error:
        note = f"{getattr(error, 'strerror', error)}. If the video has moved, tag it again"
        return Change(video, None, "failed", note=note)
    return [Place(video, place.sidecar) for place in places] if undo else places


def _former_places(video: Path, sidecars: list[Path]) -> list[Place]:
    """Return the sidecars exported to for this video, whatever has joined its folder since."""
    entries = {sidecar: journal.recall(sidecar) for sidecar in sidecars}
    return [Place(video, path) for path, e in entries.items() if e and e.video == video.name]
