"""`vidgenre ask`."""

from __future__ import annotations

import json
import re
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from vidgenre.cli import libraries
from vidgenre.cli import output as out
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.libraries import plural
from vidgenre.errors import InputError

if TYPE_CHECKING:
    from vidgenre.library import Asked


def _text(metavar: str, text: str) -> tuple[object, None]:
    return Annotated[str | None, Option(metavar=metavar, help=text)], None


LLM: shared.Group = {
    "llm": _text("URL", "A server with OpenAI's chat protocol. Put its key in VIDGENRE_LLM_KEY."),
    "llm_model": _text("NAME", "The server's name for its language model."),
    "send": _text(
        "WHAT", "Any of text, speech and frames. Remote servers get frames only if named."
    ),
}


@shared.takes(LLM)
def ask(
    collection: libraries.Input,
    count: Annotated[
        int | None,
        Option(
            metavar="N",
            help="The most requests to send; by default a quarter of the videos.",
        ),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show a request, and send nothing.")] = False,
    undo: Annotated[
        bool, Option("--undo", help="Withdraw all language models' answers, or only --llm-model's.")
    ] = False,
    state: libraries.State = None,
    facet: libraries.Facet = None,
    **keywords: Any,
) -> None:
    """Ask a language model about the videos that are hard to settle, and learn from its answers."""
    if undo and dry_run:
        raise InputError("Give --undo or --dry-run. `list --by llm` shows what --undo takes back.")
    with libraries.opened(collection, state, facet) as library, progress_bars() as progress:
        had_audit = library.status().audit
        if undo:
            say(f"Taken back: {plural(library.forget_llm(keywords['llm_model']), 'answer')}.")
        elif dry_run:
            found = library.preview_asking(count=count, **keywords)
            if not found.requests:
                raise InputError("Every video has a label, or a language model's answer.")
            body = json.dumps(found.body, indent=2, ensure_ascii=False)
            out.write_all([re.sub(r"(;base64,[\w+/]{20})[\w+/=]+", r"\1…", body) + "\n"], None)
            each_kb = found.mean_bytes / 1000
            say(
                f"Nothing was sent. Up to {plural(found.requests, 'request')} like this would go "
                f"to {found.address}, with {', '.join(found.sent)}: about {each_kb:,.1f} kB each, "
                f"and {found.requests * each_kb:,.0f} kB in all."
            )
            return
        else:
            say(outcome(library.ask(count=count, progress=progress, **keywords)))
        say((now := library.status()).tagged_text)
        if had_audit:
            say(now.audit_text)


def outcome(done: Asked) -> str:
    return done.error or (
        f"Sent {plural(done.requests, 'request')}. Newly model-labelled: {plural(done.answered)}."
        + f" Replies that could not be used: {done.unusable:,}." * bool(done.unusable)
    )
