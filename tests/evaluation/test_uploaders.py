from dataclasses import replace

import numpy as np
import pytest

import vidgenre
from vidgenre import Example, InputError, Video


def regulars_and_strangers():
    """Twelve uploaders keep to a genre for six videos, and 18 upload once. Titles say nothing."""
    random = np.random.default_rng(0)
    uploaders = [*np.repeat(np.arange(12), 6), *range(12, 30)]
    titles = (" ".join(random.choice(list("abcdefghijklmnop"), 8)) for _ in uploaders)
    return [
        Example(Video(str(i), title=title, uploader=f"user {who}"), ("xyz"[who % 3],))
        for i, (who, title) in enumerate(zip(uploaders, titles, strict=True))
    ]


@pytest.mark.parametrize("name", ["default", "visapp2012", "mediaeval2011"])
def test_the_uploader_helps_with_known_uploaders_only(name, tiny):
    recipe, words = (tiny, "metadata-words") if name == "default" else (name, "metadata")
    examples = regulars_and_strangers()
    result = vidgenre.evaluate(examples, recipe=recipe, use=[words, "uploader"], by_uploader=True)
    known, new = result.uploaders["known"], result.uploaders["new"]
    assert (known.videos, new.videos) == (72, 90)
    assert known.accuracy > 0.9 > 0.6 > new.accuracy
    assert new.map == result.map
    assert result.to_dict()["uploaders"]["known"]["videos"] == 72


def test_it_is_off_and_folds_stay_grouped_unless_asked_for():
    result = vidgenre.evaluate(regulars_and_strangers(), recipe="visapp2012")
    assert (list(result.channels), result.uploaders) == (["metadata"], {})
    assert result.method == "5 grouped folds"


def test_a_saved_model_knows_its_uploaders_by_hash(tmp_path):
    examples = regulars_and_strangers()
    vidgenre.train(examples[:72:2], tmp_path, recipe="visapp2012", use="metadata,uploader")
    assert not any(b"user 1" in path.read_bytes() for path in tmp_path.iterdir())
    parts = vidgenre.evaluate(examples[1::2], model=tmp_path, by_uploader=True).uploaders
    assert (parts["known"].videos, parts["new"].videos) == (36, 9)
    assert parts["known"].accuracy > 0.95  # The fusion keeps some weight on the random titles.
    alone = vidgenre.train(examples[:72:2], recipe="visapp2012", use="uploader").model
    parts = vidgenre.evaluate(examples[1::2], model=alone, by_uploader=True).uploaders
    assert parts["known"].accuracy == 1
    without = vidgenre.train(examples[::6], recipe="visapp2012").model
    with pytest.raises(InputError, match="channel `uploader`"):
        vidgenre.evaluate(examples, model=without, by_uploader=True)


def test_a_collection_without_uploaders_is_refused():
    nameless = [replace(e, video=replace(e.video, uploader="")) for e in regulars_and_strangers()]
    with pytest.raises(InputError, match="column 'uploader'"):
        vidgenre.evaluate(nameless, recipe="visapp2012", by_uploader=True)
