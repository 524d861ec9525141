import csv
import io
import json
import unicodedata
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.input_files import touch, workbook, write

from vidgenre.errors import InputError
from vidgenre.inputs import read_examples, read_videos

CLEAN = 'video,title,genre,fold\na.mp4,"Crème, brûlée",food,1\nv/é.mp4,Goals,sports|news,2\n'
EXPECTED = [("a.mp4", "Crème, brûlée", ("food",), "1"), ("é.mp4", "Goals", ("sports", "news"), "2")]
BODY = CLEAN.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    touch(tmp_path, "a.mp4", "b.mp4", "v/é.mp4")
    return lambda text, encoding="utf-8": read_examples(write(tmp_path / "m.csv", text, encoding))


def summary(examples):
    return [(e.video.path.name, e.video.title, e.genres, e.fold) for e in examples]


def separated(separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows(csv.reader(io.StringIO(CLEAN)))
    return out.getvalue()


ROWS = [
    {"video": "a.mp4", "title": "Crème, brûlée", "genre": "food", "fold": 1.0},
    {"File": "v/é.mp4", "title": "Goals", "genre": ["sports", "news"], "fold": 2, "x": {"y": 1}},
]
SAVED = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "pipes": separated("|"),
    "sep line": "sep=;\n" + separated(";"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "title rows": "Videos\nExported on Monday, by us\n,,,\n" + CLEAN,
    "empty rows": CLEAN.replace("\n", "\n,,,\n\n"),
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "synonyms": " File Name ,TITLE,Category (required),Fold\n" + BODY,
    "german": "Datei,Titel,Kategorie,fold\n" + BODY,
    "french": "Nom du fichier,TITRE,Catégorie,fold\n" + BODY,
    "russian": "Файл,Название,Жанр,fold\n" + BODY,
    "padded": CLEAN.replace(',"', ', "').replace('",', '" , ').replace("|", " | "),
    "floats": CLEAN.replace(",1\n", ",1.0\n").replace(",2\n", ",2.0\n"),
    "windows path": CLEAN.replace("v/", ".\\V\\"),
    "drive path": CLEAN.replace("v/", "D:\\archive\\v\\"),
    "decomposed": unicodedata.normalize("NFD", CLEAN),
    "header again": CLEAN.replace("v/", "video,title,genre,fold\nv/"),
    "comments": "# one, two\n" + CLEAN + "# the end\n",
    "a row a genre": CLEAN.replace("sports|news,2", "sports,2\nv/é.mp4,,news,"),
    "numbered": CLEAN.replace("genre", "genre 1,genre 2").replace("d,1", "d,,1").replace("|", ","),
    "python list": CLEAN.replace("sports|news", "\"['sports', 'news']\""),
    "line break": CLEAN.replace("Crème, ", "Crème,\r\n"),
    "exponents": CLEAN.replace(",1\n", ",1.000000e+00\n"),
    "stray NUL": CLEAN.replace("Goals", "Goals\0"),
    "total": CLEAN + "Total,,,3\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "json lines": "\n\n".join(map(json.dumps, ROWS)),
    "json array": json.dumps(ROWS, indent=2),
    "json wrapped": json.dumps({"videos": ROWS}),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_examples(read, way):
    assert summary(read(SAVED[way])) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encodings(read, encoding):
    assert summary(read(CLEAN, encoding)) == EXPECTED


@pytest.mark.parametrize(
    "title",
    ["▬▬►★彡 índice ◄▬▬ ₿💰💵│║", "£5 €6", "a +AGE- b", "<meta charset=iso-8859-1> é", "日本語"],
)
def test_utf8_is_never_taken_for_another_encoding(read, title):
    assert read(f"title,genre\n{title},x\n")[0].video.title == title


def test_an_accent_in_the_last_row_of_a_long_file(read):
    examples = read("title,genre\n" + f"{'word ' * 60},news\n" * 1000 + "x,Comédie\n", "cp1252")
    assert examples[-1].genres == ("Comédie",)


def test_terminal_escapes_do_not_survive(read):
    assert read("title,genre\nred\x1b[31m,x\n")[0].video.title == "red"


def test_workbook_with_a_title_numbers_and_another_sheet(read, tmp_path):
    rows = [["Our videos"], [], [None, "Video", "Title", "Genre", "Fold"]]
    rows += [[None, "a.mp4", "Crème, brûlée", "food", 1.0], []]
    rows += [[None, "v/é.mp4", "Goals", "sports|news", 2, "a note"]]
    path = workbook(tmp_path / "m.xlsx", Notes=[["Read me"]], Labels=rows)
    assert summary(read_examples(path)) == EXPECTED


def test_a_merged_cell_labels_all_its_rows(tmp_path):
    rows = [["title", "genre"], ["a", "news"], ["b"], ["c", "food"]]
    examples = read_examples(workbook(tmp_path / "m.xlsx", merged=["B2:B3"], Labels=rows))
    assert [example.genres for example in examples] == [("news",), ("news",), ("food",)]


def test_two_likely_sheets_are_ambiguous(tmp_path):
    rows = [["title", "genre"], ["a", "news"]]
    with pytest.raises(InputError, match="'Train', 'Test'"):
        read_examples(workbook(tmp_path / "m.xlsx", Train=rows, Test=rows))


def test_workbooks_that_are_damaged_or_unpack_too_far(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "m.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (2 << 20))
    with pytest.raises(InputError, match="not a readable"):
        read_examples(tmp_path / "m.xlsx")
    monkeypatch.setattr("vidgenre.inputs.grids.MAX_TABLE_MB", 1)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_examples(tmp_path / "m.xlsx")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("video,genre\na.mp4,x\n\ngone.mp4,y\n", r"m.csv, row 4, column 'video'.*gone.mp4"),
        ('video,title,genre\na.mp4,"a\nb",x\ngone.mp4,,y\n', r"row 3 \(line 4\), column 'video'"),
        ("video,transcript,genre\na.mp4,a.srt,x\n", "row 2, column 'transcript'"),
        ("video,genre\nrtsp://camera/a.mp4,x\n", "Only http://, https:// and s3://"),
        ("id,video,genre\n7,a.mp4,x\n7,b.mp4,x\n", "row 3, column 'video'.*'7'.*row 2"),
        ("id,title,genre\n2,a,x\n,b,x\n", "row 3, column 'id'"),
        ("video,genre,fold\na.mp4,x,1\na.mp4,y,2\n", "row 3, column 'fold'"),
        ("video,genre,fold\na.mp4,x,1\nb.mp4,y,\n", "row 3, column 'fold'.*all or none"),
        ("video,kind\na.mp4,x\n", "no column 'genre'.*'kind'"),
        ("video,genre\na.mp4,\n", "gives no video a genre"),
        ("video,genre\na.mp4,x\n,y\n", "row 3.*no file and no text"),
        ("video,category,label\na.mp4,x,y\n", "'category' and 'label'"),
        ("video,genre,Genre\na.mp4,x,y\n", "'genre' and 'Genre'"),
        ("video,genre,tilte\na.mp4,x,y\n", "'tilte'.*misspelt 'title'"),
        ("video,genre,uploder\na.mp4,x,y\n", "misspelt 'uploader'"),
        ("video,genre\na.mp4,food, drink\n", "row 2 has 3 cells"),
        ('video,title,genre\na.mp4,"open,x\nb.mp4,b,y\n', "row 2: a quotation mark"),
        ("a.mp4,x\nb.mp4,y\n", "no column named 'video'"),
        ("video,genre\n", "no rows"),
        ("", "no rows"),
        ('{"title": "a", "genre": "x"}\n{"title": b}\n', "line 2"),
        ('{"title": "a", "genre": {"x": 1}}', "line 1, column 'genre'.*nested"),
        ('[{"title": "a", "genre": "x"}, 3]', "item 2"),
        (r'{"video": "a\u0000/\ud800/b", "genre": "x"}', "line 1, column 'video'"),
        ('{"title": ' + "[" * 100_000, "nested past"),
        ("title,genre\n" + "x" * 200_000 + ",y\n", "row 2: a cell is over the limit"),
    ],
    ids=lambda value: value[:40],
)
def test_a_wrong_manifest_is_refused_with_its_place(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_unknown_columns_are_ignored_and_doubtful_ones_are_named(read, caplog):
    [example] = read("video,genre,label,folder,uploaded,main title\na.mp4,x,3,v,2020,T\n")
    assert (example.genres, example.fold, example.video.title) == (("x",), "", "")
    assert len(caplog.messages) == 2
    assert "'main title'" in caplog.text and "'label'" in caplog.text


def test_genres_are_spelled_the_usual_way_and_split_only_at_bars(read):
    examples = read('title,genre\na,hip  hop\nb,Hip Hop\nc,Hip Hop|HIPHOP\nd,"a, b/c & d"\ne,NA\n')
    assert [e.genres for e in examples] == [("Hip Hop",)] * 3 + [("a, b/c & d",), ()]


def test_an_uploader_is_one_however_it_is_typed(read):
    examples = read("title,uploader,genre\na,Sam Li,x\nb,sam  li,x\n")
    assert [example.video.uploader for example in examples] == ["Sam Li"] * 2


def test_ids_tags_and_guarded_cells(read):
    examples = read("id,video,title,tags,genre\n'-x1,,'=1+1,\"a, b\",g\n,./a.mp4,'90s,,g\n,,t,,g\n")
    assert [e.video.id for e in examples] == ["-x1", "./a.mp4", "3"]
    assert [e.video.title for e in examples] == ["=1+1", "'90s", "t"]
    assert examples[0].video.tags == ("a", "b")


def test_ids_that_are_not_all_whole_numbers_stay_as_typed(read):
    assert [e.video.id for e in read("id,title,genre\n1.0,a,x\n1.1,b,x\n")] == ["1.0", "1.1"]
    assert [e.video.id for e in read("id,title,genre\n1.0,a,x\n007,b,x\n")] == ["1", "007"]


def test_a_quote_is_text_in_a_file_without_quoting(read):
    examples = read('title\tgenre\n"Up" review\tfilm\n"open\tnews\n')
    assert [e.video.title for e in examples] == ['"Up" review', '"open']


def test_one_column_keeps_its_commas(tmp_path):
    [example] = read_videos([write(tmp_path / "m.csv", "title\nRock, paper; scissors\n")])
    assert example.video.title == "Rock, paper; scissors"


def test_two_windows_files_never_become_one(read):
    with pytest.raises(InputError, match="row 3"):
        read("video,genre\nD:\\news\\a.mp4,x\nD:\\sport\\a.mp4,y\n")


def test_tagging_keeps_a_missing_file_unless_all_are(read, tmp_path):
    examples = read_videos([write(tmp_path / "m.csv", "video,genre\ngone.mp4,x\na.mp4,\n")])
    assert [e.video.path for e in examples] == [tmp_path / "gone.mp4", tmp_path / "a.mp4"]
    assert examples[0].genres == ("x",)
    with pytest.raises(InputError, match="relative to the manifest"):
        read_videos([write(tmp_path / "m.csv", "video\ngone.mp4\n")])


def test_labels_can_be_optional(tmp_path):
    [example] = read_examples(write(tmp_path / "m.csv", "title\na\n"), labelled=False)
    assert example.genres == ()


def test_given_sidecars_win_over_those_beside_the_video(read, tmp_path):
    touch(tmp_path, "a.srt", "a.nfo", "b.srt", "other.txt")
    a, b = (e.video for e in read("video,transcript,genre\na.mp4,other.txt,x\nb.mp4,,x\n"))
    assert (a.transcript.name, a.metadata[0].name) == ("other.txt", "a.nfo")
    assert b.transcript.name == "b.srt"


@given(
    titles=st.lists(st.text("ab ,;\t|\"'\né=", max_size=12), min_size=1, max_size=5),
    separator=st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_is_read_back(read, titles, separator):
    out = io.StringIO()
    rows = [["title", "genre"], *([f"x{title}", "g"] for title in titles)]
    csv.writer(out, delimiter=separator).writerows(rows)
    expected = [" ".join(f"x{title}".split()) for title in titles]
    assert [example.video.title for example in read(out.getvalue())] == expected


@given(st.lists(st.sampled_from([*',;\t\n"{}[]\\/\0 ', "video", "genre", "id", "a.mp4", "1.0"])))
def test_any_text_is_read_or_refused_clearly(read, pieces):
    try:
        assert all(example.video.id for example in read("video,genre\n" + "".join(pieces)))
    except InputError as error:
        assert "m.csv" in str(error)
