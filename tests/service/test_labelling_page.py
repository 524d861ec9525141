"""Labelling in a browser. Each test runs in Chromium and in Firefox."""

import shutil
from contextlib import ExitStack

import pytest
from support.firefox import firefox as start_firefox
from support.tab import ChromiumPage, Tab

import vidgenre


@pytest.fixture(scope="module")
def firefox():
    with start_firefox() as running:
        yield running


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def new_tab(request):
    """Open a service's page as a new browser would. No script may fail on it."""
    if request.param == "chromium":
        opened = request.getfixturevalue("opened")
        yield lambda service, place="": Tab(ChromiumPage(opened(service, place=place)))
        return
    browser = request.getfixturevalue("firefox")
    with ExitStack() as stack:
        yield lambda service, place="": Tab(
            stack.enter_context(browser.visiting(f"{service.url}/#token={service.token}&{place}"))
        )
    problems, browser.problems = browser.problems, []
    assert problems == []


def in_view(tab):
    return tab.sees("#work[aria-busy=false] #name").split()[-1]


def press(tab, key, labelled):
    """Press a key, and wait until the page shows this count of labels and takes the next."""
    tab.press(key)
    tab.sees("#view-labelled", f"Labelled {labelled}")
    in_view(tab)


def named(tab, name):
    tab.click("#who")
    tab.press(*name, "Enter")
    return tab


@pytest.mark.slow
def test_every_way_to_label_by_keyboard(review, texts, new_tab):
    service = review(texts())
    tab, given = named(new_tab(service), "ann"), {}
    name = in_view(tab)
    given[name] = (tab.sees("#confirm").split()[1],)
    press(tab, "Enter", 1)

    mistaken = in_view(tab)
    press(tab, "2", 2)
    press(tab, "u", 1)
    tab.sees("#name", mistaken)
    tab.press("s")
    tab.sees("#view-skipped", "Skipped 1")

    given[in_view(tab)] = ()
    press(tab, "n", 2)

    given[in_view(tab)] = ("Teal",)
    tab.press(*"/Teal\nBlue and green")
    press(tab, "Enter", 3)

    name = in_view(tab)
    tab.press("Shift+Digit2")
    given[name] = tuple(tab.sees("#confirm", " + ").split()[1:4:2])
    press(tab, "Enter", 4)

    # A mark stays while the person moves about in a selection.
    for keys in ("x", "jx"):
        tab.press(*keys)
        given[in_view(tab)] = ("blue",)
    tab.press(f"Shift+Digit{tab.sees('#suggestions .score', 'blue')[0]}", "j", "j")
    tab.click(".tile:last-child button")
    tab.sees("#confirm", "Give blue to 2")
    press(tab, "Enter", 6)
    assert service.labels() == {name: (genres, "ann") for name, genres in given.items()}

    tab.click("#view-labelled")
    tab.sees("#standing", "Labelled blue by ann")
    tab.sees("#history", "ann")
    removed = in_view(tab)
    press(tab, "Delete", 5)
    assert service.labels().keys() == given.keys() - {removed}
    press(tab, "u", 6)


@pytest.mark.slow
def test_two_people_get_different_videos_and_undo_their_own(review, texts, new_tab):
    service = review(texts())
    first, second = new_tab(service), new_tab(service)
    names = in_view(first), in_view(second)
    assert names[0] != names[1]
    press(first, "1", 1)
    press(second, "1", 2)
    assert len({who for _, who in service.labels().values()}) == 2
    press(first, "u", 1)
    first.press("u")
    first.sees("#said", "You have nothing to undo.")
    assert list(service.labels()) == [names[1]]


@pytest.mark.slow
def test_anothers_label_is_replaced_only_if_asked(review, texts, new_tab):
    service = review(texts())
    tab = named(new_tab(service, "view=all"), "ann")
    for answer, stands in (("Keep theirs", (("red",), "bob")), ("Replace", (("blue",), "ann"))):
        name = in_view(tab)
        service.label(service.cards(f"view=all&name={name}", "bob")[:1], "red", "bob")
        tab.click("#suggestions .score", "blue")
        tab.sees("dialog", "bob labelled it red")
        tab.click("dialog button", answer)
        tab.lacks("#name", name)
        assert service.labels()[name] == stands


@pytest.mark.slow
def test_a_double_click_labels_one_video(review, texts, new_tab):
    service = review(texts())
    tab = new_tab(service)
    name = in_view(tab)
    tab.click("#suggestions .score", count=2)
    tab.lacks("#name", name)
    in_view(tab)
    # The second click may also come once the next video is there.
    late = "new MouseEvent('click', { detail: 2, bubbles: true })"
    tab.run(f"document.querySelector('#suggestions .score').dispatchEvent({late})")
    tab.press("s")
    tab.sees("#view-skipped", "Skipped 1")
    assert list(service.labels()) == [name]


