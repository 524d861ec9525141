"""PBCore records as an INPUT and as a target. PBCORE_SCHEMA names the schema to validate by."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from support.collections import pictures, run
from support.media import write_video

import vidgenre
from vidgenre.errors import InputError
from vidgenre.export import export
from vidgenre.inputs import read_examples, read_videos
from vidgenre.inputs.catalogues import read_catalogue
from vidgenre.inputs.metadata import read_sidecar_genres
from vidgenre.media import Decoder
from vidgenre.records import Genre

NAMESPACE = "http://www.pbcore.org/PBCore/PBCoreNamespace.html"
SUBJECTS = [
    Genre(name, id=f"http://example.org/subject/{n}", scheme="http://example.org/subject/")
    for n, name in enumerate(["red", "green", "blue"])
]
FORMS = [
    Genre(name, id=f"2.{n}", scheme="urn:example:FormCS")
    for n, name in enumerate(["Q&A", "Drama", "Lecture"])
]


def record(id, *genres, file=""):
    copy = f"""
    <pbcoreInstantiation><instantiationIdentifier source="x">{file}</instantiationIdentifier>
      <instantiationLocation>media</instantiationLocation></pbcoreInstantiation>"""
    return f"""
  <pbcoreDescriptionDocument>
    <pbcoreIdentifier source="x">{id}</pbcoreIdentifier>
    <pbcoreTitle>Café {id}</pbcoreTitle><pbcoreSubject>hens</pbcoreSubject>
    <pbcoreDescription>A hen &amp; an egg.</pbcoreDescription> <!-- Checked. -->{"".join(genres)}
    <pbcoreAudienceLevel>Adult</pbcoreAudienceLevel>{copy if file else ""}
  </pbcoreDescriptionDocument>"""


def collection(*records):
    return f'<pbcoreCollection xmlns="{NAMESPACE}">{"".join(records)}\n</pbcoreCollection>\n'


def genre(name, **attributes):
    written = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<pbcoreGenre{written}>{name}</pbcoreGenre>"


def genres_in(path):
    """Return each record's genres, after validating it."""
    found = {}
    for one in etree.parse(path).iter(f"{{{NAMESPACE}}}pbcoreDescriptionDocument"):
        if schema := os.environ.get("PBCORE_SCHEMA"):
            parser = etree.XMLParser(no_network=True)
            etree.XMLSchema(etree.parse(schema, parser)).assertValid(one)
        found[one.findtext("{*}pbcoreIdentifier")] = one.findall("{*}pbcoreGenre")
    return found


def names_in(path):
    return {id: [one.text for one in found] for id, found in genres_in(path).items()}


def results(videos, **genres):
    rows = (
        {"id": id, "path": None, "status": "ok", "decision": "accept", "genres": names}
        for id, names in genres.items()
    )
    return videos.save(*rows)


def actions(changes):
    return [one.action for one in changes]


PLAIN = collection(record("a", genre("History")), record("b"))
SAVED_AS = {
    "plain": PLAIN.encode(),
    "windows": b"\xef\xbb\xbf" + PLAIN.replace("\n", "\r\n").encode(),
    "one line": re.sub(r"\n\s*", "", PLAIN).encode(),
    "utf-16": f'<?xml version="1.0" encoding="UTF-16"?>{PLAIN}'.encode("utf-16"),
    "mac": f'<?xml version="1.0" encoding="macintosh"?>{PLAIN}'.encode("mac-roman"),
    "prefixed": re.sub("<(/?)pb", r"<\1p:pb", PLAIN).replace("xmlns", "xmlns:p").encode(),
    "oai": "".join(
        [
            '<OAI-PMH xmlns="http://www.openarchives.org/OAI/2.0/"><ListRecords>',
            *(
                f"<record><header><identifier>oai:1</identifier></header><metadata>{one}"
                "</metadata></record>".replace("Document>", f'Document xmlns="{NAMESPACE}">', 1)
                for one in (record("a", genre("History")), record("b"))
            ),
            "</ListRecords></OAI-PMH>",
        ]
    ).encode(),
}


