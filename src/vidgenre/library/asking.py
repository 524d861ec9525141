"""Asking a language model about the videos that our own cannot settle, and learning from it."""

from __future__ import annotations

import json
import math
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from filelock import FileLock

from vidgenre.errors import InputError, SetupError, VidgenreError
from vidgenre.library import answers, learning, listing, llm_answers, llm_checks, llm_weighing, sync
from vidgenre.library.answers import Order, Selection
from vidgenre.library.database import Connection
from vidgenre.library.entries import Asked
from vidgenre.library.genres import Vocabulary
from vidgenre.library.llm_answers import LlmAnswer
from vidgenre.library.models import Models
from vidgenre.library.questions import Questions
from vidgenre.llm.client import AT_ONCE, Client, Form, Server
from vidgenre.llm.prompt import Question
from vidgenre.llm.reply import read_reply

USUAL_DAILY_COUNT = 100
_FIRST_CHECKS, _LEAST_CHECKS, _ASKED_A_CHECK = 12, 6, 50
# This share of a collection is asked about at random, since that teaches our model most.
_RANDOM_SHARE = 1 / 12
_ROUNDS, _LEAST_ROUND = 4, 20


class UselessModelError(SetupError):
    """A language model did badly on the videos whose genres are known."""


@dataclass(frozen=True)
class Preview:
    """What asking would send: the number of `requests`, and the first one with its size."""

    address: str
    requests: int
    sent: tuple[str, ...]
    body: dict[str, Any]
    mean_bytes: int


def preview(models: Models, server: Server, count: int | None) -> Preview:
    with models.database.reading() as connection:
        unasked = _unasked(connection, server, "unsure")
    questions = Questions(models, server, models.options())
    bodies = [Form().body(server.model, one) for one in questions.about(unasked[:5])]
    size = sum(len(json.dumps(body)) for body in bodies) // max(len(bodies), 1)
    requests = min(_budget(models, count), len(unasked))
    return Preview(server.address, requests, server.sent, bodies[0] if bodies else {}, size)


def ask(
    models: Models,
    server: Server,
    count: int | None,
    keywords: Mapping[str, Any],
    stop: threading.Event,
    *,
    only_doubted: bool = False,
) -> Asked:
    """Ask in rounds, and retrain between them. `count` bounds the requests."""
    budget = _budget(models, count)
    with FileLock(models.database.folder / "ask.lock"), closing(Client(server)) as client:
        sync.rescore(models, keywords, stop)
        run = _Run(models, server, client, keywords, stop, budget)
        while run.left and not stop.is_set() and (numbers := run.next_round(only_doubted)):
            run.check(len(numbers))
            run.answer(numbers)
            sync.rescore(models, keywords, stop, learn=True)
    return run.done


def ask_within_budget(
    models: Models, keywords: Mapping[str, Any], stop: threading.Event
) -> Asked | None:
    """Ask the remembered model, if any, about doubted videos, as far as the day's budget goes."""
    if not (settings := models.settings()).llm or stop.is_set():
        return None
    with models.database.reading() as connection:
        spent = llm_answers.requests_since(connection, time.time() - 23 * 3600)
        server = server_of(settings.llm)
        if not _unasked(connection, server, "unsure", only_doubted=True):
            return Asked()
    if (left := settings.llm.get("count", USUAL_DAILY_COUNT) - spent) < 1:
        return Asked()
    try:
        return ask(models, server, left, keywords, stop, only_doubted=True)
    except VidgenreError as error:  # The collection is tagged all the same.
        return Asked(error=str(error))


def server_of(
    remembered: Mapping[str, Any],
    url: str | None = None,
    model: str | None = None,
    send: str | Iterable[str] | None = None,
) -> Server:
    """Lay options over the remembered ones. Another address inherits none of them."""
    known = remembered if url in (None, remembered.get("url")) else {}
    if not (url := url or known.get("url")):
        raise InputError("Name a server with --llm URL, and its model with --llm-model NAME.")
    names = send.lower().replace(",", " ").split() if isinstance(send, str) else send
    if send is not None and not names:
        raise InputError("--send needs at least one of text, speech and frames.")
    return Server(url, model or known.get("model", ""), tuple(names or known.get("send", ())))


