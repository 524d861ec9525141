import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidgenre import Genre
from vidgenre.model.known_genres import builtin_genres
from vidgenre.model.scope_notes import Exclusion, is_phrase_list, read_notes

COOKING = Genre("Cooking", id="http://example.org/terms/S05", other_names=("Kochen",))


def read(description):
    return read_notes([Genre("Food", description), COOKING, Genre("Travel", id="2.1.3")])


@pytest.mark.parametrize(
    "note",
    [
        "Do not use for recipes; use Cooking.",
        "DO NOT USE FOR recipes. Use “cooking” instead.",
        "Don’t use for recipes, use S05",
        "Not to be used for recipes (see S05 Cooking).",
        "Excludes recipes, for which see Cooking.",
        "Not: recipes → Cooking",
        "For recipes see Cooking.",
        "For recipes, use http://example.org/terms/S05",
        "Use Cooking for recipes.",
        "recipes belong under Cooking",
        "Nicht verwenden für recipes; dafür Kochen verwenden.",
        "Nicht für recipes, siehe Kochen.",
        "Ne pas utiliser pour recipes ; voir Cooking.",
        "No usar para recipes; véase Cooking.",
        "Non usare per recipes; vedi Cooking.",
        "Niet gebruiken voor recipes; gebruik Cooking.",
        "Används inte för recipes; se Cooking.",
        "Не использовать для recipes; см. Cooking.",
    ],
)
def test_what_a_note_excludes_counts_for_the_term_that_it_points_to(note):
    food, cooking, travel = read(f"Meals. {note}")
    assert food.phrases == ("Meals",)
    assert food.excluded == (Exclusion("recipes", ("Cooking",)),)
    assert (cooking.received, travel.received) == (("recipes",), ())


@pytest.mark.parametrize(
    "description",
    [
        "Meals. Do not use for recipes; use Baking.",
        "Meals, but not recipes",
        "Meals (excluding recipes)",
        "Meals. For recipes see Baking.",
    ],
)
def test_an_exclusion_needs_no_term_to_point_to(description):
    food, *_ = read(description)
    assert (food.phrases, food.excluded) == (("Meals",), (Exclusion("recipes"),))


def test_one_sentence_may_point_to_several_terms():
    _, cooking, travel = read("Excludes recipes (see Cooking) and hotels (see 2.1.3).")
    assert (cooking.received, travel.received) == (("recipes",), ("hotels",))


def test_openings_and_cross_references_carry_nothing():
    food, *_ = read("Use for meals. Includes wine.Example: tea. See also Travel. Umfasst Bier")
    assert (food.phrases, food.excluded) == (("meals", "wine", "tea", "Bier"), ())


@pytest.mark.parametrize(
    "phrase",
    ["Shows that use cooking", "Not only meals", "Non-fiction", "For children", "Dr. Who at tea"],
)
def test_an_ordinary_phrase_stays_whole(phrase):
    food, *_ = read(phrase)
    assert (food.phrases, food.excluded) == ((phrase,), ())


def test_built_in_descriptions_are_lists_of_phrases_and_notes_are_not():
    assert all(map(is_phrase_list, builtin_genres().values()))
    assert not is_phrase_list(Genre("Food", "Meals; do not use for recipes; use Cooking"))


WORDS = ["not", "use", "for", "see", "excludes", "Cooking", "Food", "tea", *";.,()"]


@given(st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_note_sends_only_what_it_excludes_and_never_to_itself(description):
    food, cooking, _ = read(description)
    assert not food.received
    assert set(cooking.received) == {one.phrase for one in food.excluded if one.use}
    assert all(food.phrases)