@pytest.mark.parametrize("has_journal", [True, False])
@pytest.mark.parametrize("form", SAVED_AS)
def test_records_are_read_added_to_and_given_back(videos, move_machine, form, has_journal):
    file = videos.put("records.xml", SAVED_AS[form])
    before = read_videos([file])
    assert [(e.video.id, e.video.title, e.video.tags, e.genres) for e in before] == [
        ("a", "Café a", ("hens",), ("History",)),
        ("b", "Café b", ("hens",), ()),
    ]
    table = results(videos, a=["history", "Hens"], b=["Ωmega"], c=["News"])
    assert actions(export(table, "pbcore", output=file)) == ["update", "update", "skipped"]
    assert file.read_bytes() == SAVED_AS[form]
    export(table, "pbcore", True, output=file)
    if form != "mac":  # Not every build of libxml2 knows that encoding.
        assert names_in(file) == {"a": ["History", "Hens"], "b": ["Ωmega"]}
    assert read_videos([file]) == before
    assert actions(export(table, "pbcore", True, output=file))[:2] == ["unchanged"] * 2
    (change,) = export(results(videos, b=["News"]), "pbcore", True, output=file)
    assert (change.record, change.added, change.removed) == ("b", ("News",), ("Ωmega",))
    if not has_journal:
        move_machine()
    export(results(videos, a=[], b=[]), "pbcore", True, True, output=file)
    assert file.read_bytes() == SAVED_AS[form]


@pytest.mark.skipif("PBCORE_SAMPLES" not in os.environ, reason="needs PBCore's sample records")
def test_pbcores_own_samples_stay_valid_and_are_given_back(videos):
    samples = sorted(Path(os.environ["PBCORE_SAMPLES"]).glob("*.xml"))
    assert samples
    for sample in samples:
        file = Path(shutil.copyfile(sample, videos.folder / sample.name))
        table = results(videos, **{one.video.id: ["Talk"] for one in read_videos([file])})
        export(table, "pbcore", True, output=file)
        assert all(names[-1] == "Talk" for names in names_in(file).values())
        export(table, "pbcore", True, True, output=file)
        assert file.read_bytes() == sample.read_bytes()


@settings(max_examples=25)
@given(st.text("aé<>&\"' ]:,()\U0001f3ac", min_size=1).filter(lambda name: "a" in name))
def test_any_name_stays_text_and_stays_ours(videos, name):
    file = videos.put("records.xml", PLAIN)
    table = results(videos, b=[name])
    export(table, "pbcore", True, output=file)
    assert names_in(file)["b"] == [" ".join(name.split())]
    assert read_videos([file])[1].genres == ()
    assert actions(export(table, "pbcore", True, output=file)) == ["unchanged"]


def test_what_a_cataloguer_does_to_our_genres_stands(videos):
    file = videos.put("records.xml", PLAIN)
    table = results(videos, a=["News", "Talk"], b=["Sport"])
    export(table, "pbcore", True, output=file)
    edited = file.read_text().replace(">Sport<", ">Drama<")
    file.write_text(re.sub("<pbcoreGenre[^>]*>News</pbcoreGenre>", "", edited))
    assert "took out News" in export(table, "pbcore", True, output=file)[0].note
    assert names_in(file) == {"a": ["History", "Talk"], "b": ["Drama"]}
    assert read_videos([file])[1].genres == ("Drama",)
    export(table, "pbcore", True, output=file, restore=True)
    assert names_in(file)["a"] == ["History", "Talk", "News"]
    export(table, "pbcore", True, True, output=file)
    assert names_in(file) == {"a": ["History"], "b": ["Drama"]}


