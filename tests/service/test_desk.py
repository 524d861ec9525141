import threading
from contextlib import closing, contextmanager

import pytest
from service_harness import until
from support.collections import write_manifest

import vidgenre
from vidgenre import Spec
from vidgenre.advice import worth_labelling
from vidgenre.extraction import Lanes
from vidgenre.service.review import views
from vidgenre.service.review.desk import Desk
from vidgenre.service.review.manifest import as_manifest

USE = "frames,metadata"


@pytest.fixture
def spec(tiny, tmp_path, unlabelled):
    return Spec(genres=str(tmp_path / "genres.txt"), recipe=str(tiny), use=USE)


@pytest.fixture
def reviewing(tmp_path):
    @contextmanager
    def opened(source, spec, wait=True):
        with closing(Desk(source, tmp_path / "state", vidgenre.Options(), lambda _: None)) as desk:
            desk.prepare(spec)
            desk.start()
            until(lambda: desk.reader.finished or not wait)
            yield desk

    return opened


def label(desk, count, **wrong):
    ids = {n: entry.example.video.id for n, entry in list(desk.catalogue.items())[:count]}
    desk.labels.decide(
        {n: [wrong.get(i.replace("-", ""), i.split("-")[0])] for n, i in ids.items()}
    )


def retrained(desk):
    desk.retrain()
    until(lambda: not desk.models.step)
    assert desk.models.error is None
    return desk.models.versions[desk.models.number]


def listed(desk, view):
    return views.cards(desk, view, 0).videos


def test_the_queue_is_the_most_worthwhile_and_then_the_suspects(reviewing, unlabelled, spec):
    with reviewing(unlabelled, spec) as desk:
        label(desk, 14, red3="blue")
        retrained(desk)
        model = desk.models.current.model
        rest = [n for n in desk.reader.readable if desk.labels.is_open(n)]
        known, unknown = (
            [desk.reader.get(n, model).features for n in numbers]
            for numbers in (desk.labels.labelled(), rest)
        )
        best = [rest[row] for row in worth_labelling(model, unknown, known, 4)]
        until(lambda: desk.ranking.worthwhile() == best)
        *first, suspect = listed(desk, views.View.QUEUE)[:5]
        assert [card.number for card in first] == best
        assert (suspect.name, suspect.suspect, suspect.proposed) == ("red-3", True, ("blue",))
        assert suspect.suggestions[0].genre == "red"

        desk.labels.decide({suspect.number: ["blue"]})
        retrained(desk)
        assert suspect.number not in desk.suspects()


def test_retraining_matches_train_and_keeps_every_model(reviewing, unlabelled, spec, tmp_path):
    with reviewing(unlabelled, spec) as desk:
        assert (retrained(desk).labels, desk.models.current.model.trained) == (0, False)
        label(desk, 1)
        assert retrained(desk).comparison is None
        label(desk, 2)
        # The earlier model had learned the first, and no fit without it could be made.
        assert retrained(desk).comparison.videos == 1
        label(desk, 12)
        fourth = retrained(desk)
        assert "frames-embedding" in desk.models.current.model.recipe.channels
        (tmp_path / "saved.csv").write_bytes(as_manifest(desk.labels.examples().values()))
        done = vidgenre.train(
            tmp_path / "saved.csv", genres=spec.genres, recipe=spec.recipe, use=USE
        )
        assert fourth.comparison.after.map == pytest.approx(done.evaluation.map)
        ours, theirs = (vidgenre.tag(unlabelled, model=m) for m in (fourth.folder, done.model))
        assert ours[-1].scores == pytest.approx(theirs[-1].scores)
        # The earlier model is judged on its own training videos as cross-validation judged it.
        assert vars(retrained(desk).comparison.before) == pytest.approx(
            vars(fourth.comparison.after)
        )
        desk.models.use(fourth.number)

    with reviewing(unlabelled, Spec()) as desk:
        assert (desk.models.number, list(desk.models.versions)) == (4, [0, 1, 2, 3, 4, 5])
        assert desk.models.versions[4] == fourth
    with reviewing(unlabelled, Spec(genres="blip", recipe=spec.recipe, use=USE)) as desk:
        assert (desk.models.number, len(desk.labels.labelled())) == (0, 12)


def test_the_users_model_and_manifest_are_never_written(reviewing, colours, colour_model):
    def content():
        return [path.read_bytes() for path in (colours, *sorted(colour_model.iterdir()))]

    before = content()
    with reviewing(colours, Spec(model=str(colour_model), use=USE)) as desk:
        desk.labels.decide({next(iter(desk.catalogue)): [desk.labels.add_genre("pink", "").name]})
        assert retrained(desk).labels == 18
        assert desk.models.current.model.names == ["blue", "green", "red", "pink"]
    assert content() == before


def test_a_manifests_own_labels_are_the_genres(reviewing, colours, tiny):
    with reviewing(colours, Spec(recipe=str(tiny), use=USE)) as desk:
        genres = views.overview(desk, "").genres
        assert [(g.name, g.videos) for g in genres] == [("blue", 6), ("green", 6), ("red", 6)]


def test_a_failed_retraining_is_told_and_changes_nothing(reviewing, unlabelled, spec, tmp_path):
    with reviewing(unlabelled, spec) as desk:
        (tmp_path / "state/models").write_text("in the way")
        desk.retrain()
        until(lambda: not desk.models.step)
        told = views.overview(desk, "")
        assert told.model == 0 and "Cannot save" in told.retraining_error


def test_work_begins_before_all_is_read(reviewing, unlabelled, spec, monkeypatch):
    go_on, extract_all = threading.Event(), Lanes.extract_all

    def halting(self, *arguments):
        for done, one in enumerate(extract_all(self, *arguments)):
            assert done < 4 or go_on.wait(120)
            yield one

    monkeypatch.setattr(Lanes, "extract_all", halting)
    with reviewing(unlabelled, spec, wait=False) as desk:
        until(lambda: len(listed(desk, views.View.QUEUE)) == 4)
        assert views.overview(desk, "").read == 4
        go_on.set()
        until(lambda: len(listed(desk, views.View.QUEUE)) == 18)


def test_rounds_follow_until_every_video_is_done(reviewing, spec, tmp_path):
    rows = [{"title": f"moss {n}"} for n in range(100)]
    with reviewing(write_manifest(tmp_path / "texts.csv", rows), spec) as desk:
        while len(desk.labels.labelled()) < 100:
            cards = until(lambda: listed(desk, views.View.QUEUE))
            desk.labels.decide({card.number: card.proposed for card in cards[:10]})
            desk.ranking.wake()
        assert views.overview(desk, "").counts["queue"] == 0
        assert len(views.cards(desk, views.View.LABELLED, 72).videos) == 28
