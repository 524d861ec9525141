"""What the page tells a person is true, and their work stays theirs."""

import threading

import pytest
from playwright.sync_api import expect

import vidgenre

pytestmark = pytest.mark.slow


def ready(page, labelled):
    expect(page.locator("#view-labelled")).to_have_text(f"Labelled {labelled}")
    expect(page.locator("#work[aria-busy=false] #name")).to_be_visible()


def test_genre_edits_say_what_was_done(review, texts, opened):
    service = review(texts())
    page = opened(service, place="view=genres")

    def add(name):
        page.get_by_role("button", name="Add a genre").click()
        page.keyboard.type(f"{name}\n")

    add("Teal")
    expect(page.locator("#said")).to_have_text("Added Teal.")
    add("RED")
    expect(page.locator("#said")).to_have_text(
        "There is a genre red already, so nothing was added."
    )
    add("None")
    expect(page.locator("#trouble")).to_contain_text("cannot be a genre's name")
    assert [one.text for one in service.served.library.history()] == ["add the genre Teal"]

    page.locator(".genre-row", has_text="Teal").get_by_role("button", name="Rename").click()
    page.keyboard.type("BLUE\n")
    expect(page.locator("#said")).to_have_text(
        "Merged Teal into blue, which already had that name."
    )


def test_a_guest_keeps_their_work_under_their_name(review, texts, opened):
    service = review(texts())
    page = opened(service)
    ready(page, 0)
    page.keyboard.press("1")
    ready(page, 1)
    in_view = page.inner_text("#name")
    page.fill("#who", "Ann")
    page.keyboard.press("Enter")
    expect(page.locator("#who")).to_have_attribute("placeholder", "Ann")
    assert [who for _, who in service.labels().values()] == ["Ann"]
    expect(page.locator("#tiles [aria-current=true]")).to_have_count(1)
    assert page.inner_text("#name") == in_view
    page.keyboard.press("u")
    ready(page, 0)

    # Only a guest's work changes hands. Another name may be another person at the same browser.
    page.keyboard.press("1")
    ready(page, 1)
    page.fill("#who", "Bob")
    page.keyboard.press("Enter")
    expect(page.locator("#undo")).to_be_disabled()
    service.call("PUT", "/name", {"name": "Bob"}, "Ann", 422)
    assert [who for _, who in service.labels().values()] == ["Ann"]


def test_none_of_these_is_downloaded_taken_back_and_not_learned(
    review, texts, opened, tiny, tmp_path
):
    service = review(manifest := texts(7))
    service.label(service.cards("view=all")[1:])
    page = opened(service, place="view=all")
    ready(page, 6)
    page.keyboard.press("n")
    ready(page, 7)
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(saved := tmp_path / "labels.csv")

    trained = vidgenre.train(saved, recipe=tiny, validate=False, use="metadata").model
    assert (set(trained.names), sum(trained.examples)) == ({"red", "green", "blue"}, 6)
    with vidgenre.Library(manifest, tmp_path / "another") as another:
        another.sync(genres=["red", "green", "blue"], recipe=tiny, use="metadata")
        assert len(another.label(saved).videos) == 7
        assert (another.get("red-0").by, another.get("red-0").genres) == ("person", ())
        assert len(another.genres()) == 3
    library = service.served.library
    library.label({"red-0": None})
    assert library.label(saved) is None
    library.label(saved, overwrite=True)
    assert service.labels()["red-0"][0] == ()


def test_a_new_model_is_named_only_once_its_answers_are_shown(review, texts, opened, monkeypatch):
    service = review(texts())
    service.label(service.cards("view=all")[1:])
    service.settled()
    page, library, go_on = opened(service), service.served.library, threading.Event()
    rescore = library.rescore
    monkeypatch.setattr(library, "rescore", lambda **given: go_on.wait(120) and rescore(**given))
    page.keyboard.press("r")
    expect(page.locator("#model")).to_have_text("Renewing the answers…")
    go_on.set()
    expect(page.locator("#model")).to_contain_text("Model 1")


def test_messages_end_with_their_cause(review, texts, opened, monkeypatch):
    service = review(texts())
    page = opened(service)
    ready(page, 0)
    page.route("**/v1/review**", lambda route: route.abort())
    page.route("**/v1/review/**", lambda route: route.abort())
    page.keyboard.press("1")
    page.click("#view-all")
    expect(page.locator("#trouble")).to_contain_text("does not answer")
    page.unroute_all()
    expect(page.locator("#trouble")).to_be_hidden()
    expect(page.locator("#said")).to_have_text("That did not go through.")
    expect(page.locator("#range")).to_have_text("1 to 18 of 18")

    page.keyboard.press("r")
    expect(page.locator("#trouble")).to_contain_text("Retraining failed")
    library, go_on = service.served.library, threading.Event()
    retrain = library.retrain
    monkeypatch.setattr(library, "retrain", lambda **given: go_on.wait(120) and retrain(**given))
    service.label(service.cards("view=all"))
    service.call("POST", "/models", who="bob", status=202)
    expect(page.locator("#trouble")).to_be_hidden()
    with page.expect_response("**/models*"):
        page.keyboard.press("r")
    expect(page.locator("#said")).to_contain_text("Retraining.")
    go_on.set()
    expect(page.locator("#said")).to_contain_text("Retrained from 18 labels")
    expect(page.locator("#trouble")).to_be_hidden()
