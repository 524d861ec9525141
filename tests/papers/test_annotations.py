import pytest
from support.input_files import touch, write

from vidgenre.errors import InputError
from vidgenre.inputs import read_qrels, read_run
from vidgenre.papers.detectors.annotations import read_annotations

RELATIONS = "# rules\nDog implies animal\nanimal IMPLIES life\nlife\texcludes\tvoid\n"


@pytest.fixture
def read(tmp_path):
    def annotations(manifest, relations=None):
        rules = relations and write(tmp_path / "r.txt", relations)
        return read_annotations(write(tmp_path / "m.csv", manifest), rules)

    return annotations


def test_unlisted_concepts_are_absent(read):
    found = read("title,concept,unjudged\na,dog|sky,\nb,Dog,sky\nc,,\n")
    assert found.concepts == ("dog", "sky")
    assert found.matrix.dtype == "int8"
    assert found.matrix.tolist() == [[1, 1], [1, 0], [-1, -1]]


def test_with_an_absent_column_they_are_not_judged(read):
    assert read("title,genre,absent\na,dog,sky\nb,sky,\n").matrix.tolist() == [[1, -1], [0, 1]]


def test_relations_spread_both_ways(read):
    found = read("title,genre,absent\na,dog,\nb,void,\nc,,animal\n", RELATIONS)
    assert found.concepts == ("animal", "dog", "life", "void")
    assert found.matrix.tolist() == [[1, 1, 1, -1], [-1, -1, -1, 1], [-1, -1, 0, 0]]


def test_a_folder_names_its_concepts(tmp_path):
    touch(tmp_path, "dog/1.jpg", "void/1.jpg")
    found = read_annotations(tmp_path, write(tmp_path / "r.txt", RELATIONS))
    assert found.matrix.tolist() == [[1, 1, 1, -1], [-1, -1, -1, 1]]


@pytest.mark.parametrize(
    ("manifest", "relations", "message"),
    [
        ("title,genre\na,dog\nb,dog|void\n", RELATIONS, "row 3: 'dog' is both"),
        ("title,genre,absent\na,dog,life\n", RELATIONS, "row 2"),
        ("title,genre,absent\na,dog,Dog\n", None, "row 2"),
        ("title,genre\na,dog\n", RELATIONS + "dog excludes life", "r.txt, line 5"),
        ("title,genre\na,dog\n", "dog is animal", "line 1.*not a relation"),
        ("title,absent\na,dog\n", None, "no concept as present"),
    ],
)
def test_contradictions_name_their_row(read, manifest, relations, message):
    with pytest.raises(InputError, match=message):
        read(manifest, relations)


def test_trec_files(tmp_path):
    qrels = write(tmp_path / "q", "news 0 a 1\r\n\r\nnews\t0\tb  0\r\nfood 0 a 2", "utf-8-sig")
    assert read_qrels(qrels) == {"news": {"a": 1, "b": 0}, "food": {"a": 2}}
    assert read_run(write(tmp_path / "r", "news Q0 a 1 -1e-3 run\n")) == {"news": {"a": -0.001}}


@pytest.mark.parametrize("line", ["food and drink 0 a 1", "news 0 b yes", "news 0 a 0"])
def test_a_wrong_line_of_qrels_is_named(tmp_path, line):
    with pytest.raises(InputError, match="line 2"):
        read_qrels(write(tmp_path / "q", f"news 0 a 1\n{line}\n"))
