"""`vidgenre retrain`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vidgenre.cli import libraries
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.libraries import plural

if TYPE_CHECKING:
    from vidgenre.library import Retraining


@shared.takes(shared.CLUSTER)
def retrain(
    collection: libraries.Input,
    state: libraries.State = None,
    facet: libraries.Facet = None,
    **keywords: Any,
) -> None:
    """Learn from a library's labels, and renew its answers with the new model."""
    with libraries.opened(collection, state, facet) as library, progress_bars() as progress:
        say(outcome(library.retrain(progress=progress, **keywords)))
        say(libraries.totals(library))


def outcome(done: Retraining) -> str:
    """Say what a retraining learned from, how it measured, and which model is now in use."""
    told = f"Trained model {done.number} on {plural(done.labels, 'label')}."
    if found := done.comparison:
        told += (
            f" On {plural(found.videos, 'random video')}, accuracy goes from "
            f"{found.before.accuracy:.0%} to {found.after.accuracy:.0%}."
        )
    if done.withheld == "one genre":
        return (
            f"{told} Nearly all are of one genre, which would tilt the other answers, so the "
            "earlier model stays in use. Label other genres too, or run `vidgenre retrain`."
        )
    if done.withheld:
        return (
            f"{told} It is clearly worse on the labelled videos, so the earlier one stays in use."
        )
    return f"{told} It is now in use."
