import asyncio
import socket
import tempfile
from contextlib import closing
from dataclasses import replace
from unittest.mock import MagicMock

import pytest
from fastapi import FastAPI
from support.collections import run

from benchmarks.service.harness import FORM, form
from vidgenre import InputError, Options, SetupError, Spec, service
from vidgenre.service.app import create_app
from vidgenre.service.scratch import delete_abandoned_uploads, scratch_file
from vidgenre.service.tagger import Tagger

USUAL = service.Settings(host="127.0.0.1", port=0, token=None, max_upload_mb=1, queue=1, stall_s=1)
NOBODY = {"Authorization": ""}


def statuses(app, *paths):
    """Ask an application directly, with no socket."""
    sent = []

    async def receive():
        return {"type": "http.request"}

    async def send(message):
        sent.append(message)

    for path in paths:
        scope = {"type": "http", "method": "GET", "path": path, "query_string": b""}
        asyncio.run(app(scope | {"headers": [(b"host", b"localhost")]}, receive, send))
    return [message["status"] for message in sent if "status" in message]


@pytest.fixture
def starting():
    with closing(Tagger(Options(), 1)) as tagger:
        yield create_app(USUAL, tagger, None)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "rebound.test", "Sec-Fetch-Site": "same-origin"}, 403),
        ({"Host": "localhost.rebound.test"}, 403),
        ({"Host": "127.0.0.1.rebound.test:80"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
)
def test_other_sites_are_refused(server, headers, status):
    replies = [
        server.ask("GET", "/v1/genres", None, headers),
        server.ask("POST", "/v1/tag", form(title="moss"), FORM | headers),
    ]
    for reply in replies:
        assert reply.status == status
        assert "Access-Control-Allow-Origin" not in reply.headers
        assert reply.headers["Cross-Origin-Resource-Policy"] == "same-origin"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_a_link_may_lead_to_the_page(server):
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert server.ask("GET", "/", None, link).status == 200


def test_all_but_health_and_the_empty_page_needs_the_token(reviewer):
    description = reviewer.ask("GET", "/openapi.json", None, NOBODY).json
    key = reviewer.ask("GET", "/v1/review").json["media_key"]
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            closed = path not in ("/v1/health", "/v1/ready")
            assert ("security" in operation) == closed
            where = path.replace("{number}", "1")
            for shown in ("", "Bearer s3cre", "Bearer é", "Basic s3cret", f"Bearer {key}"):
                reply = reviewer.ask(method.upper(), where, None, {"Authorization": shown})
                assert reply.status == (401 if closed else 200)
            if closed:
                reply = reviewer.ask(method.upper(), f"{where}?key={key}", None, NOBODY)
                assert reply.status == (404 if path.endswith("/media") else 401)
    assert "s3cret" not in reviewer.log.read_text()


def test_with_a_token_the_service_may_have_any_name(reviewer):
    assert reviewer.ask("GET", "/v1/genres", None, {"Host": "archive.test"}).status == 200


def test_json_bodies_are_bounded(reviewer):
    assert reviewer.ask("POST", "/v1/review/genres", {"name": "a" * 2**20}).status == 413
    assert reviewer.ask("POST", "/v1/review/genres", iter([b"{}"])).status == 411


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "archive.test"])
def test_any_address_but_loopback_needs_a_token(host):
    with pytest.raises(InputError, match="needs a token"):
        replace(USUAL, host=host)
    with pytest.raises(InputError, match="A token is"):
        replace(USUAL, host=host, token="")
    assert "s3cret" not in repr(replace(USUAL, host=host, token="s3cret"))


def test_a_starting_service_is_alive_but_not_ready(starting):
    assert statuses(starting, "/v1/health", "/v1/ready", "/v1/genres") == [200, 503, 503]


def test_nothing_reaches_opentelemetry(monkeypatch):
    trace = pytest.importorskip("opentelemetry.trace")
    provider = MagicMock()
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")
    with closing(Tagger(Options(), 1)) as tagger:
        assert statuses(create_app(USUAL, tagger, None), "/v1/health") == [200]
    assert not provider.mock_calls
    statuses(FastAPI(), "/")
    assert provider.mock_calls  # So FastAPI would have reported, left to itself.


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setattr(service, "find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r'pip install "\.\[serve\]"'):
        service.serve(USUAL, Spec(), Options())


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SetupError, match="--port"):
        service.serve(replace(USUAL, port=taken.getsockname()[1]), Spec(), Options())


def test_a_model_that_cannot_load_ends_the_command(tmp_path):
    done = run("serve", "--port", 0, "--model", tmp_path)
    assert (done.returncode, "holds no model.json" in done.stderr) == (2, True)


def test_sweeping_spares_the_uploads_of_a_running_server(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("vidgenre-upload-old.mp4", "other.mp4"):
        (tmp_path / name).write_bytes(b"x")
    with scratch_file("a.mp4") as (path, _):
        delete_abandoned_uploads()
        assert set(tmp_path.iterdir()) == {path, tmp_path / "other.mp4"}
        assert path.stat().st_mode & 0o077 == 0
