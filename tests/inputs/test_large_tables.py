import pytest
from support.collections import write_manifest

from vidgenre.errors import InputError
from vidgenre.inputs import grids, read_videos, tables, text


@pytest.mark.parametrize("piece", [1, 7, 50])
def test_where_a_table_is_cut_into_pieces_does_not_matter(tmp_path, monkeypatch, piece):
    rows = [{"title": f"Café {n} 🎬", "description": "two\r\nlines"} for n in range(20)]
    manifest = write_manifest(tmp_path / "videos.csv", rows)
    monkeypatch.setattr(text, "_PIECE_CHARACTERS", piece)
    found = [(one.video.title, one.video.description) for one in read_videos([manifest])]
    assert found == [(row["title"], "two lines") for row in rows]


@pytest.mark.parametrize("name", ["m.csv", "m.jsonl"])
@pytest.mark.parametrize(("limit", "most"), [("MAX_ROWS", 5), ("MAX_CELLS", 10)])
def test_the_limits_on_rows_and_cells_hold_exactly(tmp_path, monkeypatch, name, limit, most):
    monkeypatch.setattr(grids, limit, most)
    head, row = ("title,year\n", "a,1\n") if "csv" in name else ("", '{"title": "a", "year": 1}\n')
    (tmp_path / name).write_text(head + row * 5)
    assert len(read_videos([tmp_path / name])) == 5
    (tmp_path / name).write_text(head + row * 6)
    with pytest.raises(InputError, match="over the limit"):
        read_videos([tmp_path / name])


def test_a_table_far_past_the_limit_is_refused_before_a_row_is_built(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "Row", None)
    (tmp_path / "m.csv").write_text("title\n" + "a\n" * 600_000)
    with pytest.raises(InputError, match="500,000 rows"):
        read_videos([tmp_path / "m.csv"])
