"""Servers as they are: what they refuse, and how they word it."""

import json
import threading
import time
from dataclasses import replace

import pytest
from support.llm import chat_server, video_in

from vidgenre import Genre, InputError, SetupError
from vidgenre.llm.client import _RETRY, Client, Server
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


def asked_twice(answer, question=QUESTION):
    """Return the last request, which must have been the only one for the second question."""
    with chat_server(answer) as server:
        client = Client(Server(server.url, "m"))
        assert client.ask(question) == "ok"
        sent = len(server.bodies)
        assert client.ask(question) == "ok"
    [last] = server.bodies[sent:]
    return last


def pictures(body):
    return json.dumps(body).count("data:image/jpeg")


@pytest.mark.parametrize(
    "message",
    [
        "request (4200 tokens) exceeds the available context size (4096 tokens), try increasing it",
        "The decoder prompt (length 9000) is longer than the maximum model length of 4096. Make "
        "sure that `max_model_len` is no smaller than the number of text tokens plus multimodal "
        "tokens.",
        "The prompt has 1400 tokens, but the model takes at most 1024, prompt and answer "
        "(`--max-model-len`).",
    ],
    ids=["llama.cpp", "vLLM", "transformers"],
)
def test_a_short_context_costs_text_but_not_the_frames(message):
    last = asked_twice(complaining(400, message, lambda b: len(b) > 4000))
    assert pictures(last) == 1 and "response_format" in last


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "System role not supported"),
        (400, "Conversation roles must alternate user/assistant/user/assistant/..."),
        (400, "Prompting with images is incompatible with system messages."),
        (500, "Internal Server Error"),
    ],
)
def test_a_template_with_no_system_role_loses_nothing(status, message, caplog):
    last = asked_twice(complaining(status, message, lambda b: '"system"' in b))
    assert [one["role"] for one in last["messages"]] == ["user", "assistant", "user"]
    assert '{"name": "a"}' in last["messages"][0]["content"]
    assert pictures(last) == 1 and "response_format" in last and not caplog.records


@pytest.mark.parametrize(
    ("status", "message", "most"),
    [
        (400, "At most 1 image(s) may be provided in one request.", 1),
        (500, "this model only supports one image while more than one image requested", 1),
        (500, "this model is missing data required for image input", 0),
        (400, "Invalid content type. image_url is only supported by certain models.", 0),
        (400, "m is not a multimodal model", 0),
    ],
)
def test_as_many_frames_are_sent_as_the_model_takes(status, message, most):
    answer = complaining(status, message, lambda b: b.count("data:image") > most)
    assert pictures(asked_twice(answer, replace(QUESTION, frames=[b"jpeg"] * 4))) == most


def test_passing_faults_change_no_request():
    said = iter([(500, "The server had an error"), "ok"] * 2)
    with chat_server(lambda _: next(said)) as server:
        client = Client(Server(server.url, "m"))
        assert [client.ask(QUESTION), client.ask(QUESTION)] == ["ok", "ok"]
    assert server.bodies == server.bodies[:1] * 4


@pytest.mark.parametrize("code", ["content_filter", "content_policy_violation", "invalid_prompt"])
def test_a_filter_costs_only_that_video(code):
    with chat_server(complaining(400, {"code": code}, bool)) as server:
        assert Client(Server(server.url, "m")).ask(QUESTION) == ""
    assert len(server.bodies) == 1


def test_an_account_with_no_credit_is_named(monkeypatch):
    monkeypatch.setattr(_RETRY, "backoff_factor", 0)
    said = {"message": "You exceeded your current quota", "code": "insufficient_quota"}
    with (
        chat_server(complaining(429, said, bool)) as server,
        pytest.raises(SetupError, match=r"current quota.*credit"),
    ):
        Client(Server(server.url, "m")).ask(QUESTION)


@pytest.mark.parametrize(
    ("fingerprint", "cut_to", "expected"),
    [("fp_ollama", 2048, "whole"), ("fp_ollama", 2050, "whole"), ("fp_other", 2048, "cut")],
)
def test_a_request_that_ollama_cuts_is_sent_again_shorter(fingerprint, cut_to, expected, caplog):
    def answer(body):
        is_cut = len(video_in(body)["transcript"]) > 3000
        choice = {"message": {"content": "cut" if is_cut else "whole"}}
        usage = {"prompt_tokens": cut_to if is_cut else 1500}
        response = {"choices": [choice], "usage": usage, "system_fingerprint": fingerprint}
        return 200, json.dumps(response)

    fitting = replace(QUESTION, transcript="w" * 2900)
    with chat_server(answer) as server:
        client = Client(Server(server.url, "m"))
        assert [client.ask(one) for one in (QUESTION, QUESTION, fitting)][:2] == [expected] * 2
    assert video_in(server.bodies[-1])["transcript"] == fitting.transcript
    assert caplog.text.count("OLLAMA_CONTEXT_LENGTH") == (expected == "whole")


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
    handlers = []

    def answer(_):
        handlers.append(threading.current_thread())
        time.sleep(1)
        return "late"

    with chat_server(answer) as server:
        with pytest.raises(SetupError, match="does not answer"):
            Client(Server(server.url, "m")).ask(QUESTION)
        assert len(server.bodies) == 1
        handlers[0].join()  # Or it would report its broken pipe in the middle of something else.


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
