import pytest
from support.collections import write_manifest

from vidgenre.inputs import read_videos, text


@pytest.mark.parametrize("piece", [1, 7, 50])
def test_where_a_table_is_cut_into_pieces_does_not_matter(tmp_path, monkeypatch, piece):
    rows = [{"title": f"Café {n} 🎬", "description": "two\r\nlines"} for n in range(20)]
    manifest = write_manifest(tmp_path / "videos.csv", rows)
    monkeypatch.setattr(text, "_PIECE_CHARACTERS", piece)
    found = [(one.video.title, one.video.description) for one in read_videos([manifest])]
    assert found == [(row["title"], "two lines") for row in rows]
