"""A real Kodi that scans folders and tells what it then shows.

It runs under Xvfb, in a network namespace of its own that has only a loopback device. This file
is also the script that drives it there.
"""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

PROGRAMS = ("kodi", "xvfb-run", "unshare", "ip")
FIELDS = ["file", "title", "genre", "plot", "director", "rating"]
_LIMIT_S = 300


def scan(home, films, shows):
    """Return the films and episodes that a new Kodi, with local information only, lists by file."""
    settings = home / ".kodi/userdata"
    settings.mkdir(parents=True)
    sources = "".join(
        f"<source><name>{n}</name><path>{p}/</path></source>" for n, p in enumerate((films, shows))
    )
    (settings / "sources.xml").write_text(f"<sources><video>{sources}</video></sources>")
    inside = 'ip link set lo up && exec xvfb-run -a -s "-screen 0 320x240x24" "$@"'
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", inside, "sh"]
    done = subprocess.run(
        [*isolated, sys.executable, "-P", __file__, films, shows],
        env={"HOME": str(home), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return {Path(item["file"]).name: item for item in json.loads(done.stdout)}


def _connect():
    deadline = time.monotonic() + _LIMIT_S
    while True:
        try:
            return socket.create_connection(("127.0.0.1", 9090), _LIMIT_S)
        except ConnectionRefusedError:
            assert time.monotonic() < deadline, "Kodi did not start"
            time.sleep(0.2)


def _messages(connection):
    text = ""
    while data := connection.recv(1 << 16):
        text += data.decode()
        while text.strip():
            try:
                message, end = json.JSONDecoder().raw_decode(text := text.lstrip())
            except ValueError:
                break
            text = text[end:]
            yield message


def _drive(connection, films, shows):
    messages = _messages(connection)

    def call(method, until=None, **params):
        request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
        connection.sendall(json.dumps(request).encode())
        return next(m for m in messages if m.get("method", m.get("id")) == (until or method))

    call("VideoLibrary.GetMovies")  # Its database exists once it has answered.
    (database,) = Path.home().glob(".kodi/userdata/Database/MyVideos*.db")
    with closing(sqlite3.connect(database)) as tables, tables:
        # What "Set content" stores, which no call offers.
        tables.executemany(
            "INSERT INTO path (strPath, strContent, strScraper, scanRecursive, useFolderNames,"
            " noUpdate, exclude) VALUES (?, ?, 'metadata.local', ?, ?, 0, 0)",
            [(f"{films}/", "movies", 2**31 - 1, 1), (f"{shows}/", "tvshows", 0, 0)],
        )
    for folder in (films, shows):
        call("VideoLibrary.Scan", "VideoLibrary.OnScanFinished", directory=f"{folder}/")
    listed = [
        item["file"]
        for kind in ("Movies", "Episodes")
        for item in call(f"VideoLibrary.Get{kind}", properties=["file"])["result"][kind.lower()]
    ]
    # The lists have no genre for an episode, but a file's details have what the screen shows.
    details = (
        call("Files.GetFileDetails", file=f, media="video", properties=FIELDS) for f in listed
    )
    return [answer["result"]["filedetails"] for answer in details]


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    kodi = subprocess.Popen(["kodi", "--windowing=x11"], start_new_session=True, **quiet)
    try:
        with _connect() as connection:
            print(json.dumps(_drive(connection, *sys.argv[1:])))  # noqa: T201
    finally:
        os.killpg(kodi.pid, signal.SIGKILL)
