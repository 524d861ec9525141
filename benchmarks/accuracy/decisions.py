"""What is accepted, and how much of it is right."""

from __future__ import annotations

import logging
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument

import vidgenre
from benchmarks.accuracy.blank_videos import write_blank_videos
from benchmarks.arguments import Data, some_of
from benchmarks.data_sets import examples_of, genres_of
from vidgenre import Example, Model, Prediction

JUDGED_SETS = ("blip", "msrvtt", "youtube")
BRANCHES = {
    "sports/actions": "Sports",
    "vehicles/autos": "Automotive",
    "food/drink": "Food & Drink",
    "cooking": "Food & Drink",
    "gaming": "Video Gaming",
    "animals/pets": "Pets",
}
OTHER_NAMES = {
    "German": {
        "sports/actions": "Sport",
        "vehicles/autos": "Autos und Fahrzeuge",
        "music": "Musik",
        "news/events/politics": "Nachrichten",
        "animals/pets": "Tiere",
        "cooking": "Kochen",
    },
}
OTHER_NAMES["code"] = {name: f"K{number}" for number, name in enumerate(OTHER_NAMES["German"])}
OTHER_NAMES["English"] = {name: name for name in OTHER_NAMES["German"]}


def tagged(examples: Sequence[Example], model: Model) -> list[Prediction]:
    return list(vidgenre.iter_tags([one.video for one in examples], model=model, evidence=False))


def trained(examples: Sequence[Example], **keywords: Any) -> Model:
    return vidgenre.train(examples, validate=False, **keywords).model


def accepted(records: Sequence[Prediction]) -> np.ndarray:
    return np.array([record.decision == "accept" for record in records])


def right(records: Sequence[Prediction], examples: Sequence[Example]) -> np.ndarray:
    return np.array([r.genres == e.genres for r, e in zip(records, examples, strict=True)])


def summary(result: vidgenre.Evaluation) -> str:
    return f"{result.accepted:.1%} accepted, {result.precision or 0:.3f} right"


def lists(data: Path) -> None:
    """Ten random short lists of msrvtt's genres; every clip of another genre is unrelated."""
    examples, random = examples_of(data, "msrvtt"), np.random.default_rng(0)
    genres = genres_of(examples)
    chosen = [
        random.choice(genres, random.integers(2, 6), replace=False).tolist() for _ in range(10)
    ]
    folds = [[one for one in examples if one.fold == f] for f in sorted({e.fold for e in examples})]
    with tempfile.TemporaryDirectory() as folder:
        blanks = write_blank_videos(Path(folder))
        for way in ("no labels", "trained"):
            rows, blank = [], []
            for names in chosen:
                own = [one for one in examples if one.genres[0] in names]
                model = vidgenre.get_model(genres=names)
                for held in folds:
                    if way == "trained":
                        model = trained([e for e in own if e.fold != held[0].fold], genres=names)
                    records, inside = tagged(held, model), [e.genres[0] in names for e in held]
                    rows.append([inside, accepted(records), right(records, held)])
                blank += vidgenre.tag(blanks, model=model)
            inside, taken, correct = np.hstack(rows)
            named = sum(record.reason == "blank or test picture" for record in blank)
            print(
                f"short lists, {way}: {taken[~inside].mean():.1%} of unrelated clips accepted, "
                f"{taken[inside].mean():.1%} of their own ({correct[taken & inside].mean():.3f} "
                f"right); of {len(blank)} blank pictures, {accepted(blank).sum()} accepted and "
                f"{named} named"
            )


def spelling(data: Path) -> None:
    """How often clips of six genres are said to fit none, when the genres have other names."""
    examples = examples_of(data, "msrvtt")
    for language, names in OTHER_NAMES.items():
        own = [replace(e, genres=(names[e.genres[0]],)) for e in examples if e.genres[0] in names]
        for zero_shot in (False,) if language == "code" else (True, False):
            trial = vidgenre.evaluate(own, zero_shot=zero_shot).trial
            misfit, correct = trial.reasons == "fits no genre", (trial.given & trial.right).any(1)
            print(
                f"{language} names, {'no labels' if zero_shot else 'trained'}: {misfit.mean():.1%} "
                f"fit no genre ({misfit[correct].mean():.1%} of those judged right)"
            )


def names(data: Path) -> None:
    """msrvtt as it is, and with each file named for its genre."""
    examples = examples_of(data, "msrvtt")
    with tempfile.TemporaryDirectory() as folder:
        renamed = []
        for number, one in enumerate(examples):
            link = Path(folder, f"{re.sub('[/ ]', '_', one.genres[0])}_{number:02}.mp4")
            link.symlink_to(one.video.path)
            renamed.append(replace(one, video=replace(one.video, path=link)))
        plain, named = (vidgenre.evaluate(own).accuracy for own in (examples, renamed))
    print(f"file names: accuracy {plain:.3f}, and {named:.3f} when they spell the label")


