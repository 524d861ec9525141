"""Models saved in an earlier format must open, and score alike, in every later release."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.stored_models import STAND_INS, STORED, VERSION_2, move_networks, videos_to_tag

import vidgenre
from vidgenre import Video
from vidgenre.model import save
from vidgenre.model.migrations import migrate
from vidgenre.model.recipes import read_recipe, recipe_from_data
from vidgenre.model.saving import FORMAT

EXAMPLES = Path(__file__).parents[2] / "examples" / "videos"


@pytest.mark.parametrize("name", ["v1", "v1-full", "v1-several"])
@pytest.mark.slow
def test_version_1_opens_and_scores_as_it_did(name, monkeypatch):
    monkeypatch.setenv("VIDGENRE_DTYPE", "float32")
    expected = json.loads((STORED / f"{name}.json").read_text())
    texts = [Video(one["title"], title=one["title"]) for one in expected[4:]]
    found = vidgenre.tag([EXAMPLES, *texts], model=STORED / name)
    for record, recorded in zip(found, expected, strict=True):
        assert record.scores == pytest.approx(recorded["scores"], abs=0.02)


@pytest.mark.parametrize("name", VERSION_2)
def test_version_2_opens_and_answers_as_it_did_also_when_saved_again(
    name, tiny, tmp_path, monkeypatch
):
    monkeypatch.setenv("VIDGENRE_DTYPE", "float32")
    old = shutil.copytree(STORED / name, tmp_path / "old")
    move_networks(old, STAND_INS, tiny.parent)
    save(vidgenre.load(old), tmp_path / "new")
    found = vidgenre.tag(videos_to_tag(), model=old)
    assert found == vidgenre.tag(videos_to_tag(), model=tmp_path / "new")
    expected = json.loads((STORED / f"{name}.json").read_text())
    for record, recorded in zip(found, expected, strict=True):
        assert record.scores == pytest.approx(recorded["scores"], abs=1e-3)
        assert (list(record.genres), record.reason) == (recorded["genres"], recorded["reason"])


@pytest.mark.parametrize("name", VERSION_2)
def test_no_setting_of_a_version_2_model_is_left_to_todays_defaults(name):
    content, arrays = FORMAT.load(STORED / name)
    migrate(content, arrays)
    for one in filter(None, [content, (content["earlier"] or {}).get("model")]):
        whole = recipe_from_data("stored", one["recipe"]).to_data()
        assert json.loads(json.dumps(whole)) == one["recipe"]


@pytest.mark.parametrize(
    "setting",
    [
        "fusion.repetition = 0",
        "calibration.log_scale = 1",
        "calibration.saturation = 0",
        "calibration.noise = 0.3",
        "calibration.usual_lead = 9",
        "calibration.usual_genres = 2",
        "calibration.shortness_power = 0",
        "decision.rival_share = 1",
        "decision.clear_misfit = 0",
        "channels.frames-name.best_frame_share = 1",
        "channels.frames-votes.temperature = 1",
        "channels.metadata-description.half_trusted_characters = 1",
    ],
)
@pytest.mark.slow
def test_a_constant_of_the_recipe_is_saved_and_read_while_scoring(setting, tiny, tmp_path):
    def answers(model):
        return [(one.scores, one.reason) for one in vidgenre.tag(videos_to_tag(), model=model)]

    (tmp_path / "own.toml").write_text(f"{setting}\n{tiny.read_text()}")
    usual = vidgenre.get_model(genres=["red", "green", "blue"], recipe=tiny, several=True)
    changed = replace(usual, recipe=read_recipe(tmp_path / "own.toml").only(usual.channels))
    save(changed, tmp_path / "model")
    assert answers(tmp_path / "model") == answers(changed) != answers(usual)
