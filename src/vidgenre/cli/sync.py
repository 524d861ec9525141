"""`vidgenre sync`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Exit, Option

import vidgenre
from vidgenre.cli import libraries
from vidgenre.cli import options as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.libraries import plural

if TYPE_CHECKING:
    from vidgenre.library import Changes

_MOST_NAMED = 10


@shared.takes(shared.SPEC, shared.MACHINE)
def sync(
    context: Context,
    collection: libraries.Input,
    watch: Annotated[bool, Option("--watch", help="Keep going, as files arrive.")] = False,
    interval: Annotated[
        float,
        Option(metavar="SECONDS", min=1, help="With --watch, look at least this often."),
    ] = 60,
    series: Annotated[
        str | None,
        Option(metavar="BY", help="Who informs each other: uploaders (default), folders or none."),
    ] = None,
    forget: Annotated[bool, Option("--forget", help="Drop the remembered options first.")] = False,
    state: libraries.State = None,
    **keywords: Any,
) -> None:
    """Bring a collection's library up to date. The options are remembered for the next time."""
    typed = {name: value for name, value in keywords.items() if _was_typed(context, name)}
    typed |= {"series": series, "forget": forget}
    with vidgenre.Library(collection, state) as library, progress_bars() as progress:
        if not library.exists:
            say(f"Making a library in {library.folder}.")
        if watch:
            rounds = library.watch(interval_s=interval, progress=progress, **typed)
        else:
            rounds = iter([library.sync(progress=progress, **typed)])
        seen, failed = None, False
        for changes in rounds:
            if seen is None or changes:
                for line in _lines(changes, library):
                    say(line)
            seen = library.revision()
            failed = failed or bool(changes.failed)
    if failed:
        raise Exit(1)


def _was_typed(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def _lines(changes: Changes, library: vidgenre.Library) -> Iterator[str]:
    kinds = {
        "new": changes.added,
        "changed": changes.changed,
        "moved": [f"{old} -> {new}" for old, new in changes.moved],
        "missing": changes.missing,
        "back": changes.returned,
        "failed": [one.error or one.id for one in changes.failed],
    }
    for kind, names in kinds.items():
        yield from (f"{kind:<8} {name}" for name in names[:_MOST_NAMED])
        if len(names) > _MOST_NAMED:
            yield f"{kind:<8} and {len(names) - _MOST_NAMED:,} more"
    counts = {kind: len(names) for kind, names in kinds.items()} | {"rescored": changes.rescored}
    found = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    yield (
        f"{plural(changes.videos)}: {found or 'nothing new'}. "
        f"Labelled by people: {library.count(by='person'):,}; "
        f"accepted: {library.count(by='model', decision='accept'):,}; "
        f"to review: {library.count(decision='review'):,}."
    )
