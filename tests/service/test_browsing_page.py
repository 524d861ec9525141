"""Finding videos in a browser, shaping the genres, and dropping files."""

import re
import shutil
import threading

import pytest
from playwright.sync_api import expect
from support.browser import PHONE, badly_wrapped, drop, visiting
from support.collections import title, write_manifest

from benchmarks.service.harness import until
from vidgenre.service import tagger


def listed(page):
    return page.locator("#tiles .tile button").evaluate_all("all => all.map(one => one.title)")


@pytest.mark.slow
def test_search_filters_and_pages_are_in_the_address(review, texts, opened):
    service = review(texts(90))
    service.label(service.cards("view=all")[:6], who="bob")
    library, page = service.served.library, opened(service)
    page.click("#view-all")
    page.click("#later")
    expect(page.locator("#range")).to_have_text("37 to 72 of 90")
    page.keyboard.press("j")
    page.reload()
    expect(page.locator("#name")).to_contain_text("green-37")
    expect(page.locator("#range")).to_have_text("37 to 72 of 90")

    page.select_option("[name=genre]", "blue")
    page.select_option("[name=decision]", "person")
    page.reload()
    expect(page.locator("#range")).to_have_text("1 to 2 of 2")
    assert listed(page) == [title("blue", 2), title("blue", 5)]
    page.get_by_role("button", name="bob", exact=True).click()
    expect(page.locator("#range")).to_have_text("1 to 6 of 6")
    page.go_back()
    expect(page.locator("#range")).to_have_text("1 to 2 of 2")

    page.click("#clear-filters")
    page.keyboard.type("fNO77\n")
    expect(page.locator("#range")).to_have_text("1 to 1 of 1")
    page.keyboard.press("m")
    expect(page.locator("#about")).to_have_text("The most alike first.")
    assert listed(page) == [hit.title for hit in library.similar("blue-77", top=36)]

    page.fill("#find-video", "ocean wave")
    page.select_option("[name=mode]", "meaning")
    expect(page.locator("#about")).to_contain_text("stand out as matches")
    hits = library.search("ocean wave", top=90)
    assert listed(page) == [hit.title for hit in hits if hit.score > 0]
    assert listed(page) and all("ocean" in one or "wave" in one for one in listed(page))
    # The only percentage on a tile is the genre's, and stands beside it.
    expect(page.locator("#tiles span", has_text="%").first).to_have_text(re.compile(r"^\w+\s\d+%$"))
    expect(page.locator("#tiles span:not(.genre)", has_text="%")).to_have_count(0)


@pytest.mark.slow
def test_search_by_name_finds_accents_ids_and_paths(review, colours, opened, tmp_path):
    (tmp_path / "archive").mkdir()
    shutil.copy(colours.parent / "0.mp4", tmp_path / "archive/tape.mp4")
    rows = [
        {"id": "a", "title": "Café Noir"},
        {"id": "QX-417", "title": "moss"},
        {"id": "c", "title": "tomato", "video": "archive/tape.mp4"},
    ]
    page = opened(review(write_manifest(tmp_path / "rows.csv", rows)))
    for typed, found in {"cafe": "Café Noir", "qx-417": "moss", "archive/tape": "tomato"}.items():
        page.fill("#find-video", typed)
        page.keyboard.press("Enter")
        expect(page.locator("#tiles .tile")).to_contain_text([found])
        assert listed(page) == [found]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 900])
