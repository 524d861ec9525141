import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rdflib import Graph
from support.input_files import workbook, write

import vidgenre
from vidgenre.errors import InputError
from vidgenre.inputs import genre_key, read_genres
from vidgenre.inputs.vocabularies.terms import Term, Text
from vidgenre.inputs.vocabularies.tree import genres_of
from vidgenre.library.settings import Settings
from vidgenre.records import Genre

SKOS = "http://www.w3.org/2004/02/skos/core#"
TURTLE = f"""# A thesaurus.
@prefix s: <{SKOS}> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix : <urn:t:> .
:all a s:ConceptScheme; s:prefLabel "Thesaurus"@en .
:form a s:Concept; s:prefLabel "Form"@en-GB, "Gattung"@de; s:narrower :news, :old .
:news a s:Concept; s:prefLabel "News"@en-GB, "Nachrichten"@de; s:altLabel "Bulletin"@en-GB;
    s:notation "01"; s:definition "Reports of the day"@en-GB, "Berichte"@de;
    s:scopeNote "Do not use for talks."@en-GB .
:old a s:Concept; s:prefLabel "Old"@en-GB; owl:deprecated true .
:talk a s:Concept; xl:prefLabel [ a xl:Label; xl:literalForm "Talk|show"@en-GB ]; s:broader :old .
:late a s:Concept; s:prefLabel "Late talk"@en-GB; s:broader :talk, :subject; owl:deprecated false .
:subject a s:Concept; s:prefLabel "Subject"@en-GB; s:narrower :war .
:war a s:Concept; s:prefLabel "War (retired)"@en-GB .
:nameless a s:Concept; s:broader :subject .
:art a s:Concept; s:prefLabel "Art"@en-GB; s:broader :nameless .
"""


def rdf(body, doctype=""):
    namespaces = f'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:s="{SKOS}"'
    second = '<s:Concept rdf:about="#b"><s:prefLabel>B</s:prefLabel></s:Concept>'
    return f'<?xml version="1.0"?>{doctype}<rdf:RDF {namespaces}>{body}{second}</rdf:RDF>'


def concept(label):
    return f'<s:Concept rdf:about="#a"><s:prefLabel>{label}</s:prefLabel></s:Concept>'


def parents(genres):
    return {genre.name: genre.parent for genre in genres}


@pytest.fixture
def thesaurus(tmp_path):
    return write(tmp_path / "t.ttl", TURTLE)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("syntax", ["turtle", "nt", "xml", "pretty-xml", "json-ld"])
def test_skos_in_any_syntax_under_any_suffix(tmp_path, syntax, encoding):
    text = Graph().parse(data=TURTLE).serialize(format=syntax)
    (path := tmp_path / "terms.txt").write_text(text, encoding)
    genres = {genre.name: genre for genre in read_genres(path)}
    assert parents(genres.values()) == {
        "Form": "",
        "News": "Form",
        "Talk/show": "Form",
        "Subject": "",
        "Late talk": "Subject",
        "Art": "Subject",
    }
    assert genres["News"] == Genre(
        "News",
        "Reports of the day. Do not use for talks.",
        "Form",
        id="urn:t:news",
        other_names=("Nachrichten", "Bulletin", "01"),
        scheme="urn:t:all",
    )


def test_a_language_is_chosen_and_others_fill_its_gaps(thesaurus, caplog):
    assert read_genres(thesaurus, language="en") == read_genres(thesaurus)
    form, news, talk, *_ = read_genres(thesaurus, language="de_AT")
    assert (form.name, news.name, talk.name) == ("Gattung", "Nachrichten", "Talk/show")
    assert news.description.startswith("Berichte.") and "News" in news.other_names
    assert "4 of 6 terms have no name" in caplog.text
    with pytest.raises(InputError, match=r"t\.ttl has no names in .*'fr'.*one of: de, en-gb"):
        read_genres(thesaurus, language="fr")


@pytest.mark.parametrize("branch", ["form", "Gattung", "urn:t:form"])
def test_a_branch_is_cut_from_below_its_root(thesaurus, branch):
    assert parents(read_genres(thesaurus, branch=branch))["Late talk"] == "Talk/show"
    news, talk = read_genres(thesaurus, branch=branch, depth=1)
    assert (news.parent, news.narrower, talk.narrower) == ("", (), ("urn:t:late", "Late talk"))


