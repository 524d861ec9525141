"""The strip of segments in a browser, and correcting one."""

import pytest
from playwright.sync_api import expect
from support.collections import pictures
from support.media import write_video


@pytest.fixture
def programme(review, colour_model, tmp_path):
    """A service with one video: 20 seconds of red, then 20 of blue."""
    (folder := tmp_path / "videos").mkdir()
    write_video(folder / "evening.webm", pictures("red", 1, 40) + pictures("blue", 2, 40), fps=2)
    service = review(folder, model=colour_model, use="frames")
    service.served.library.sync(timeline=True)
    return service


def shown(library):
    return [(one["genres"], one["by"]) for one in library.segments("evening.webm")]


def ready(page, said):
    expect(page.locator("#said")).to_contain_text(said)
    expect(page.locator("#work")).to_have_attribute("aria-busy", "false")


@pytest.mark.slow
def test_a_segment_is_played_corrected_and_undone(programme, opened):
    page, library = opened(programme), programme.served.library
    strip, question = page.locator("#segments button"), page.locator("#question")
    expect(strip).to_have_text(["red", "blue"])
    expect(question).to_have_text("Which genre for the whole video?")
    strip.last.click()
    expect(page.locator("#player")).to_have_js_property("videoWidth", 64)
    assert page.evaluate("player.currentTime") >= 18
    expect(page.locator("#segments [aria-current=true]")).to_have_text("blue")
    expect(question).to_contain_text("for the segment 0:")

    page.keyboard.type("/green\n")
    ready(page, "Saved green for the segment")
    expect(strip).to_have_text(["red", "✓ green"])
    assert shown(library) == [(("red",), "model"), (("green",), "person")]
    assert library.get("evening.webm").by == "model"
    [example] = library.examples()
    assert example.genres == ("green",) and example.video.start_s >= 18

    page.keyboard.press("Delete")
    ready(page, "Removed the label of the segment")
    expect(strip).to_have_text(["red", "blue"])
    page.keyboard.press("u")
    expect(strip).to_have_text(["red", "✓ green"])
    page.keyboard.press("u")
    expect(strip).to_have_text(["red", "blue"])
    assert programme.labels() == {}


@pytest.mark.slow
def test_the_keys_label_the_whole_video_unless_a_segment_is_chosen(programme, opened):
    page = opened(programme, place="view=all")
    playing, question = page.locator("#segments [aria-current=true]"), page.locator("#question")
    expect(page.locator("#segments button")).to_have_count(2)
    page.keyboard.press("p")
    expect(page.locator("#player")).to_have_js_property("videoWidth", 64)
    page.evaluate("player.pause(); player.currentTime = 30")
    expect(playing).to_have_text("blue")
    expect(question).to_have_text("Which genre for the whole video?")
    page.keyboard.press("e")
    expect(page.locator("#confirm")).to_contain_text("Confirm blue for the segment")

    # The player waits at the end of the chosen segment, so that the next is not taken for it.
    page.keyboard.press(",")
    expect(page.locator("#confirm")).to_contain_text("Confirm red for the segment")
    end_s = programme.served.library.segments("evening.webm")[0]["end_s"]
    page.evaluate(f"player.currentTime = {end_s - 0.5}")
    expect(page.locator("#player")).to_have_js_property("paused", True)
    expect(playing).to_have_text("red")

    page.keyboard.type("w/green\n")
    ready(page, "Saved green for evening")
    assert [(name, genres) for name, (genres, _) in programme.labels().items()] == [
        ("evening.webm", ("green",))
    ]


@pytest.mark.slow
def test_the_strip_and_the_evidence_follow_lists_genres_and_doubt(programme, opened):
    page = opened(programme)
    strip, evidence = page.locator("#segments button"), page.locator("#evidence")
    expect(evidence).to_contain_text("Why the model says")
    page.click("#view-all")
    expect(page.locator("#range")).to_have_text("1 to 1 of 1")
    expect(strip).to_have_text(["red", "blue"])
    expect(evidence).to_contain_text("Why the model says")

    for old, new in {"red": "warm", "green": "fresh", "blue": "cool"}.items():
        programme.call("PATCH", "/genres", {"genre": old, "edit": "rename", "to": new})
    expect(strip).to_have_text(["warm", "cool"])
    expect(evidence).not_to_contain_text("says red")
    expect(evidence).not_to_contain_text("says blue")
    expect(page.locator("#segments .doubted")).to_have_count(0)
    programme.call("PATCH", "/genres", {"genre": "cool", "edit": "delete"})
    expect(page.locator("#segments .doubted")).to_have_text(["? no genre"])


def test_a_corrected_segment_outlives_syncing_and_retraining(programme):
    library = programme.served.library
    whole = library.get("evening.webm").number

    def correct(start_s, end_s, genre, who="ann", status=200):
        decision = {"video": whole, "part": {"start_s": start_s, "end_s": end_s}, "genres": [genre]}
        return programme.call("POST", "/actions", {"decisions": [decision]}, who, status)

    correct(10, 30, "green")
    correct(25, 35, "red")
    assert correct(25, 35, "blue", "bob", 409)["changed"][0]["who"] == "ann"
    assert "no part from 9 to 5" in correct(9, 5, "blue", status=422)["error"]
    assert programme.retrained()["labels"] == 2
    library.use_model(1)
    library.sync()
    found = library.segments("evening.webm")
    theirs = [(s["start_s"], s["end_s"], s["genres"], s["who"]) for s in found if s["who"]]
    assert theirs == [(10, 25, ("green",), "ann"), (25, 35, ("red",), "ann")]
    assert [one["start_s"] for one in found] == [0, *(one["end_s"] for one in found[:-1])]
    assert (found[0]["by"], found[-1]["by"]) == ("model", "model")
