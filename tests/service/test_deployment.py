"""The service behind a proxy, and the files in deploy/."""

import socket
import ssl
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPSConnection
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import program
from support.collections import pictures
from support.media import write_video

from benchmarks.service.harness import until

DEPLOY = Path(__file__).parents[2] / "deploy"


def test_what_a_bare_proxy_sends_is_answered_under_a_prefix(review, texts):
    service = review(texts(3), base_path="genres/")
    # Over plain HTTP a browser sends no Sec-Fetch headers, and the proxy has changed Host.
    proxied = {"Origin": "http://archive.test"}
    for path in ("/genres/", "/genres/page/main.js", "/genres/v1/review", "/v1/review"):
        assert service.ask("GET", path, None, proxied).status == 200
    assert service.ask("POST", "/genres/v1/tag", {"title": "moss"}, proxied).status == 200
    assert service.ask("GET", "/genres").headers["Location"] == "/genres/"
    stranger = proxied | {"Authorization": ""}
    assert service.ask("GET", "/genres/v1/review", None, stranger).status == 401


@contextmanager
def nginx(folder, upstream):
    """Run the example with a certificate of its own, and yield its port."""
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    subject = ("-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    files = ("-keyout", key, "-out", certificate)
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
    subprocess.run([program("openssl"), *request], check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    example = (DEPLOY / "nginx.conf").read_text()
    for old, new in {
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/ssl/certs/archive.pem": certificate,
        "/etc/ssl/private/archive.key": key,
        "http://127.0.0.1:8000/": upstream,
    }.items():
        assert old in example
        example = example.replace(old, str(new))
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}\n"
        f"error_log {folder}/error.log;\n"
        f"http {{ access_log {folder}/access.log; {temporary}\n{example} }}"
    )
    command = [program("nginx"), "-e", folder / "error.log", "-c", folder / "nginx.conf"]
    with subprocess.Popen(command) as process:
        try:
            until(lambda: (folder / "pid").exists() or process.poll() is not None)
            assert process.poll() is None, (folder / "error.log").read_text()
            yield port
        finally:
            process.terminate()


@pytest.mark.slow
@pytest.mark.parametrize("prefix_stays", [False, True], ids=["the example", "a bare proxy_pass"])
def test_behind_nginx_with_tls_under_a_sub_path(review, opened, tmp_path, prefix_stays):
    def stranger(method, path):
        trust = ssl.create_default_context(cafile=tmp_path / "certificate.pem")
        with closing(HTTPSConnection("127.0.0.1", port, context=trust)) as connection:
            connection.request(method, f"/genres{path}")
            return connection.getresponse().status

    (folder := tmp_path / "videos").mkdir()
    for seed, genre in enumerate(("red", "blue")):
        write_video(folder / f"{genre}.webm", pictures(genre, seed, 20), fps=2)
    service = review(folder, base_path="/genres" if prefix_stays else "")
    with nginx(tmp_path, service.url + ("" if prefix_stays else "/")) as port:
        page = opened(service, url=f"https://127.0.0.1:{port}/genres", ignore_https_errors=True)
        expect(page.locator("#frames img").first).to_be_visible()
        page.keyboard.press("p")
        until(lambda: page.locator("#player").evaluate("player => player.currentTime"))
        page.keyboard.press("1")
        expect(page.locator("#view-labelled")).to_have_text("Labelled 1")
        page.set_input_files("#file", folder / "red.webm")
        expect(page.locator(".verdict")).to_be_visible()

        number = str(service.cards("view=all")[0]["number"])
        for path, methods in service.ask("GET", "/openapi.json").json["paths"].items():
            for method in methods:
                status = stranger(method.upper(), path.replace("{number}", number))
                assert status == (200 if path in ("/v1/health", "/v1/ready") else 401)
        assert len(service.labels()) == 1


def test_nginx_logs_no_search_and_no_key_when_the_service_is_down(tmp_path):
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        with nginx(tmp_path, f"http://127.0.0.1:{down.getsockname()[1]}/") as port:
            trust = ssl.create_default_context(cafile=tmp_path / "certificate.pem")
            for path, status in (("/genres/v1/review", 502), ("/mistyped", 404)):
                with closing(HTTPSConnection("127.0.0.1", port, context=trust)) as connection:
                    connection.request("GET", f"{path}?q=private&key=private")
                    assert connection.getresponse().status == status
    assert "private" not in "".join(log.read_text() for log in tmp_path.glob("*.log"))


def test_the_nightly_unit_has_the_key_and_excuses_only_unreadable_videos():
    lines = (DEPLOY / "vidgenre-sync.service").read_text().splitlines()
    assert "EnvironmentFile=/etc/vidgenre.env" in lines
    assert [line for line in lines if line.startswith("Success")] == ["SuccessExitStatus=1"]


@pytest.mark.slow
def test_systemd_accepts_the_units(tmp_path):
    for unit in DEPLOY.glob("vidgenre*"):
        text = unit.read_text().replace("/opt/vidgenre/bin", str(Path(sys.executable).parent))
        (tmp_path / unit.name).write_text(text)
    command = [program("systemd-analyze"), "verify", *tmp_path.iterdir()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "vidgenre" in done.stderr) == (0, False), done.stderr