def test_a_wrong_cut_is_refused(thesaurus):
    for branch, message in {"Sport": "no term 'Sport'", "News": "fewer than two.*below"}.items():
        with pytest.raises(InputError, match=message):
            read_genres(thesaurus, branch=branch)
    for keywords in ({"depth": 1}, {"genres": ["a", "b"], "branch": "a"}):
        with pytest.raises(InputError, match="applies to a vocabulary's file"):
            vidgenre.list_genres(**keywords)
    with pytest.raises(InputError, match="--depth must be"):
        vidgenre.Spec(genres=thesaurus, depth=-1)


def test_a_library_remembers_the_cut_until_it_is_taken_back(thesaurus, tmp_path):
    whole = Settings().under({"genres": thesaurus, "depth": None}, tmp_path)
    assert whole.chosen == {"genres": str(thesaurus)}
    cut = whole.under({"depth": 1, "language": "de"}, tmp_path).under({}, tmp_path)
    assert [genre.name for genre in cut.spec().listed_genres()] == ["Gattung", "Subject"]
    assert cut.basis != whole.basis == cut.under({"depth": 0, "language": ""}, tmp_path).basis
    assert cut.under({"model": tmp_path}, tmp_path).chosen == {"model": str(tmp_path)}


def test_a_classification_scheme(tmp_path):
    text = """<ClassificationScheme uri="urn:cs" xmlns="urn:tva:mpeg7:2008">
      <Term termID="1"><Name xml:lang="fr">Film</Name><Name xml:lang="en">Caf&#233; &amp; bar</Name>
        <Definition xml:lang="en">Two
          lines</Definition><ValidityFlag>1</ValidityFlag><DeprecatedVersionDate/>
        <Term termID="1.1"><Name>Old</Name><ValidityFlag>0</ValidityFlag>
          <Term termID="1.1.1"><Name xml:lang="en">Drama</Name></Term></Term>
        <Term termID="1.10"><Name xml:lang="en">Drama</Name></Term></Term>
      <Term termID="2"><Name>Gone</Name><DeprecatedVersionDate>2009</DeprecatedVersionDate></Term>
      <Term termID="3"><Name>void</Name></Term></ClassificationScheme>"""
    assert read_genres(write(tmp_path / "cs.xml", text)) == [
        Genre("Café & bar", "Two lines", "", "1", ("Film",), "urn:cs"),
        Genre("Drama (1.1.1)", "", "Café & bar", "1.1.1", ("Drama",), "urn:cs"),
        Genre("Drama (1.10)", "", "Café & bar", "1.10", ("Drama",), "urn:cs"),
    ]


@pytest.mark.parametrize(
    "header",
    [
        "URI,notation,skos:prefLabel@en,skos:prefLabel@de,skos:altLabel@en,skos:definition@en,"
        "skos:scopeNote@en,skos:broader,owl:deprecated",
        "id,Code,Preferred label (en),prefLabel_de,Synonyms,Definition,Scope note,BT,Retired",
    ],
)
def test_a_table_with_the_headings_of_skos(tmp_path, header):
    rows = """
        urn:1,F,Form,Gattung,,,,,no
        urn:2,F1,Old,Alt,,,,F,TRUE
        urn:3,F2,News|live,Nachrichten,Bulletin|Report,The day's events,Not talks.,urn:2,"""
    path = write(tmp_path / "forms.csv", header + rows)
    others = ("News|live", "Nachrichten", "F2", "Bulletin", "Report")
    assert read_genres(path) == [
        Genre("Form", "", "", "urn:1", ("Gattung", "F"), "forms"),
        Genre("News/live", "The day's events. Not talks.", "Form", "urn:3", others, "forms"),
    ]
    assert parents(read_genres(path, language="de")) == {"Gattung": "", "Nachrichten": "Gattung"}


def test_ids_stay_as_written_and_keep_namesakes_apart(tmp_path):
    rows = [["notation", "prefLabel", "narrower"], ["01", "Drama", "12"], [1, "Drama"], [12.0, "X"]]
    genres = read_genres(workbook(tmp_path / "g.xlsx", List=rows))
    assert [genre.id for genre in genres] == ["01", "1", "12"]
    assert parents(genres) == {"Drama (01)": "", "Drama (1)": "", "X": "Drama (01)"}


def test_lines_of_a_code_and_a_name(tmp_path):
    text = "ours\ttheirs\n# A note\n000   Parade|36\n001 Car|2\n30    3 people|7\n1692  Golf\n"
    found = [(genre.id, genre.name) for genre in read_genres(write(tmp_path / "g.txt", text))]
    assert found == [("000", "Parade"), ("001", "Car"), ("30", "3 people"), ("1692", "Golf")]
    names = ["24 Hours", "60 Minutes", "1980 hits"]
    assert read_genres(write(tmp_path / "g.txt", "\n".join(names))) == list(map(Genre, names))


