"""The sidecars that earlier exports wrote, wherever they and their videos are now."""

from __future__ import annotations

import glob
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from vidgenre.export import journal
from vidgenre.export.answer import Answer
from vidgenre.export.merge import Format, noted_videos
from vidgenre.export.places import Folder, Place

_MOST_RENAMED_FOLDERS = 2


class Leftovers:
    """Finds one format's sidecars by the notes in them, and not by the rules for new ones."""

    def __init__(self, to: str, form: Format, folder: Callable[[Path], Folder]) -> None:
        self._to, self._form, self._folder = to, form, folder

    def of(self, video: Path) -> list[Place]:
        """Return the sidecars exported to for a path, whatever has joined or left its folder."""
        with suppress(OSError):
            return [
                place
                for place in self._folder(video.parent).possible(video, self._to)
                if place.name_of(video) in (noted_videos(self._form, place) or ())
            ]
        return []

    def of_former_names(self, answer: Answer) -> list[Place]:
        """Return those under a video's earlier names: left behind, or moved with its folder."""
        moved = (answer.video.with_name(former.name) for former in answer.former_paths)
        paths = dict.fromkeys((*answer.former_paths, *moved))
        return [place for path in paths if not os.path.lexists(path) for place in self.of(path)]

    def in_renamed_folder(self, video: Path) -> list[Place]:
        """Return the sidecars of a video whose folder has another name now.

        Such a one has the note that the journal has for the old path, and no entry of its own.
        """
        found: list[Place] = []
        near = video.parents[: _MOST_RENAMED_FOLDERS + 1]
        gone = next((count for count, up in enumerate(near) if os.path.lexists(up)), 0)
        for name in (f"{video.stem}.{self._to}", f"{video.name}.{self._to}") if gone else ():
            if entry := journal.recall(video.with_name(name)):
                found += [
                    Place(sidecar.with_name(video.name), sidecar)
                    for sidecar in near[gone].glob("*/" * gone + glob.escape(name))
                    if not journal.recall(sidecar) and entry.is_of(sidecar)
                ]
        return found

    def under(self, root: Path) -> Iterator[Place]:
        """Yield every sidecar with a note in or below a folder, once for each of its videos."""
        for folder, _, names in os.walk(root):
            for sidecar in (Path(folder, name) for name in sorted(names)):
                if sidecar.suffix.lower() == f".{self._to}":
                    kind = "show" if sidecar.name.lower() == "tvshow.nfo" else "video"
                    place = Place(sidecar.with_suffix(""), sidecar, kind=kind)
                    if (videos := noted_videos(self._form, place)) is not None:
                        paths = [Path(os.path.normpath(place.folder / name)) for name in videos]
                        yield from (Place(v, sidecar, kind=kind) for v in paths or [place.video])