@pytest.mark.slow
def test_after_retraining_enter_gives_the_new_models_genre(review, texts, new_tab):
    service = review(texts(36))
    others = service.cards("view=all")
    wrong = next(card for card in others if card["name"].split("-")[0] not in card["proposed"])
    others.remove(wrong)
    service.label(others)
    tab = new_tab(service, f"view=all&video={wrong['number']}")
    tab.sees("#retrain", "with 35 new labels")
    tab.sees("#confirm", wrong["proposed"][0])
    tab.press("r")
    tab.sees("#model", "Model 1, from 35 labels")
    tab.lacks("#retrain", "new label")
    assert in_view(tab) == wrong["name"]
    press(tab, "Enter", 36)
    assert service.labels()[wrong["name"]][0] == (wrong["name"].split("-")[0],)

    service.label(others[:1], "blue")
    tab.sees("#retrain", "with 2 new labels")
    tab.click("#model button")
    tab.click("#versions button", "Use this one")
    tab.sees("#model", "First model")
    assert not service.ask("GET", "/v1/genres").json["trained"]


@pytest.mark.slow
def test_a_given_model_stays_until_a_person_chooses_its_withheld_successor(
    review, texts, colour_model, new_tab, monkeypatch
):
    monkeypatch.setattr("vidgenre.library.retraining.is_worse", lambda *_: True)
    service = review(texts(60), model=colour_model, use="metadata")
    answer = service.tag(title="moss fern").json
    service.label(service.cards("view=all&name=red-")[:3])
    tab = new_tab(service)
    tab.sees("#retrain", "with 3 new labels")
    tab.press("r")
    tab.sees("#said", "so the earlier model stays in use")
    tab.sees("#model", "model 1 is not in use")
    assert service.tag(title="moss fern").json == answer
    tab.click("#model button")
    tab.click("#versions button", "Use this one")
    tab.sees("#model", "Model 1")
    # Three labels of red would not know green by themselves.
    assert service.tag(title="moss fern").json["genres"] == ["green"]


@pytest.mark.slow
def test_confirming_the_surest_shows_no_accuracy(review, texts, new_tab):
    service = review(texts(300), use="metadata")
    surest = service.cards("view=surest")
    decisions = [{"video": card["number"], "genres": card["proposed"]} for card in surest]
    service.call("POST", "/actions", {"decisions": decisions})
    tab = new_tab(service)
    tab.sees("#retrain", "with 36 new labels")
    tab.press("r")
    assert "%" not in tab.sees("#said", "There is no fair figure yet")
    assert "%" not in tab.sees("#model")


@pytest.mark.slow
def test_a_mistyped_genre_is_renamed_merged_or_deleted_and_each_undone(review, texts, new_tab):
    service = review(texts())
    tab = new_tab(service)
    name = in_view(tab)
    tab.press(*"/gren\n")
    press(tab, "Enter", 1)
    tab.click("#view-genres")
    edits = {"Rename": ("lime", [("lime",)]), "Merge": ("g", [("green",)]), "Delete": ("", [])}
    for button, (typed, stands) in edits.items():
        tab.click(".genre-row:last-child button", button)
        tab.press(*typed)
        tab.click("dialog .primary")
        tab.lacks(".genre-row", "gren")
        assert [genres for genres, _ in service.labels().values()] == stands
        tab.press("u")
        tab.sees(".genre-row", "gren")
        assert service.labels()[name][0] == ("gren",)


@pytest.mark.slow
def test_a_missing_file_is_told_of_and_the_rest_train(review, new_tab, colours, tiny, tmp_path):
    (folder := tmp_path / "videos").mkdir()
    for n, genre in enumerate(["red", "green", "blue"] * 2):
        shutil.copy(colours.parent / f"{n}.mp4", folder / f"{genre}-{n}.mp4")
    service = review(folder, use="frames")
    service.label(service.cards())
    tab = new_tab(service, "view=skipped")
    tab.sees("#view-labelled", "Labelled 6")
    (folder / "red-0.mp4").unlink()
    tab.click("#download")
    tab.sees("#trouble", "leaves out 1 labelled file")
    tab.click("#view-missing")
    tab.sees("#name", "red-0.mp4")
    tab.lacks("#trouble")
    (saved := tmp_path / "labels.csv").write_bytes(service.ask("GET", "/v1/review/labels.csv").body)
    assert sum(vidgenre.train(saved, recipe=tiny, validate=False, use="frames").model.examples) == 5


@pytest.mark.slow
def test_errors_clear_and_an_empty_list_takes_any_key(review, texts, new_tab):
    tab = new_tab(review(texts()), "view=skipped")
    tab.sees("#nothing", "No video has been skipped.")
    tab.press("Enter", "1", "Shift+Digit1", "Delete", *"snxajkpmu")
    tab.sees("#said", "You have nothing to undo.")
    tab.press("r")
    tab.sees("#trouble", "Retraining failed: There is no label")
    tab.click("#dismiss")
    tab.lacks("#trouble")

    tab.click("#view-queue")
    in_view(tab)
    tab.press(*"/a|b\n\n")
    tab.sees("#trouble", "cannot hold the genre")
    press(tab, "1", 1)
    tab.lacks("#trouble")
