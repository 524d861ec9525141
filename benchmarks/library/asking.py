"""What asking a language model gains. A loopback server replays its recorded answers."""

from __future__ import annotations

import csv
import json
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import Annotated, Any

import numpy as np
from typer import Argument, Option

from benchmarks.arguments import Draws, Manifest
from benchmarks.data_sets import genres_of
from benchmarks.library.person import (
    Person,
    label_until_right,
    share,
    starting,
)
from tests.support.llm import chat_server, saying, video_in
from vidgenre import VidgenreError
from vidgenre.inputs import read_examples


def figures(person: Person) -> tuple[float, float, float]:
    """Return the share that is right, the share accepted, and the share of those that is right."""
    every, accepted = person.right(), person.accepted()
    return share(every), len(accepted) / len(every), share(accepted)


def asking(
    manifest: Manifest,
    answers: Annotated[Path | None, Argument(help="CSV with id, genres and confidence.")] = None,
    shares: Annotated[list[float] | None, Option(help="To ask about: 0.25 and 0.5.")] = None,
    draws: Draws = 3,
    videos: Annotated[int | None, Option(help="Use only so many, drawn at random.")] = None,
    several: bool = False,
    finish: Annotated[bool, Option(help="Then label until 90% is right.")] = False,
    guess: Annotated[bool, Option(help="Answer at random, with a confidence of 0.95.")] = False,
    llm: Annotated[str | None, Option(help="Ask this server instead of replaying.")] = None,
    llm_model: str = "recorded",
) -> None:
    """The collection is the videos in ANSWERS. The labels only score it, and play the person."""
    random = Random(0)
    examples, recorded, ids = read_examples(manifest), {}, dict[str, str]()
    if answers:
        with answers.open(encoding="utf-8-sig") as file:
            recorded = {row["id"]: row for row in csv.DictReader(file)}
        examples = [one for one in examples if one.video.id in recorded]
    examples = random.sample(examples, videos) if videos else examples
    names = genres_of(examples)

    def replay(body: Any) -> str:
        if guess:
            return saying([random.choice(names)], 0.95)
        video = video_in(body)
        row = recorded[ids[video.get("title") or video["name"]]]
        return saying([*filter(None, row["genres"].split("|"))], float(row["confidence"]))

    told = "right {:.3f}; accepted {:.3f}, and of those right {:.3f}"
    with ExitStack() as stack:
        url = llm or stack.enter_context(chat_server(replay)).url
        # The recorded model saw frames, but replaying its answers needs none.
        server = "--llm", url, "--llm-model", llm_model, *["--send=text"] * (not llm)
        for part in shares or (0.25, 0.5):
            found = []
            for _ in range(draws):
                with starting(examples, *["--several"] * several) as person:
                    listed = map(json.loads, person.run("list", "--format", "jsonl").splitlines())
                    ids |= {(one["title"] or one["id"])[:300]: one["id"] for one in listed}
                    before = figures(person)
                    try:
                        person.run("ask", *server, "--count", round(part * len(examples)))
                    except VidgenreError as error:
                        print(f"  {error}")
                    found.append(figures(person))
                    print("   ", told.format(*found[-1]), flush=True)
                    if finish:
                        print(f"    90% right after seeing {label_until_right(person)[0]:.1%}")
            print(f"{len(examples)} videos before:", told.format(*before))
            print(f"  asking about {part:.0%}:", told.format(*np.mean(found, 0)), flush=True)
