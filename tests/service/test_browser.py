import csv
import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from service_harness import form, serving, until
from support.browser import PHONE, chromium, visiting

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def in_view(page):
    return page.inner_text("#name").split()[-1]


def queue(page):
    return page.locator(".tile").evaluate_all("tiles => tiles.map(tile => tile.dataset.number)")


def press(page, key, labelled):
    """Press a key, and wait until the page shows this count of labels."""
    page.keyboard.press(key)
    expect(page.locator("#view-labelled")).to_have_text(f"Labelled {labelled}")


def digit_of(page, genre):
    return page.locator("#suggestions .score", has_text=genre).locator("kbd").inner_text()


def read_labels(text):
    return {row["id"]: row["genre"] for row in csv.DictReader(text.splitlines())}


def label_by_keyboard(page):
    """Label ten videos in every way that the keyboard has, and return the labels."""
    given = {}
    expect(page.locator(".tile")).to_have_count(18)
    for count in range(1, 7):
        name = in_view(page)
        digit = digit_of(page, given.setdefault(name, name.split("-")[0]))
        press(page, "Enter" if digit == "1" else digit, count)

    mistaken = in_view(page)
    press(page, "2", 7)
    press(page, "u", 6)
    expect(page.locator("#name")).to_contain_text(mistaken)
    page.keyboard.press("s")
    expect(page.locator("#view-skipped")).to_have_text("Skipped 1")

    given[in_view(page)] = "Teal"
    page.keyboard.type("/Teal\n")
    page.keyboard.type("Between blue and green.")
    press(page, "Enter", 7)

    name = in_view(page)
    page.keyboard.press("Shift+Digit2")
    expect(page.locator("#confirm")).to_contain_text(" + ")
    given[name] = "|".join(page.inner_text("#confirm").split()[1:4:2])
    press(page, "Enter", 8)

    for tile in page.locator(".tile").all()[:2]:
        name = tile.get_by_role("button").get_attribute("title")
        given[id_of(name)] = tile.locator(".genre").inner_text()
    page.keyboard.type("xjx")
    press(page, "Enter", 10)
    return given


def id_of(title):
    """The id of the video of `unlabelled` that has this title."""
    number = int(title.rpartition("no")[2])
    return f"{('red', 'green', 'blue')[number % 3]}-{number}"


def test_labelling_retraining_and_a_kill(browser, unlabelled, tiny, clip, tmp_path):
    options = ("--genres", "genres.txt", "--recipe", tiny, "--use", "frames,metadata")
    start = {"env": {"XDG_DATA_HOME": str(tmp_path / "data")}, "cwd": tmp_path}
    with serving(tmp_path, "videos.csv", *options, **start) as server:
        with visiting(browser, server.url) as visit:
            page = visit.page
            expect(page.locator("#frames img")).to_have_count(4)
            expect(page.locator("#evidence")).to_contain_text("Why the model says")
            given = label_by_keyboard(page)
            expect(page.locator(".tile")).to_have_count(7)

            before = queue(page)
            page.keyboard.press("r")
            expect(page.locator("#model")).to_contain_text("Model 1, from 10 labels: accuracy")
            until(lambda: queue(page) != before)
            page.click("#model button")
            expect(page.locator("#versions")).to_contain_text("the first model on 10 videos")
            for trained in (False, True):
                page.get_by_role("button", name="Use this one").click()
                expect(page.locator("#model")).to_contain_text("Model 1" if trained else "First")
                assert server.ask("GET", "/v1/genres").json["trained"] == trained
            page.keyboard.press("Escape")
            with page.expect_download() as download:
                page.click("#download")
            assert read_labels(download.value.path().read_text("utf-8-sig")) == given
            assert visit.problems == []
            assert all(url.startswith((server.url, "data:", "blob:")) for url in visit.requests)

            with closing(server.begin_upload(form("a.mp4", clip), 500)):
                until(server.leftovers)
                server.process.kill()
            server.process.wait()
            page.keyboard.press("Enter")
            expect(page.locator("#trouble")).to_contain_text("did not go through")
        assert server.leftovers()

    with serving(tmp_path, "../videos.csv", **start | {"cwd": tmp_path / "data"}) as server:
        saved = server.ask("GET", "/v1/review/labels.csv").body
        assert read_labels(saved.decode("utf-8-sig")) == given
        assert "Teal" in server.tag(title="moss").json["scores"]
        assert not server.leftovers()
    assert server.process.returncode == 0


@contextmanager
def signed_in(browser, reviewer, **settings):
    with visiting(browser, reviewer.url, **settings) as visit:
        for token, label in (("wrong", "started with"), ("s3cret", "wrong")):
            expect(visit.page.locator("#sign-in[open]")).to_contain_text(label)
            visit.page.fill("#token", token)
            visit.page.keyboard.press("Enter")
        expect(visit.page.locator("#work")).to_be_visible()
        yield visit
        assert all("401" in problem for problem in visit.problems)


def test_with_a_token_videos_play_and_text_stays_text(browser, reviewer):
    with signed_in(browser, reviewer, viewport=PHONE) as visit:
        page = visit.page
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


def test_a_dropped_file_is_tagged(browser, server, clip):
    drop = """bytes => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(bytes)], "IMG_1.mp4"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    with visiting(browser, server.url) as visit:
        expect(visit.page.locator("#waiting")).to_contain_text("Drop a video")
        visit.page.evaluate(drop, list(clip))
        expect(visit.page.locator("#dropped .score").first).to_contain_text("red")
        assert visit.problems == []


def test_another_site_in_the_same_browser_gets_nothing(browser, reviewer, tmp_path):
    """Even one that knows a video's address, with its key."""
    key = reviewer.ask("GET", "/v1/review").json["media_key"]
    cards = reviewer.ask("GET", "/v1/review/videos").json["videos"]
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
