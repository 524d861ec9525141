"""A real `vidgenre serve` on loopback and a plain client, for the benchmarks and the tests."""

from __future__ import annotations

import json
import os
import re
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import Any, TypeVar

Found = TypeVar("Found")

BOUNDARY = "vidgenre-boundary-5f1c9a"
FORM = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
PATIENCE_S = 180.0


@dataclass(frozen=True)
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass(kw_only=True)
class Client:
    """Calls a service on loopback. `token` goes with every request."""

    port: int = 0
    token: str | None = None

    @property
    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.token}"} if self.token else {}

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def ask(
        self, method: str, path: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Reply:
        """Send bytes as they are, an iterator of them in chunks, and a dict as JSON."""
        headers = {**self.headers, **(headers or {})}
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)) as connection:
            connection.request(method, path, body, headers)
            answer = connection.getresponse()
            return Reply(answer.status, answer.headers, answer.read())

    def tag(self, name: str | None = None, content: bytes = b"", **text: str) -> Reply:
        return self.ask("POST", "/v1/tag", form(name, content, **text), FORM)

    def begin_upload(self, body: bytes, sent: int) -> socket.socket:
        """Send the start of a form, and return the open connection."""
        headers = {"Host": "127.0.0.1", "Content-Length": len(body), **FORM, **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE_S)
        connection.sendall(f"POST /v1/tag HTTP/1.1\r\n{lines}\r\n".encode() + body[:sent])
        return connection


@dataclass
class Server(Client):
    """A service's process, its temporary folder and its messages."""

    process: subprocess.Popen[bytes]
    scratch: Path
    log: Path

    def leftovers(self) -> list[Path]:
        return [path for path in self.scratch.rglob("*") if path.is_file()]

    def wait_for(self, pattern: str) -> re.Match[str]:
        """Wait for something in the server's messages."""

        def look() -> re.Match[str] | None:
            ended = self.process.poll() is not None
            found = re.search(pattern, self.log.read_text())
            if ended and not found:
                raise RuntimeError(f"The server ended:\n{self.log.read_text()}")
            return found

        return until(look)


@contextmanager
def serving(folder: Path, *arguments: object, ready: bool = True, **start: Any) -> Iterator[Server]:
    """Run a server whose messages and temporary files go to `folder`; `start` goes to Popen."""
    scratch, log = folder / "scratch", folder / "server.log"
    scratch.mkdir(parents=True, exist_ok=True)
    command = [sys.executable, "-m", "vidgenre", "serve", "--port", "0", *map(str, arguments)]
    environment = {**os.environ, "TMPDIR": str(scratch), **start.pop("env", {})}
    with log.open("wb") as messages:
        process = subprocess.Popen(command, stderr=messages, env=environment, **start)
    try:
        server = Server(process, scratch, log)
        found = server.wait_for(r"Listening at http://[\d.]+:(\d+)/(?:#token=(\S+))? ")
        server.port, server.token = int(found[1]), found[2] or environment.get("VIDGENRE_TOKEN")
        if ready:
            server.wait_for("Ready at")
        yield server
    finally:
        process.terminate()
        try:
            process.wait(PATIENCE_S)
        finally:
            process.kill()


def form(name: str | None = None, content: bytes = b"", **text: str) -> bytes:
    """Return a multipart body with a video of this name, if there is one, and text fields."""
    parts = [(f'name="{key}"', value.encode()) for key, value in text.items()]
    parts += [] if name is None else [(f'name="video"; filename="{name}"', content)]
    head = f"--{BOUNDARY}\r\nContent-Disposition: form-data; "
    pieces = [f"{head}{which}\r\n\r\n".encode() + data + b"\r\n" for which, data in parts]
    return b"".join([*pieces, f"--{BOUNDARY}--\r\n".encode()])


def until(look: Callable[[], Found | None]) -> Found:
    """Return the first true value that `look` gives."""
    due = time.monotonic() + PATIENCE_S
    while not (found := look()):
        if time.monotonic() > due:
            raise TimeoutError("What was waited for did not happen.")
        time.sleep(0.05)
    return found
