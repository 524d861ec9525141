"""When a library retrains by itself, and which of those models it keeps."""

from __future__ import annotations

import logging
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vidgenre.errors import InputError
from vidgenre.library import audits, labels, llm_answers, retrained, retraining
from vidgenre.library.database import Connection, read_state, write_state
from vidgenre.library.entries import Retraining
from vidgenre.library.models import Models
from vidgenre.library.settings import Settings

log = logging.getLogger(__name__)

_KEPT_MODELS = 5


@dataclass(frozen=True)
class Attempt:
    """The last action that learning has tried to take in, and how things stood then."""

    action: int = -1
    basis: str = ""
    llm_labels: int = 0


def new_labels(connection: Connection) -> int:
    """Count the videos whose labels were given, changed or removed since the last retraining.

    An open audit's own labels do not count, nor those from before it, nor a language model's:
    learning would end it.
    """
    attempt, basis = read_state(connection, Attempt), read_state(connection, Settings).basis
    last = max(retrained.entries(connection).values(), key=lambda one: one.number, default=None)
    since = attempt.action if attempt.basis == basis else -1
    if last and last.basis in (basis, "") and not last.llm_labels:
        since = max(since, last.action)
    asked = llm_answers.count(connection)
    more = abs(asked - (attempt.llm_labels if attempt.basis == basis else 0))
    if (began := audits.began_at(connection)) is not None:
        since, more = max(since, began), 0
    return more + len({*labels.changed_since(connection, since)} - audits.held_back(connection))


def unlearn_llm(models: Models) -> None:
    """Go back to the last model in use that had learned from no language model."""
    with models.database.writing() as connection:
        made, number = retrained.entries(connection), read_state(connection, Settings).model
        while number in made and made[number].llm_labels:
            number = made[number].earlier or 0
        number = retrained.usable(connection, number)
        # What people have labelled since that model is new again.
        learned = made[number].action if number else -1
        write_state(connection, Attempt(learned, read_state(connection, Settings).basis))
    models.use(number)


def learn(models: Models, keywords: Mapping[str, Any]) -> Retraining | None:
    """Retrain if there are new labels, unless the library is told not to."""
    with models.database.reading() as connection:
        settings = read_state(connection, Settings)
        if not (settings.learning and new_labels(connection)):
            return None
        asked, done = llm_answers.count(connection), None
        attempt = Attempt(labels.last_action(connection), settings.basis, asked)
        has_labels = asked or any(labels.labelled(connection).values())
    try:
        if has_labels:
            done = retraining.retrain(models, keywords, by_itself=True)
        elif settings.model:  # Every label was taken back.
            models.use(0)
    except InputError as error:
        log.warning("The labels cannot be learned yet. %s", error)
    with models.database.writing() as connection:
        write_state(connection, attempt)
        spared = read_state(connection, Settings).model
        dropped = retrained.drop_old(connection, _KEPT_MODELS, spared)
    for number in dropped:
        shutil.rmtree(models.folder / str(number), ignore_errors=True)
    return done