def default(data: Path) -> None:
    for name in JUDGED_SETS:
        result = vidgenre.evaluate(examples_of(data, name), zero_shot=True)
        print(f"{name}, no labels: {summary(result)}")
    records = tagged(examples_of(data, "msrvtt"), vidgenre.get_model())
    print(f"msrvtt, the list general: {accepted(records).sum()} of {len(records)} accepted")


def precision(data: Path) -> None:
    for name in JUDGED_SETS:
        result = vidgenre.evaluate(examples_of(data, name), precision=0.9)
        print(f"{name}, --precision 0.9: {summary(result)}")


def tree(data: Path) -> None:
    model = vidgenre.get_model(genres=data / "vocabularies" / "iab-content-3.1.tsv", use="frames")
    examples = [one for one in examples_of(data, "msrvtt") if one.genres[0] in BRANCHES]
    parents, records, tops = {g.name: g.parent for g in model.genres}, tagged(examples, model), []
    for record in records:
        name = record.genres[0] if record.genres else ""
        while parents.get(name):
            name = parents[name]
        tops.append(name)
    correct = np.array(tops) == [BRANCHES[one.genres[0]] for one in examples]
    taken, deeper = (
        accepted(records),
        np.array([r.genres != (t,) for r, t in zip(records, tops, strict=True)]),
    )
    print(
        f"IAB's tree: {taken.sum()} of {len(examples)} clips accepted ({taken.mean():.1%}), "
        f"{correct[taken].mean():.3f} in the right branch, {deeper[taken].sum()} below the top"
    )


def several(data: Path) -> None:
    examples = examples_of(data, "films")
    result = vidgenre.evaluate(examples, zero_shot=True, several=True)
    given, labels = result.trial.given, result.trial.relevant
    f1 = 2 * (given & labels).sum() / (given.sum() + labels.sum())
    print(f"films, --several with no labels: micro-F1 {f1:.3f}; {summary(result)}")
    print(f"films, --precision 0.8: {summary(vidgenre.evaluate(examples, precision=0.8))}")


def few(data: Path) -> None:
    """The estimate that training prints, beside the model's accuracy on the other videos."""
    for name in JUDGED_SETS[:2]:
        examples = examples_of(data, name)
        for count in (2, 3, 5):
            figures = []
            for seed in range(3):
                shuffled = [
                    examples[i] for i in np.random.default_rng(seed).permutation(len(examples))
                ]
                genres = sorted({one.genres for one in examples})
                own = [e for g in genres for e in [e for e in shuffled if e.genres == g][:count]]
                done, rest = vidgenre.train(own), [one for one in examples if one not in own]
                correct, labels = (
                    right(tagged(rest, done.model), rest),
                    np.array([e.genres[0] for e in rest]),
                )
                balanced = np.mean([correct[labels == genre].mean() for genre in set(labels)])
                figures.append((done.evaluation.accuracy, balanced))
            estimate, real = np.mean(figures, axis=0)
            print(f"{name}, {count} labels a genre: estimated {estimate:.2f}, really {real:.2f}")


def building(data: Path) -> None:
    """A model of one fold, built on with labels of two others, and judged on the last two."""
    for name in JUDGED_SETS:
        examples = examples_of(data, name)
        folds = sorted({one.fold for one in examples})
        old, new, test = (
            [e for e in examples if e.fold in own] for own in (folds[:1], folds[1:3], folds[3:])
        )
        new = [new[row] for row in np.random.default_rng(0).permutation(len(new))]
        genres = genres_of(examples)
        first = trained(old, genres=genres)

        def accuracy(model: Model, test: Sequence[Example] = test) -> str:
            return f"{right(tagged(test, model), test).mean():.3f}"

        built = (f"+{n}: {accuracy(trained(new[:n], model=first))}" for n in (5, 20, 80, len(new)))
        print(f"{name}, {len(old)} labels: {accuracy(first)}; {'; '.join(built)}")
        afresh = accuracy(trained(old + new, genres=genres))
        late = genres[-1]
        lacking = trained([one for one in old if one.genres != (late,)], genres=genres[:-1])
        added = trained([one for one in new if one.genres == (late,)][:5], model=lacking)
        print(
            f"  afresh on all: {afresh}; without {late!r}: {accuracy(lacking)}, "
            f"then with 5 labels of it: {accuracy(added)}"
        )


CASES = {
    one.__name__: one
    for one in (lists, spelling, names, default, precision, tree, several, few, building)
}


def decisions(
    data: Data, cases: Annotated[list[str] | None, some_of(CASES, Argument)] = None
) -> None:
    logging.getLogger("vidgenre").setLevel(logging.ERROR)
    for name in cases or CASES:
        CASES[name](data)
