"""Several people, and a site, on one library."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import COLOURS, title

from vidgenre import Library
from vidgenre.library.review_queue import BATCH, ReviewQueue


@pytest.mark.slow
def test_four_clients_label_200_videos_once_each(review, texts):
    service = review(texts(200))

    def work(who):
        done = []
        while cards := service.cards(who=who):
            # Any refusal fails the test, so no two were ever given the same video.
            service.label(cards[:1], who=who)
            done.append(cards[0]["name"])
        return [(name, ((name.split("-")[0],), who)) for name in done]

    with ThreadPoolExecutor(4) as pool:
        shares = list(pool.map(work, "abcd"))
    acknowledged = [pair for share in shares for pair in share]
    assert len(acknowledged) == 200 == len(service.served.library.history(limit=1000))
    assert service.labels() == dict(acknowledged)


def test_a_client_can_neither_overwrite_nor_undo_another_unasked(review, texts):
    service = review(texts())
    [card, *_] = service.cards()
    action = service.label([card], "red")
    mine = {"video": card["number"], "genres": ["blue"]}
    for decision in (mine, mine | {"seen": 0}, mine | {"genres": [], "instead": "remove"}):
        service.call("POST", "/actions", {"decisions": [decision]}, "bob", 409)
    service.call("DELETE", f"/actions/{action}", None, "bob", 404)
    assert service.call("GET", who="bob")["last_action"] is None
    assert service.labels() == {card["name"]: (("red",), "ann")}
    service.call("POST", "/actions", {"decisions": [mine | {"seen": action}]}, "bob")
    assert service.labels() == {card["name"]: (("blue",), "bob")}


def test_reservations_never_overlap_and_lapse(texts, tiny, tmp_path):
    library = Library(texts(2 * BATCH), tmp_path / "state")
    library.sync(genres=list(COLOURS), recipe=tiny, use="metadata")
    numbers = [one.number for one in library.list()]

    @given(st.lists(st.tuples(st.sampled_from("abcde"), st.none() | st.sampled_from(numbers))))
    def check(requests):
        queue, first = ReviewQueue(library), {}
        for who, in_view in requests[:8]:
            batch = queue.batch(who, in_view)
            first[who] = {batch[0], *{in_view} & set(batch)}
            assert len(set(batch)) == len(batch) > 1
            assert not any(set(batch) & held for other, held in first.items() if other != who)

    check()
    now_s = [0]
    queue = ReviewQueue(library, lambda: now_s[0])
    left = queue.batch("a")
    assert not set(left) & set(queue.batch("b"))
    now_s[0] += 200
    assert queue.batch("c") == left


@pytest.mark.slow
def test_feedback_from_a_site_is_learned_without_its_video(review, texts, clip, tmp_path):
    def send(answer, *genres):
        return service.ask("POST", "/v1/feedback", {"answer": answer, "genres": genres}).status

    service = review(manifest := texts(3))
    assert "answer" not in service.tag(title="moss").json
    answers = {
        service.ask("POST", "/v1/tag", {"title": title(genre, n), "keep": True}).json[
            "answer"
        ]: genre
        for n, genre in enumerate(list(COLOURS) * 5)
    }
    answers[service.tag("a.mp4", clip, keep="true").json["answer"]] = "red"
    service = review(manifest)
    assert (send("unknown", "red"), send(next(iter(answers)), "pink")) == (422, 422)
    assert {send(answer, genre) for answer, genre in answers.items()} == {200}
    assert service.call("GET")["new_labels"] == 16
    model = service.retrained()
    assert (model["labels"], model["withheld"]) == (16, None)
    assert service.tag(title="denim azure").json["genres"] == ["blue"]
    kept = [path.read_bytes() for path in (tmp_path / "state").rglob("*") if path.is_file()]
    assert not any(clip[-200:] in content for content in kept)


def test_keeping_needs_a_library(server):
    assert "needs a library" in server.tag(title="moss", keep="1").json["error"]
