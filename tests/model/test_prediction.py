from dataclasses import replace

import numpy as np
import pytest
from support.collections import pictures
from support.media import solid, write_video

import vidgenre
from vidgenre import Video
from vidgenre.extraction import Options, extract_all
from vidgenre.model import predict, predict_all


@pytest.fixture
def mostly_grey(tmp_path):
    """A titled video of which only the third frame, at 1 s, shows a genre's colour."""
    grey = [np.repeat(frame[..., :1] // 2 + 60, 3, axis=2) for frame in pictures("blue", 7)]
    grey[2] = pictures("red", 99)[0]
    write_video(tmp_path / "1.mp4", grey, fps=2)
    return Video(
        "1", tmp_path / "1.mp4", title="the poppy of tuesday", description="just some words"
    )


def test_a_result_does_not_depend_on_the_other_videos(colours, colour_model, tmp_path):
    paths = sorted(colours.parent.glob("*.mp4"))
    together = vidgenre.tag(paths, model=colour_model, cache=tmp_path / "a")
    (alone,) = vidgenre.tag(paths[5], model=colour_model, cache=tmp_path / "b")
    assert alone.scores == pytest.approx(together[5].scores, abs=1e-3)


def test_the_shares_add_up_to_the_score(colour_model, mostly_grey):
    (record,) = vidgenre.tag(mostly_grey, model=colour_model)
    evidence = record.evidence
    assert list(evidence.sources) == ["frames", "metadata"]
    assert evidence.prior + sum(evidence.sources.values()) == pytest.approx(evidence.score)

    model = vidgenre.load(colour_model)
    (found,) = extract_all([mostly_grey], model.extractors, Options())
    terms = model.judge([found.features]).terms
    assert terms.logits().max() - terms.logits().mean() == pytest.approx(evidence.score)
    assert list(record.scores.values()) == pytest.approx(terms.probabilities(False)[0])


def test_only_concepts_that_count_for_the_genre_are_its_reasons(tiny, mostly_grey, monkeypatch):
    monkeypatch.setattr("vidgenre.model.channels.concept_histograms._SEEN", 1000)
    monkeypatch.setattr("vidgenre.model.evidence._CONCEPTS", 1000)
    (record,) = vidgenre.tag(mostly_grey, genres=["a", "b", "c"], recipe=tiny, use="frames-votes")
    effects = [concept.effect for concept in record.evidence.concepts]
    assert effects == sorted(effects, reverse=True)
    assert min(effects) > 0
    assert sum(effects) >= record.evidence.score * 0.999 > 0


def test_removing_the_top_evidence_lowers_the_score(colour_model, mostly_grey):
    model = vidgenre.load(colour_model)
    (found,) = extract_all([mostly_grey], model.extractors, Options())
    evidence = predict(model, found).evidence
    moment, frames = evidence.moments[0], model.recipe.extractors["frames-embedding"]
    assert (evidence.genre, moment.time_s, evidence.words[0].text) == ("red", 1.0, "poppy")

    fewer = {**found.features, frames: found.features[frames].without(moment.index)}
    logits = model.judge([fewer]).terms.logits()[0]
    lead = logits[model.names.index("red")] - logits.mean()
    assert lead == pytest.approx(evidence.score - moment.effect, abs=1e-3)
    assert moment.effect > 0.1

    whole, less = vidgenre.tag(
        [mostly_grey, replace(mostly_grey, title="the of tuesday")], model=model
    )
    assert less.scores["red"] < whole.scores["red"]


def test_a_black_and_silent_video_goes_to_review(colour_model, tmp_path):
    write_video(tmp_path / "0001.mp4", solid((0, 0, 0), 20), sound=np.zeros(32_000, np.float32))
    (record,) = vidgenre.tag(tmp_path / "0001.mp4", model=colour_model)
    assert (record.status, record.used, record.decision) == ("ok", (), "review")
    assert record.reason == "nothing to judge by"
    assert (record.genres, record.confidence) == ((), 0)


def test_use_masks_a_models_other_sources(colour_model, mostly_grey):
    (masked,) = vidgenre.tag(mostly_grey, model=colour_model, use="metadata")
    (text,) = vidgenre.tag(replace(mostly_grey, path=None), model=colour_model)
    assert masked.used == ("metadata",)
    assert masked.scores == text.scores


def test_a_record_is_decided_again_without_its_features(colours, colour_model):
    model = vidgenre.load(colour_model)
    found = list(extract_all(vidgenre.find_videos(colours)[:3], model.extractors, Options()))
    for one, record in zip(found, predict_all(model, found), strict=True):
        assert record.scores == pytest.approx(predict(model, one).scores, abs=1e-5)
        again = model.decide(np.array([[*record.scores.values()]]), np.array([record.reason or ""]))
        assert (again.confidence[0], again.reasons[0] or None) == (record.confidence, record.reason)
    swayed = model.decide(np.array([[0.02, 0.96, 0.02]]), np.array(["unsure"]))
    assert (swayed.given.tolist(), swayed.accepted[0]) == ([[False, True, False]], True)
    assert swayed.confidence[0] == 0.96


def test_each_of_several_genres_is_explained(colour_model):
    video = Video("1", title="poppy ruby brick ocean azure")
    model = vidgenre.load(colour_model).using("metadata-words")  # Stand-in embeddings are noise.
    model = replace(model, thresholds=replace(model.thresholds, genre=0))
    (record,) = vidgenre.tag(video, model=model, several=True, threshold=1)
    assert record.genres == ("red", "blue", "green")
    assert tuple(one.genre for one in (record.evidence, *record.evidence.others)) == record.genres
