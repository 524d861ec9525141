import json
import pickle
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest
from support.collections import run
from support.media import solid, write_video
from support.patterns import SLANTS, small_recipe, stripes

import vidgenre
from vidgenre import Example, InputError, SetupError, Video, descriptors
from vidgenre.extraction import Options, extract_all
from vidgenre.inputs import read_examples
from vidgenre.media import Decoder
from vidgenre.model.recipes import read_recipe
from vidgenre.papers.extractors import local_words
from vidgenre.store.feature_cache import Cache

EIGHT = [*descriptors.FRAME_CHANNELS, *descriptors.SOUND_CHANNELS]
BOTH = ["visapp2012", "mediaeval2011"]


@pytest.mark.parametrize("name", BOTH)
def test_the_defaults_are_the_papers_values(name):
    recipe = read_recipe(name)
    setup = recipe.setup
    assert (setup.frames.count, setup.sound.count, setup.sound.seconds) == (100, 100, 10)
    assert (setup.codebooks.words, setup.codebooks.sigma_scale) == (4096, 1)
    assert recipe.chosen("low-level") == set(EIGHT)
    assert len(recipe.chosen("detectors")) == 8
    assert recipe.chosen("dense8-sift") == {"dense8-sift"}
    assert "uploader" not in recipe.chosen(None) | recipe.chosen("metadata")
    assert setup.text("speech") == read_recipe("default").setup.text("speech")


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.slow
def test_a_saved_model_remembers_its_codebooks_and_detectors(
    name, small, striped, detectors, tmp_path
):
    lent = shutil.copytree(detectors, tmp_path / "lent")
    trained = vidgenre.train(striped, tmp_path / "model", recipe=small[name], detectors=lent)
    shutil.rmtree(lent)
    assert set(EIGHT) < trained.model.recipe.channels.keys()
    assert trained.evaluation.accuracy > 0.9

    before = vidgenre.tag(striped, model=trained.model)
    after = vidgenre.tag(striped, model=tmp_path / "model", cache=tmp_path / "empty")
    for old, new, example in zip(before, after, read_examples(striped), strict=True):
        assert new.genres == example.genres
        assert new.scores == pytest.approx(old.scores, abs=1e-4)
        assert new.used == ("frames", "sound", "speech", "metadata")
        assert new.evidence.score == pytest.approx(
            new.evidence.prior + sum(new.evidence.sources.values())
        )
    assert {term.text for term in after[0].evidence.concepts} <= SLANTS.keys()
    assert {"tall", "tower"} <= {term.text for term in after[0].evidence.words}

    unseen = write_video(tmp_path / "1.mp4", [stripes("level", 999)] * 3)
    blank = write_video(tmp_path / "2.mp4", solid((0, 0, 0), 3, (16, 16)), sound=np.zeros(8000))
    silent, empty = vidgenre.tag([unseen, blank], model=trained.model, use="frames,sound")
    assert (silent.genres, silent.used) == (("level",), ("frames",))
    assert sum(empty.scores.values()) == pytest.approx(1)


@pytest.mark.slow
def test_evaluate_prints_the_papers_tables(small, striped, detectors):
    arguments = ("evaluate", striped, "--detectors", detectors, "--recipe")
    paper = json.loads(run(*arguments, small["visapp2012"], "--format", "json").stdout)["paper"]
    assert list(paper["features"]) == [*EIGHT, "combined"]
    assert paper["features"]["dense8-sift"].keys() == {"direct", "detectors"}
    assert paper["features"]["spectrum-dense8-sift"].keys() == {"direct"}
    assert min(paper["features"]["combined"].values()) > paper["results"]["chance"] + 0.2
    assert list(paper["results"]) == ["transcript", "metadata", "all content", "all", "chance"]

    lines = run(*arguments, small["mediaeval2011"]).stdout.splitlines()
    rows = {line.split("  ")[0]: line.split()[1:] for line in lines}
    assert {"RUN1", "RUN3", "RUN4", "RUN5", "ALL", "ALL without metadata", "chance"} < rows.keys()
    assert len(rows["dense8-sift"]) == len(rows["combined"]) == 2


