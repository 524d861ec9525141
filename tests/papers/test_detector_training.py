import numpy as np
import pytest
from support.collections import run, write_manifest
from support.patterns import SLANTS, small_recipe

import vidgenre
from vidgenre import InputError, ModelError
from vidgenre.extraction import Options, extract_all
from vidgenre.inputs import read_examples


def test_the_command_spreads_labels_and_drops_rare_concepts(pictures, small, tmp_path):
    folder, rows = pictures
    rows = [row | {"genre": row["genre"] + "|rare" * (i < 4)} for i, row in enumerate(rows)]
    (tmp_path / "relations.txt").write_text("level implies straight\nup right implies straight\n")
    done = run(
        *("detectors", "train", write_manifest(folder / "rare.csv", rows), "-o", tmp_path / "out"),
        *("--relations", tmp_path / "relations.txt", "--recipe", small["visapp2012"]),
        *("--use", "dense8-sift,sound"),
    )
    assert done.returncode == 0, done.stderr
    assert "dropped (1): rare" in done.stderr
    (row,) = [line.split() for line in done.stdout.splitlines()[2:]]
    assert row[:3] == ["dense8-sift", "18", "4"]
    assert float(row[-1]) > 0.9


def test_345_concepts_give_2760_values(pictures, small, striped, detectors, tmp_path):
    folder, rows = pictures
    concepts = {genre: "|".join(f"{genre} {i}" for i in range(115)) for genre in SLANTS}
    manifest = write_manifest(
        folder / "345.csv", [r | {"genre": concepts[r["genre"]]} for r in rows]
    )
    recipe = small["visapp2012"]
    done = vidgenre.train_detectors(manifest, tmp_path, recipe=recipe, use="dense16-sift")
    assert len(done.channels["dense16-sift"].concepts) == 345
    trained = vidgenre.train(striped, recipe=recipe, detectors=tmp_path, use="detectors")
    model, name = trained.model, "detectors-dense16-sift"
    assert list(model.channels) == [name]
    (found,) = extract_all([read_examples(striped)[0].video], model.extractors, Options())
    features = model.features(name, found.features)
    vector = model.recipe.channels[name].vectors([features], model.channels[name])
    assert vector.shape == (1, 2760)
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert trained.evaluation.map > 0.9
    with pytest.raises(ModelError, match="not trained with the detectors"):
        vidgenre.tag(striped, model=model, detectors=detectors)
    assert vidgenre.tag(striped, model=model, detectors=tmp_path)[0].status == "ok"


def test_sounds_train_the_spectrum_channels(striped, small, tmp_path):
    done = vidgenre.train_detectors(striped, tmp_path, recipe=small["mediaeval2011"], use="sound")
    assert list(done.channels) == ["spectrum-dense8-sift", "spectrum-dense16-sift"]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (("words = 16", "words = 32"), "codebooks.words = 16"),
        (("size = 64", "size = 48"), "frames.size = 64"),
        (("words = 16", "words = 16, square_root = true"), "codebooks.square_root = false"),
    ],
)
def test_detectors_that_do_not_fit_are_refused_by_name(change, named, striped, detectors, tmp_path):
    recipe = small_recipe(tmp_path / "other.toml", change=change)
    with pytest.raises(ModelError) as refusal:
        vidgenre.train(striped, recipe=recipe, detectors=detectors)
    assert all(str(part) in str(refusal.value) for part in (named, detectors, "other.toml"))


def test_the_default_recipe_has_no_place_for_detectors(striped, detectors, tmp_path):
    with pytest.raises(ModelError, match="recipe default has no channel"):
        vidgenre.train(striped, detectors=detectors)
    with pytest.raises(InputError, match="no bags of words"):
        vidgenre.train_detectors(striped, tmp_path, recipe="default")


def test_too_few_positives_are_refused_before_any_work(pictures, tmp_path):
    folder, rows = pictures
    with pytest.raises(InputError, match="present in 5"):
        vidgenre.train_detectors(write_manifest(folder / "few.csv", rows[:12]), tmp_path / "out")
    assert not (tmp_path / "out").exists()
