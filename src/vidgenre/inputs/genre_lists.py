"""Genre lists: built in, a name a line, or a table with descriptions and parents."""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NoReturn

from vidgenre.errors import InputError
from vidgenre.inputs.columns import Columns, Schema
from vidgenre.inputs.folders import exists
from vidgenre.inputs.headings import GENRE_LIST_HEADINGS
from vidgenre.inputs.kinds import MANIFESTS, suffix_of
from vidgenre.inputs.names import genre_key
from vidgenre.inputs.rows import Row, Table
from vidgenre.inputs.tables import read_table
from vidgenre.inputs.text import ascii_start
from vidgenre.records import Genre

logger = logging.getLogger(__name__)

MAX_LEVELS = 32

_LISTS = Path(__file__).with_name("lists")
GENRE_LIST = Schema(
    {
        "name": "names genre genres genrename category categories categoryname label labels "
        "classname concept concepts",
        "description": "descriptions desc definition meaning summary",
        "parent": "parentname parentid parentgenre parentcategory broader",
        "id": "uniqueid genreid categoryid code",
    },
    needed=("name",),
    headless=("name", "description"),
    translations=GENRE_LIST_HEADINGS,
)
_GAP = re.compile(r"[,;](?!\d) ?|: | [-–—=] ")
_MARKUP = re.compile(r"\s*(?:<\?xml|<[\w:]+\s+(?:xmlns|uri)|@prefix\s|@base\s)")
_BULLET = re.compile(r"(?:[-*•–]|\d{1,4}[.)])\s+")


@dataclass(eq=False, slots=True)
class _Node:
    row: Row
    name: str
    description: str = ""
    parent: _Node | None = None


def builtin_lists() -> list[str]:
    """Return the names of the genre lists that come with vidgenre."""
    return sorted(path.stem for path in _LISTS.glob("*.tsv"))


def read_genres(given: str | Path, columns: Columns | None = None) -> list[Genre]:
    """Read a built-in list, a file, or else names separated by commas, in their order.

    Names are unique: one that recurs under different parents becomes "Parent > Name".
    """
    name, path = str(given), Path(given)
    # A folder of videos called "youtube" must not hide the list of that name.
    if name.lower() in builtin_lists() and not path.is_file():
        path, columns = _LISTS / f"{name.lower()}.tsv", None
    if exists(path):
        if _MARKUP.match(ascii_start(path)):
            raise InputError(
                f"{path} is XML or RDF, which is not read as a genre list. Save its terms as a "
                "table with the columns name, description and parent."
            )
        table = read_table(path, GENRE_LIST.headed(columns))
        nodes = _nodes(table)
        _link(nodes, table)
    elif isinstance(given, str) and re.search("[,;|]", name) and not _is_file_name(name):
        row = Row(path, "", {"name": name})
        nodes = [_Node(row, one) for one in row.items("name", "|;,")]
    else:
        raise InputError(
            f"There is no genre list {name!r}. Give a file, names with commas between them, "
            f"or one of: {', '.join(builtin_lists())}."
        )
    genres = _distinct(nodes)
    if len(genres) < 2:
        raise InputError(f"{path} names fewer than two genres. Put each on a line of its own.")
    return genres


def _is_file_name(name: str) -> bool:
    """A mistyped "genres, new.csv" must not become two genres."""
    return suffix_of(name) in MANIFESTS or name.startswith(("/", "./", "../", "~"))


def _nodes(table: Table) -> list[_Node]:
    nodes = [
        _Node(row, row.text("name"), row.text("description") if table.headings else "")
        for row in table.rows
    ]
    if table.columns <= {"name"}:
        if nodes[0].name.endswith(":") and not nodes[0].row.values("description"):
            del nodes[0]  # A heading, such as "Our genres:".
        if all(_BULLET.match(node.name) for node in nodes):
            for node in nodes:
                node.name = _BULLET.sub("", node.name, count=1)
    if not table.headings:
        _describe_without_header(nodes)
    for node in nodes:
        if not node.name:
            raise node.row.error("name", "it is empty. Name the genre, or delete the row.")
        if "|" in node.name:
            raise node.row.error("name", "'|' separates genres. Give one genre a row.")
    return nodes


