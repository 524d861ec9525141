import numpy as np
import pytest
from support.collections import COLOURS, WORDS, title

import vidgenre
from vidgenre import Example, Genre, InputError, Video

# Names that say nothing, so that all that a model knows comes from the labels.
CODES = dict(zip(COLOURS, ("k1", "k2", "k3"), strict=True))


def texts(each, first_seed=0, **fields):
    return [
        Example(Video(f"v{seed}", title=title(colour, seed), **fields), (CODES[colour],))
        for seed, colour in enumerate(list(COLOURS) * each, first_seed)
    ]


def accuracy(model, examples):
    records = vidgenre.tag([example.video for example in examples], model=model)
    return np.mean([r.genres == e.genres for r, e in zip(records, examples, strict=True)])


def test_labels_teach_genres_whose_names_say_nothing(tiny):
    model = vidgenre.train(texts(8), recipe=tiny).model
    assert accuracy(model, texts(10, first_seed=100)) > 0.9


def test_one_uploaders_archive_is_learned_too(tiny):
    done = vidgenre.train(texts(8, uploader="archive"), recipe=tiny)
    assert done.evaluation.method == "5 folds within one group"
    assert accuracy(done.model, texts(10, first_seed=100)) > 0.9


@pytest.mark.slow
def test_shuffled_labels_score_at_chance(tiny):
    examples, maps = texts(40), []
    for seed in range(3):
        order = np.random.default_rng(seed).permutation(len(examples))
        shuffled = [
            Example(e.video, examples[i].genres) for e, i in zip(examples, order, strict=True)
        ]
        result = vidgenre.evaluate(shuffled, recipe=tiny)
        maps.append(result.map)
    assert np.mean(maps) == pytest.approx(result.chance, abs=0.06)
    assert vidgenre.evaluate(examples, recipe=tiny).map > 0.95


@pytest.mark.parametrize("tie", ["uploader", "group"])
@pytest.mark.slow
def test_what_only_identifies_an_uploader_earns_nothing(tiny, tie):
    random, letters = np.random.default_rng(0), list("abcdefghijklmnopqrstuvwxyz")
    slogans = ["".join(random.choice(letters, 12)) for _ in range(30)]

    def collection(tied):
        return [
            Example(
                Video(
                    f"{n}", title=f"{slogans[n % 30]} {n}", **({tie: f"u{n % 30}"} if tied else {})
                ),
                (f"k{n % 3}",),
            )
            for n in range(150)
        ]

    assert vidgenre.evaluate(collection(tied=False), recipe=tiny).accuracy > 0.9
    assert vidgenre.evaluate(collection(tied=True), recipe=tiny).accuracy < 0.55


def test_several_genres_a_video_get_independent_scores(tiny):
    pairs = [("red", "green"), ("green", "blue"), ("blue", "red")] * 8
    both = [
        Example(Video(f"p{n}", title=f"{title(a, n)} {title(b, n)}"), (CODES[a], CODES[b]))
        for n, (a, b) in enumerate(pairs)
    ]
    model = vidgenre.train(texts(10) + both, recipe=tiny).model
    videos = [
        Video("1", title=" ".join(WORDS["red"] + WORDS["blue"])),
        Video("2", title="fern moss"),
    ]
    mixed, single = vidgenre.tag(videos, model=model)
    assert set(mixed.genres) == {"k1", "k3"}
    assert sum(mixed.scores.values()) > 1.2
    assert single.genres == ("k2",)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_the_smallest_collections_train(tiny, count):
    done = vidgenre.train(texts(2)[:count], recipe=tiny, genres=list(CODES.values()))
    (record,) = vidgenre.tag(Video("new", title="cherry"), model=done.model)
    assert sum(record.scores.values()) == pytest.approx(1)
    assert (done.evaluation is None) == (count == 1)


def test_an_unreachable_precision_is_said_and_accepts_nothing(tiny, caplog):
    model = vidgenre.train(texts(3), recipe=tiny, precision=0.99).model
    assert "cannot be reached" in caplog.text
    assert {r.decision for r in vidgenre.tag([e.video for e in texts(3)], model=model)} == {
        "review"
    }


def test_a_reachable_precision_accepts_most(tiny, tmp_path):
    # One video decides this share, so the random networks' rounding must be held still.
    exact = tmp_path / "exact.toml"
    exact.write_text(tiny.read_text().replace('"1" }', '"1", approximate = false }'))
    done = vidgenre.train(texts(20), recipe=exact, precision=0.9)
    assert done.model.thresholds.share > 0.9
    assert done.evaluation.precision > 0.9


def test_a_wrong_label_heads_the_suspects(tiny):
    examples = texts(12)
    examples[4] = Example(examples[4].video, ("k3",))
    first = vidgenre.evaluate(examples, recipe=tiny).suspects[0]
    assert (first.id, first.labels, first.suggested) == ("v4", ("k3",), "k2")


def test_one_genre_alone_is_refused(tiny):
    with pytest.raises(InputError, match="--genres"):
        vidgenre.train(texts(3)[::3], recipe=tiny)


def test_on_real_networks_one_example_or_none_is_enough():
    titles = {
        "sports": ["Cup final highlights", "Marathon world record", "Tennis: the best rallies"],
        "music": [
            "Live at the opera house",
            "Guitar cover of a ballad",
            "New single, official video",
        ],
        "cooking": ["Lasagne from scratch"],
    }
    examples = [Example(Video(t, title=t), (genre,)) for genre, own in titles.items() for t in own]
    listed = [Genre("sports"), Genre("q7", "Astronomy; telescopes, planets and galaxies")]
    model = vidgenre.train(examples, genres=listed, use="metadata").model
    new = ["A recipe for lentil soup", "Saturn's rings through my telescope", "Fußball: alle Tore"]
    records = vidgenre.tag([Video(t, title=t) for t in new], model=model)
    assert [record.genres for record in records] == [("cooking",), ("q7",), ("sports",)]
