"""With the real sentence encoder, since these are about what words mean."""

import json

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
    for name in ("general", "youtube", "blip"):
        assert not any(genre.alike for genre in vidgenre.list_genres(genres=name))


def test_the_command_lists_genres_and_warns(tiny, tmp_path):
    (tmp_path / "genres.csv").write_text("name,description\nA1,Boats\nB2,Boats\nC3,Trains\n")
    done = run("genres", tmp_path / "genres.csv", "--recipe", tiny, "--format", "jsonl")
    assert [json.loads(line)["name"] for line in done.stdout.splitlines()] == ["A1", "B2", "C3"]
    assert "'A1' is hard to tell from 'B2'" in done.stderr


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