def test_new_records_have_ids_and_times_and_grow(videos):
    file, part = videos.folder / "new.xml", {"id": "a.mp4#t=5,3725.5", "genre_ids": ["S2"]}
    rows = [videos.record("a.mp4", "News", genre_ids=["S1"]), videos.record("a.mp4", "Ad", **part)]
    export(videos.save(*rows), "pbcore", True, output=file)
    table = videos.save(*rows, videos.record("sub/a.mp4", "Ad"))
    assert actions(export(table, "pbcore", True, output=file)) == ["unchanged", "create"]
    whole, timed = genres_in(file)["a.mp4"]
    assert (whole.get("ref"), whole.get("startTime"), timed.get("ref")) == ("S1", None, "S2")
    assert (timed.get("startTime"), timed.get("endTime")) == ("00:00:05.000", "01:02:05.500")
    paths = [one.video.path for one in read_videos([file])]
    assert paths == [videos.folder / "a.mp4", videos.folder / "sub/a.mp4"]
    export(table, "pbcore", True, True, output=file)
    assert not file.exists()


def test_a_file_is_found_by_its_name_unless_that_is_ambiguous(videos):
    file = videos.put("r.xml", collection(record("1", file="x.mp4"), record("y"), record("z")))
    names = ("X.MP4", "y.mp4", "old/z.mp4", "new/z.mp4")
    export(videos.save(*(videos.record(n, "News") for n in names)), "pbcore", True, output=file)
    assert names_in(file) == {"1": ["News"], "y": ["News"], "z": []}


def test_other_files_are_left_alone(videos):
    table = results(videos, a=["News"])
    with pytest.raises(InputError, match="would be overwritten"):
        export(table, "pbcore", True, output=videos.put("other.xml", "<movie/>"))
    with pytest.raises(InputError, match="Add -o FILE"):
        export(table, "pbcore", True)
    cut = videos.put("cut.xml", PLAIN[:-40])
    assert actions(export(table, "pbcore", True, output=cut)) == ["failed"]
    assert cut.read_text() == PLAIN[:-40]


def test_only_the_genres_of_the_list_are_labels(videos):
    mixed = (
        genre("Rouge", ref=SUBJECTS[0].id),
        genre("Play", ref="urn:example:FormCS:2.1"),
        genre("Other", ref="2.2", source="Another list"),
        genre("BLUE", source="Another list"),
        genre("green", startTime="00:01:00"),
    )
    file = videos.put("records.xml", collection(record("a", *mixed)))
    assert read_examples(file, genres=SUBJECTS)[0].genres == ("red", "blue")
    assert read_examples(file, genres=FORMS)[0].genres == ("Drama",)
    assert read_examples(file)[0].genres == ("Rouge", "Play", "Other", "BLUE")


def test_another_vocabularys_word_is_not_taken_for_a_term_below_the_depth(videos):
    scheme = SUBJECTS[0].scheme
    cut = [replace(SUBJECTS[0], narrower=(f"{scheme}11", "history")), *SUBJECTS[1:]]
    said = (
        genre("History", source="PBCore Genre list"),
        genre("History"),
        genre("History", source=scheme),
        genre("History", source="Our subjects", ref=f"{scheme}11"),
    )
    file = videos.put("r.xml", collection(*(record(n, one) for n, one in enumerate(said))))
    assert [one.genres for one in read_catalogue(file, cut)] == [(), *[("red",)] * 3]


def test_an_export_that_could_not_be_read_again_is_refused(videos, monkeypatch):
    file = videos.put("records.xml", PLAIN)
    monkeypatch.setattr("vidgenre.export.pbcore.MAX_XML_TAGS", PLAIN.count("<") + 1)
    (change,) = export(results(videos, b=["News"]), "pbcore", True, output=file)
    assert (change.action, "Split the file" in change.note) == ("failed", True)
    assert file.read_text() == PLAIN


@pytest.fixture
def archive(videos):
    (videos.folder / "media").mkdir()
    for seed, name in enumerate("ab"):
        write_video(videos.folder / f"media/{name}.mp4", pictures("red", seed))
    ours = record("a", genre("History"), file="a.mp4"), record("b", file="b.mp4")
    return videos.put("records.xml", collection(*ours))


