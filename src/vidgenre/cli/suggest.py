"""`vidgenre suggest`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import vidgenre
from vidgenre.cli import formats, libraries, sheets
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.output import check_place, writing
from vidgenre.errors import InputError
from vidgenre.records import Example
from vidgenre.remote import Location
from vidgenre.results import Prediction


@shared.takes(shared.SPEC, shared.MACHINE)
def suggest(
    inputs: shared.Inputs,
    count: Annotated[int, Option(metavar="N", help="How many videos to suggest.")] = 50,
    output: Annotated[
        Path | None,
        Option("--output", "-o", metavar="FILE", help="Write this new .csv or .tsv file."),
    ] = None,
    library: Annotated[
        bool, Option("--library", help="Use INPUT's library, and write a table for `label`.")
    ] = False,
    state: libraries.State = None,
    facet: libraries.Facet = None,
    with_labelled: Annotated[
        bool,
        Option("--with-labelled", help="Add the labelled videos, to train on this file alone."),
    ] = False,
    **keywords: Any,
) -> None:
    """List the unlabelled videos most worth labelling, as a manifest to fill in."""
    output = None if str(output) == "-" else output
    if library or state or facet:
        chosen = (keywords[name] for name in shared.SPEC)
        if inputs[1:] or with_labelled or any(one not in (None, [], ()) for one in chosen):
            raise InputError("--library takes one INPUT, and the options that `sync` remembered.")
        _from_library(inputs[0], state, facet, count, output)
        return
    _check_new(output)
    with progress_bars() as progress:
        found = vidgenre.suggest(inputs, count=count, progress=progress, **keywords)
    if not found.suggestions:
        raise InputError("Every video is labelled, a copy of one that is, or unreadable. Add more.")
    folder = output.absolute().parent if output else None
    rows = [_row(one.example, one.prediction, folder) for one in found.suggestions]
    rows += [_row(one, None, folder) for one in found.labelled if with_labelled]
    _check_new(output)  # Reading the videos may have taken hours.
    with writing(output, for_spreadsheet=True) as write:
        write(_table(rows, "\t" if output and output.suffix.lower() == ".tsv" else ","))
    say(f"Suggested: {len(found.suggestions)}. Fill in the column 'genre', then train on it.")
    if found.failed:
        raise Exit(1)


def _from_library(
    collection: str, state: Path | None, facet: str | None, count: int, output: Path | None
) -> None:
    with libraries.opened(collection, state, facet) as library:
        sheets.check_place(library, output)
        if not (found := library.suggest(count)):
            raise InputError("No video is left to suggest. See `vidgenre status`.")
        # The guess is the answer that is shown, which may be a language model's.
        found = [replace(one, suggested=one.genres) for one in found]
        sheets.write(library, found, ("genre", "guess", "confidence"), "guess", output)
    say(
        f"Suggested: {len(found)}. In the column 'genre', type the genre, or ok if the guess is "
        "right, and give the table to `vidgenre label`."
    )


def _check_new(output: Path | None) -> None:
    if output and output.is_file() and output.stat().st_size:
        raise InputError(f"{output} exists, and may hold your labels. Name a new file.")
    check_place(output)
    if output and output.suffix.lower() not in (".csv", ".tsv"):
        raise InputError(f"Cannot write {output} as a manifest. End its name in .csv or .tsv.")


def _row(example: Example, guess: Prediction | None, folder: Path | None) -> dict[str, str]:
    from vidgenre.library.manifest_writing import manifest_row

    video, sidecars = example.video, example.video.metadata
    # A cell holds one file. Several that lie beside the video are found there again.
    if len(sidecars) > 1 and video.path and all(s.parent == video.path.parent for s in sidecars):
        sidecars = ()
    guess = guess if guess and guess.used else None
    first = {
        "id": "",
        "genre": "",
        "guess": "|".join(guess.genres) if guess else "",
        "confidence": f"{guess.confidence:.0%}" if guess else "",
        "guess_ids": "|".join(guess.genre_ids) if guess else "",
    }
    files = {
        "video": video.path,
        "metadata": sidecars[0] if sidecars else None,
        "transcript": None if video.transcript_was_found else video.transcript,
    }
    return first | manifest_row(example) | {k: _spelled(path, folder) for k, path in files.items()}


def _spelled(path: Location | None, folder: Path | None) -> str:
    """Spell a path as seen from the manifest's folder, or in full if there is no way from it."""
    if not isinstance(path, Path) or folder is None or folder.resolve().anchor != path.anchor:
        return str(path or "")
    # ".." climbs from where a linked folder really is.
    return os.path.relpath(path, folder if path.is_relative_to(folder) else folder.resolve())


def _table(rows: Sequence[dict[str, str]], separator: str) -> str:
    """Leave out the columns that say nothing, and folds unless every row has one."""
    columns = [
        name
        for name in rows[0]
        if name == "genre" or (all if name == "fold" else any)(row[name] for row in rows)
    ]
    cells = ([row[name] for name in columns] for row in rows)
    return "".join(formats.delimited([columns, *cells], separator))
