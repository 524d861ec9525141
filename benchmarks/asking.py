"""What does asking a language model gain? Recorded answers are replayed by a loopback server.

    python benchmarks/asking.py MANIFEST ANSWERS.csv [--shares 0.25 0.5] [--draws 3] [--several]
    python benchmarks/asking.py MANIFEST ANSWERS.csv --shares 1 --finish
    python benchmarks/asking.py MANIFEST ANSWERS.csv --guess
    python benchmarks/asking.py MANIFEST --llm URL --llm-model NAME --videos 60 --shares 1

ANSWERS.csv has the columns id, genres and confidence, and the collection is the videos in it. The
manifest's labels only score the library, and with --finish play the person. --guess replaces the
answers with random genres at a confidence of 0.95.
"""

from __future__ import annotations

import argparse
import csv
import json
import sys
from contextlib import ExitStack
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from finishing import Person, label_until_right, share, starting
from library_quality import genres_of

from vidgenre import VidgenreError
from vidgenre.inputs import read_examples

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.llm import chat_server, saying, video_in


def figures(person: Person) -> tuple[float, float, float]:
    """Return the share that is right, the share accepted, and the share of those that is right."""
    every, accepted = person.right(), person.accepted()
    return share(every), len(accepted) / len(every), share(accepted)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("manifest", type=Path)
    parser.add_argument("answers", type=Path, nargs="?")
    parser.add_argument("--shares", type=float, nargs="+", default=[0.25, 0.5])
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--videos", type=int, help="use only so many, drawn at random")
    for flag in ("--several", "--finish", "--guess"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--llm")
    parser.add_argument("--llm-model", default="recorded")
    given, random = parser.parse_args(), Random(0)
    examples, recorded, ids = read_examples(given.manifest), {}, dict[str, str]()
    if given.answers:
        with given.answers.open(encoding="utf-8-sig") as file:
            recorded = {row["id"]: row for row in csv.DictReader(file)}
        examples = [one for one in examples if one.video.id in recorded]
    examples = random.sample(examples, given.videos) if given.videos else examples
    names = genres_of(examples)

    def replay(body: Any) -> str:
        if given.guess:
            return saying([random.choice(names)], 0.95)
        video = video_in(body)
        row = recorded[ids[video.get("title") or video["name"]]]
        return saying([*filter(None, row["genres"].split("|"))], float(row["confidence"]))

    told = "right {:.3f}; accepted {:.3f}, and of those right {:.3f}"
    with ExitStack() as stack:
        url = given.llm or stack.enter_context(chat_server(replay)).url
        # The recorded model saw frames, but replaying its answers needs none.
        server = "--llm", url, "--llm-model", given.llm_model, *["--send=text"] * (not given.llm)
        for part in given.shares:
            found = []
            for _ in range(given.draws):
                with starting(examples, *["--several"] * given.several) as person:
                    listed = map(json.loads, person.run("list", "--format", "jsonl").splitlines())
                    ids |= {(one["title"] or one["id"])[:300]: one["id"] for one in listed}
                    before = figures(person)
                    try:
                        person.run("ask", *server, "--count", round(part * len(examples)))
                    except VidgenreError as error:
                        print(f"  {error}")
                    found.append(figures(person))
                    print("   ", told.format(*found[-1]), flush=True)
                    if given.finish:
                        print(f"    90% right after seeing {label_until_right(person)[0]:.1%}")
            print(f"{len(examples)} videos before:", told.format(*before))
            print(f"  asking about {part:.0%}:", told.format(*np.mean(found, 0)), flush=True)


if __name__ == "__main__":
    main()
