import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vidgenre.llm.reply import Reply, read_completion, read_reply

NAMES = ["News", "Film & TV"]
PLAIN = '{"genres": ["news"], "confidence": 0.8}'


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        f"```json\n{PLAIN}\n```",
        f'<think>Perhaps {{"genres": ["Film & TV"]}}? No.</think>\n\n{PLAIN}',
        f"It shows {{a desk}}, so:\n{PLAIN}\nI hope that this helps.",
        '{"Genre": "NEWS", "confidence": "80%"}',
        '{"answer": {"genres": ["Weather", "News", "Film & TV"], "confidence": 80}}',
    ],
)
def test_an_answer_is_found_as_models_write_it(text):
    assert read_reply(text, NAMES, several=False) == Reply(("News",), 0.8)


@pytest.mark.parametrize(
    "text", ["", "I cannot help with that.", PLAIN[:-9], f"<think>{PLAIN}", '{"genres": ["Golf"]}']
)
def test_a_refusal_or_a_cut_reply_is_no_answer(text):
    assert read_reply(text, NAMES, several=False) is None


@pytest.mark.parametrize(
    ("message", "ending", "is_answer"),
    [
        ({"content": "", "reasoning_content": PLAIN}, "stop", True),
        ({"content": None, "reasoning": PLAIN}, "stop", True),
        ({"content": PLAIN, "reasoning_content": '{"genres": ["Film & TV"]}'}, "stop", True),
        ({"content": [{"type": "thinking"}, {"type": "text", "text": PLAIN}]}, "stop", True),
        ({"content": PLAIN + "\n" * 99}, "length", True),
        ({"content": f"Hmm.</think>```json\n{PLAIN}\n``` It is"}, "length", True),
        ({"content": "", "reasoning_content": f"Perhaps {PLAIN}, but"}, "length", False),
        ({"content": f"Perhaps {PLAIN}, but"}, "length", False),
        ({"content": None, "refusal": "I cannot help with that."}, "stop", False),
        ({}, "content_filter", False),
    ],
)
def test_an_answer_is_told_from_a_draft_by_how_the_reply_ended(message, ending, is_answer):
    body = json.dumps({"choices": [{"message": message, "finish_reason": ending}]})
    reply = read_reply(read_completion(body).text, NAMES, several=False)
    assert reply == (Reply(("News",), 0.8) if is_answer else None)


@pytest.mark.parametrize("body", ["<html>", "[]", '{"choices": []}', '{"choices": [1]}'])
def test_another_protocol_is_no_completion(body):
    assert read_completion(body) is None


def test_none_of_these_and_several():
    assert read_reply('{"genres": [], "confidence": NaN}', NAMES, False) == Reply((), 0.5)
    assert read_reply(json.dumps({"genres": NAMES}), NAMES, True).genres == tuple(NAMES)


@given(
    st.text(), st.recursive(st.none() | st.floats() | st.text() | st.sampled_from(NAMES), st.lists)
)
def test_any_reply_gives_known_genres_and_a_probability_or_nothing(preamble, value):
    reply = read_reply(preamble + json.dumps({"genres": value, "confidence": value}), NAMES, True)
    assert reply is None or ({*reply.genres} <= {*NAMES} and 0 <= reply.confidence <= 1)