def forget(models: Models, keywords: Mapping[str, Any], model: str | None = None) -> int:
    """Take back one language model's answers, or all, and whatever was learned from them."""
    scorer = models.in_use()
    with models.database.writing() as connection:
        said = llm_answers.every(connection)
        numbers = [n for n, row in said.items() if model in (None, row["model"])]
        llm_weighing.withdraw(connection, scorer, numbers)
    if numbers:
        learning.unlearn_llm(models)
        sync.rescore(models, keywords, threading.Event(), learn=True)
    return len(numbers)


def _budget(models: Models, count: int | None) -> int:
    if count is None:
        with models.database.reading() as connection:
            return min(max(math.ceil(Selection(connection).count() / 4), _LEAST_ROUND), 1000)
    if count < 1:
        raise InputError(f"--count must be at least 1, not {count}.")
    return count


def _asked(connection: Connection, server: Server) -> dict[int, Any]:
    return {
        n: row for n, row in llm_answers.every(connection).items() if row["model"] == server.model
    }


def _unasked(
    connection: Connection, server: Server, order: Order, *, only_doubted: bool = False
) -> list[int]:
    """Return the videos with no label and no language model's answer, less those it was asked."""
    asked, decision = _asked(connection, server), "review" if only_doubted else None
    numbers = listing.open_videos(
        connection, order, None, by="model", skipped=None, decision=decision
    )
    return [number for number in numbers if number not in asked]


