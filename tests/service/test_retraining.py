import shutil
import threading

import pytest
from support.collections import COLOURS, title

import vidgenre
from benchmarks.service.harness import until
from vidgenre.extraction import ExtractionPool

USE = "metadata"


def right_of_30(service):
    genres = list(COLOURS) * 10
    answers = [service.tag(title=title(g, 1000 + n)).json["scores"] for n, g in enumerate(genres)]
    return sum(max(one, key=one.get) == g for one, g in zip(answers, genres, strict=True))


@pytest.mark.slow
def test_a_given_model_is_built_on(review, texts, colour_model):
    before = [path.read_bytes() for path in sorted(colour_model.iterdir())]
    service = review(texts(60), model=colour_model, use=USE)
    right = right_of_30(service)
    service.label(service.cards("view=all&name=red-")[:3])
    assert (service.retrained()["withheld"], service.call("GET")["model"]) == (None, 1)
    # Three labels of one genre would get ten right by themselves.
    assert right_of_30(service) >= right - 2 > 15
    assert [path.read_bytes() for path in sorted(colour_model.iterdir())] == before


@pytest.fixture
def half_at_random(monkeypatch):
    """Let one batch of the queue hold enough random videos for a figure."""
    monkeypatch.setattr("vidgenre.library.suggestions._LONGEST_PERIOD", 2)


@pytest.mark.usefixtures("half_at_random")
@pytest.mark.slow
def test_a_model_that_measures_worse_does_not_go_live(review, texts, colour_model):
    service = review(texts(120), model=colour_model, use=USE)
    answer = service.tag(title="moss fern").json
    service.label(service.cards())
    service.cards("view=all")
    for genre, other in (("red", "blue"), ("blue", "green"), ("green", "red")):
        # The first open video stays so, as a collection that is labelled throughout counts whole.
        cards = service.cards(f"view=surest&name={genre}-")
        service.label(sorted(cards, key=lambda card: card["number"])[3:], other)
    model = service.retrained()
    assert model["comparison"]["after"]["accuracy"] < model["comparison"]["before"]["accuracy"]
    assert (model["withheld"], service.call("GET")["model"]) == ("worse", 0)
    assert service.tag(title="moss fern").json == answer


@pytest.mark.usefixtures("half_at_random")
@pytest.mark.slow
def test_confirming_the_surest_gives_no_figure_until_the_queue_is_labelled(review, texts):
    service = review(texts(300), use=USE)
    surest = service.cards("view=surest")
    decisions = [{"video": card["number"], "genres": card["proposed"]} for card in surest]
    service.call("POST", "/actions", {"decisions": decisions})
    model = service.retrained()
    assert (model["labels"], model["comparison"]) == (36, None)

    service.call("PUT", "/model", {"number": 0}, status=204)
    service.settled()
    service.label(service.cards())
    figures = service.retrained()["comparison"]
    assert 12 <= figures["videos"] < 36
    assert figures["before"]["accuracy"] < 1  # The stand-in networks only guess.


@pytest.mark.slow
def test_retraining_matches_train_finds_suspects_and_is_resumed(review, texts, tiny, tmp_path):
    service = review(manifest := texts(24), use=USE)
    cards = service.cards("view=all")
    service.label(cards)
    service.label([cards[3]], "blue")
    service.call("DELETE", f"/actions/{service.label([cards[0]], 'blue')}")
    service.call("POST", "/genres", {"name": "slip"})
    first = service.retrained()
    (saved := tmp_path / "saved.csv").write_bytes(service.ask("GET", "/v1/review/labels.csv").body)
    done = vidgenre.train(saved, genres=list(COLOURS), recipe=tiny, use=USE)
    assert first["comparison"]["videos"] == 24
    assert first["comparison"]["after"]["map"] == pytest.approx(done.evaluation.map)
    ours, theirs = (vidgenre.tag(manifest, model=m)[0] for m in (first["folder"], done.model))
    assert ours.scores == pytest.approx(theirs.scores)
    # The earlier model is judged on its own training videos as cross-validation judged it.
    second = service.retrained()
    assert second["comparison"]["before"] == pytest.approx(first["comparison"]["after"])

    service.call("PUT", "/model", {"number": 1}, status=204)
    service = review(manifest, use=USE)
    told = service.call("GET")
    assert (told["model"], told["models"][1:]) == (1, [first, second])


