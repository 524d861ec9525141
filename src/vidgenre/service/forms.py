"""A request's form as a `Video`. The file streams to disk, and every limit holds meanwhile."""

from __future__ import annotations

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import BinaryIO
from urllib.parse import parse_qsl

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request

from vidgenre.inputs.rows import Cell, Row
from vidgenre.records import Video
from vidgenre.service.answers import refusal
from vidgenre.service.settings import Settings

OpenFile = Callable[[str], tuple[Path, BinaryIO]]
"""Given the client's name for a video, opens the file that it will go to."""

MULTIPART, URLENCODED = "multipart/form-data", "application/x-www-form-urlencoded"
MOST_TEXT_BYTES = 256 * 1024
_MOST_FIELDS = 200
# Room for the text, and for the parts' boundaries and headers.
_MOST_OTHER_BYTES = 4 * MOST_TEXT_BYTES
# Slower than this, a client that never quite stalls could keep its place for days.
_LEAST_BYTES_A_SECOND = 1024


async def read_form(request: Request, settings: Settings, open_file: OpenFile) -> Video:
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
                if form.path:  # A slow disk must not hold up the other requests.
                    await run_in_threadpool(parser.write, chunk)
                else:
                    parser.write(chunk)
            if not parser.finished:
                raise ValueError("it ends before its last boundary")
        elif kind.lower() == URLENCODED.encode():
            body = b"".join([chunk async for chunk in _chunks(request, settings, form)])
            for name, value in parse_qsl(body.decode(), errors="strict"):
                if name == "video":
                    raise refusal(422, f"No path or URL is read. Send the file as {MULTIPART}.")
                form.begin(name, None)
                form.add(value.encode())
        else:
            raise refusal(415, f"Send a form, as {MULTIPART} or {URLENCODED}.")
        return form.video()
    except UnicodeDecodeError:
        raise refusal(400, "The form's text is not UTF-8. Send it as UTF-8.") from None
    except (FormParserError, ValueError) as error:
        raise refusal(400, f"The form is malformed: {error}. Send it again.") from None


async def _chunks(request: Request, settings: Settings, form: _Form) -> AsyncIterator[bytes]:
    if int(request.headers.get("content-length", 0)) > (
        settings.max_upload_bytes + _MOST_OTHER_BYTES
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
        if received - form.video_bytes > _MOST_OTHER_BYTES:
            raise _too_much_text()


class _Form:
    """The fields so far."""

    def __init__(self, settings: Settings, open_file: OpenFile) -> None:
        self.path: Path | None = None
        self.video_bytes = 0
        self._settings, self._open_file = settings, open_file
        self._file: BinaryIO | None = None
        self._file_name = ""
        self._fields: list[tuple[str, bytearray]] = []
        self._text_bytes = 0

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
        elif file_name and name not in ("title", "description", "tags"):
            raise refusal(422, f"Send the file in the field 'video', not {name[:50]!r}.")
        self._fields.append((name, bytearray()))

    def add(self, data: bytes) -> None:
        name, value = self._fields[-1]
        if name != "video":
            self._text_bytes += len(data)
            if self._text_bytes > MOST_TEXT_BYTES:
                raise _too_much_text()
            value += data
        elif data:
            self.video_bytes += len(data)
            if self.video_bytes > self._settings.max_upload_bytes:
                raise _too_large(self._settings)
            (self._file or self._open()).write(data)

    def video(self) -> Video:
        """Read the text as a manifest's row is read, so that both give the same answer."""
        if self._file:
            self._file.flush()
        cells: dict[str, Cell] = {}
        for name in ("title", "description", "tags"):
            values = tuple(value.decode() for key, value in self._fields if key == name and value)
            cells[name] = values if name == "tags" and len(values) > 1 else " ".join(values)
        row = Row(Path(), "", cells)
        if not self.path and not any(cells.values()):
            raise refusal(422, "There is nothing to tag. Send a video, title, description or tags.")
        name = self._file_name or "video"
        return Video(
            name if self.path else "text",
            self.path,
            row.text("title"),
            row.text("description"),
            row.items("tags", "|,;"),
            file_name=name,
        )

    def _open(self) -> BinaryIO:
        self.path, self._file = self._open_file(self._file_name)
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


def _too_much_text() -> HTTPException:
    return refusal(413, f"The form's text is over {MOST_TEXT_BYTES // 1024} kB. Shorten it.")
