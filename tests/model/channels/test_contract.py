"""What must hold for every channel of the default recipe."""

from dataclasses import replace

import numpy as np
import pytest
from support.collections import COLOURS, pictures, title
from support.media import tone, write_video

from vidgenre import Example, Genre, Video
from vidgenre.extraction import Options
from vidgenre.model import describe
from vidgenre.model.channels.setup import FirstLook
from vidgenre.model.recipes import read_recipe
from vidgenre.model.training_set import collect
from vidgenre.networks import Runtime


@pytest.fixture(scope="module")
def start_and_collection(tmp_path_factory, tiny):
    folder, examples = tmp_path_factory.mktemp("whole"), []
    for seed, genre in enumerate(list(COLOURS) * 2):
        sound = tone(2, 200 * 3 ** (seed % 3) + seed)
        path = write_video(folder / f"{seed}.mp4", pictures(genre, seed), fps=2, sound=sound)
        words = " ".join(title(genre, seed + n) for n in range(4))
        (folder / f"{seed}.txt").write_text(words)
        video = Video(f"{seed}", path, words, transcript=folder / f"{seed}.txt", uploader=genre)
        examples.append(Example(video, (genre,)))
    recipe = read_recipe(tiny)
    always = {name: replace(c, last_resort=False) for name, c in recipe.channels.items()}
    recipe = replace(recipe, channels=always, setup=replace(recipe.setup, first_look=FirstLook()))
    start = describe([Genre(name) for name in COLOURS], recipe, Runtime())
    return start, collect(examples, start, Options())


@pytest.mark.parametrize("name", read_recipe("default").channels)
def test_a_channel_learns_and_scores_each_video_by_itself(start_and_collection, name):
    start, collection = start_and_collection
    channel = start.recipe.channels[name]
    videos = [start.features(name, found) for found in collection.features]
    state, held_out = channel.learn(
        videos, collection.targets(), start.channels[name], start.recipe.setup
    )
    scores = channel.score(videos, state)
    assert held_out.shape == scores.shape == (6, 3)
    assert np.isfinite([held_out, scores]).all()
    assert all(array.dtype != object for array in state.values())
    np.testing.assert_allclose(channel.score(videos[2:3], state), scores[2:3], atol=1e-3)
    if channel.needs_labels:
        assert scores.argmax(1).tolist() == [0, 1, 2, 0, 1, 2]
