"""A request's form or JSON as a `Video`. The file streams to disk, within every limit."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from urllib.parse import parse_qsl

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from vidgenre.inputs.rows import Cell, Row
from vidgenre.inputs.text import MAX_SIDECAR_MB
from vidgenre.records import Video
from vidgenre.service.answers import refusal
from vidgenre.service.settings import Settings

OpenFile = Callable[[str, str], tuple[Path, BinaryIO]]
"""Given a field's name and the client's name for its file, opens the file that it will go to."""

MULTIPART, URLENCODED = "multipart/form-data", "application/x-www-form-urlencoded"
JSON = "application/json"
_TEXTS, _SIDECARS = ("title", "description", "tags"), ("transcript", "found_transcript", "metadata")
# A sidecar that is sent as a file goes to the disk, and may be as large as `tag` reads.
_MOST_TEXT_BYTES, _MOST_SIDECAR_BYTES, MOST_FILE_BYTES = (
    256 * 1024,
    4 * 2**20,
    MAX_SIDECAR_MB * 2**20,
)
_MOST_FIELDS, _MOST_SIDECARS = 200, 8
# Room for the text and sidecars, and for the parts' boundaries and headers.
_MOST_OTHER_BYTES = _MOST_SIDECAR_BYTES + 4 * _MOST_TEXT_BYTES
# Slower than this, a client that never quite stalls could keep its place for days.
_LEAST_BYTES_A_SECOND = 1024


class TextQuestion(BaseModel):
    """A video's text. At least one of the first four fields must have content."""

    model_config = ConfigDict(extra="allow")

    title: str | None = None
    description: str | None = None
    tags: str | list[str] | None = Field(None, description="In text, separated by `|` or commas.")
    transcript: str | None = Field(None, description="Plain text, SRT, WebVTT or ASS.")
    keep: bool = Field(False, description="Keep the features, for `POST /v1/feedback`.")


@dataclass(frozen=True)
class Question:
    """What to tag, and whether to keep its features for feedback."""

    video: Video
    keep: bool


async def read_question(request: Request, settings: Settings, open_file: OpenFile) -> Question:
    """Return what a request asks about.

    Raises:
        HTTPException: the form is malformed, empty, too large or too slow.
    """
    kind, details = parse_options_header(request.headers.get("content-type"))
    form = _Form(settings, open_file)
    try:
        if kind.lower() == MULTIPART.encode():
            parser = _Parts(form, details.get(b"boundary", b""))
            async for chunk in _chunks(request, settings, form):
                if form.path or form.file_bytes:  # A slow disk must not hold up the other requests.
                    await run_in_threadpool(parser.write, chunk)
                else:
                    parser.write(chunk)
            if not parser.finished:
                raise ValueError("it ends before its last boundary")
        elif read_fields := _FIELD_READERS.get(kind.lower().decode("latin-1")):
            body = b"".join([chunk async for chunk in _chunks(request, settings, form)])
            for name, value in read_fields(body.decode("utf-8-sig")):
                if name == "video":
                    raise refusal(422, f"No path or URL is read. Send the file as {MULTIPART}.")
                form.begin(name, None)
                form.add(value.encode())
        else:
            raise refusal(415, f"Send a form, as {MULTIPART} or {URLENCODED}, or {JSON}.")
        return form.question()
    except UnicodeDecodeError:
        raise refusal(400, "The text is not UTF-8. Send it as UTF-8.") from None
    except (FormParserError, ValueError) as error:
        raise refusal(400, f"The form is malformed: {error}. Send it again.") from None


def _json_fields(body: str) -> list[tuple[str, str]]:
    """Return JSON as the fields of a form that means the same."""
    try:
        values = TextQuestion.model_validate_json(body).model_dump()
    except ValidationError as error:
        first = error.errors()[0]
        status = 400 if first["type"] == "json_invalid" else 422
        raise refusal(status, f"{(*first['loc'], 'The body')[0]}: {first['msg']}.") from None
    if isinstance(values["tags"], list):  # One field, as there may be more tags than fields.
        values["tags"] = "".join(f"{tag.replace('|', ' ')}|" for tag in values["tags"])
    wanted = ("video", *TextQuestion.model_fields)
    return [(name, str(values[name])) for name in wanted if values.get(name)]


_FIELD_READERS: dict[str, Callable[[str], list[tuple[str, str]]]] = {
    URLENCODED: lambda body: parse_qsl(body, errors="strict", max_num_fields=10 * _MOST_FIELDS),
    JSON: _json_fields,
}


async def _chunks(request: Request, settings: Settings, form: _Form) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > (
        settings.max_upload_bytes + _MOST_OTHER_BYTES + 2 * MOST_FILE_BYTES
    ):
        raise _too_large(settings)
    clock, stream, received = asyncio.get_running_loop().time, request.stream(), 0
    start = clock()
    while True:
        due = min(clock(), start + received / _LEAST_BYTES_A_SECOND) + settings.stall_s
        try:
            async with asyncio.timeout_at(due):
                chunk = await anext(stream, None)
        except TimeoutError:
            raise refusal(408, "The upload stalled. Send it again.") from None
        if chunk is None:
            return
        received += len(chunk)
        yield chunk
        if received - form.video_bytes - form.file_bytes > _MOST_OTHER_BYTES:
            raise _too_much_text()


@dataclass
class _Field:
    name: str
    file_name: str | None
    value: bytearray = field(default_factory=bytearray)
    saved: tuple[Path, BinaryIO] | None = None


