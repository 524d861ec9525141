"""The page of a real `vidgenre serve`, from its start to its end."""

import csv
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, visiting

from benchmarks.service.harness import form, serving, until


@pytest.mark.slow
def test_the_printed_address_opens_it_and_labels_outlive_a_kill(
    browser, unlabelled, tiny, clip, tmp_path
):
    options = ("--genres", "genres.txt", "--recipe", tiny, "--use", "frames,metadata")
    start = {"env": {"XDG_DATA_HOME": str(tmp_path / "data")}, "cwd": tmp_path}
    with serving(tmp_path, "videos.csv", *options, **start) as server:
        for path in ("/v1/review", "/v1/review/labels.csv", "/v1/genres", "/metrics"):
            assert server.ask("GET", path, None, {"Authorization": ""}).status == 401
        with visiting(browser, server.wait_for(r"Ready at (\S+)")[1]) as visit:
            page = visit.page
            expect(page.locator("#frames img")).to_have_count(4)
            expect(page.locator("#evidence")).to_contain_text("Why the model says")
            name, first_token = page.inner_text("#name").split()[-1], server.token
            page.keyboard.type("/Teal\n\n")
            expect(page.locator("#view-labelled")).to_have_text("Labelled 1")
            with page.expect_download() as download:
                page.click("#download")
            assert f"{name}," in download.value.path().read_text()
            assert visit.problems == []
            assert all(url.startswith((server.url, "data:", "blob:")) for url in visit.requests)
            assert not any(first_token in url for url in (page.url, *visit.requests[1:]))

            with closing(server.begin_upload(form("a.mp4", clip), 500)):
                until(server.leftovers)
                server.process.kill()
            server.process.wait()
            expect(page.locator("#trouble")).to_contain_text("does not answer")
        assert server.leftovers()

    with serving(tmp_path, "../videos.csv", **start | {"cwd": tmp_path / "data"}) as server:
        saved = server.ask("GET", "/v1/review/labels.csv").body.decode("utf-8-sig").splitlines()
        assert [(row["id"], row["genre"]) for row in csv.DictReader(saved)] == [(name, "Teal")]
        assert set(server.tag(title="moss").json["scores"]) == {"red", "green", "blue"}
        assert server.token != first_token and not server.leftovers()
    assert server.process.returncode == 0


@contextmanager
def signed_in(browser, reviewer, **settings):
    with visiting(browser, reviewer.url, **settings) as visit:
        for token, label in (("wrong", "started with"), ("s3cret", "wrong")):
            expect(visit.page.locator("dialog[open]")).to_contain_text(label)
            visit.page.fill("#token", token)
            visit.page.keyboard.press("Enter")
        expect(visit.page.locator("#work")).to_be_visible()
        yield visit
        assert all("401" in problem for problem in visit.problems)


@pytest.mark.slow
def test_with_a_token_videos_play_and_text_stays_text(browser, reviewer):
    with signed_in(browser, reviewer, viewport=PHONE) as visit:
        page = visit.page
        page.click("#view-all")
        page.locator(".tile button", has_text="<img src=x").click()
        expect(page.locator("#name")).to_contain_text("<img src=x onerror=alert(1)> tomato")
        page.keyboard.press("p")
        expect(page.locator("#player")).to_have_js_property("videoWidth", 64)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        page.click("#view-unreadable")
        expect(page.locator("#note")).to_contain_text("notes.mp4")
        assert not any("s3cret" in url for url in visit.requests)

    [unreadable] = reviewer.ask("GET", "/v1/review/videos?view=unreadable").json["videos"]
    assert reviewer.ask("GET", f"/v1/review/videos/{unreadable['number']}/media").status == 404


@pytest.mark.slow
def test_another_site_in_the_same_browser_gets_nothing(browser, reviewer, tmp_path):
    """Even one that knows a video's address, with its key."""
    key = reviewer.ask("GET", "/v1/review").json["media_key"]
    cards = reviewer.ask("GET", "/v1/review/videos?view=all").json["videos"]
    [number] = [card["number"] for card in cards if card["name"] == "plays.webm"]
    media = f"{reviewer.url}/v1/review/videos/{number}/media?key={key}"
    assert reviewer.ask("GET", media.removeprefix(reviewer.url), None, {"Authorization": ""}).body
    attempt = """async ([home, media]) => {
        const embed = (tag, src) => new Promise(done => document.body.append(Object.assign(
            document.createElement(tag),
            { src, onload: () => done(true), onloadedmetadata: () => done(true),
              onerror: () => done(false) })));
        await embed("iframe", home);
        return [await embed("video", media), await fetch(media).then(() => true, () => false)];
    }"""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        try:
            with visiting(browser, f"http://127.0.0.1:{other.server_port}/") as visit:
                assert visit.page.evaluate(attempt, [reviewer.url, media]) == [False, False]
                assert visit.page.frames[1].locator("#collection").count() == 0
        finally:
            other.shutdown()