@pytest.mark.slow
def test_commands_and_recipes_share_one_collections_features(small, striped, tmp_path, monkeypatch):
    examples = read_examples(striped)
    list(vidgenre.extract(striped, recipe=small["visapp2012"], cache=tmp_path))
    entries = Cache(tmp_path).usage().entries
    monkeypatch.setattr(Decoder, "decode", None)
    reordered = [replace(examples[-1], genres=()), *examples[-2::-1]]
    for name in BOTH:
        done = vidgenre.train(reordered, recipe=small[name], use="dense8-sift", cache=tmp_path)
        assert not done.failed
    assert Cache(tmp_path).usage().entries == entries


@pytest.fixture(scope="module")
def model(small, striped, detectors):
    return vidgenre.train(striped, recipe=small["mediaeval2011"], detectors=detectors).model


def test_one_decode_and_one_pass_serve_all_channels(model, striped, tmp_path, monkeypatch):
    calls = []

    def counted(name, function):
        return lambda *arguments: calls.append(name) or function(*arguments)

    monkeypatch.setattr(Decoder, "decode", counted("decode", Decoder.decode))
    monkeypatch.setattr(local_words, "describe_frame", counted("frame", descriptors.describe_frame))
    (result,) = vidgenre.tag(read_examples(striped)[0].video, model=model, cache=tmp_path)
    assert result.status == "ok"
    assert calls == ["decode", "frame", "frame", "frame"]


def test_cached_histograms_follow_the_formula(model, striped):
    words, video = model.recipe.extractors["dense8-sift"], read_examples(striped)[0].video
    (found,) = extract_all([video], [words], Options())
    with Decoder(60) as decoder:
        frame = decoder.decode(video.path, words.plan, None, False).frames[1]
    patches = descriptors.describe_frame(frame)["dense8-sift"].astype(float)
    squared = np.square(patches[:, None] - words.codebook.words).sum(2)
    kernel = np.exp(-squared / (2 * words.codebook.sigma**2))
    expected = (kernel / kernel.sum(1, keepdims=True)).mean(0)
    ours = local_words.scaled(found.features[words].arrays["histograms"], False, norm=1)[1]
    assert np.abs(ours - expected).sum() < 0.01


def test_the_number_format_is_part_of_a_histograms_key(model, striped, tmp_path, monkeypatch):
    words, video = model.recipe.extractors["dense8-sift"], read_examples(striped)[0].video
    entries = []
    for name in ("float32", "bfloat16", "float32"):
        monkeypatch.setenv("VIDGENRE_DTYPE", name)
        list(extract_all([video], [words], Options(cache=tmp_path, device="cpu")))
        entries.append(Cache(tmp_path).usage().entries)
    assert entries[1:] == [entries[0] + 1] * 2


def test_extractors_survive_pickling_and_their_key_covers_the_codebook(model):
    copies = pickle.loads(pickle.dumps(model.extractors))
    assert set(copies) == set(model.extractors)
    assert [e.identity for e in copies] == [e.identity for e in model.extractors]
    words = model.recipe.extractors["dense8-sift"]
    moved = replace(words.codebook, words=words.codebook.words + 1e-3)
    others = (replace(words, codebook=moved), replace(words, sigma_scale=0.3))
    assert len({words.identity, *(other.identity for other in others)}) == 3


def test_a_sharper_kernel_with_square_roots_is_a_recipe_option(striped, tmp_path):
    change = ("sample = 1000", "sample = 1000, sigma_scale = 0.3, square_root = true")
    recipe = small_recipe(tmp_path / "sharp.toml", change=change)
    vidgenre.train(striped, tmp_path / "model", recipe=recipe, use="dense8-sift")
    model = vidgenre.load(tmp_path / "model")
    (found,) = extract_all([read_examples(striped)[0].video], model.extractors, Options())
    features, state = model.features("dense8-sift", found.features), model.channels["dense8-sift"]
    mean = features.arrays["histograms"]
    vector = model.recipe.channels["dense8-sift"].vectors([features], state)
    assert vector**2 == pytest.approx(mean / mean.sum(), abs=1e-5)
    assert model.extractors[0].words.sigma_scale == 0.3


