from pathlib import Path

import numpy as np
import pytest
from support.collections import run
from support.tiny import WIDTH

import vidgenre
from vidgenre import Video

SPOKEN = Path(__file__).parents[2] / "examples" / "videos" / "clip-3.mp4"


def test_each_source_has_a_row_a_video_and_nan_where_it_is_lacking(colours, tiny, tmp_path):
    (tmp_path / "bad.mp4").write_text("no video")
    videos = [Video("bad", tmp_path / "bad.mp4"), Video("text", title="fern")]
    found = vidgenre.embed([*videos, colours], recipe=tiny, use="frames,speech,metadata")
    assert found.ids[:3] == ["bad", "text", "0.mp4"] and found.records[0].status == "failed"
    assert {rows.shape for rows in found.values()} == {(20, WIDTH)}
    lacking = {source: np.isnan(rows).all(1).tolist() for source, rows in found.items()}
    assert lacking == {
        "frames": [True, True] + [False] * 18,
        "speech": [True] * 20,
        "metadata": [True] + [False] * 19,
    }
    likeness = found["frames"][2:] @ found["frames"][2:].T
    assert np.allclose(likeness.diagonal(), 1)
    assert ((likeness - np.eye(18)).argmax(1) % 3 == np.arange(18) % 3).all()


def test_the_file_holds_the_same_and_replaces_only_its_own_kind(colours, tiny, tmp_path):
    words = ("extract", colours, "--recipe", tiny, "--use", "frames", "-o")
    for _ in range(2):
        assert run(*words, tmp_path / "e.npz").returncode == 0
    found = vidgenre.embed(colours, recipe=tiny, use="frames")
    with np.load(tmp_path / "e.npz") as saved:
        assert saved["ids"].tolist() == found.ids
        assert np.array_equal(saved["frames"], found["frames"])
    np.savez(tmp_path / "mine.npz", weights=[1])
    assert "would be overwritten" in run(*words, tmp_path / "mine.npz").stderr
    assert ".npz or .parquet" in run(*words, tmp_path / "e.csv").stderr


@pytest.mark.slow
def test_it_listens_where_a_first_look_is_enough(tiny, tmp_path):
    recipe = tmp_path / "sure.toml"
    recipe.write_text("first_look.lead = 0\n" + tiny.read_text())
    assert vidgenre.tag(SPOKEN, recipe=recipe, genres="a,b")[0].used == ("frames",)
    found = vidgenre.embed(SPOKEN, recipe=recipe)
    assert all(np.isfinite(found[source]).all() for source in ("frames", "sound", "speech"))
    of_text = vidgenre.embed(Video("text", title="fern"), recipe=recipe)
    assert [rows.shape for rows in of_text.values()] == [rows.shape for rows in found.values()]
