"""`vidgenre timeline`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import vidgenre
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import RunSummary, progress_bars, say
from vidgenre.cli.output import check_parquet, check_place, writing, writing_bytes
from vidgenre.errors import InputError
from vidgenre.records import Video
from vidgenre.remote import is_address, locate
from vidgenre.results import SHORTEST_SEGMENT_S, Timeline
from vidgenre.store import outputs, parquet


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"
    PARQUET = "parquet"
    VTT = "vtt"
    FFMETADATA = "ffmetadata"
    EDL = "edl"


# The formats that hold one file's segments, and how such a file's name ends.
_ENDINGS = {Format.VTT: ".chapters.vtt", Format.FFMETADATA: ".ffmetadata", Format.EDL: ".edl"}
_KINDS = {
    Format.VTT: outputs.WEBVTT,
    Format.FFMETADATA: outputs.FFMETADATA,
    Format.EDL: outputs.EDL,
}
# Where WebVTT chapters go, in a folder whose WebVTT files players take for subtitles.
_CHAPTERS = "chapters"
_BY_SUFFIX = {f".{form}": form for form in Format} | {".ffmeta": Format.FFMETADATA}


@shared.takes(shared.SPEC, shared.MACHINE)
def timeline(
    inputs: shared.Inputs,
    form: Annotated[
        Format | None,
        Option(
            "--format", case_sensitive=False, help="By default the output file's ending decides."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            metavar="FILE|DIR",
            help="Write the results here. A folder gets chapters or an EDL for each video.",
        ),
    ] = None,
    beside: Annotated[
        bool,
        Option("--beside", help="Write chapters or an EDL beside each video that has none yet."),
    ] = False,
    skip: Annotated[
        list[str] | None,
        Option(metavar="GENRE", help="For an EDL: a genre to skip. Repeat it for more."),
    ] = None,
    shortest_s: Annotated[
        float, Option("--shortest", metavar="SECONDS", help="Make no segment shorter than this.")
    ] = SHORTEST_SEGMENT_S,
    report: shared.Report = None,
    **keywords: Any,
) -> None:
    """Cut each video, sound or transcript into segments of one genre, such as chapters."""
    from vidgenre.api.arguments import with_site_genres
    from vidgenre.cli import segment_formats

    form = _chosen_format(form, output, bool(skip))
    videos, summary = vidgenre.find_videos(inputs, keywords["columns"]), RunSummary()
    read = [*inputs, keywords["genres"], keywords["recipe"]]
    read += [path for video in videos for path in (video.path, video.transcript, *video.metadata)]
    places = _places(videos, form, output, beside, read)
    check_place(report, *read, *places, kind=outputs.PAGE)
    machine = shared.only(shared.MACHINE, keywords)
    kept: list[Timeline] = []
    with progress_bars() as progress:
        model = vidgenre.get_model(videos, progress=progress, **with_site_genres(keywords, inputs))
        as_text = segment_formats.for_players(form, model.genres, skip or [])
        records = summary.count(
            vidgenre.iter_timelines(
                videos, model=model, shortest_s=shortest_s, progress=progress, **machine
            )
        )
        if report:
            records = segment_formats.keeping(records, kept)
        if as_text:
            _write_each(records, places, as_text, _KINDS[form], keep_earlier=beside)
        elif output and form == Format.PARQUET:
            with writing_bytes(output, outputs.RESULTS) as file:
                parquet.write_rows(segment_formats.rows(records, model.names), file)
        else:
            with writing(output, for_spreadsheet=form == Format.CSV) as write:
                for piece in segment_formats.listing(form, records, model.names):
                    write(piece)
        if report:
            from vidgenre.report.timeline_page import write_timeline_report

            write_timeline_report(report, kept, vidgenre.Options(progress=progress, **machine))
    summary.finish()


def _chosen_format(form: Format | None, output: Path | None, skips: bool) -> Format:
    usual = Format.EDL if skips else Format.TABLE
    form = form or _BY_SUFFIX.get(output.suffix.lower() if output else "", usual)
    if skips != (form == Format.EDL):
        raise InputError(
            "--skip and --format edl go together: an EDL lists the genres to skip, "
            "as in --format edl --skip advert."
        )
    if form == Format.PARQUET:
        check_parquet(output)
    return form


def _places(
    videos: Sequence[Video], form: Format, output: Path | None, beside: bool, read: list[Any]
) -> list[Path | None]:
    """Return the file, or each video's, that is to be written; None is standard output."""
    from vidgenre.timelines.chapters import passes_for_subtitles

    kind = _KINDS.get(form, outputs.RESULTS)
    found = [video.path or video.transcript or Path(video.id) for video in videos]
    if beside and any(map(is_address, found)):
        raise InputError("Nothing is written beside a remote video. Give a folder as --output.")
    # A remote video's file is named as if the video lay in a folder of its own here.
    files = [one if isinstance(one, Path) else Path("remote", one.name) for one in found]
    if beside and (output or form not in _ENDINGS):
        raise InputError("--beside needs --format vtt, ffmetadata or edl, and takes no --output.")
    if form not in _ENDINGS or not (beside or (output and output.is_dir())):
        if form in _ENDINGS and len(videos) > 1:
            raise InputError(
                f"The format {form} holds one video, and there are {len(videos)}. "
                "Give --beside, or a folder that exists as --output."
            )
        check_place(output, *read, kind=kind)
        if output and any(passes_for_subtitles(output, file) for file in files):
            say(f"Players will take {output} for subtitles. --beside avoids that.", "yellow")
        return [output]
    places = [(output or file.parent) / (file.stem + _ENDINGS[form]) for file in files]
    places = [
        place.parent / _CHAPTERS / place.name if passes_for_subtitles(place, file) else place
        for place, file in zip(places, files, strict=True)
    ]
    taken = {locate(path).resolve() for path in read if path and not beside}
    for place in places:
        if place.resolve() in taken:
            raise InputError(
                f"{place} would be written for two videos, or over an input. "
                "Run those videos one at a time, each with its own --output."
            )
        taken.add(place.resolve())
        if not beside:
            outputs.check_replaceable(place, kind)
    return [*places]


def _write_each(
    records: Iterable[Timeline],
    places: Sequence[Path | None],
    as_text: Callable[[Timeline], str],
    kind: outputs.Kind,
    keep_earlier: bool,
) -> None:
    for record, place in zip(records, places, strict=False):
        if keep_earlier and place and place.exists():
            say(f"{place} is there already, and is kept. To replace it, delete it.", "yellow")
        elif record.status != "failed":
            if place and place.parent.name == _CHAPTERS and not place.parent.exists():
                with suppress(OSError):  # Writing will say what is wrong.
                    place.parent.mkdir()
                    (place.parent / ".ignore").touch()  # Or Jellyfin may list the folder.
            with writing(place, kind) as write:
                write(as_text(record))
