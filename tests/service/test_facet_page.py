"""A collection's facets, in the routes and on the page."""

import pytest
from support.tab import ChromiumPage, Tab

from benchmarks.service.harness import until
from vidgenre import Library


@pytest.mark.slow
def test_the_page_switches_facets_and_keeps_the_video(review, texts, tiny, opened, tmp_path):
    with Library(texts(6), tmp_path / "state", "form") as form:
        form.sync(genres=["interview", "lecture"], recipe=tiny, use="metadata")
    with Library(texts(6), tmp_path / "state", "") as unnamed:
        unnamed.sync(genres=["red", "green", "blue"])
    service = review(texts(7), use="metadata")
    until(lambda: service.call("GET", "?facet=FORM")["read"] == 7)
    assert "Did you mean 'form'?" in service.call("GET", "?facet=forms", status=404)["error"]
    listed = service.ask("GET", "/v1/genres?facet=form").json["genres"]
    assert [one["name"] for one in listed] == ["interview", "lecture"]

    card = service.cards("view=all")[4]
    page = opened(service, place=f"view=all&video={card['number']}")
    tab = Tab(ChromiumPage(page))
    tab.sees("#name", card["name"])
    with page.expect_navigation():
        tab.click("#facets button", "form")
    tab.sees("#suggestions", "lecture")
    tab.sees("#work[aria-busy=false] #name", card["name"])
    tab.press("1")
    form = service.served.facets["form"].library
    until(lambda: form.list(by="person"))
    assert ([one.name for one in form.list(by="person")], service.labels()) == ([card["name"]], {})
