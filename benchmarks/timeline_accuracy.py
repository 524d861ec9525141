"""How well `vidgenre timeline` finds segments, and how seldom it splits a video of one genre.

    python benchmarks/timeline_accuracy.py programmes DATA [--sets NAME...] [--keep FOLDER]
    python benchmarks/timeline_accuracy.py parts MANIFEST [--trained]
    python benchmarks/timeline_accuracy.py whole MANIFEST [--transcripts] [--every N]

`programmes` joins the clips in DATA into sets of programmes, and judges each with no labels: by
default, by frames alone and by speech alone.
`parts` takes labelled parts, and judges with no labels, or trained on all the other files. `whole`
takes videos of one genre, and counts those that `tag` accepts and that are one segment.
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

from timeline_programmes import SETS, programmes

import vidgenre
from vidgenre.inputs import read_examples
from vidgenre.results import Agreement
from vidgenre.timelines.agreement import agreement
from vidgenre.timelines.labelled_parts import compared_files


def figures(found: Agreement) -> str:
    return (
        f"{found.time_right:.1%} right; changes: F1 {found.changes_f1:.2f}, {found.changes_found} "
        f"found, {found.changes} true; {found.accepted:.0%} accepted, {found.precision or 0:.1%} "
        "of that right"
    )


def untrained_model(examples: list[vidgenre.Example]) -> vidgenre.Model:
    return vidgenre.get_model(genres=sorted({name for one in examples for name in one.genres}))


def by_source(name: str, data: Path, folder: Path) -> None:
    examples = programmes(name, data, folder)
    model = untrained_model(examples)
    for use in (None, "frames", "speech"):
        found = agreement(compared_files(examples, model.using(use), vidgenre.Options()))
        print(f"{name:<15}{use or 'default':<8}{figures(found)}", flush=True)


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
    print(f"{found.files} files, {found.seconds / 60:.0f} minutes: {figures(found)}")
    for name, f1 in found.genres.items():
        each = (agreement([one]).genres.get(name, 1) for one in compared)
        worst, path = min(zip(each, dict.fromkeys(map(file, examples)), strict=True))
        print(f"{name}: F1 of the time {f1:.2f}; in the worst file, {path.name}, {worst:.2f}")


def whole(videos: list[vidgenre.Video], model: vidgenre.Model) -> None:
    tagged = zip(videos, vidgenre.iter_tags(videos, model=model, evidence=False), strict=True)
    accepted = [video for video, record in tagged if record.decision == "accept"]
    single = sum(len(one.segments) == 1 for one in vidgenre.iter_timelines(accepted, model=model))
    print(
        f"{len(accepted)} of {len(videos)} accepted; {single / len(accepted):.1%} are one segment"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("kind", choices=["programmes", "parts", "whole"])
    parser.add_argument("path", type=Path, help="DATA or MANIFEST")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the programmes")
    parser.add_argument("--trained", action="store_true")
    parser.add_argument("--transcripts", action="store_true", help="read nothing else")
    parser.add_argument("--every", type=int, default=1, help="take one video in so many")
    given = parser.parse_args()
    if given.kind == "programmes":
        with tempfile.TemporaryDirectory() as scratch:
            folder = given.keep or Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            for name in given.sets:
                by_source(name, given.path, folder)
        return None
    examples = list(read_examples(given.path))
    model = untrained_model(examples)
    if given.kind == "parts":
        return parts(examples, model, given.trained)
    videos = [example.video for example in examples[:: given.every]]
    if given.transcripts:
        videos = [vidgenre.Video(video.id, transcript=video.transcript) for video in videos]
    whole(videos, model)


if __name__ == "__main__":
    main()
