import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.input_files import workbook, write

from vidgenre.errors import InputError
from vidgenre.inputs import builtin_lists, genre_key, read_genres
from vidgenre.records import Genre

NAMES = ["Comédie", "Food, drink & travel", "#1 hits", "Parents"]
LINES = "\n".join(NAMES)


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        f"# Our list\r\n\r\n{LINES}\r\n  comédie \r\n",
        f"Genre\n{LINES}",
        f"Kategorie\n{LINES}",
        f"CATÉGORIES\n{LINES}",
        f"Our list\n\nЖанр\n{LINES}",
        f"Our genres:\n{LINES}",
        "".join(f"- {name}\n" for name in NAMES),
        "".join(f"{number}. {name}\n" for number, name in enumerate(NAMES, 1)),
        "".join(f'"{name}"\n' for name in NAMES),
        str(NAMES).replace("'", '"'),
    ],
)
def test_a_name_a_line(tmp_path, text):
    assert read_genres(write(tmp_path / "g.txt", text)) == [Genre(name) for name in NAMES]


@pytest.mark.parametrize("suffix", [".csv", ".txt"])
@pytest.mark.parametrize(
    "text",
    [
        'News,"Reports, live or not"\nSport,Matches and races\nArt\n',
        "News,Reports, live or not\nSport,Matches and races\nArt,\n",
        "News;Reports, live or not\nSport;Matches and races\nArt;\n",
        "News\tReports, live or not\nSport\tMatches and races\nArt\n",
        "News, Reports, live or not\nSport, Matches and races\nArt\n",
        "- News: Reports, live or not\n- Sport: Matches and races\n- Art\n",
        "News - Reports, live or not\nSport - Matches and races\nArt\n",
        "Kategorie;Beschreibung\nNews;Reports, live or not\nSport;Matches and races\nArt;\n",
    ],
)
def test_names_and_descriptions_need_no_header(tmp_path, text, suffix):
    assert read_genres(write(tmp_path / f"g{suffix}", text)) == [
        Genre("News", "Reports, live or not"),
        Genre("Sport", "Matches and races"),
        Genre("Art"),
    ]


def test_names_with_a_colon_stay_whole(tmp_path):
    names = ["Film: Drama", "Film: Tales of the sea", "Radio: Plays for the young"]
    assert read_genres(write(tmp_path / "g.txt", "\n".join(names))) == list(map(Genre, names))


def test_the_user_names_a_heading(tmp_path):
    path = write(tmp_path / "g.txt", "Rubrik\nNews\nSport\n")
    assert read_genres(path, {"genre": "rubrik", "video": "x"}) == [Genre("News"), Genre("Sport")]


def test_names_with_commas_are_a_list_unless_a_file_is_so_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read_genres("news, hip hop,News,a/b,") == [Genre("news"), Genre("hip hop"), Genre("a/b")]
    assert read_genres("food, drink|news") == [Genre("food, drink"), Genre("news")]
    write(tmp_path / "a,b", "c\nd\n")
    assert read_genres("a,b") == [Genre("c"), Genre("d")]
    for wrong, message in {"old, new.csv": "no genre list", "news,": "fewer than two"}.items():
        with pytest.raises(InputError, match=message):
            read_genres(wrong)


def test_a_workbook_needs_no_header(tmp_path):
    path = workbook(tmp_path / "g.xlsx", List=[[name] for name in NAMES])
    assert [genre.name for genre in read_genres(path)] == NAMES


@pytest.mark.parametrize(
    "text",
    [
        "name,description,parent\nGolf,Holes,sports\nSports,,\n",
        "Our list;;\n\nParent;Genre;Description\nSports;Golf;Holes\n;Sports;\n",
    ],
)
def test_tables_with_parents(tmp_path, text):
    expected = [Genre("Golf", "Holes", "Sports"), Genre("Sports")]
    assert read_genres(write(tmp_path / "g.csv", text)) == expected


def test_a_parent_may_be_an_id(tmp_path):
    text = "System\t\t\nUnique ID\tParent\tName\tDesc\n07\t3.0\tGolf\tHoles\n3\t\tSports\t\n"
    assert read_genres(write(tmp_path / "g.csv", text)) == [
        Genre("Golf", "Holes", "Sports", id="07", scheme="g"),
        Genre("Sports", id="3", scheme="g"),
    ]


def test_a_name_under_two_parents_is_two_genres(tmp_path):
    text = "name,parent\nFilm,\nRadio,\nDrama,Film\nDrama,Radio\nSoap,Radio > Drama\n"
    assert read_genres(write(tmp_path / "g.csv", text))[2:] == [
        Genre("Film > Drama", parent="Film", other_names=("Drama",)),
        Genre("Radio > Drama", parent="Radio", other_names=("Drama",)),
        Genre("Soap", parent="Radio > Drama"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,parent\na,b\nb,a\n", "row 2.*cycle: a > b > a"),
        ("name,parent\na,\nb,c\n", "row 3, column 'parent': 'c' is not in the list"),
        ("name,parent\na,\nb,\nc,a\nc,b\nd,c\n", "row 6.*row 4 or of row 5"),
        ("name,description\na,x\nA,y\nb,\n", "row 3.*described otherwise on row 2"),
        ("name,description\na,x\n,y\n", "row 3, column 'name'"),
        ("name,descripton\na,x\nb,y\n", "misspelt 'description'"),
        ("1,one\n2,two\n", "row 1.*not clear. Add a header"),
        ("Sports,\nGolf,Sports\n", "row 2.*not clear. Add a header"),
        ("Food, drink\nNews, politics\n", "row 1.*may hold a description. Add a header"),
        ("Our list\n\na,one\nb,two\n", "row 1.*a genre, or the list's title"),
        ("a;one;x\nb;two;y\n", "not clear. Add a header"),
        ("Reports of the day,News\nMatches and races,Sport\n", "not clear. Add a header"),
        ("Rubrik,Beschreibung\na,one\nb,two\n", "--column name=HEADING"),
        ("News\nSport\nArt\nConcept\nMusic\nFilm\n", "row 4: 'Concept' could be the header"),
        ("ref,name,parent\n1,a,\n2,b,1\n", "'1' is not in the list.*--column id=HEADING"),
        ("id,name\n1,a\n1,b\n", "row 3.*also the id of row 2"),
        ("news\nNews\n", "fewer than two"),
        ("a|b\nc\n", "one genre a row"),
        ("name,parent\n0x,\n" + "".join(f"{n + 1}x,{n}x\n" for n in range(40)), "32 levels"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_list_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_genres(write(tmp_path / "g.csv", text))


def test_built_in_lists_load_even_beside_a_folder_of_that_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "youtube").mkdir()
    assert {"blip", "general", "youtube"} <= set(builtin_lists())
    for name in builtin_lists():
        assert all(genre.description for genre in read_genres(name))
    with pytest.raises(InputError, match="general"):
        read_genres("generic")


@given(st.text("abÉß &/", max_size=10))
def test_case_and_spacing_never_make_another_genre(name):
    assert genre_key(name) == genre_key(f" {name.upper().replace(' ', chr(0xA0) * 2)}\t")
    assert genre_key(name) != genre_key(name + "s")
