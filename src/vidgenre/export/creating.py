"""Whether a library makes new NFOs when it is not told."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from vidgenre.errors import VidgenreError
from vidgenre.export import journal
from vidgenre.export.answer import Answer
from vidgenre.export.places import is_made_by_us
from vidgenre.library import Library
from vidgenre.library.database import write_state


@dataclass(frozen=True)
class NewNfos:
    """Whether a library has made NFOs since its last undo. None until an export has said."""

    made: bool | None = None


def remembered_choice(library: Library) -> bool | None:
    """Return what `sync` was told about new NFOs, if it was."""
    choice: bool | None = library.models.settings().exports.get("nfo", {}).get("create")
    return choice


def has_made_nfos(library: Library, answers: Iterable[Answer]) -> bool:
    """Tell whether a library has made NFOs. Earlier releases left only the files to tell by."""
    if (made := library.database.read(NewNfos).made) is not None:
        return made
    paths = (path for one in answers for path in (one.video, *one.former_paths))
    return any(_was_made(path.with_suffix(".nfo")) for path in paths)


def note_making(library: Library, made: bool) -> None:
    if library.database.read(NewNfos).made != made:
        # A read-only library can still be exported.
        with suppress(VidgenreError), library.database.writing() as connection:
            write_state(connection, NewNfos(made))


def _was_made(nfo: Path) -> bool:
    entry = journal.recall(nfo)
    return (entry is not None and entry.earlier is None) or is_made_by_us(nfo)
