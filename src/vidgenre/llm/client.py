"""A server with OpenAI's chat protocol, and what it turns out not to support."""

from __future__ import annotations

import ipaddress
import json
import logging
import os
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

import urllib3

from vidgenre.errors import InputError, SetupError
from vidgenre.llm.prompt import Question
from vidgenre.llm.reply import Completion, read_completion

log = logging.getLogger(__name__)

KEY_VARIABLE = "VIDGENRE_LLM_KEY"
SENDABLE = ("text", "speech", "frames")
AT_ONCE = 4

_MOST_REPLY_BYTES, _LEAST_ROOM = 1 << 22, 1 / 16
# A model on a processor may think for minutes, behind the other requests.
_TIMEOUT = urllib3.Timeout(connect=10, read=600)
# A request that timed out may have been paid for, so it is not sent again. No redirect is
# followed, since the key is for this address alone.
_RETRY = urllib3.Retry(
    total=6,
    connect=2,
    read=0,
    redirect=False,
    allowed_methods=None,
    status_forcelist=(408, 429, 502, 503, 504, 529),
    backoff_factor=0.5,
    retry_after_max=120,
    raise_on_status=False,
)


@dataclass(frozen=True)
class Server:
    """Which model to ask, and what it may see.

    Attributes:
        send: some of `SENDABLE`. By default all, but no frames unless it is on this machine.
    """

    url: str
    model: str
    send: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
        except ValueError:
            parts = urlsplit("")
        if parts.username or parts.password or parts.query:
            raise InputError(f"--llm takes an address with no key. Put that in {KEY_VARIABLE}.")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise InputError(
                f"--llm takes an address such as http://localhost:11434/v1, not {self.url!r}."
            )
        if not self.model:
            raise InputError("Name the server's model with --llm-model.")
        if unknown := set(self.send) - set(SENDABLE):
            raise InputError(f"--send takes {', '.join(SENDABLE)}; not {unknown.pop()!r}.")

    @property
    def address(self) -> str:
        return f"{self.url.rstrip('/').removesuffix('/chat/completions')}/chat/completions"

    @property
    def sent(self) -> tuple[str, ...]:
        host = urlsplit(self.url).hostname or ""
        is_here = host == "localhost"
        with suppress(ValueError):
            is_here = ipaddress.ip_address(host).is_loopback
        return tuple(s for s in SENDABLE if s in (self.send or SENDABLE[: 3 if is_here else 2]))


@dataclass(frozen=True)
class Form:
    """How requests are worded. It gets plainer with each thing that the server refuses."""

    system_role: bool = True
    most_frames: int | None = None
    reply_format: str | None = "json_schema"
    limits: bool = True
    room: float = 1.0

    def body(self, model: str, question: Question) -> dict[str, Any]:
        messages = question.messages(self.room, self.most_frames, system_role=self.system_role)
        body: dict[str, Any] = {"model": model, "messages": messages}
        if self.reply_format:
            body["response_format"] = {"type": self.reply_format}
        if self.reply_format == "json_schema":
            schema = {"name": "genres", "strict": True, "schema": question.schema()}
            body["response_format"]["json_schema"] = schema
        if self.limits:  # There is room for a reasoning model's thoughts.
            body |= {"temperature": 0, "max_tokens": round(2048 * self.room)}
        return body

    def plainer(self, complaint: str, question: Question) -> tuple[Form, str] | None:
        """Return a form that may avoid a server's complaint, and what it gives up."""
        other_format = "json_object" if self.reply_format == "json_schema" else None
        frames = len(question.frames[: self.most_frames])
        one_frame = replace(self, most_frames=1)
        ways = [
            (
                self.room > _LEAST_ROOM,
                "context|model.len|too (long|large|many tokens)|token limit|exceed",
                replace(self, room=self.room / 2),
                "has a short context, so less is sent",
            ),
            # This loses nothing, so it needs no warning.
            (self.system_role, "system|role", replace(self, system_role=False), ""),
            (
                frames > 1,
                r"\b(1|one|single) image",
                one_frame,
                "takes one picture, so one frame is sent",
            ),
            (
                frames > 0,
                "image|vision|multi-?modal|mmproj|picture",
                replace(self, most_frames=0),
                "takes no pictures, so no frames are sent",
            ),
            (
                bool(self.reply_format),
                "response_format|schema|json|grammar",
                replace(self, reply_format=other_format),
                "takes no schema, so its replies are only checked here",
            ),
            (self.limits, "max_tokens|temperature", replace(self, limits=False), "takes no limits"),
        ]
        possible = [way[1:] for way in ways if way[0]]
        named = (way for way in possible if re.search(way[0], complaint, re.IGNORECASE))
        # A complaint that names nothing is tried against each thing that servers may lack.
        lacking = (w for w in possible if w[1].room == self.room and w[1] != one_frame)
        found = next(named, None) or next(lacking, None)
        return found[1:] if found else None