class _Run:
    """One call of `ask`.

    Attributes:
        left: how many more requests it may send.
    """

    def __init__(
        self,
        models: Models,
        server: Server,
        client: Client,
        keywords: Mapping[str, Any],
        stop: threading.Event,
        budget: int,
    ) -> None:
        self._models, self._server, self._client, self._stop = models, server, client, stop
        self._options, self._budget, self._drawn = models.options(**keywords), budget, set[int]()
        self.done = Asked()

    @property
    def left(self) -> int:
        return self._budget - self.done.requests

    def next_round(self, only_doubted: bool) -> list[int]:
        """Choose some at random, with half the budget at most, and then the least sure."""
        with self._models.database.reading() as connection:
            drawn = llm_answers.count_sampled(connection)
            lacking = round(_RANDOM_SHARE * Selection(connection).count()) - drawn
            count = 0 if self._drawn or only_doubted else min(lacking, self._budget // 2)
            if count >= _LEAST_ROUND:
                self._drawn = set(numbers := _unasked(connection, self._server, "random")[:count])
                return numbers
            unsure = _unasked(connection, self._server, "unsure", only_doubted=only_doubted)
        return unsure[: max(self._budget // _ROUNDS, _LEAST_ROUND)]

    def check(self, coming: int) -> None:
        """Ask about a few known videos. If the model has done badly on all so far, give it up."""
        database, scorer, name = self._models.database, self._models.in_use(), self._server.model
        questions = Questions(self._models, self._server, self._options)
        with database.reading() as connection:
            asked, vocabulary = _asked(connection, self._server), Vocabulary(connection)
            results = [
                (r["needed"], r["agreed"]) for r in asked.values() if r["needed"] is not None
            ]
            first = min(_FIRST_CHECKS, max(_LEAST_CHECKS, self._budget // 3))
            count = max(first - len(results), coming // _ASKED_A_CHECK)
            checks = llm_checks.checks(connection, scorer, count, {*asked, *questions.examples})
        said = [
            replace(one, needed=check.needed, agreed=check.agrees(vocabulary, one.genres))
            for one in self._replies(questions, [*checks])
            for check in [checks[one.video]]
        ]
        results += [(one.needed, one.agreed) for one in said]
        if self._stop.is_set():
            return
        if llm_checks.passes(results):
            self._keep(said)
            return
        if len(results) < _LEAST_CHECKS and not self.left:
            raise InputError(
                f"{name} needs more than {self._budget} requests to be tested. Ask again."
            )
        forget(self._models, vars(self._options), name)
        unusable, right = sum(one.genres is None for one in said), sum(r for _, r in results)
        are_ours = not all(check.by_person for check in checks.values())
        raise UselessModelError(
            f"{name} is useless here, so none of its answers are used: it was right about "
            f"{right} of {len(results)} videos whose genres are known."
            + f" Its replies that held no genre of the list: {unusable}." * bool(unusable)
            + " Try a larger model."
            + f" If our own surest answers are wrong, label {2 * _FIRST_CHECKS} and ask again."
            * are_ours
        )

    def answer(self, numbers: Sequence[int]) -> None:
        with self._models.database.reading() as connection:
            asked = _asked(connection, self._server)
        questions = Questions(self._models, self._server, self._options)
        for one in self._replies(questions, [n for n in numbers if n not in asked]):
            self._keep([replace(one, sampled=one.video in self._drawn)])

    def _keep(self, said: Collection[LlmAnswer]) -> None:
        scorer = self._models.in_use()
        with self._models.database.writing() as connection:
            llm_answers.add(connection, self._server.model, said)
            llm_weighing.weigh(connection, scorer, numbers := [one.video for one in said])
            answered = sum(row["by"] == "llm" for row in answers.read(connection, numbers).values())
        unusable = sum(one.genres is None for one in said)
        self.done.answered += answered
        self.done.unusable += unusable

    def _replies(self, questions: Questions, numbers: Sequence[int]) -> Iterator[LlmAnswer]:
        """Yield what the model says of videos, as far as the budget goes. Nothing is sent twice."""
        database, contents = self._models.database, questions.contents(numbers)
        keys = {number: questions.key(content) for number, content in contents.items()}
        with database.reading() as connection:
            vocabulary = Vocabulary(connection)
            texts = {key: llm_answers.stored_reply(connection, key) for key in keys.values()}
        names = [term.name for term in vocabulary.shown.values()]

        def said(key: str, text: str) -> Iterator[LlmAnswer]:
            reply = read_reply(text, names, questions.several)
            ids = tuple(vocabulary.known(name).id for name in reply.genres) if reply else None
            for number in copies[key]:
                yield LlmAnswer(number, contents[number], ids, reply.confidence if reply else 0)

        copies: dict[str, list[int]] = {}
        for number, key in keys.items():
            copies.setdefault(key, []).append(number)
        for key, stored in texts.items():
            yield from () if stored is None else said(key, stored)
        new = [key for key, stored in texts.items() if stored is None][: self.left]
        asked = questions.about([copies[key][0] for key in new])
        for key, text in self._sent(zip(new, asked, strict=True)):
            yield from said(key, text)

    def _sent(self, questions: Iterator[tuple[str, Question]]) -> Iterator[tuple[str, str]]:
        """Send a few at once. Each reply is stored as it comes, even if another request fails."""

        def send(key: str, question: Question) -> tuple[str, str]:
            text = self._client.ask(question)
            with self._models.database.writing() as connection:
                llm_answers.store_reply(connection, key, text[-8000:])
            return key, text

        pool, running = ThreadPoolExecutor(AT_ONCE), set[Future[tuple[str, str]]]()
        with pool:
            while True:
                # The first goes alone, to learn what the server supports.
                room = AT_ONCE if self.done.requests > len(running) else 1
                while (
                    len(running) < room
                    and not self._stop.is_set()
                    and (one := next(questions, None))
                ):
                    running.add(pool.submit(send, *one))
                    self.done.requests += 1
                if not running:
                    return
                ended, running = wait(running, return_when=FIRST_COMPLETED)
                self._options.advance("Asking", self.done.requests - len(running), self._budget)
                yield from (future.result() for future in ended)
