import threading
from contextlib import ExitStack, closing
from random import Random

import pytest
from playwright.sync_api import expect
from support.browser import chromium, visiting
from support.collections import COLOURS, pictures, title, write_manifest
from support.media import write_video

from benchmarks.service.harness import Client, serving, until
from vidgenre import Options, Spec
from vidgenre.service import Settings
from vidgenre.service.review.served_library import ServedLibrary
from vidgenre.service.server import listen, make_server
from vidgenre.service.tagger import Tagger

expect.set_options(timeout=60_000)

# The stand-in networks have no ears.
QUICK = ("--use", "frames,metadata")
SPOKEN = ("--use", "frames,speech,metadata")


@pytest.fixture(scope="package")
def server(tmp_path_factory, colour_model):
    """A service with no collection, no token and small limits."""
    folder = tmp_path_factory.mktemp("service")
    limits = ("--max-upload", 1, "--queue", 4, "--upload-timeout", 4, "--time-limit", 4)
    arguments = ("--model", colour_model, "--cache", folder / "cache", *QUICK, *limits)
    with serving(folder, *arguments) as running:
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture(scope="package")
def reviewer(tmp_path_factory, colours, tiny):
    """A service with a token, reviewing a few awkward rows. Tests may label them."""
    folder = tmp_path_factory.mktemp("reviewer")
    write_video(folder / "plays.webm", pictures("red", 50), fps=2)
    (folder / "notes.mp4").write_text("not a video")
    rows = [{"video": colours.parent / f"{seed}.mp4"} for seed in range(6)]
    rows += [{"video": "plays.webm", "title": "<img src=x onerror=alert(1)> tomato"}]
    rows += [{"video": "notes.mp4"}, {"title": "ocean wave", "description": "<b>denim</b>"}]
    (folder / "genres.txt").write_text("\n".join(COLOURS))
    arguments = ("--genres", folder / "genres.txt", "--recipe", tiny, "--state", folder / "state")
    manifest = write_manifest(folder / "rows.csv", rows)
    with serving(
        folder, manifest, *arguments, *SPOKEN, env={"VIDGENRE_TOKEN": "s3cret"}
    ) as running:
        until(lambda: not running.ask("GET", "/v1/review").json["updating"])
        yield running
        assert "Traceback" not in running.log.read_text()


@pytest.fixture
def clip(colours):
    """The bytes of a small red video."""
    return (colours.parent / "0.mp4").read_bytes()


@pytest.fixture
def unlabelled(tmp_path, colours):
    """A manifest of the 18 videos of `colours`, whose ids begin with their true genres."""
    rows = [
        {"id": f"{genre}-{n}", "video": colours.parent / f"{n}.mp4", "title": title(genre, n)}
        for n, genre in enumerate(list(COLOURS) * 6)
    ]
    (tmp_path / "genres.txt").write_text("\n".join(COLOURS))
    return write_manifest(tmp_path / "videos.csv", rows)


@pytest.fixture
def texts(tmp_path):
    """Write a manifest of so many titles, whose ids begin with their true genres."""

    def write(count=18):
        genres = (list(COLOURS) * count)[:count]
        rows = [{"id": f"{g}-{n}", "title": title(g, n)} for n, g in enumerate(genres)]
        return write_manifest(tmp_path / "texts.csv", rows)

    return write


class Review(Client):
    """A service inside the tests' process, which starts far sooner than one of its own."""

    served: ServedLibrary

    def call(self, method, path="", body=None, who="ann", status=200):
        where = f"/v1/review{path}{'&' if '?' in path else '?'}who={who}"
        reply = self.ask(method, where, body)
        assert reply.status == status, reply.body
        return reply.json if reply.body else None

    def cards(self, query="view=queue", who="ann"):
        return self.call("GET", f"/videos?{query}", who=who)["videos"]

    def label(self, cards, genre=None, who="ann"):
        """Give videos a genre; by default the one that their names begin with."""
        decisions = [
            {"video": card["number"], "genres": [genre or card["name"].split("-")[0]]}
            for card in cards
        ]
        return self.call("POST", "/actions", {"decisions": decisions}, who)["action"]

    def labels(self):
        return {one.name: (one.genres, one.who) for one in self.served.library.list(by="person")}

    def settled(self):
        until(lambda: not (self.served.retrainer.step or self.served.sync.busy))
        return self.call("GET")

    def retrained(self):
        self.call("POST", "/models", status=202)
        told = self.settled()
        assert told["retraining_error"] is None
        return told["models"][-1]


@pytest.fixture
def review(tmp_path, tiny, monkeypatch):
    """Serve a collection with the genres of `colours`, or a model. A call ends the one before.

    It retrains only when it is told to, unless a test asks for `learning`.
    """
    monkeypatch.setattr("vidgenre.service.review.previews.Previews.start", lambda _: None)
    # Videos' numbers decide the queue's order and the fair sample. A failure must be repeatable.
    monkeypatch.setattr("vidgenre.library.videos.secrets.randbits", Random(0).getrandbits)
    stack = ExitStack()

    def start(source, *, wait=True, base_path="", learning=False, **chosen):
        stack.close()
        usual = {} if "model" in chosen else {"genres": list(COLOURS), "recipe": tiny}
        limits = {"max_upload_mb": 1, "queue": 4, "stall_s": 60, "base_path": base_path}
        settings = Settings(host="127.0.0.1", port=0, token="s3cret", **limits)
        served = stack.enter_context(closing(ServedLibrary(source, tmp_path / "state", Options())))
        tagger = stack.enter_context(closing(Tagger(Options(), settings.queue)))
        spec = Spec(**usual | {"use": "frames,speech,metadata"} | chosen)
        tagger.use(served.load_model(spec, learning))
        served.start()
        listener, server = (
            stack.enter_context(listen(settings)),
            make_server(settings, tagger, served),
        )
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        client = Review(port=listener.getsockname()[1], token=settings.token)
        client.served = served
        if wait:
            client.settled()
        return client

    with stack:
        yield start


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def opened(browser):
    """Open a service's page as a new browser would. No script may fail on it."""
    visits = []
    with ExitStack() as stack:

        def open_page(client, place="", url=None, **settings):
            address = f"{url or client.url}/#token={client.token}&{place}"
            visits.append(stack.enter_context(visiting(browser, address, **settings)))
            page = visits[-1].page
            page.set_default_timeout(60_000)
            expect(page.locator("#view-queue")).to_be_visible()
            return page

        yield open_page
    # The browser itself reports each refused request; the tests look at what the page makes of it.
    assert [p for visit in visits for p in visit.problems if "Failed to load" not in p] == []
