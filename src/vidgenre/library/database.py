"""A library's SQLite file. A change is on the disk before its transaction ends."""

from __future__ import annotations

import json
import os
import sqlite3
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from vidgenre.errors import InputError, SetupError
from vidgenre.library.collection import Collection
from vidgenre.library.facets import LABELS_FILE

State = TypeVar("State")
Result = TypeVar("Result")

FORMAT_VERSION = 3
APPLICATION_ID = 0x56474E52  # "VGNR"
AMONG = "IN (SELECT value FROM json_each(?))"
"""SQL to test against an `array`, which unlike a list of parameters has no longest length."""
_WAIT_S = 120
_OLDEST_SQLITE = (3, 34)  # The first that can index runs of three letters.


class Connection(sqlite3.Connection):
    """A connection knows its collection, since every stored path starts from there."""

    collection: Collection


@dataclass(frozen=True)
class Revision:
    """Rises with every change, by any process."""

    number: int = 0


class Database:
    """Hands out transactions to any thread. Readers never wait for a writer.

    `migrate` is called before the first of them if the file is new or of an earlier format.
    """

    def __init__(
        self, folder: Path, collection: Collection, migrate: Callable[[Connection, Path], None]
    ) -> None:
        self.folder, self.collection, self.path = folder, collection, folder / LABELS_FILE
        self._migrate, self._address, self._read_only = migrate, "", False
        self._idle: list[Connection] = []
        self._opening = threading.Lock()
        # SQLite makes a waiting writer poll; threads of one process can take fair turns instead.
        self._writer = threading.Lock()

    @property
    def exists(self) -> bool:
        return os.path.exists(self.path)  # noqa: PTH110 (Path.exists may raise)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def reading(self) -> AbstractContextManager[Connection]:
        """Return a view that later changes do not reach."""
        return self._transaction("BEGIN")

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """Yield the one transaction that may write. An error undoes all of it."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as connection:
            if self._read_only:
                raise self.unusable(PermissionError(0, "it is read-only"))
            before = connection.total_changes
            yield connection
            if connection.in_transaction and connection.total_changes != before:
                write_state(connection, Revision(read_state(connection, Revision).number + 1))

    def update(self, change: Callable[[Connection], Result]) -> Result:
        """Make a change that is usually none, and that a read-only library can therefore bear."""
        with self.reading() as connection:
            connection.execute("PRAGMA query_only = ON")
            try:
                with suppress(sqlite3.OperationalError):
                    return change(connection)
            finally:
                connection.execute("PRAGMA query_only = OFF")
        with self.writing() as connection:
            return change(connection)

    def read(self, kind: type[State]) -> State:
        """Return a record of the state, or its defaults if there is no library yet."""
        if not self.exists:
            return kind()
        with self.reading() as connection:
            return read_state(connection, kind)

    def create(self) -> None:
        """Make the library, unless it is there. A kill meanwhile leaves none, and not half."""
        with self._naming_errors():
            self.collection.facet.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with FileLock(self.folder / "open.lock"):
                if not self.exists:
                    draft = private_file(self.path.with_suffix(".tmp"))
                    with closing(self._connect(draft.as_uri())) as connection:
                        self._migrate(connection, self.folder)
                    draft.replace(self.path)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._opening, self._naming_errors():
            self._address = self._address or self._open()
            connection = self._idle.pop() if self._idle else self._connect(self._address)
        try:
            with self._naming_errors(sqlite3.DatabaseError), connection:
                connection.execute(begin)
                yield connection
        finally:
            self._idle.append(connection)

    @contextmanager
    def _naming_errors(self, also: type[Exception] = OSError) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, also) as error:
            raise self.unusable(error) from error

    def unusable(self, error: Exception) -> SetupError:
        return SetupError(
            f"Cannot use {self.path}: {getattr(error, 'strerror', error)}. Earlier labels are "
            "kept. Check its disk's free space and permissions, restore it from a copy, or choose "
            "another --state."
        )

    def _connect(self, address: str) -> Connection:
        if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
            raise SetupError(
                f"A library needs SQLite 3.34 or later, and this Python has "
                f"{sqlite3.sqlite_version}. Upgrade SQLite, or use another build of Python."
            )
        connection = sqlite3.connect(
            address, _WAIT_S, 0, None, check_same_thread=False, factory=Connection, uri=True
        )
        connection.collection, connection.row_factory = self.collection, sqlite3.Row
        # With secure_delete, the text of a deleted video does not linger in free pages.
        for setting in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
            connection.execute(f"PRAGMA {setting}")
        connection.execute(f"PRAGMA journal_size_limit = {64 << 20}")
        return connection

    def _open(self) -> str:
        """Check the file and bring it to the present format. Return the address to connect to."""
        if not self.exists:
            if self.collection.facet.name:
                raise self.collection.facet.unknown()
            raise InputError(
                f"{self.collection.typed} has no library in {self.folder}. Run `vidgenre sync` "
                "first; or, if the collection has moved, give its earlier library as --state."
            )
        address = self.path.as_uri()
        if not (os.access(self.folder, os.W_OK) and os.access(self.path, os.W_OK)):
            # SQLite would make a write-ahead log to read it, unless told that nobody writes.
            self._read_only, in_use = True, Path(f"{self.path}-wal").exists()
            return self._open_read_only(f"{address}?{'mode=ro' if in_use else 'immutable=1'}")
        with FileLock(self.folder / "open.lock"), closing(self._connect(address)) as first:
            if self._version(first) < FORMAT_VERSION:
                self.path.chmod(0o600)
                self._migrate(first, self.folder)
            first.execute("PRAGMA journal_mode = WAL")
        return address

    def _open_read_only(self, address: str) -> str:
        """An earlier format is migrated in a copy, which lasts as long as this object."""
        with closing(self._connect(address)) as first:
            if self._version(first) == FORMAT_VERSION:
                return address
            self._scratch = tempfile.TemporaryDirectory()
            folder = Path(self._scratch.name)
            (folder / "models").symlink_to(self.folder / "models")
            address = (folder / self.path.name).as_uri()
            with closing(self._connect(address)) as copy:
                first.backup(copy)
                self._migrate(copy, folder)
        return address

    def _version(self, connection: Connection) -> int:
        if not scalar(connection, "SELECT count(*) FROM sqlite_master"):
            raise SetupError(
                f"{self.path} is damaged: it is empty. Restore it from a copy, or delete it to "
                "begin again with no labels."
            )
        if scalar(connection, "PRAGMA application_id") != APPLICATION_ID:
            raise InputError(f"{self.path} is another program's. Choose another --state.")
        version: int = scalar(connection, "PRAGMA user_version")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{self.path} has format version {version}, newer than the {FORMAT_VERSION} that "
                "this vidgenre reads. Upgrade vidgenre; the labels are untouched."
            )
        return version


def private_file(path: Path) -> Path:
    """Make an empty file that only its owner can read. SQLite's logs get the same permissions."""
    path.unlink(missing_ok=True)
    path.touch(0o600)
    return path


def scalar(connection: Connection, query: str, *values: object) -> Any:
    """Return the first value of a query's first row; None if it has no row."""
    row = connection.execute(query, values).fetchone()
    return None if row is None else row[0]


def column(connection: Connection, query: str, *values: object) -> list[Any]:
    return [row[0] for row in connection.execute(query, values)]


def rows(connection: Connection, query: str, *values: object) -> dict[int, sqlite3.Row]:
    """Return a query's rows by their first value."""
    return {row[0]: row for row in connection.execute(query, values)}


def array(values: Iterable[object]) -> str:
    return json.dumps(list(values))


def read_state(connection: Connection, kind: type[State]) -> State:
    """Return the one stored record of a dataclass. Fields that it lacks have their defaults."""
    stored = scalar(connection, "SELECT value FROM state WHERE kind = ?", kind.__name__)
    return kind(**json.loads(stored or "{}"))


def write_state(connection: Connection, record: object) -> None:
    if record != read_state(connection, type(record)):
        values = type(record).__name__, json.dumps(vars(record))
        connection.execute("REPLACE INTO state VALUES (?, ?)", values)