def test_two_vocabularies_and_a_correction_in_each_give_one_file(
    archive, tmp_path, tiny, monkeypatch
):
    original, state, copy = archive.read_bytes(), tmp_path / "library", tmp_path / "out.xml"
    for name, terms in {"subject": SUBJECTS, "form": FORMS}.items():
        concepts = "".join(
            f"<{one.id if ':' in one.id else f'{one.scheme}:{one.id}'}> a skos:Concept; "
            f'skos:prefLabel "{one.name}"@en; skos:inScheme <{one.scheme}> .\n'
            for one in terms
        )
        prefix = "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .\n"
        scheme = f"<{terms[0].scheme}> a skos:ConceptScheme .\n"
        (tmp_path / f"{name}.ttl").write_text(prefix + scheme + concepts)
    decoded, decode = [], Decoder.decode
    monkeypatch.setattr(Decoder, "decode", lambda *given: decoded.append(given) or decode(*given))

    def call(command, *options):
        done = run(command, archive, "--state", state, *options)
        assert done.returncode == 0, done.stderr
        return done

    usual = "--recipe", tiny, "--cache", tmp_path / "features"
    call("sync", "--facet", "subject", "--genres", tmp_path / "subject.ttl", *usual)
    assert decoded
    decoded.clear()
    call("sync", "--facet", "form", "--genres", tmp_path / "form.ttl", *usual)
    assert not decoded
    for facet, term in (("subject", SUBJECTS[2].id), ("form", "Q&A")):
        with vidgenre.Library(archive, state, facet) as library:
            library.label({"a": [term]}, who="editor")
    call("export", "--to", "pbcore", "-o", copy, "--write")
    assert archive.read_bytes() == original
    theirs, form, subject = genres_in(copy)["a"]
    assert (theirs.text, form.text, subject.text) == ("History", "Q&A", "blue")
    assert (form.get("ref"), form.get("source")) == ("urn:example:FormCS:2.0", FORMS[0].scheme)
    assert (subject.get("ref"), subject.get("source")) == (SUBJECTS[2].id, SUBJECTS[2].scheme)
    assert subject.get("annotation").endswith("facet subject, from a person (editor)")
    assert call("export", "--to", "pbcore", "-o", copy, "--write").stdout == ""
    call("list", "-o", tmp_path / "both.csv")
    assert export(tmp_path / "both.csv", "pbcore", output=copy)[0].action == "unchanged"
    call("export", "--to", "pbcore", "-o", copy, "--write", "--undo", "--facet", "form")
    assert names_in(copy)["a"] == ["History", "blue"]


def test_an_exported_label_does_not_come_back_as_the_catalogues(archive, tmp_path, tiny):
    original = archive.read_bytes()
    with vidgenre.Library(archive, tmp_path / "library") as library:
        library.sync(genres=SUBJECTS, recipe=tiny)
        assert library.count(by="person") == 0  # "History" is not on the list.
        library.label({"b": ["green"]})
        assert run("sync", archive, "--state", library.folder, "--export", "pbcore").returncode == 0
        assert names_in(archive)["b"] == ["green"]
        assert read_examples(archive)[1].genres == ("green",)
        library.undo()
        library.sync()
        assert library.get("b").by == "model"
        export(library, "pbcore", True, True)
    assert archive.read_bytes() == original


@pytest.mark.parametrize("timeline", [True, False])
def test_a_labelled_part_gets_its_times(archive, tmp_path, tiny, timeline):
    write_video(archive.parent / "media/b.mp4", pictures("red", 5, 12), fps=2)
    with vidgenre.Library(archive, tmp_path / "library") as library:
        library.sync(genres=SUBJECTS, recipe=tiny, timeline=timeline)
        library.label({"b#t=1,3": ["blue"]}, who="editor")
        export(library, "pbcore", True)
    (part,) = (one for one in genres_in(archive)["b"] if "editor" in one.get("annotation"))
    times = part.get("startTime"), part.get("endTime")
    assert (part.text, *times) == ("blue", "00:00:01.000", "00:00:03.000")
    assert read_videos([archive])[1].genres == ()


