"""With the real sentence encoder, since these are about what words mean."""

import json

import numpy as np
import pytest
from support.collections import run

import vidgenre
from vidgenre import Genre
from vidgenre.model.channels.description import Description, is_code


def lenders(genres):
    return [genre.borrowed_from for genre in vidgenre.list_genres(genres=genres)]


@pytest.mark.slow
def test_a_name_in_another_language_borrows_a_description():
    names = ["Sport", "Nachrichten", "Cuisine", "K7", Genre("Musik", "Choirs")]
    assert lenders(names) == ["sports", "news", "cooking", None, None]


@pytest.mark.slow
def test_parts_of_a_built_in_genre_do_not_borrow_from_it():
    assert lenders(["football", "tennis", "News"]) == [None, None, "news"]


@pytest.mark.slow
def test_synonyms_are_alike_and_built_in_genres_are_not():
    found = vidgenre.list_genres(genres=["football", "soccer", "cats", "dogs"])
    assert [genre.alike for genre in found] == [("soccer",), ("football",), (), ()]
    for name in ("general", "form", "youtube", "blip"):
        assert not any(genre.alike for genre in vidgenre.list_genres(genres=name))


def test_the_command_lists_genres_and_warns(tiny, tmp_path):
    (tmp_path / "genres.csv").write_text("name,description\nA1,Boats\nB2,Boats\nC3,Trains\n")
    done = run("genres", tmp_path / "genres.csv", "--recipe", tiny, "--format", "jsonl")
    assert [json.loads(line)["name"] for line in done.stdout.splitlines()] == ["A1", "B2", "C3"]
    assert "'A1' is hard to tell from 'B2'" in done.stderr


def test_the_command_shows_ids_and_how_each_note_was_read(tiny, tmp_path):
    table = "id,name,scope note\nS1,A1,Use for boats. For trams see S2.\nS2,B2,Trains\n"
    (tmp_path / "genres.csv").write_text(table)
    assert run("genres", tmp_path / "genres.csv", "--recipe", tiny).stdout.splitlines() == [
        *("A1 [S1]", "    boats", "    not: trams (counts for 'B2')"),
        *("B2 [S2]", "    Trains", "    from other notes: trams"),
    ]
    done = run("genres", tmp_path / "genres.csv", "--recipe", tiny, "--format", "jsonl")
    first = json.loads(done.stdout.splitlines()[0])
    assert (first["id"], first["excluded"]) == ("S1", [{"phrase": "trams", "use": ["B2"]}])


def test_a_definition_adds_to_the_borrowed_phrases_and_is_stored_as_written(tiny):
    def model(description):
        return vidgenre.get_model(genres={"news": description, "K7": "Boats"}, recipe=tiny)

    defined = model("Reports of the day.")
    spelt_out = model(f"{model('').genres[0].description}; Reports of the day")
    assert defined.genres[0].description == "Reports of the day."
    np.testing.assert_equal(dict(defined.channels), dict(spelt_out.channels))


@pytest.mark.slow
def test_forms_in_other_languages_borrow_from_the_list_of_forms():
    names = ["Spielshow", "Musikvideo", "Débat", "Téléfilm"]
    assert lenders(names) == ["game show", "music video", "debate", "drama"]
    assert lenders(["TV film", "Dramas"]) == [None, "drama"]


@pytest.mark.slow
def test_only_a_vague_name_is_held_back():
    model = vidgenre.get_model(genres=["human interest", "cooking", "sports", "religion", "cars"])
    for channel in ("frames-name", "metadata-description"):
        offsets = model.channels[channel]["offsets"]
        assert offsets[0] < offsets[1:].min()
        assert offsets[1] == 0
        assert not vidgenre.get_model().channels[channel]["offsets"].any()


@pytest.mark.parametrize("name", ["K7", "CAT-012", "genre 3", "B", "42"])
def test_a_code_name_counts_by_its_description_alone(name):
    channel = Description(source="frames", name_share=1)
    assert channel.sentences(Genre(name, "boats; ships")) == [("boats", 0.5), ("ships", 0.5)]


@pytest.mark.parametrize("name", ["TV", "DIY", "音楽", "80s music", "classical"])
def test_a_short_name_is_no_code(name):
    assert not is_code(name)


def test_every_phrase_of_a_description_counts():
    phrases = [f"phrase {n}" for n in range(20)]
    found = Description(source="frames", name_share=0).sentences(Genre("x", "; ".join(phrases)))
    assert [sentence for sentence, _ in found] == phrases
