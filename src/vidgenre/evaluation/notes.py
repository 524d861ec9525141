"""The sentences that say what an evaluation's figures are of, and what they are not."""

from __future__ import annotations

from collections.abc import Iterable

from vidgenre.evaluation.cross_validation import Trial
from vidgenre.records import Example

# A genre's own figure is shown only if it rests on this many videos.
FEWEST_VIDEOS = 3
# The method of a trial in a comparison.
ONE_OF_TWO = "one of two saved models"


def notes_on(trial: Trial) -> tuple[str, ...]:
    """Say which model gave the answers, and which videos could not test it."""
    notes = []
    if trial.folds is not None:
        notes.append(
            "New models were trained on these labels, and each judged the fold that it had not "
            "seen. No figure is about answers that `tag` or a library gave."
        )
    model = "the model" if trial.folds is None else "the earlier model"
    model = "one of the models" if trial.method == ONE_OF_TWO else model
    if trial.left_out:
        notes.append(f"Videos left out because they trained {model}: {trial.left_out:,}.")
    if not trial.training_recorded:
        notes.append(
            f"Some or all of the videos that trained {model} are not recorded in it, so they "
            "cannot be left out. If any are among these, the figures are too high. Give only new "
            "videos, or train it afresh."
        )
    return tuple(notes)


def notes_on_input(examples: Iterable[Example]) -> tuple[str, ...]:
    """Warn whoever corrected a table of results, and expects the share of it that was right."""
    decisions = (example.extra.get("decision", "").strip().lower() for example in examples)
    if not any(decision in ("accept", "review") for decision in decisions):
        return ()
    return (
        "This table holds earlier results, and the figures do NOT say how many of those were "
        "right: its genres were taken as true labels, and every video was judged and accepted "
        "anew. Rows that were picked for being accepted are also easier than the rest. To measure "
        "a library's accepted answers, run `vidgenre audit`.",
    )


def note_on_rare(genres: int) -> str:
    """Say how many genres have no figure of their own; nothing if all have."""
    if not genres:
        return ""
    return (
        f"Genres not shown because they have under {FEWEST_VIDEOS} videos: {genres:,}. "
        "They still count in MAP."
    )
