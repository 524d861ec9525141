"""The status at the top of the page, the Audit tab, and asking a language model."""

import pytest
from support.llm import chat_server, saying, video_in
from support.tab import ChromiumPage, Tab

import vidgenre
from vidgenre.inputs import read_videos


@pytest.mark.slow
def test_an_audit_takes_one_key_an_answer_and_a_skip_counts(review, texts, tiny, opened):
    known = [
        vidgenre.Example(one.video, (one.video.id.split("-")[0],))
        for one in read_videos([texts(60)])
    ]
    model = vidgenre.train(known, recipe=tiny, use="metadata", validate=False).model
    service = review(texts(60), model=model, use="metadata", threshold=0.34)
    tab = Tab(ChromiumPage(opened(service)))
    tab.sees("#status", "No audit yet")
    tab.click("#view-audit")
    tab.sees("#about", "drawn at random. Press Enter")
    seen = []
    for key in "\n\nsn\n":
        for earlier in seen[-1:]:
            tab.lacks("#work[aria-busy=false] #name", earlier)
        seen.append(tab.sees("#work[aria-busy=false] #name").split()[-1])
        tab.press(key)
        tab.lacks("#name", seen[-1])
    assert "count as wrong for the lower end: 1." in tab.sees("#status", "1 of 4 were wrong")
    audit = service.served.library.status().audit
    assert (audit.checked, audit.wrong, audit.skipped, len(set(seen))) == (4, 1, 1, 5)
    assert audit.range in tab.sees("#status")


@pytest.mark.slow
def test_the_page_asks_the_remembered_model_and_shows_its_answers_as_such(review, texts, opened):
    source = texts(30)
    truth = {one.video.title: one.video.id.split("-")[0] for one in read_videos([source])}
    service = review(source, use="metadata")
    service.call("POST", "/questions", status=409)
    service.label(service.cards("view=all")[:18])
    with chat_server(lambda body: saying([truth[video_in(body)["title"]]])) as server:
        llm = {"url": server.url, "model": "large", "count": 40}
        service.served.library.models.choose({"llm": llm})
        tab = Tab(ChromiumPage(opened(service, place="view=all&by=llm")))
        tab.click("#ask-llm", "Ask large")
        tab.sees("#standing", "Model-labelled by large")
        tab.sees("#status", "by a language model")
        assert service.settled()["retraining_error"] is None