def test_a_doubted_label_is_listed_until_somebody_looks_again(review, texts):
    service = review(texts(24), use="metadata-words")
    cards = service.cards("view=all")
    service.label(cards[:3] + cards[4:])
    service.label([cards[3]], "blue")
    service.retrained()
    suspect = service.cards("view=suspect")[0]
    assert (suspect["name"], suspect["proposed"]) == ("red-3", ["blue"])
    assert suspect["suggestions"][0]["genre"] == "red"

    service.label([suspect], "blue")
    assert suspect["name"] not in [card["name"] for card in service.cards("view=suspect")]


def test_a_failed_retraining_is_told_and_changes_nothing(review, texts, tmp_path):
    service = review(texts(), use=USE)
    service.label(service.cards())
    (tmp_path / "state/models").rmdir()
    (tmp_path / "state/models").write_text("in the way")
    service.call("POST", "/models", status=202)
    told = service.settled()
    assert told["model"] == 0 and "Cannot save" in told["retraining_error"]


def test_uploads_follow_a_model_that_a_sync_elsewhere_chose(review, texts, colour_model, tmp_path):
    service = review(manifest := texts(), use=USE)
    with vidgenre.Library(manifest, tmp_path / "state") as other:
        other.sync(model=colour_model, use=USE)
    until(lambda: service.ask("GET", "/v1/genres").json["trained"])


def test_work_begins_before_all_is_read(review, texts, monkeypatch):
    go_on, extract_all = threading.Event(), ExtractionPool.extract_all

    def halting(self, *arguments):
        for done, one in enumerate(extract_all(self, *arguments)):
            assert done < 4 or go_on.wait(120)
            yield one

    monkeypatch.setattr(ExtractionPool, "extract_all", halting)
    monkeypatch.setattr("vidgenre.library.reading._SAVE_EVERY_S", -1)
    service = review(texts(), wait=False, use=USE)
    until(lambda: len(service.cards()) == 4)
    assert (service.call("GET")["read"], service.call("GET")["videos"]) == (4, 18)
    go_on.set()
    until(lambda: len(service.cards()) == 18)


@pytest.mark.slow
def test_serving_keeps_the_options_and_notices_a_file_that_returns(review, colours, tiny, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    for name in ("0.mp4", "1.mp4"):
        shutil.copy(colours.with_name(name), folder)
    with vidgenre.Library(folder, tmp_path / "state") as library:
        library.sync(genres=list(COLOURS), recipe=tiny, several=True, exports={"xmp": {}})
        library.label({"0.mp4": ["blue"]})
    (folder / "0.mp4").rename(tmp_path / "away")
    service = review(folder)
    assert service.ask("GET", "/v1/genres").json["multi_label"]
    assert service.served.library.models.settings().exports == {"xmp": {}}
    assert service.call("GET")["counts"]["missing"] == 1
    (tmp_path / "away").rename(folder / "0.mp4")
    until(lambda: not service.call("GET")["counts"]["missing"])


def test_every_route_uses_a_genres_new_name(review, texts):
    service = review(texts(), use=USE)
    [card, *_] = service.cards()
    old = service.call("GET", f"/videos/{card['number']}")["record"]["evidence"]["genre"]
    service.call("PATCH", "/genres", {"genre": old, "edit": "rename", "to": "teal"})
    assert service.call("GET", f"/videos/{card['number']}")["record"]["evidence"]["genre"] == "teal"
    answer = service.tag(title=card["title"]).json
    assert (answer["genres"], answer["evidence"]["genre"]) == (["teal"], "teal")
    listed = {one["name"] for one in service.ask("GET", "/v1/genres").json["genres"]}
    assert listed == set(answer["scores"]) == COLOURS.keys() - {old} | {"teal"}


def test_the_page_learns_by_itself_once_there_are_enough_labels(review, texts):
    service = review(texts(60), use=USE, learning=True)
    service.label(service.cards()[:3])
    assert service.settled()["model"] == 0
    service.label(service.cards()[:12])
    until(lambda: service.call("GET")["model"] == 1)
    assert service.settled()["models"][-1]["labels"] == 15
