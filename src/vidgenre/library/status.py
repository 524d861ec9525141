"""Where a collection stands, and the one best next step."""

from __future__ import annotations

import shlex
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from vidgenre.learn.threshold_choice import LEAST_SAMPLE
from vidgenre.library import answers, audits, learning, listing, sidecar_labels, suggestions, videos
from vidgenre.library.answers import Selection
from vidgenre.library.database import Connection, read_state
from vidgenre.library.entries import Audit
from vidgenre.library.settings import Settings, Threshold

Step = Literal["sync", "sidecars", "suggest", "audit", "export"]

USUAL_PRECISION, USUAL_COUNT = 0.9, 50
# The sidecars of so many videos, drawn at random, are searched for categories.
_PROBED = 40
_COMMANDS = {
    "sync": "vidgenre sync {}",
    "sidecars": "vidgenre label {} --from-sidecars",
    "suggest": "vidgenre suggest {} --library -o next.csv",
    "audit": "vidgenre audit {} -o audit.csv",
    "export": "vidgenre export {} --to nfo",
}
# Rows of text have no place for a sidecar.
_LIST = "vidgenre list {} --decision accept -o catalogue.csv"


@dataclass(frozen=True)
class Status:
    """Where a collection stands; `docs/reference/records.md` describes each field."""

    videos: int
    labelled: int
    accepted: int
    accepted_from_llm: int
    review: int
    waiting: int
    failed: int
    new_labels: int
    precision: float | None
    threshold: float | None
    random_labels: int
    audit: Audit | None
    outdated_audit: Audit | None
    is_auditing: bool
    step: Step = "export"
    next: str = ""
    command: str = ""

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON record."""
        return asdict(self)

    @property
    def tagged_text(self) -> str:
        tagged, llm = self.labelled + self.accepted, self.accepted_from_llm
        asked = f", {llm:,} by a language model" if llm else ""
        text = (
            f"{tagged:,} of {self.videos:,} videos are tagged ({tagged / (self.videos or 1):.0%}): "
            f"{self.labelled:,} by people{asked} and {self.accepted - llm:,} by the model. "
            f"To review: {self.review:,}."
        )
        return text + f" Of those, unreadable: {self.failed:,}." * bool(self.failed)

    @property
    def audit_text(self) -> str:
        if old := self.outdated_audit:
            return (
                f"No current audit: the answers have changed since that of {old.made[:10]}, which "
                f"found {old.wrong:,} of {old.checked:,} wrong."
            )
        if not (audit := self.audit):
            if self.is_auditing:
                return (
                    "An audit is drawn, but none of it is answered. Earlier labels are not learned "
                    "meanwhile; `vidgenre retrain` learns them, and ends it."
                )
            if not self.accepted:
                return "The model has accepted no answer, so there is nothing to audit."
            return "No audit yet, so the share of the model's answers that is right is not known."
        text = f"Audit of {audit.made[:10]}: {audit.wrong:,} of {audit.checked:,} were wrong."
        if not audit.unseen:
            return f"{text} People have now seen every accepted answer."
        text += (
            f" Of the {audit.unseen:,} accepted answers that nobody has seen, {audit.range} are "
            "right (95% interval)."
        )
        if audit.skipped:
            text += f" Rows left empty, which count as wrong for the lower end: {audit.skipped:,}."
        if audit.changed:
            text += f" Answers that have changed since, and widen it: {audit.changed:,}."
        return text

    @property
    def precision_text(self) -> str:
        if not self.precision:
            return ""
        aim = f"For a precision of {self.precision * 100:g}%"
        if self.threshold is not None:
            return (
                f"{aim}, {self.random_labels:,} random labels put the threshold at "
                f"{self.threshold:.3f}."
            )
        if self.random_labels < LEAST_SAMPLE:
            return (
                f"{aim}, nothing is accepted until about {LEAST_SAMPLE} videos that were drawn at "
                f"random have labels; {self.random_labels} have."
            )
        return f"{aim}, nothing is accepted: {self.random_labels:,} random labels do not show it."


def status(connection: Connection, wanted: float | None = None, advice: bool = True) -> Status:
    """The arguments are those of `Library.status`."""
    settings, threshold = read_state(connection, Settings), read_state(connection, Threshold)
    audit = audits.result(connection, wanted or settings.precision or USUAL_PRECISION)

    def count(**filters: Any) -> int:
        return Selection(connection, **filters).count()

    now = Status(
        videos=count(),
        labelled=count(by="person"),
        accepted=count(labelled=False, decision="accept"),
        accepted_from_llm=count(by="llm", decision="accept"),
        review=count(decision="review"),
        waiting=count(status="waiting"),
        failed=count(by="model", status="failed"),
        new_labels=learning.new_labels(connection) if settings.learning else 0,
        precision=settings.precision or None,
        threshold=threshold.accept if settings.precision and threshold.accept <= 1 else None,
        random_labels=threshold.sample if settings.precision else 0,
        audit=audit if audit and audit.current else None,
        outdated_audit=None if audit and audit.current else audit,
        is_auditing=audits.is_open(connection),
    )
    if not advice:
        return now
    step, text = _next_step(connection, now)
    has_files = step != "export" or videos.any_file(connection)
    command = (_COMMANDS[step] if has_files else _LIST).format(
        shlex.quote(str(connection.collection.source))
    )
    command += connection.collection.facet.option
    return replace(now, step=step, next=text, command=command)


def _next_step(connection: Connection, now: Status) -> tuple[Step, str]:
    if now.waiting:
        return "sync", f"Read the videos that are waiting: {now.waiting:,}."
    if now.new_labels:
        loss = ", and end the audit" if now.audit else ""
        return "sync", (
            f"Learn from the new labels ({now.new_labels:,}). That should correct other answers"
            f"{loss}."
        )
    doubted = sum(
        Selection(connection, decision="review", skipped=False, status=one).count()
        for one in listing.READABLE
    )
    if now.audit and now.audit.unseen:
        return _after_audit(now.audit, doubted)
    if doubted:
        return _from_sidecars(connection, now) or _looks(connection, now, doubted)
    if now.accepted:
        return "audit", (
            f"Check {min(USUAL_COUNT, now.accepted)} accepted answers, drawn at random. That "
            "shows how many of the rest are right."
        )
    return "export", "Export the genres. People have seen every video that can be read."


def _after_audit(audit: Audit, doubted: int) -> tuple[Step, str]:
    wanted = f"{audit.wanted * 100:g}%"
    if (empty := audit.skipped - audit.gone) and audit.more != 0:
        return "audit", f"Answer the rows left empty ({empty:,}), to narrow the interval."
    if audit.more:
        return "audit", (
            f"Check about {audit.more:,} more. At the same rate of errors, that shows that at "
            f"least {wanted} are right."
        )
    if audit.more is None:
        return "suggest", (
            f"Label more of the least sure videos, and then audit again. At this rate of errors, "
            f"no more checking would show {wanted}. `sync --precision` aims for it."
        )
    rest = f" The {doubted:,} to review are left out." if doubted else ""
    return "export", f"Export the genres. At least {wanted} of the model's are right.{rest}"


def _from_sidecars(connection: Connection, now: Status) -> tuple[Step, str] | None:
    probed = listing.open_videos(connection, "random", _PROBED)
    if not (found := sidecar_labels.categories(connection, probed, new=False)):
        return None
    about = round(len(found) / len(probed) * (now.videos - now.labelled))
    return "sidecars", (
        f"The sidecars of about {about:,} videos name one of your genres. If you trust those "
        "categories, take them as labels."
    )


def _looks(connection: Connection, now: Status, doubted: int) -> tuple[Step, str]:
    looks = answers.read(connection, suggestions.next_looks(connection, min(USUAL_COUNT, doubted)))
    wrong = round(sum(1 - row["confidence"] for row in looks.values()))
    stop = " To stop here instead, audit the accepted answers." if now.accepted else ""
    return "suggest", (
        f"Label the next {len(looks)}. By the model's own confidence, that corrects about {wrong} "
        f"of its guesses, and it learns from them.{stop}"
    )
