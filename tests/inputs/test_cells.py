"""What the cells of a manifest mean: its own headings, several genres, and parts of a file."""

import os
from datetime import time, timedelta

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.input_files import touch, workbook, write

from vidgenre.errors import InputError
from vidgenre.inputs import read_columns, read_examples


@pytest.fixture
def read(tmp_path):
    touch(tmp_path, "a.mp4", "b.mp4")
    return lambda text, /, **columns: read_examples(write(tmp_path / "m.csv", text), columns)


def parts(examples):
    return [(example.video.start_s, example.video.end_s) for example in examples]


def test_the_user_maps_any_heading(read, caplog):
    [one] = read(
        "Band,Rubrik,genre,text\na.mp4,x,y,z\n", video="band", genre="Rubrik", description=""
    )
    assert (one.video.id, one.genres, one.video.description) == ("a.mp4", ("x",), "")
    assert one.extra == {"genre": "y", "text": "z"}
    assert not caplog.messages
    with pytest.raises(InputError, match=r"no column 'Rubrick'.*'Rubrik'"):
        read("video,Rubrik\na.mp4,x\n", genre="Rubrick")
    with pytest.raises(InputError, match="--column genre=HEADING"):
        read("video,Rubrik\na.mp4,x\n")


def test_a_word_like_a_heading_can_be_declared_none(read):
    assert read("video,genre,tithe\na.mp4,x,y\n", title="")[0].extra == {"tithe": "y"}


def test_english_headings_outrank_translations(read):
    assert read("file,Datei,category,Kategorie\na.mp4,b.mp4,x,y\n")[0].genres == ("x",)


def test_the_option_is_checked():
    expected = {"genre": "Art=Typ", "parent": ""}
    assert read_columns(["Genre = Art=Typ", "parent="]) == read_columns(expected) == expected
    for wrong in ("Rubrik", "Rubrik=genre"):
        with pytest.raises(InputError, match=r"not COLUMN=HEADING.*id, video, genre"):
            read_columns([wrong])


@pytest.mark.parametrize(
    "text",
    [
        "video,genre,Shelf mark,year\na.mp4,x,'=B 12,\na.mp4,y,other,1987\n",
        '{"video": "a.mp4", "genre": "x", "Shelf mark": "=B 12", "year": 1987, "note": null}',
    ],
)
def test_other_columns_are_kept(read, text):
    assert read(text)[0].extra == {"Shelf mark": "=B 12", "year": "1987"}


def genres_of(read, *cells):
    rows = "".join(f't{number},"{cell}"\n' for number, cell in enumerate(cells))
    return [example.genres for example in read("title,genre\n" + rows)]


@pytest.mark.parametrize("mark", ["; ", ";", ", ", "/", " / ", " + ", " & ", "\n", " and ", "、"])
def test_a_cell_is_split_where_its_parts_are_genres_of_their_own(read, mark):
    found = genres_of(read, f"news{mark}Food, drink", "News", "News", "Food, drink")
    assert found[0] == ("News", "Food, drink")


def test_items_of_several_lists_are_genres(read):
    found = genres_of(read, "Drama, Crime", "Crime, Kids", "Kids, Drama", "Drama; Noir")
    assert found == [("Drama", "Crime"), ("Crime", "Kids"), ("Kids", "Drama"), ("Drama", "Noir")]


def test_a_name_with_marks_stays_whole_and_a_doubt_is_named(read, caplog):
    cells = ["Music", "Music/Rock", "Music & dance", "Cats, dogs"]
    assert genres_of(read, *cells) == [(cell,) for cell in cells]
    assert not caplog.messages
    assert genres_of(read, "Food", "Food, drink", "A; B")[1:] == [("Food, drink",), ("A; B",)]
    assert "row 3, column 'genre': 'Food, drink' is read as one genre" in caplog.text
    assert "row 4, column 'genre': 'A; B' is read as one genre" in caplog.text


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        ("0", "83.5", (0, 83.5)),
        ("", "83,5", (None, 83.5)),
        ("1:23.5", "", (83.5, None)),
        ("01:02:03", "1:02:03,250", (3723, 3723.25)),
        ("75:00", "1,234,567.5", (4500, 1234567.5)),
        ("0,000", "104,340", (0, 104.34)),
        ("1.234", "90 s", (1.234, 90)),
    ],
)
def test_times_as_people_type_them(read, start, end, expected):
    assert parts(read(f"video;Start (s);END_S;genre\na.mp4;{start};{end};x\n")) == [expected]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("5;5", "'end_s': the part does not end after"),
        ("-1;5", "'start_s': '-1' is not a time"),
        ("0;00:01:02:12", "not a time"),
        ("0;1:75", "not a time"),
        ("0;inf", "not a time"),
        ("0;1,234", "Write 1234 or 1,2340"),
        ("0,5;1.234", "thousands or a decimal"),
    ],
)
def test_a_wrong_or_ambiguous_time_is_refused(read, cells, message):
    with pytest.raises(InputError, match=f"row 2.*{message}"):
        read(f"video;start_s;end_s;genre\na.mp4;{cells};x\n")


def test_a_spreadsheets_time_cells_are_read_as_shown(tmp_path):
    rows = [["title", "start_s", "end_s", "genre"], ["a", time(1, 2, 3), timedelta(hours=25), "x"]]
    path = workbook(tmp_path / "m.xlsx", Parts=[*rows, ["b", time(2, 30), 200.5, "x"]])
    book = openpyxl.load_workbook(path)
    book.active["B3"].number_format = "h:mm"
    book.save(path)
    assert parts(read_examples(path)) == [(3723, 90000), (150, 200.5)]


def test_parts_of_one_file_are_distinct_videos(read):
    rows = ",a.mp4,0,5,x\n,a.mp4,5,,y\n,a.mp4,0:05,,z\n,a.mp4,,,x\n"
    rows += "b,b.mp4,0,5,x\nb,b.mp4,5,9,x\nend,b.mp4,9,,x\n"
    examples = read("id,video,start_s,end_s,genre\n" + rows)
    ids = ["a.mp4#t=0,5", "a.mp4#t=5", "a.mp4", "b#t=0,5", "b#t=5,9", "end"]
    assert [example.video.id for example in examples] == ids
    assert examples[1].genres == ("y", "z")


def test_a_broadcasts_start_is_not_taken_for_a_part(read, caplog):
    assert parts(read("video,start,genre\na.mp4,20:15,x\n")) == [(None, None)]
    assert "name it 'start_s'" in caplog.text


@given(st.integers(1, 10**8))
def test_a_clock_and_seconds_agree(read, milliseconds):
    minutes, rest = divmod(milliseconds, 60_000)
    clock = f"{minutes // 60}:{minutes % 60:02}:{rest / 1000:06.3f}"
    assert parts(read(f"title,end_s,genre\na,{clock},x\n")) == [(None, milliseconds / 1000)]


def test_a_name_that_is_not_utf8_survives_a_table(read, tmp_path):
    name = os.fsdecode(b"caf\xe9.mp4")
    touch(tmp_path, name)
    [one] = read(f"video,genre\n{name},é\n".encode("utf-8", "backslashreplace").decode())
    assert (one.video.id, one.video.path) == (name, tmp_path / name)
