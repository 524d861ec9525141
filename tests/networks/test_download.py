"""Fetching networks, from a hub on loopback that serves the stand-ins."""

import hashlib
import json
import os
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.collections import run_process

REVISION = "1" * 40


@pytest.fixture
def hub(tiny, tmp_path):
    """Yield the hub's server, and a function that runs a command with empty caches."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if server.busy.get(self.command):
                server.busy[self.command] -= 1
                self.send_response(429)
                self.send_header("Retry-After", "0")
                self.send_header("Content-Length", "0")
                self.end_headers()
                return b""
            _, _, model, _, _, name = self.path.split("/", 5)
            path = tiny.parent / model / name
            body = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if body else 404)
            self.send_header("X-Repo-Commit", REVISION)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", hashlib.sha256(body).hexdigest())
            if not body:
                self.send_header(
                    "X-Error-Code", "EntryNotFound" if path.parent.is_dir() else "RepoNotFound"
                )
            self.end_headers()
            return body

        def do_GET(self):
            body = self.do_HEAD()
            if self.path.endswith(".safetensors") and not server.flowing.is_set():
                server.stalled.set()
                server.flowing.wait()
            else:
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    def on_new_machine(*arguments, images="images", start=run_process):
        tables = [
            f"networks.{role} = {{ name = 'stand-in/{name}', revision = '{REVISION}' }}"
            for role, name in (("images", images), ("sentences", "sentences"))
        ]
        (tmp_path / "hub.toml").write_text("\n".join(["extends = 'default'", *tables]))
        folders = ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME", "VIDGENRE_CACHE")
        changes = {name: str(tmp_path / name) for name in folders}
        changes |= {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_TOKEN": ""}
        return start(*arguments, "--recipe", tmp_path / "hub.toml", env=os.environ | changes)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.busy, server.flowing, server.stalled = {}, threading.Event(), threading.Event()
        server.flowing.set()
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        yield server, on_new_machine
        server.flowing.set()
        server.shutdown()


@pytest.mark.slow
def test_what_was_downloaded_serves_with_no_network(hub, colours, tmp_path):
    server, command = hub
    done = command("download", "--use", "metadata")
    assert (done.returncode, "stand-in/sentences" in done.stdout) == (0, True), done.stderr
    assert not list(tmp_path.glob("HF_HUB_CACHE/*images"))

    server.shutdown()
    server.server_close()
    done = command("tag", colours, "--use", "metadata", "--format", "jsonl")
    assert {json.loads(line)["status"] for line in done.stdout.splitlines()} == {"ok"}

    done = command("download", "--use", "frames")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "Cannot download the model stand-in/images" in done.stderr
    assert "Check the network" in done.stderr


@pytest.mark.slow
def test_text_alone_fetches_no_picture_encoder(hub, tmp_path):
    (tmp_path / "texts.csv").write_text("title\nmoss and fern\n")
    done = hub[1]("tag", tmp_path / "texts.csv", "--genres", "forest,sea")
    assert done.returncode == 0, done.stderr
    assert [path.name.split("--")[-1] for path in tmp_path.glob("HF_HUB_CACHE/models*")] == [
        "sentences"
    ]


def test_a_misspelt_model_is_named(hub):
    done = hub[1]("download", "--use", "frames", images="imagse")
    assert (done.returncode, "no model stand-in/imagse" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_busy_hub_is_asked_again(hub):
    server, command = hub
    server.busy = {"HEAD": 2, "GET": 1}
    done = command("download", "--use", "metadata")
    assert (done.returncode, server.busy) == (0, {"HEAD": 0, "GET": 0}), done.stderr

    server.busy = {"HEAD": 99}
    done = command("download", "--use", "frames")
    assert (done.returncode, "too many requests" in done.stderr) == (2, True)


@pytest.mark.skipif(os.name == "nt", reason="sends signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
@pytest.mark.slow
def test_a_stopped_download_leaves_no_part(hub, colours, tmp_path, stop):
    def start(*arguments, env):
        return subprocess.Popen(
            [sys.executable, "-m", "vidgenre", *map(str, arguments)],
            env=env,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def parts():
        return list(tmp_path.rglob("*.incomplete"))

    server, command = hub
    server.flowing.clear()
    with command("tag", colours, "--use", "frames", start=start) as process:
        stalled = server.stalled.wait(120) and parts()
        process.send_signal(getattr(signal, stop))
    assert stalled
    if stop == "SIGKILL":  # Nothing can be done then, so the next download does it.
        server.flowing.set()
        assert command("download", "--use", "frames").returncode == 0
    else:
        assert process.returncode == 130
    assert not parts()
