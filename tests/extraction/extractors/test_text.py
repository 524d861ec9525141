import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.collections import pictures
from support.media import write_video

import vidgenre
from vidgenre import Video, find_videos
from vidgenre.extraction import Options, extract_all
from vidgenre.extraction.extractors.cleaning import tidy, without_boilerplate
from vidgenre.extraction.extractors.passages import metadata_passages
from vidgenre.extraction.extractors.uploader_text import UploaderText
from vidgenre.features import Features
from vidgenre.model.recipes import read_recipe


def fields(video):
    (found,) = extract_all(find_videos(video), [UploaderText()], Options())
    return found.features[UploaderText()].texts


def test_each_field_comes_from_the_first_place_that_has_it(tmp_path):
    tags = {"title": "Tag title", "comment": "Tag description", "genre": "Label"}
    path = write_video(tmp_path / "A walk in the park.mp4", pictures("red", 0), tags=tags)
    assert fields(path) == ("Tag title", "", "Tag description")
    sidecar = path.with_suffix(".info.json")
    sidecar.write_text(json.dumps({"title": "Own", "tags": ["a", "b"], "categories": ["Label"]}))
    assert fields(path) == ("Own", "a, b", "Tag description")
    assert fields(Video("1", path, title="Typed", metadata=(sidecar,)))[0] == "Typed"


@pytest.mark.parametrize(
    ("name", "texts"), [("A_walk.mp4", ("A walk", "", "")), ("MVI_01.mp4", ())]
)
def test_only_a_name_that_holds_words_is_a_title(tmp_path, name, texts):
    (tmp_path / "sports").mkdir()
    assert fields(write_video(tmp_path / "sports" / name, pictures("red", 0))) == texts


def test_a_broken_sidecar_makes_a_video_partial(tmp_path, colour_model):
    path = write_video(tmp_path / "1.mp4", pictures("red", 0))
    path.with_suffix(".info.json").write_text('{"title": ')
    (record,) = vidgenre.tag(path, model=colour_model)
    assert (record.status, record.genres) == ("partial", ("red",))
    assert "1.info.json" in record.error


def test_links_their_captions_and_repeats_are_dropped():
    text = (
        "🔥 BEST soup ever! Best soup ever!\nFollow us: https://example.org/x\n----\nServes four."
    )
    assert without_boilerplate(text) == "Best soup ever! Serves four."


@given(st.text())
def test_tidy_text_has_no_control_characters(text):
    assert tidy(text).isprintable()


def test_passages_come_from_all_through_a_long_transcript(tmp_path, tiny):
    path = tmp_path / "talk.txt"
    path.write_text(" ".join(f"word{n}" for n in range(20_000)))
    extractor = read_recipe(tiny).setup.embedding("speech")
    (found,) = extract_all([Video("1", transcript=path)], [extractor], Options())
    texts = found.features[extractor].texts
    assert len(texts) == extractor.plan.count
    assert texts[0].startswith("word0 ")
    assert texts[-1].endswith("word19999")
    assert max(map(len, texts)) < 1.4 * extractor.plan.characters


def test_one_passage_holds_the_title_new_tags_and_the_description():
    tags = "Soup, best soup, leeks, " + ", ".join(f"tag{n}" for n in range(99))
    text = Features(texts=("Best soup", tags, "Best soup: serves four. " + "Stir well " * 99))
    ((passage, _),) = metadata_passages(text, read_recipe("default").setup.passages)
    assert passage.startswith("Best soup. leeks, tag0, ")
    assert ". serves four. Stir well" in passage[:160]
