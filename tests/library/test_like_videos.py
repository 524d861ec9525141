import pytest
from support.collections import write_manifest

from vidgenre.library import Library


def test_a_label_informs_its_uploaders_videos_until_it_is_undone(videos, colour_model, tmp_path):
    rows = [{"video": f"{n}.mp4", "uploader": "Ann" if n in (0, 3) else ""} for n in range(6)]
    with Library(write_manifest(videos / "all.csv", rows), tmp_path / "state") as library:
        library.sync(model=colour_model, series="none")
        own = library.list()
        library.sync(series="uploaders")
        before = library.list()
        library.label({"0.mp4": ["blue"], "1.mp4": ["blue"]})
        assert library.get("3.mp4").scores["blue"] > 5 * before[3].scores["blue"]
        assert library.get("4.mp4") == own[4]
        library.undo()
        assert library.get("3.mp4").scores == pytest.approx(before[3].scores)
        assert not library.sync(series="none")
        assert library.get("3.mp4").scores == pytest.approx(own[3].scores, abs=1e-5)


def test_folders_are_series_only_if_asked(library, videos):
    (videos / "show").mkdir()
    for name in ("0.mp4", "3.mp4"):
        (videos / name).rename(videos / "show" / name)
    library.sync()
    before = library.get("show/3.mp4").scores["blue"]
    library.label({"show/0.mp4": ["blue"]})
    assert library.get("show/3.mp4").scores["blue"] == before
    library.sync(series="folders")
    assert library.get("show/3.mp4").scores["blue"] > 2 * before
