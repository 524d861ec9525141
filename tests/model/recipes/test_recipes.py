import json

import pytest

from vidgenre import InputError
from vidgenre.model.recipes import builtin_recipes, read_recipe, recipe_from_data


@pytest.mark.parametrize("name", builtin_recipes())
def test_a_recipe_survives_json(name):
    recipe = read_recipe(name)
    again = recipe_from_data(name, json.loads(json.dumps(recipe.to_data())))
    assert (again.setup, again.channels, again.fusion) == (
        recipe.setup,
        recipe.channels,
        recipe.fusion,
    )


def test_a_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "more.toml"
    path.write_text('extends = "default"\r\nframes.count = 16\r\n', encoding="utf-16")
    assert read_recipe(path).setup.frames.count == 16
    assert read_recipe(path).channels == read_recipe("default").channels


def test_metadata_has_its_own_length_unless_a_recipe_gives_none(tmp_path):
    path = tmp_path / "mine.toml"
    for given, tokens in ((200, 200), (0, 32)):
        path.write_text(f'extends = "default"\npassages.tokens = 32\nmetadata_tokens = {given}\n')
        setup = read_recipe(path).setup
        assert setup.embedding("metadata").plan.tokens == tokens
        assert setup.embedding("speech").plan.tokens == 32


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("frames.cuont = 4", "Did you mean count"),
        ("frames.count = 0", "count must be 1 to 1000"),
        ('frames.count = "8"', "frames.count must be a whole number"),
        ('channels.new = { kind = "embeding" }', "Did you mean embedding"),
        ('channels.new = { kind = "words", source = "frames" }', "cannot be 'frames'"),
        ('channels.new = { kind = "words" }', "lacks the setting 'source'"),
        ("metadata_tokens = 4", "metadata_tokens must be from 16 to 512"),
        ("frames = [", "not valid TOML"),
    ],
)
def test_a_wrong_recipe_is_refused_by_name(tmp_path, line, message):
    path = tmp_path / "mine.toml"
    path.write_text(f'extends = "default"\n{line}\n')
    with pytest.raises(InputError, match=f"mine.toml.*{message}"):
        read_recipe(path)


def test_use_takes_sources_groups_and_channels():
    recipe = read_recipe("default")
    assert recipe.chosen("Sound, speech-words") == {
        "sound-description",
        "sound-embedding",
        "sound-excerpts",
        "speech-words",
    }
    assert all(not recipe.channels[name].needs_labels for name in recipe.chosen("descriptions"))
    with pytest.raises(InputError, match="Did you mean frames"):
        recipe.chosen("frame")
