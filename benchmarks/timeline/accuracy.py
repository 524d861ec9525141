"""How well `vidgenre timeline` finds segments, and how seldom it splits a video of one genre."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
from typer import Option

import vidgenre
from benchmarks.arguments import Data, Manifest, some_of
from benchmarks.data_sets import genres_of
from benchmarks.timeline.joined_clips import SETS, write_programmes
from vidgenre.inputs import read_examples
from vidgenre.model.items import Items, items_of
from vidgenre.results import Agreement
from vidgenre.timelines.agreement import agreement
from vidgenre.timelines.labelled_parts import compared_files

Keep = Annotated[Path | None, Option(help="A folder that keeps the programmes.")]


def figures(found: Agreement) -> str:
    return (
        f"{found.time_right:.1%} right; changes: F1 {found.changes_f1:.2f}, {found.changes_found} "
        f"found, {found.changes} true; {found.accepted:.0%} accepted, {found.precision or 0:.1%} "
        "of that right"
    )


def untrained_model(examples: list[vidgenre.Example]) -> vidgenre.Model:
    return vidgenre.get_model(genres=genres_of(examples))


def by_source(name: str, data: Path, folder: Path) -> None:
    examples = write_programmes(name, data, folder)
    model = untrained_model(examples)
    for use in (None, "frames", "speech"):
        found = agreement(compared_files(examples, model.using(use), vidgenre.Options()))
        print(f"{name:<22}{use or 'default':<8}{figures(found)}", flush=True)


def by_items(name: str, data: Path, folder: Path) -> None:
    examples = write_programmes(name, data, folder)
    model, files = untrained_model(examples), list(dict.fromkeys(e.video.path for e in examples))
    compared: dict[str, list] = {"neither": [], "lengths": [], "both": []}
    for half in (files[::2], files[1::2]):
        own = [one for one in examples if one.video.path in half]
        others = [one for one in examples if one.video.path not in half]
        labels = np.array([np.isin(model.names, one.genres) for one in others])
        both = items_of([one.video for one in others], labels)
        learned = (Items(), Items(both.lengths_s), both)
        for found, items in zip(compared.values(), learned, strict=True):
            found += compared_files(own, replace(model, items=items), vidgenre.Options())
    for what, found in compared.items():
        print(f"{name:<14}{what:<9}{figures(agreement(found))}", flush=True)


def order(data: Data, keep: Keep = None) -> None:
    """Each half of a set is judged with the other half's lengths and order.

    Nothing else is learned, since the same clips come again in both halves.
    """
    with tempfile.TemporaryDirectory() as scratch:
        (folder := keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in ("ordered", "tuning-vague", "tuning-long"):
            by_items(name, data, folder)


def parts(
    manifest: Manifest,
    trained: Annotated[bool, Option(help="Train on all the other files.")] = False,
) -> None:
    examples = list(read_examples(manifest))
    untrained = untrained_model(examples)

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


def whole(
    manifest: Manifest,
    transcripts: Annotated[bool, Option(help="Read nothing else.")] = False,
    every: Annotated[int, Option(help="Take one video in so many.")] = 1,
) -> None:
    examples = list(read_examples(manifest))
    model, videos = untrained_model(examples), [example.video for example in examples[::every]]
    if transcripts:
        videos = [vidgenre.Video(video.id, transcript=video.transcript) for video in videos]
    tagged = zip(videos, vidgenre.iter_tags(videos, model=model, evidence=False), strict=True)
    accepted = [video for video, record in tagged if record.decision == "accept"]
    single = sum(len(one.segments) == 1 for one in vidgenre.iter_timelines(accepted, model=model))
    print(
        f"{len(accepted)} of {len(videos)} accepted; {single / len(accepted):.1%} are one segment"
    )


def programmes(
    data: Data,
    sets: Annotated[list[str] | None, some_of(SETS)] = None,
    keep: Keep = None,
) -> None:
    """Each set is judged with no labels: by default, by frames alone and by speech alone."""
    with tempfile.TemporaryDirectory() as scratch:
        (folder := keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        for name in sets or SETS:
            by_source(name, data, folder)