def _describe_without_header(nodes: list[_Node]) -> None:
    """Take what follows each name as its description, or refuse a list that leaves a doubt."""

    def refuse(node: _Node, doubt: str) -> NoReturn:
        raise node.row.error(
            "name",
            f"{doubt}. Add a header: 'name', or 'name,description', with 'parent' or 'id' as "
            "needed.",
        )

    rest = {node: cells for node in nodes if (cells := node.row.items("description"))}
    if not rest:
        # "News: reports on the day's events", but not "Food, drink" or "Film: Drama".
        split = {node: parts for node in nodes if len(parts := _GAP.split(node.name, 1)) == 2}
        if 2 * len(split) <= len(nodes):
            return
        distinct = len({genre_key(name) for name, _ in split.values()}) == len(split)
        if not (distinct and median(len(text.split()) for _, text in split.values()) >= 3):
            if all(_GAP.findall(node.name)[0].strip() in ",;" for node in split):
                refuse(node := next(iter(split)), f"{node.name!r} may hold a description")
            return
        for node, (name, text) in split.items():
            node.name, rest[node] = name, (text.strip('"'),)
    names = {genre_key(node.name) for node in nodes}
    for node, cells in rest.items():
        node.description = ", ".join(cells)
        if node.name.isdigit() or genre_key(cells[-1]) in names - {genre_key(node.name)}:
            refuse(node, "what its cells mean is not clear")
    is_longer = [len(node.name.split()) > len(node.description.split()) + 1 for node in rest]
    if all(len(cells) > 1 for cells in rest.values()) or all(is_longer):
        refuse(next(iter(rest)), "what its cells mean is not clear")
    if nodes[0] not in rest and nodes[-len(rest) :] == list(rest):
        refuse(nodes[0], f"{nodes[0].name!r} could be a genre, or the list's title")
    logger.warning(
        "%s has no header, so each row is read as a name and its description, from %r on.",
        nodes[0].row.path,
        nodes[0].name,
    )


def _link(nodes: list[_Node], table: Table) -> None:
    """Find each parent by its id, its name or "Grandparent > Parent"."""
    if "parent" not in table.columns:
        return
    by_id: dict[str, list[_Node]] = defaultdict(list)
    by_name: dict[str, list[_Node]] = defaultdict(list)
    for node, name in zip(nodes, table.keys("id"), strict=True):
        by_id[name].append(node)
        by_name[genre_key(node.name)].append(node)
        by_name[genre_key(f"{node.row.text('parent')} > {node.name}")].append(node)
    chosen: dict[str, _Node] = {}
    for node, parent in zip(nodes, table.keys("parent"), strict=True):
        if parent and parent not in chosen:
            found = by_id.get(parent) or by_name.get(genre_key(parent), [])
            if not found and parent == "0":
                continue  # Databases mark the top level so.
            chosen[parent] = _only(found, node.row, parent)
        node.parent = chosen.get(parent)


def _only(found: list[_Node], row: Row, parent: str) -> _Node:
    if not found:
        raise row.error("parent", f"{parent!r} is not in the list. Add it, or correct the name.")
    if len({(genre_key(each.name), genre_key(each.row.text("parent"))) for each in found}) > 1:
        raise row.error(
            "parent",
            f"{parent!r} could be the genre of {found[0].row.place} or of {found[-1].row.place}. "
            "Write 'Grandparent > Parent', or refer to an 'id' column.",
        )
    return found[0]


def _lineage(node: _Node) -> tuple[str, ...]:
    """Return the keys of a genre's ancestors from the top down, and its own."""
    line = [node]
    while parent := line[-1].parent:
        if parent in line:
            cycle = " > ".join(each.name for each in [parent, *line[line.index(parent) :][::-1]])
            raise parent.row.error("parent", f"the parents form a cycle: {cycle}. Clear one.")
        if len(line) == MAX_LEVELS:
            raise node.row.error("parent", f"the limit is {MAX_LEVELS} levels. Flatten the list.")
        line.append(parent)
    return tuple(genre_key(each.name) for each in reversed(line))


def _distinct(nodes: list[_Node]) -> list[Genre]:
    """Merge the rows that repeat a genre, and tell apart the genres that share a name."""
    first: dict[tuple[str, ...], _Node] = {}
    descriptions: dict[tuple[str, ...], str] = {}
    for node in nodes:
        lineage = _lineage(node)
        earlier = first.setdefault(lineage, node)
        description = node.description
        if description and descriptions.setdefault(lineage, description) != description:
            raise node.row.error(
                "description",
                f"{node.name!r} is described otherwise on {earlier.row.place}. Keep one row.",
            )
    uses = Counter(lineage[-1] for lineage in first)
    names: dict[tuple[str, ...], str] = {(): ""}
    for lineage in sorted(first, key=len):
        name, parent = first[lineage].name, names[lineage[:-1]]
        names[lineage] = f"{parent} > {name}" if parent and uses[lineage[-1]] > 1 else name
    return [Genre(names[each], descriptions.get(each, ""), names[each[:-1]]) for each in first]
