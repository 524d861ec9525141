from pathlib import Path

import pytest

from vidgenre import Example, Video
from vidgenre.inputs import title_from_name
from vidgenre.model.file_names import without_labels_in_names


def titles(**names):
    examples = [
        Example(Video(name, Path(genre, f"{name}.mp4")), (genre.replace("_", " "),))
        for genre, own in names.items()
        for name in own
    ]
    videos = [example.video for example in without_labels_in_names(examples)]
    return [title_from_name(video.file_name or video.path) for video in videos]


@pytest.mark.parametrize(
    "pattern",
    ["sports_{}", "Sport{}", "SPORTS-00{}", "{} sports", "sports ({})", "sportsClip{}", "spx_{}"],
)
def test_names_that_only_sort_the_files_are_no_titles(pattern):
    found = titles(sports=[pattern.format(n) for n in range(1, 5)], Вести=["вести_1", "вести_2"])
    assert found == [""] * 6


def test_a_genres_only_file_and_a_name_of_several_words_are_covered():
    assert titles(jazz=["jazz"], food_and_drink=["food_and_drink_1", "FoodAndDrink2"]) == [""] * 3


def test_a_real_title_behind_the_label_stays():
    found = titles(sports=["sports - Cup final", "sports - Marathon"], news=["news_Floods in Ulm"])
    assert found == ["Cup final", "Marathon", "Floods in Ulm"]


def test_real_titles_are_not_touched():
    music = ["Chamber music in Ulm", "The guitar", "Live in Paris", "An opera", "Drum solo"]
    assert titles(music=music, theatre=["The Tempest", "Hamlet"]) == [
        *music,
        "The Tempest",
        "Hamlet",
    ]


def test_a_title_that_repeats_the_files_name_goes_too():
    named = [Video(f"{n}", Path(f"news_{n}.mp4"), title=f"news_{n}") for n in range(2)]
    real = Video("2", Path("news_2.mp4"), title="The news at ten")
    found = without_labels_in_names([Example(video, ("news",)) for video in (*named, real)])
    assert [example.video.title for example in found] == ["", "", "The news at ten"]
