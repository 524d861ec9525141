"""Selections, the ends of lists and groups, in a browser, while others work too."""

import threading

import pytest
from playwright.sync_api import expect
from support.collections import title, write_manifest

from benchmarks.service.harness import until
from vidgenre.library import sync

pytestmark = pytest.mark.slow


def ready(page, said):
    expect(page.locator("#said")).to_contain_text(said)
    expect(page.locator("#work")).to_have_attribute("aria-busy", "false")


def quizzes(folder, count):
    """Write a manifest of the three colours, and of some videos that fit none."""
    rows = [{"title": title(g, n)} for n, g in enumerate(["red", "green", "blue"] * 40)]
    rows += [{"title": f"zzyzx {n}", "id": f"quiz-{n}"} for n in range(count)]
    return write_manifest(folder / "rows.csv", [{"id": str(n)} | r for n, r in enumerate(rows)])


def test_a_selection_spares_other_peoples_labels_and_their_authorship(review, texts, opened):
    service = review(texts(4))
    service.label(service.cards("view=all")[:2], who="bob")
    bobs, page = service.labels(), opened(service, place="view=all")
    expect(page.locator("#tiles .tile")).to_have_count(4)
    page.keyboard.press("Enter")
    ready(page, "Saved red")
    page.keyboard.type("a\n")
    ready(page, "for 4 videos")
    assert len(service.labels()) == 4 and bobs.items() <= service.labels().items()
    page.keyboard.press("u")
    expect(page.locator("#view-labelled")).to_have_text("Labelled 2")

    page.keyboard.type("a/red\n")
    expect(page.locator("dialog[open]")).to_contain_text("Somebody else labelled 1 selected video")
    expect(page.locator("dialog[open]")).to_contain_text("bob labelled it green")
    page.get_by_role("button", name="Keep theirs").click()
    ready(page, "Saved red for 3 videos")
    assert bobs.items() <= service.labels().items()

    page.keyboard.type("a/blue\n")
    page.get_by_role("button", name="Replace with mine").click()
    ready(page, "Saved blue for 4 videos")
    assert {genres for genres, _ in service.labels().values()} == {("blue",)}


def test_labelling_a_pages_last_video_goes_on_and_never_back(review, texts, opened):
    service = review(texts(37))
    last = service.cards("view=all")[-1]
    page = opened(service, place=f"view=all&video={last['number']}")
    expect(page.locator("#name")).to_contain_text("blue-35")
    page.keyboard.press("1")
    expect(page.locator("#range")).to_have_text("37 to 37 of 37")
    ready(page, "Saved")
    page.keyboard.press("1")
    ready(page, "That was the last of this list.")
    expect(page.locator("#name")).to_contain_text("red-36")
    assert service.labels().keys() == {"blue-35", "red-36"}


@pytest.mark.parametrize("view", ["queue", "surest"])
def test_a_selection_holds_through_other_people_and_a_new_model(review, texts, opened, view):
    service = review(texts(60))
    page, names = opened(service, place=f"view={view}"), "all => all.map(one => one.innerText)"
    expect(page.locator("#tiles .tile").first).to_be_visible()
    page.keyboard.press("a")
    before = page.locator("#tiles .tile .genre").evaluate_all(names)
    selected = page.locator("#tiles .tile").evaluate_all("all => all.map(t => +t.dataset.number)")
    others = [one for one in service.served.library.list() if one.number not in selected]
    service.label([{"number": one.number, "name": one.name} for one in others], who="bob")
    service.cards(who="bob")  # With no video free, he gets the end of any other queue.
    service.retrained()
    expect(page.locator("#said")).to_contain_text("Retrained")
    assert page.locator("#tiles .tile .genre").evaluate_all(names) == before
    page.keyboard.type("/red\n")
    ready(page, f"Saved red for {len(selected)} videos")
    assert len(service.labels()) == 60


def test_a_large_group_is_selected_whole_and_outlasts_the_next_search(
    review, opened, colour_model, tmp_path
):
    service = review(quizzes(tmp_path, 40), model=colour_model, use="metadata")
    page = opened(service, place="view=groups")
    page.locator("#groups article", has_text="zzyzx").first.get_by_role(
        "button", name="Make this a genre"
    ).click()
    page.fill("dialog [name=name]", "quiz")
    page.keyboard.press("Enter")
    expect(page.locator("#confirm-selected")).to_contain_text("Give quiz to 40")

    service.settled()
    service.served.library.discover = list
    service.served.groups.renew()
    assert service.call("GET", "/groups", who="bob") == []
    page.reload()
    expect(page.locator("#range")).to_have_text("1 to 40 of 40")
    page.keyboard.type("a/quiz\n")
    ready(page, "Saved quiz for 40 videos")


def test_discover_waits_for_the_videos_to_be_read(
    review, opened, colour_model, tmp_path, monkeypatch
):
    go_on, answer_all = threading.Event(), sync.answer_all
    monkeypatch.setattr(sync, "answer_all", lambda *given: go_on.wait(120) and answer_all(*given))
    service = review(quizzes(tmp_path, 15), model=colour_model, use="metadata", wait=False)
    until(lambda: service.call("GET")["videos"])
    page = opened(service, place="view=groups")
    expect(page.locator("#groups")).to_contain_text("Videos are still being read")
    go_on.set()
    expect(page.locator("#groups article").first).to_be_visible()
    expect(page.locator("#groups")).not_to_contain_text("still being read")
