"""Servers as they are: what they refuse, and how they word it."""

import json
import time

import pytest
from support.llm import chat_server

from vidgenre import Genre, InputError, SetupError
from vidgenre.llm.client import Client, Server
from vidgenre.llm.prompt import Question

QUESTION = Question([Genre("a"), Genre("b")], False, transcript="word " * 2000, frames=[b"jpeg"])


def complaining(status, message, about):
    return lambda body: (
        (status, json.dumps({"error": message})) if about(json.dumps(body)) else "ok"
    )


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        (
            complaining(
                500, "image input is not supported - hint: mmproj", lambda b: "image_url" in b
            ),
            "json_schema",
        ),
        (
            complaining(
                400, "This response_format type is unavailable", lambda b: "json_schema" in b
            ),
            "image_url",
        ),
        (complaining(422, "Unexpected fields", lambda b: "image_url" in b), "json_schema"),
        (
            complaining(400, "This model's maximum context length is 512", lambda b: len(b) > 2500),
            "json_schema",
        ),
        (
            complaining(400, "Unsupported parameter: 'max_tokens'", lambda b: "max_tokens" in b),
            "image_url",
        ),
    ],
)
def test_only_what_a_server_refuses_is_given_up_and_only_once(answer, kept):
    with chat_server(answer) as server:
        client = Client(Server(server.url, "m"))
        assert client.ask(QUESTION) == "ok"
        sent = len(server.bodies)
        assert client.ask(QUESTION) == "ok"
    assert len(server.bodies) == sent + 1 and kept in json.dumps(server.bodies[-1])


def test_retry_after_is_waited_for():
    times_s = []

    def answer(_):
        times_s.append(time.monotonic())
        return "ok" if times_s[1:] else (429, "Slow down", ("Retry-After", "1"))

    with chat_server(answer) as server:
        assert Client(Server(server.url, "m")).ask(QUESTION) == "ok"
    assert times_s[1] - times_s[0] >= 1


def test_a_request_that_times_out_is_not_paid_for_again(monkeypatch):
    monkeypatch.setattr("vidgenre.llm.client._TIMEOUT", 0.2)
    with chat_server(lambda _: time.sleep(1) or "late") as server:
        with pytest.raises(SetupError, match="does not answer"):
            Client(Server(server.url, "m")).ask(QUESTION)
        assert len(server.bodies) == 1


def test_the_key_goes_to_the_named_address_alone_and_into_no_message(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai")
    with chat_server(lambda _: "ok") as other, chat_server(lambda _: "ok") as server:
        Client(Server(server.url, "m")).ask(QUESTION)
        monkeypatch.setenv("VIDGENRE_LLM_KEY", "s3cret")
        moved = 307, "", ("Location", f"{other.url}/chat/completions")
        for said in (moved, (401, "Incorrect API key provided: s3cret")):
            server.answer = lambda _, said=said: said
            with pytest.raises(SetupError, match=f"answered {said[0]}") as error:
                Client(Server(server.url, "m")).ask(QUESTION)
            assert "s3cret" not in str(error.value)
    assert [one["Authorization"] for one in server.headers] == [None, *["Bearer s3cret"] * 2]
    assert other.bodies == []


def test_frames_leave_this_machine_only_if_named():
    assert "frames" in Server("http://localhost:11434/v1", "m").sent
    assert Server("https://llm.example/v1", "m").sent == ("text", "speech")
    assert Server("https://llm.example/v1", "m", ("frames",)).sent == ("frames",)
    with pytest.raises(InputError, match="no key"):
        Server("https://user:key@llm.example/v1", "m")