class Client:
    """Sends questions to one server. Any thread may call it."""

    def __init__(self, server: Server) -> None:
        self._server, self._form, self._lock = server, Form(), threading.Lock()
        self._has_cut_a_request = False
        self._pool = urllib3.PoolManager(maxsize=AT_ONCE, timeout=_TIMEOUT, retries=_RETRY)
        # OpenAI's own variable is for OpenAI's own address.
        is_openai = urlsplit(server.url)[:2] == ("https", "api.openai.com")
        names = KEY_VARIABLE, *["OPENAI_API_KEY"] * is_openai
        self._key = next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
        if not re.fullmatch("[!-~]*", self._key):
            raise InputError(f"{KEY_VARIABLE} has a space or an accent. Check it.")

    def close(self) -> None:
        self._pool.clear()

    def ask(self, question: Question) -> str:
        """Return what the model wrote; nothing if it was cut off, or this video was refused."""
        form, completion = self._complete(self._form, question)
        # The count of tokens may be a coincidence, so only this video's request is shortened.
        while completion.is_of_cut_request and form.room > _LEAST_ROOM:
            with self._lock:
                if not self._has_cut_a_request:
                    self._has_cut_a_request = True
                    log.warning(
                        "Ollama seems to cut long requests, so those are sent again shorter. "
                        "Start it with a larger OLLAMA_CONTEXT_LENGTH."
                    )
            form, completion = self._complete(replace(form, room=form.room / 2), question)
        return completion.text

    def _complete(self, form: Form, question: Question) -> tuple[Form, Completion]:
        """Ask in ever plainer forms, until the server takes one."""
        given_up, first = list[str](), ""
        while True:
            status, text = self._post(body := form.body(self._server.model, question))
            # This status is a passing fault as often as a complaint about the request.
            if status == 500 and not first:
                status, text = self._post(body)
            if status == 200:
                break
            if re.search("content_(filter|policy)|invalid_prompt", text):
                return form, Completion("")
            first = first or f"{status}: {' '.join(text.split())[:300]}"
            plainer = (
                form.plainer(text, question) if status in (400, 413, 415, 422, 500, 501) else None
            )
            if not plainer:
                remedy = _REMEDIES.get(status, _CHECK)
                raise SetupError(f"{self._server.address} answered {first} {remedy}")
            form = plainer[0]
            given_up.append(plainer[1])
        with self._lock:
            if given_up and form != self._form:
                self._form = form
                if lost := dict.fromkeys(filter(None, given_up)):
                    log.warning("%s %s.", self._server.model, "; and it ".join(lost))
        if not (completion := read_completion(text)):
            raise SetupError(
                f"{self._server.address} does not speak OpenAI's chat protocol. {_CHECK}"
            )
        return form, completion

    def _post(self, body: dict[str, Any]) -> tuple[int, str]:
        headers = {"Content-Type": "application/json"}
        headers |= {"Authorization": f"Bearer {self._key}"} if self._key else {}
        try:
            answer = self._pool.request(
                "POST",
                self._server.address,
                body=json.dumps(body).encode(),
                headers=headers,
                redirect=False,
                preload_content=False,
            )
            with answer:
                text = answer.read(_MOST_REPLY_BYTES).decode("utf-8", "replace")
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", error)
            raise SetupError(
                f"{self._server.address} does not answer: {cause}. {_CHECK}"
            ) from error
        # A server may repeat a wrong key in its complaint.
        is_complaint = self._key and answer.status != 200
        return answer.status, text.replace(self._key, "…") if is_complaint else text


_KEPT = "What it has answered is kept."
_CHECK = f"Check the server, its address (most end in /v1) and --llm-model. {_KEPT}"
_REMEDIES = {
    **dict.fromkeys((401, 403), f"Check {KEY_VARIABLE}."),
    # OpenAI has the same status for a rate limit and for an account with no credit.
    **dict.fromkeys((402, 429), f"Check the account's credit and limits, or ask later. {_KEPT}"),
}