def test_the_video_and_the_picker_stay_in_view_of_a_long_list(review, unlabelled, opened, width):
    window = {"width": width, "height": 700}
    rows = [{"title": title("red", n)} for n in range(36)]
    rows[-1]["video"] = unlabelled.read_text().splitlines()[1].split(",")[1]
    page = opened(review(write_manifest(unlabelled, rows)), place="view=all", viewport=window)
    expect(page.locator("#tiles .tile")).to_have_count(36)
    page.keyboard.type("j" * 35)
    expect(page.locator("#frames img")).to_have_count(4)
    for part in (".tile:last-child", "#name", "#frames", "#suggestions", "#confirm"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("scrollY") > 300


@pytest.mark.slow
def test_counts_by_genre_and_a_description_that_acts_at_once(review, texts, opened):
    service = review(texts(30))
    library, page = service.served.library, opened(service, place="view=genres", viewport=PHONE)
    before = library.counts()
    for genre, count in before.items():
        row = page.locator(".genre-row").filter(has=page.get_by_role("heading", name=genre))
        assert (
            sum(int(text.split()[0]) for text in row.locator(".count").all_inner_texts()) == count
        )
    assert badly_wrapped(page, ".genre-row button") == []
    page.get_by_role("button", name="green", exact=True).click()
    page.fill("#description", "meadow lettuce. fern clover. moss")
    page.get_by_role("button", name="Save the description").click()
    expect(page.locator("#said")).to_contain_text("Saved the description")
    service.settled()
    now = library.counts()["green"]
    assert now != before.get("green", 0)
    told = f"gave it to {before.get('green', 0)}, and now to {now} unlabelled"
    expect(page.locator("#effect")).to_contain_text(told)
    expect(page.locator("#tiles .tile")).to_have_count(now)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.slow
def test_a_group_becomes_a_genre_once_its_videos_are_confirmed(
    review, opened, colour_model, tmp_path
):
    rows = [{"title": title(g, n)} for n, g in enumerate(["red", "green", "blue"] * 20)]
    rows += [{"title": f"zzyzx {n}"} for n in range(15)]
    service = review(
        write_manifest(tmp_path / "rows.csv", rows), model=colour_model, use="metadata"
    )
    page = opened(service, place="view=groups")
    group = page.locator("#groups article", has_text="zzyzx").first
    group.get_by_role("button", name="Make this a genre").click()
    page.fill("dialog [name=name]", "quiz")
    page.keyboard.press("Enter")
    expect(page.locator("#confirm-selected")).to_contain_text("Give quiz to")
    assert service.labels() == {}
    shown = listed(page)
    page.keyboard.press("Enter")
    expect(page.locator("#view-labelled")).to_have_text(f"Labelled {len(shown)}")
    labelled = service.served.library.list(genre="quiz", by="person")
    assert {one.title for one in labelled} == set(shown)


def test_groups_are_ready_before_they_are_asked_for_and_lose_what_is_labelled(
    review, colour_model, tmp_path, monkeypatch
):
    rows = [{"title": title(g, n)} for n, g in enumerate(["red", "green", "blue"] * 20)]
    rows += [{"title": f"zzyzx {n}"} for n in range(15)]
    service = review(
        write_manifest(tmp_path / "rows.csv", rows), model=colour_model, use="metadata"
    )
    searches, discover = [], service.served.library.discover
    monkeypatch.setattr(
        service.served.library, "discover", lambda: searches.append(1) or discover()
    )
    first = max(service.call("GET", "/groups"), key=lambda group: group["size"])
    service.label(first["videos"][:2], "red")
    service.settled()
    [again] = (one for one in service.call("GET", "/groups") if one["number"] == first["number"])
    assert again["size"] == first["size"] - 2
    assert again["videos"][0]["number"] == first["videos"][2]["number"]
    assert not searches

    service.retrained()
    service.call("PUT", "/model", {"number": 1}, status=204)
    service.settled()
    assert searches


@pytest.mark.slow
def test_a_dropped_folder_its_sidecars_and_a_second_drop(browser, server, colours, tmp_path):
    (folder := tmp_path / "shoot/day 1").mkdir(parents=True)
    shutil.copy(colours.parent / "0.mp4", folder / "IMG_1.mp4")
    (folder / "IMG_1.info.json").write_text('{"title": "tomato cherry"}')
    (folder / "IMG_1.en.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nruby\n")
    (folder / "notes.pdf").write_text("no video")
    (tmp_path / "large.mp4").write_bytes(bytes(2**21))
    (tmp_path / "broken.mp4").write_text("no video")
    with visiting(browser, server.url) as visit:
        page = visit.page
        expect(page.locator("#waiting")).to_contain_text("Drop videos")
        drop(page, folder.parent)
        expect(page.locator(".upload")).to_have_count(1)
        drop(page, tmp_path / "large.mp4", tmp_path / "broken.mp4")
        broken, large, good = (page.locator(".upload").nth(n) for n in range(3))
        expect(broken.get_by_role("alert")).to_contain_text("broken.mp4: ")
        expect(large).to_contain_text("at most 1 MB")
        expect(good).to_contain_text("with IMG_1.en.srt, IMG_1.info.json")
        expect(good.locator(".verdict")).to_have_text(re.compile(r"(Accepted|To review .*): red"))
        expect(page.locator("#uploads")).to_contain_text("Left out 1 file")
        assert sum(url.endswith("/v1/tag") for url in visit.requests) == 2
        assert all("422" in problem for problem in visit.problems)


@pytest.mark.slow
def test_an_upload_shows_progress_and_can_be_cancelled(review, texts, opened, colours, monkeypatch):
    go_on, tagged, tag = threading.Event(), [], tagger._tag

    def held_up(pool, video, **rest):
        tagged.append(video.id)
        assert go_on.wait(120)
        return tag(pool, video, **rest)

    monkeypatch.setattr(tagger, "_tag", held_up)
    page = opened(review(texts()))
    page.set_input_files("#file", [colours.parent / f"{n}.mp4" for n in range(3)])
    first, second, third = (page.locator(".upload").nth(n) for n in range(3))
    expect(first).to_contain_text("Tagging…")
    expect(first.locator("progress")).to_be_visible()
    until(lambda: tagged)
    for row in (second, first):
        row.get_by_role("button", name="Cancel").click()
        expect(row).to_contain_text("Cancelled.")
    go_on.set()
    expect(third.locator(".verdict")).to_be_visible()
    assert tagged == ["0.mp4", "2.mp4"]