@pytest.mark.slow
def test_without_detectors_the_other_channels_run_and_say_so(small, striped, caplog):
    list(vidgenre.extract(striped, recipe=small["visapp2012"]))
    assert "Without --detectors" in caplog.text
    with pytest.raises(InputError, match="vidgenre detectors train"):
        vidgenre.train(striped, recipe=small["visapp2012"], use="detectors")


def test_a_small_collection_gets_a_smaller_codebook(striped, caplog):
    model = vidgenre.train(
        read_examples(striped)[:4], recipe="visapp2012", use="dense16-sift"
    ).model
    assert len(model.recipe.fitted.codebooks["dense16-sift"].words) < 100
    assert "not 4096" in caplog.text


def test_videos_that_cannot_feed_a_codebook_are_refused(small, tmp_path):
    paths = [write_video(tmp_path / f"{i}.mp4", solid((i * 99, 0, 0), 3)) for i in range(2)]
    blank = [Example(Video(path.name, path), (path.stem,)) for path in paths]
    with pytest.raises(InputError, match=r"dense8-sift: .*blank"):
        vidgenre.train(blank, recipe=small["visapp2012"], use="dense8-sift")
    with pytest.raises(InputError, match="nothing that spectrum-dense8-sift"):
        vidgenre.train(blank, recipe=small["visapp2012"], use="sound")


def test_a_missing_extra_says_how_to_install_it(striped, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    with pytest.raises(SetupError, match=r"\[papers\]"):
        vidgenre.train(striped, recipe="visapp2012")


@pytest.mark.parametrize("name", BOTH)
@pytest.mark.slow
def test_lone_genres_missing_sources_and_several_genres_a_video(name, small, striped):
    examples = [replace(e, video=replace(e.video, uploader="")) for e in read_examples(striped)]
    examples[0] = replace(examples[0], genres=(*examples[0].genres, "lone"))
    examples[1] = replace(examples[1], video=replace(examples[1].video, path=None))
    done = vidgenre.train(examples, recipe=small[name], use="dense8-sift,metadata")
    assert done.model.multi_label
    assert np.isfinite(done.evaluation.trial.probabilities).all()
    assert done.evaluation.genres["level"] > 0.9
    pair = vidgenre.train(examples[2:4], recipe=small[name], use="dense8-sift").model
    assert np.isfinite(list(vidgenre.tag(examples[2].video, model=pair)[0].scores.values())).all()


def test_metadata_is_the_whole_document_less_its_tags(tmp_path):
    xml = tmp_path / "a.xml"
    xml.write_text(
        "<video><title>HowToCook4 pâtés</title><description>cook</description>"
        "<uploader><login>chefLine</login></uploader></video>",
        encoding="utf-8",
    )
    extractor = read_recipe("visapp2012").extractors["metadata"]
    (found,) = extract_all([Video("a", metadata=(xml,))], [extractor], Options())
    words = found.features[extractor]
    counts = dict(zip(words.texts, words.arrays["counts"], strict=True))
    assert counts == {"how": 1, "to": 1, "cook": 2, "pâtés": 1, "chef": 1, "line": 1}


@pytest.mark.slow
def test_a_cluster_gives_the_same_scores(model, striped, tmp_path):
    videos = [example.video for example in read_examples(striped)[:2]]
    remote = vidgenre.tag(videos, model=model, use="frames", workers=1, cache=tmp_path)
    for there, here in zip(remote, vidgenre.tag(videos, model=model, use="frames"), strict=True):
        assert there.scores == pytest.approx(here.scores, abs=1e-4)