class _Form:
    """The fields so far."""

    def __init__(self, settings: Settings, open_file: OpenFile) -> None:
        self.path: Path | None = None
        self.video_bytes = self.file_bytes = 0
        self._settings, self._open_file = settings, open_file
        self._file: BinaryIO | None = None
        self._file_name = ""
        self._fields: list[_Field] = []
        self._text_bytes = self._sidecar_bytes = 0

    def begin(self, name: str, file_name: str | None) -> None:
        if len(self._fields) == _MOST_FIELDS:
            raise refusal(413, f"The form has over {_MOST_FIELDS} fields. Send fewer.")
        if name == "video":
            if self.path:
                raise refusal(422, "The form has several videos. Send one a request.")
            # Some clients send the whole path that the file had on their machine.
            self._file_name = re.split(r"[/\\]", file_name or "")[-1][-255:]
            if file_name:  # A browser sends an empty, nameless part when no file is chosen.
                self._open()
        elif file_name and len([one for one in self._fields if one.saved]) > _MOST_SIDECARS + 1:
            raise _too_many_sidecars()
        elif file_name and name not in _TEXTS + _SIDECARS:
            raise refusal(422, f"Send the file in the field 'video', not {name[:50]!r}.")
        self._fields.append(_Field(name, file_name))

    def add(self, data: bytes) -> None:
        last = self._fields[-1]
        if last.name in _SIDECARS and last.file_name and data:
            self.file_bytes += len(data)
            if self.file_bytes > 2 * MOST_FILE_BYTES:
                raise _too_much_text()
            last.saved = last.saved or self._open_file(last.name, last.file_name)
            last.saved[1].write(data)
        elif last.name != "video":
            if last.name in _SIDECARS:
                self._sidecar_bytes += len(data)
            else:
                self._text_bytes += len(data)
            if self._text_bytes > _MOST_TEXT_BYTES or self._sidecar_bytes > _MOST_SIDECAR_BYTES:
                raise _too_much_text()
            last.value += data
        elif data:
            self.video_bytes += len(data)
            if self.video_bytes > self._settings.max_upload_bytes:
                raise _too_large(self._settings)
            (self._file or self._open()).write(data)

    def question(self) -> Question:
        """Read the text as a manifest's row is read, so that both give the same answer."""
        if self._file:
            self._file.flush()
        cells: dict[str, Cell] = {}
        for name in _TEXTS:
            values = tuple(one.value.decode() for one in self._filled(name))
            cells[name] = values if name == "tags" and len(values) > 1 else " ".join(values)
        row = Row(Path(), "", cells)
        named, found, metadata = map(self._filled, _SIDECARS)
        transcripts = named + found
        if len(transcripts) > 1 or len(metadata) > _MOST_SIDECARS:
            raise _too_many_sidecars()
        if not (self.path or transcripts or metadata or any(cells.values())):
            raise refusal(
                422,
                "There is nothing to tag. Send a video, title, description, tags or transcript.",
            )
        name = self._file_name or "video"
        video = Video(
            name if self.path else "text",
            self.path,
            row.text("title"),
            row.text("description"),
            row.items("tags", "|,;"),
            metadata=tuple(map(self._saved, metadata)),
            transcript=self._saved(transcripts[0]) if transcripts else None,
            file_name=name,
            transcript_was_found=bool(found),
        )
        keep = [one.value.lower() in (b"1", b"true", b"yes", b"on") for one in self._filled("keep")]
        return Question(video, any(keep))

    def _filled(self, name: str) -> list[_Field]:
        return [one for one in self._fields if one.name == name and (one.value or one.saved)]

    def _saved(self, sidecar: _Field) -> Path:
        """Write a sidecar for the usual readers. A file has any encoding, and a text is UTF-8."""
        path, file = sidecar.saved or self._open_file(sidecar.name, "sidecar.txt")
        if not sidecar.saved:
            file.write(sidecar.value.decode("utf-8-sig").encode("utf-8-sig"))
        file.flush()
        return path

    def _open(self) -> BinaryIO:
        self.path, self._file = self._open_file("video", self._file_name)
        return self._file


class _Parts(MultipartParser):
    """Hands each part of a multipart body to a form."""

    def __init__(self, form: _Form, boundary: bytes) -> None:
        if not boundary:
            raise ValueError("its Content-Type names no boundary")
        self.finished = False
        self._form, self._line, self._disposition = form, bytearray(), b""
        super().__init__(
            boundary,
            {
                "on_header_field": self._read_header,
                "on_header_value": self._read_header,
                "on_header_end": self._end_header,
                "on_headers_finished": self._begin_content,
                "on_part_data": lambda data, start, end: form.add(data[start:end]),
                "on_end": lambda: setattr(self, "finished", True),
            },
        )

    def _read_header(self, data: bytes, start: int, end: int) -> None:
        self._line += data[start:end]

    def _end_header(self) -> None:
        wanted = b"content-disposition"
        if self._line.lower().startswith(wanted):
            self._disposition = bytes(self._line[len(wanted) :])
        self._line.clear()

    def _begin_content(self) -> None:
        details = parse_options_header(self._disposition)[1]
        texts = {key: value.decode(errors="replace") for key, value in details.items()}
        self._form.begin(texts.get(b"name", ""), texts.get(b"filename"))
        self._disposition = b""


def _too_large(settings: Settings) -> HTTPException:
    return refusal(
        413,
        f"The video is over the limit of {settings.max_upload_mb:g} MB. "
        "Send a smaller one, or raise the service's --max-upload.",
    )


def _too_many_sidecars() -> HTTPException:
    return refusal(422, f"Send one transcript and {_MOST_SIDECARS} metadata files at most.")


def _too_much_text() -> HTTPException:
    return refusal(
        413,
        f"The text is over {_MOST_TEXT_BYTES // 1024} kB, or the transcript and metadata are over "
        f"{_MOST_SIDECAR_BYTES // 2**20} MB as text or {2 * MAX_SIDECAR_MB} MB as files. "
        "Shorten them.",
    )
