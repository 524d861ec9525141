"""`vidgenre sync`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Exit, Option

import vidgenre
from vidgenre.cli import ask, libraries
from vidgenre.cli import parameters as shared
from vidgenre.cli.console import progress_bars, say
from vidgenre.cli.export import SERVER, Create, Output, Target, show_changes
from vidgenre.cli.libraries import plural
from vidgenre.cli.retrain import outcome
from vidgenre.cli.status import next_step
from vidgenre.errors import InputError, VidgenreError

if TYPE_CHECKING:
    from vidgenre.library import Changes
    from vidgenre.library.models import Models

Exports = dict[str, dict[str, Any]]

_MOST_NAMED = 10


@shared.takes(shared.SPEC, shared.MACHINE, SERVER, ask.LLM)
def sync(
    context: Context,
    collection: libraries.Input,
    watch: Annotated[
        bool, Option("--watch", help="Keep running, and tag files as they arrive.")
    ] = False,
    interval: Annotated[
        float,
        Option(metavar="SECONDS", min=1, help="With --watch, look at least this often."),
    ] = 60,
    export: Annotated[
        str | None,
        Option(
            metavar="TO",
            help="Then export to nfo, xmp, pbcore, jellyfin, peertube, several, or none.",
        ),
    ] = None,
    output: Output = None,
    create: Create = None,
    timeline: Annotated[
        bool | None,
        Option(help="Also cut each video into segments, as `timeline` does.", show_default=False),
    ] = None,
    series: Annotated[
        str | None,
        Option(
            metavar="BY", help="What makes videos one series: uploaders (default), folders or none."
        ),
    ] = None,
    learning: libraries.Learning = None,
    precision: Annotated[
        float | None,
        Option(metavar="P", help="Aim for this share of right answers among those accepted."),
    ] = None,
    llm_count: Annotated[
        int | None,
        Option(metavar="N", min=0, help="With --llm, the most requests a day; by default 100."),
    ] = None,
    forget: Annotated[bool, Option("--forget", help="Drop the remembered options first.")] = False,
    state: libraries.State = None,
    facet: libraries.Facet = None,
    **keywords: Any,
) -> None:
    """Bring a collection's library up to date. The options are remembered for the next time."""
    from vidgenre.library import rounds, watching

    server = {name: keywords.pop(name) for name in SERVER}
    llm = [keywords.pop(name) for name in ask.LLM]
    typed = {name: value for name, value in keywords.items() if _was_typed(context, name)}
    typed |= {"timeline": timeline, "series": series, "forget": forget}
    typed |= {"learning": learning, "precision": precision}
    with vidgenre.Library(collection, state, facet) as library, progress_bars() as progress:
        is_new = not library.exists
        remembered = {} if forget else library.models.settings().exports
        typed["exports"] = _exports(remembered, export, server, create, output)
        if Target.PEERTUBE in typed["exports"] and not library.database.collection.site:
            raise InputError("--export peertube needs the address of a PeerTube as INPUT.")
        typed["llm"] = _llm({} if forget else library.models.settings().llm, *llm, count=llm_count)
        typed["progress"] = progress

        def every() -> list[Models]:
            return [one.models for one in library.covered()]

        if watch:
            watching.remember(every(), typed)
            each = watching.watch(every, typed, interval, watching.SETTLE_S, Event())
        else:
            each = rounds.once(every(), typed, Event())
        exported, failed = None, False
        for number, found in enumerate(each):
            if is_new and not number:
                say(f"The library is kept in {library.folder}.")
            synced = {one.facet: one for one in library.covered()}
            for name, changes in found.items():
                if changes or not (number or changes.unsettled):
                    now = synced[name].status()
                    lines = [libraries.heading(name)] * (len(synced) > 1)
                    lines += [*_lines(changes, synced[name]), now.precision_text]
                    for line in filter(None, (*lines, *next_step(now, state))):
                        say(line)
            # A label from the page changes no file, but must be exported too.
            if (revisions := [one.revision() for one in synced.values()]) != exported:
                whole = [_export(synced[name], watching=watch) for name in synced]
                exported = revisions if all(whole) else None
            failed = any(one.failed or (one.asked and one.asked.error) for one in found.values())
    if failed or exported is None:
        raise Exit(3 if exported is None else 1)


def _was_typed(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def _llm(
    remembered: dict[str, Any], *given: str | None, count: int | None
) -> dict[str, Any] | None:
    """Return the language model's options, if any is given now. `--llm none` drops them."""
    from vidgenre.library.asking import USUAL_DAILY_COUNT, server_of

    if (given[0] or "").lower() == "none":
        return {}
    if count is None and not any(given):
        return None
    count = remembered.get("count", USUAL_DAILY_COUNT) if count is None else count
    server = server_of(remembered, *given)
    return {"url": server.url, "model": server.model, "send": list(server.send), "count": count}


def _exports(
    remembered: Exports,
    export: str | None,
    server: Mapping[str, Any],
    create: bool | None,
    output: str | None,
) -> Exports:
    """Return each target's options: those given now, laid over the remembered ones."""
    named = remembered if export is None else export.lower().replace(",", " ").split()
    exports = {to: dict(remembered.get(to, {})) for to in named if to != "none"}
    if not exports.keys() <= set(Target):
        raise InputError(f"--export takes {', '.join(Target)} or none; not {export!r}.")
    if create is not None:
        if Target.NFO not in exports:
            raise InputError("--create and --no-create are for NFOs. Add --export nfo.")
        exports[Target.NFO]["create"] = create
    if output:
        if Target.PBCORE not in exports:
            raise InputError("-o is for PBCore records. Add --export pbcore.")
        from vidgenre.export.exporting import check_local

        check_local(output)
        # The next sync may start in another folder.
        exports[Target.PBCORE]["output"] = str(Path(output).absolute())
    given = {name: value for name, value in server.items() if value}
    if given and Target.JELLYFIN not in exports:
        raise InputError("--server and --map are for Jellyfin. Add --export jellyfin.")
    if Target.JELLYFIN in exports:
        exports[Target.JELLYFIN] |= given
        if "server" not in exports[Target.JELLYFIN]:
            raise InputError("--export jellyfin needs the server's address. Add --server URL.")
    return exports


def _export(library: vidgenre.Library, *, watching: bool) -> bool:
    """Write the current answers out, and return whether all could be."""
    from vidgenre.export import export

    whole = True
    for to, options in library.models.settings().exports.items():
        try:
            changes = export(library, to, write=True, **options)
        except VidgenreError as error:
            if not watching:
                raise
            say(f"{error} Still watching.", "yellow")
            return False
        show_changes(changes, write=True)
        say(library.status().audit_text)
        whole &= all(change.action != "failed" for change in changes)
    return whole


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
    if changes.learned:
        yield outcome(changes.learned)
    if changes.asked:
        yield ask.outcome(changes.asked)
    counts = {kind: len(names) for kind, names in kinds.items()} | {"rescored": changes.rescored}
    found = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    yield f"{plural(changes.videos)}: {found or 'nothing new'}. {libraries.totals(library)}"