@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0"?>\n<genres>\n<a/>\n</genres>',
        "<!DOCTYPE html>\n<html>\nnews\n</html>",
        "<!-- ours -->\n<list>\n<a/>\n</list>",
        rdf(concept("A"))[:-20],
        "@prefix x: <urn:x> .\nnews\nsport\n",
        "@prefix x: <urn:x> .\nx:a x:label 'A' .\nx:b x:label 'B' .\n",
        "@prefix x: <urn:x> .\nx:a x:b " + "[ x:b " * 5000,
        '{"@context": {"n": "urn:n"},\n"n": "news"\n}',
        '{\n"a": {"b": 1},\n"c": 2\n}',
        '{\n"name": "a package",\n"version": 2\n}',
        "[\n1,\n2\n]",
        '[\n["a"],\n["b"]\n]',
    ],
    ids=lambda text: text[:30],
)
def test_other_xml_rdf_and_json_are_refused_by_name(tmp_path, text):
    with pytest.raises(InputError, match=r"terms\.txt.* (XML|RDF|RDF/XML|JSON|Turtle)\b"):
        read_genres(write(tmp_path / "terms.txt", text))


def test_entities_abbreviate_but_cannot_explode(tmp_path):
    doctype = '<!DOCTYPE r [<!ENTITY a "Dra"><!ENTITY b "&a;ma">]>'
    found = read_genres(write(tmp_path / "g.rdf", rdf(concept("&b;"), doctype)))
    assert [(genre.id, genre.name) for genre in found] == [("#a", "Drama"), ("#b", "B")]
    chain = [f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9)]
    for declared in (['<!ENTITY e0 "ha">', *chain], [*chain[::-1], '<!ENTITY e0 "ha">']):
        bomb = rdf(concept("&e9;"), f"<!DOCTYPE r [{''.join(declared)}]>")
        with pytest.raises(InputError, match="declares the XML entity"):
            read_genres(write(tmp_path / "g.rdf", bomb))


def test_nothing_is_fetched(tmp_path):
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"@context": {}}')

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/x"
    contexts = [url, [{}, [url]], {"@import": url}, {"n": {"@id": "urn:n", "@context": url}}]
    refused = [
        *(json.dumps({"@context": context, "n": {"@id": "urn:a"}}) for context in contexts),
        json.dumps([{"@id": "urn:a", "urn:n": {"@context": url}}]),
        rdf(concept("&e;"), f'<!DOCTYPE r [<!ENTITY e SYSTEM "{url}">]>'),
        rdf(concept("A"), f'<!DOCTYPE r [<!ENTITY % e SYSTEM "{url}"> %e;]>'),
    ]
    read = [
        rdf(concept("A"), f'<!DOCTYPE r SYSTEM "{url}">'),
        f"{TURTLE}:all owl:imports <{url}> . :art s:broader <{url}> .",
        f'<!DOCTYPE r SYSTEM "{url}"><ClassificationScheme><Import href="{url}"/>'
        '<Term termID="1"><Name>A</Name></Term><Term termID="2"><Name>B</Name></Term>'
        "</ClassificationScheme>",
    ]
    try:
        for text in refused:
            with pytest.raises(InputError, match=r"never fetched|declares the XML entity"):
                read_genres(write(tmp_path / "g.txt", text))
        for text in read:
            assert len(read_genres(write(tmp_path / "g.txt", text))) >= 2
        assert not asked
        Graph().parse(data=refused[0], format="json-ld")
        assert asked  # Left to itself, rdflib does fetch.
    finally:
        server.shutdown()
        server.server_close()


NAMES = st.sampled_from(["a", "A", "b", "a > b", "a (0)"])


@given(
    st.lists(st.tuples(NAMES, st.booleans(), st.sets(st.integers(0, 7), max_size=2)), max_size=8),
    st.integers(0, 3),
)
def test_any_graph_becomes_a_tree_that_loses_no_term(tmp_path_factory, drawn, depth):
    terms = [Term(str(n), names=[Text(one[0])], retired=one[1]) for n, one in enumerate(drawn)]
    for term, (_, _, above) in zip(terms, drawn, strict=True):
        term.parents = [terms[n] for n in above if n < len(terms)]
    genres = genres_of(terms, tmp_path_factory.getbasetemp(), depth, None, None)
    ids = [one for genre in genres for one in (genre.id, *genre.narrower) if one.isdigit()]
    assert sorted(ids) == [term.id for term in terms if not term.retired]
    assert len({genre_key(genre.name) for genre in genres}) == len(genres)
    above = parents(genres)
    for name in above:
        for _ in range(depth or len(genres)):
            name = name and above[name]
        assert not name
