"""The papers' recipes in a library, and behind `serve`."""

import pytest
from support.collections import write_manifest
from support.media import write_video
from support.patterns import SLANTS, stripes

import vidgenre
from benchmarks.service.harness import serving, until
from vidgenre import InputError, Library
from vidgenre.inputs import read_examples

USE = "dense8-sift,detectors-dense8-sift,metadata"


@pytest.fixture
def collection(striped, tmp_path):
    """The striped videos without their labels. Their ids begin with their true genres."""
    rows = [
        {"id": f"{one.genres[0]}-{n}", "video": one.video.path, "title": one.video.title}
        for n, one in enumerate(read_examples(striped))
    ]
    return write_manifest(tmp_path / "videos.csv", rows)


def truth(name):
    return name.partition("-")[0]


@pytest.mark.parametrize("name", ["visapp2012", "mediaeval2011"])
def test_a_library_keeps_a_paper_models_answers(
    name, small, striped, detectors, collection, tmp_path
):
    chosen = {"recipe": small[name], "detectors": detectors, "use": USE}
    vidgenre.train(striped, tmp_path / "model", validate=False, **chosen)
    with Library(collection, tmp_path / "state") as library:
        assert len(library.sync(model=tmp_path / "model").added) == 15
        assert all(one.genres == (truth(one.id),) for one in library.list())
        library.label({"level-1": ["slanted"]})
    with Library(collection, tmp_path / "state") as library:
        changes = library.sync()
        assert not (changes.added or changes.changed or changes.rescored)
        assert (library.get("level-1").genres, library.get("level-1").by) == (
            ("slanted",),
            "person",
        )
        (explained,) = library.explain([library.get("slanted-2")])
        assert explained.evidence.sources.keys() == {"frames", "metadata"}
        with pytest.raises(InputError, match="Sync with the default recipe"):
            library.search("stripes")


def retrain(server):
    """Label twelve videos, retrain, and switch to the new model."""
    until(lambda: server.ask("GET", "/v1/review/videos?view=all").json["total"] == 15)
    cards = server.ask("GET", "/v1/review/videos?view=queue&who=ann").json["videos"]
    assert cards
    cards = server.ask("GET", "/v1/review/videos?view=all").json["videos"][:12]
    decisions = [{"video": one["number"], "genres": [truth(one["name"])]} for one in cards]
    assert server.ask("POST", "/v1/review/actions?who=ann", {"decisions": decisions}).status == 200
    assert server.ask("POST", "/v1/review/models").status == 202
    until(lambda: not server.ask("GET", "/v1/review").json["retraining"])
    assert server.ask("GET", "/v1/review").json["retraining_error"] is None
    assert server.ask("PUT", "/v1/review/model", {"number": 1}).status == 204


@pytest.mark.parametrize("start", [pytest.param("a model", marks=pytest.mark.slow), "no label"])
@pytest.mark.slow
def test_serve_tags_and_retrains(
    start, small, recipe, tiny, striped, detectors, collection, tmp_path
):
    if start == "a model":
        chosen = {"recipe": small["mediaeval2011"], "detectors": detectors, "use": USE}
        vidgenre.train(striped, tmp_path / "model", validate=False, **chosen)
        given = {"model": tmp_path / "model"}
    else:
        given = {"recipe": recipe, "detectors": detectors, "use": USE, "genres": ",".join(SLANTS)}
    options = [word for name, value in given.items() for word in (f"--{name}", value)]
    path = write_video(tmp_path / "1.mp4", [stripes("level", 999)] * 3)
    unseen = path.read_bytes()
    if start == "a model":
        (expected,) = vidgenre.tag(path, **given)
        assert expected.genres == ("level",)
    else:  # The paper's channels all need labels, so until then the default's descriptions answer.
        (expected,) = vidgenre.tag(path, recipe=tiny, genres=list(SLANTS))
    # Twelve labels would start a retraining by themselves, which would refuse the one asked for.
    options += ["--state", tmp_path / "state", "--no-learning"]
    with serving(tmp_path, collection, *options) as server:
        first = server.tag("1.mp4", unseen).json
        assert (first["status"], first["genres"]) == ("ok", list(expected.genres))
        assert first["scores"] == pytest.approx(expected.scores, abs=1e-3)
        retrain(server)
        assert server.tag("1.mp4", unseen).json["genres"] == ["level"]
        assert "Traceback" not in server.log.read_text()
    assert list(vidgenre.load(tmp_path / "state/models/1").recipe.channels) == USE.split(",")