def test_facets_share_a_sidecar_with_iptcs_genre(archive, tmp_path, tiny):
    state, sidecar = tmp_path / "library", archive.parent / "media/a.mp4.xmp"

    def terms():
        return sorted(one.text for one in etree.parse(sidecar).iter("{*}CvTermId"))

    for facet, genres in (("", SUBJECTS), ("form", FORMS)):
        with vidgenre.Library(archive, state, facet) as library:
            library.sync(genres=genres, recipe=tiny)
            library.label({"a": [genres[0].name]})
    export(archive, "xmp", True, state=state)
    assert terms() == [SUBJECTS[0].id, "urn:example:FormCS:2.0"]
    assert read_sidecar_genres(sidecar) == ()
    with vidgenre.Library(archive, state, "form") as library:
        library.label({"a": ["Drama"]})
    change = export(archive, "xmp", True, state=state, facet="form")[0]
    assert (change.added, change.removed) == (("Drama",), ("Q&A",))
    assert terms() == [SUBJECTS[0].id, "urn:example:FormCS:2.1"]
    export(archive, "xmp", True, True, state=state)
    assert not sidecar.exists()


def test_a_persons_iptc_genre_is_a_label_and_is_kept(videos, move_machine):
    original = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
 <r:Description r:about="" xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/"><e:Genre><r:Bag>
  <r:li><r:Description e:CvTermId="urn:x:1">
   <e:CvTermName><r:Alt><r:li xml:lang="x-default">Feature</r:li></r:Alt></e:CvTermName>
  </r:Description></r:li>
 </r:Bag></e:Genre></r:Description>
</r:RDF></x:xmpmeta>"""
    sidecar = videos.put("a.mp4.xmp", original)
    table = videos.save(videos.record("a.mp4", "News", genre_ids=["urn:x:2"]))
    export(table, "xmp", True)
    (bag,) = etree.parse(sidecar).iterfind(".//{*}Genre/{*}Bag")
    assert [one.findtext("{*}CvTermId") for one in bag] == [None, "urn:x:2"]
    assert read_sidecar_genres(sidecar) == ("Feature",)
    move_machine()
    export(table, "xmp", True, True)
    assert sidecar.read_text() == original


def test_terms_that_share_a_name_are_cited_by_that_name_and_their_ids(archive, tmp_path, tiny):
    rows = "id,name,parent\nN,News,\nS,Sport,\nN1,Other,N\nS1,Other,S\nS2,Other,S\n"
    (tmp_path / "list.csv").write_text(rows)
    with vidgenre.Library(archive, tmp_path / "library") as library:
        library.sync(genres=tmp_path / "list.csv", recipe=tiny, use="metadata")
        library.label({"a": ["N1"], "b": ["S2"]})
        assert [one.genres for one in library.list()] == [("News > Other",), ("Other (S2)",)]
        export(library, "pbcore", True)
        export(library, "xmp", True)
        assert {*actions(export(library, "pbcore") + export(library, "xmp"))} == {"unchanged"}
        again = read_catalogue(archive, library.genres())
    cited = [(found[-1].text, found[-1].get("ref")) for found in genres_in(archive).values()]
    assert cited == [("Other", "N1"), ("Other", "S2")]
    assert [one.genres[-1] for one in again] == ["News > Other", "Other (S2)"]
    term = etree.parse(archive.parent / "media/a.mp4.xmp").find(".//{*}CvTermName//{*}li")
    assert term.text == "Other"


def test_a_name_that_two_facets_share_gets_the_id_of_each_that_gave_it(archive, tmp_path, tiny):
    state, sidecar = tmp_path / "library", archive.parent / "media/a.mp4.xmp"
    lists = {"": [*SUBJECTS, Genre("Drama", id="urn:example:subject:9")], "form": FORMS}
    for facet, genres in lists.items():
        with vidgenre.Library(archive, state, facet) as library:
            library.sync(genres=genres, recipe=tiny, use="metadata")
            library.label({"a": ["Lecture" if facet else "Drama"], "b": ["Drama"]})
    export(archive, "xmp", True, state=state)
    found = [
        sorted(one.text for one in etree.parse(path).iter("{*}CvTermId"))
        for path in (sidecar, sidecar.with_name("b.mp4.xmp"))
    ]
    assert found == [[f"urn:example:FormCS:2.{n}", "urn:example:subject:9"] for n in (2, 1)]
