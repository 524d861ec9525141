"""How well `vidgenre timeline` finds segments, and how seldom it splits a video of one genre.

    python benchmarks/timeline_accuracy.py parts MANIFEST [--trained]
    python benchmarks/timeline_accuracy.py whole MANIFEST [--transcripts] [--every N]

`parts` takes labelled parts, and judges with no labels, or trained on all the other files. `whole`
takes videos of one genre, and counts those that `tag` accepts and that are one segment.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import vidgenre
from vidgenre.inputs import read_examples
from vidgenre.timelines.agreement import agreement
from vidgenre.timelines.labelled_parts import compared_files


def parts(examples: list[vidgenre.Example], untrained: vidgenre.Model, trained: bool) -> None:
    def file(example: vidgenre.Example) -> Path | None:
        return example.video.path or example.video.transcript

    compared = []
    for held in dict.fromkeys(map(file, examples)):
        others = [one for one in examples if file(one) != held]
        model = vidgenre.train(others, validate=False).model if trained else untrained
        own = [one for one in examples if file(one) == held]
        compared += compared_files(own, model, vidgenre.Options())
    found = agreement(compared)
    print(f"{found.files} files, {found.seconds / 60:.0f} minutes: {found.time_right:.1%} right")
    print(f"accepted {found.accepted:.1%} of the time, {found.precision or 0:.1%} of it right")
    print(f"changes: {found.changes_found} found, {found.changes} true, F1 {found.changes_f1:.2f}")
    print("F1 of the time:", ", ".join(f"{name} {f1:.2f}" for name, f1 in found.genres.items()))


def whole(videos: list[vidgenre.Video], model: vidgenre.Model) -> None:
    tagged = zip(videos, vidgenre.iter_tags(videos, model=model, evidence=False), strict=True)
    accepted = [video for video, record in tagged if record.decision == "accept"]
    single = sum(len(one.segments) == 1 for one in vidgenre.iter_timelines(accepted, model=model))
    print(
        f"{len(accepted)} of {len(videos)} accepted; {single / len(accepted):.1%} are one segment"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("kind", choices=["parts", "whole"])
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--trained", action="store_true")
    parser.add_argument("--transcripts", action="store_true", help="read nothing else")
    parser.add_argument("--every", type=int, default=1, help="take one video in so many")
    given = parser.parse_args()
    examples = list(read_examples(given.manifest))
    model = vidgenre.get_model(genres=sorted({name for one in examples for name in one.genres}))
    if given.kind == "parts":
        return parts(examples, model, given.trained)
    videos = [example.video for example in examples[:: given.every]]
    if given.transcripts:
        videos = [vidgenre.Video(video.id, transcript=video.transcript) for video in videos]
    whole(videos, model)


if __name__ == "__main__":
    main()
