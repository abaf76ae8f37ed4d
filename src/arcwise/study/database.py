"""The one SQLite file that holds a study.

It keeps SQLite's rollback journal, since the write-ahead log is unsafe on network drives. It is open only
while it is in use, since Windows lets nobody move or delete a folder that holds an open file.
"""

import json
import os
import secrets
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from arcwise.errors import InputError

FILE_NAME, FORMAT_VERSION = "study.sqlite", 4
_APPLICATION = int.from_bytes(b"arcw")
_PATIENCE = 60  # Seconds to wait for another program's transaction.
_SCHEMA = """
CREATE TABLE recordings (
    id INTEGER PRIMARY KEY, path BLOB, digest TEXT, clock TEXT, size INTEGER, rate REAL, seconds REAL,
    dead TEXT
);
CREATE TABLE files (path BLOB PRIMARY KEY, recording INTEGER, size INTEGER, modified INTEGER) WITHOUT ROWID;
CREATE TABLE actions (
    id INTEGER PRIMARY KEY, change INTEGER, time TEXT, listener TEXT, kind TEXT, source TEXT, undoes INTEGER,
    old_label TEXT, call INTEGER, recording INTEGER, start REAL, end REAL, label TEXT, low REAL, high REAL,
    score REAL, channel INTEGER, verdict TEXT, found_start REAL, found_end REAL, instead INTEGER, notes TEXT
);
CREATE TRIGGER never_changed BEFORE UPDATE ON actions BEGIN SELECT RAISE(ABORT, 'actions only grow'); END;
CREATE TRIGGER never_removed BEFORE DELETE ON actions BEGIN SELECT RAISE(ABORT, 'actions only grow'); END;
CREATE TABLE searches (
    id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT, stamp TEXT, time TEXT, is_stopped INTEGER,
    after_change INTEGER, about TEXT
);
CREATE TABLE effort (search INTEGER, recording INTEGER, start REAL, end REAL, labels TEXT, channel INTEGER);
CREATE INDEX effort_by_search ON effort (search);
CREATE TABLE hits (search INTEGER, name TEXT, cells BLOB, PRIMARY KEY (search, name));
CREATE TABLE maps (id INTEGER PRIMARY KEY, boxes BLOB, labels TEXT);
CREATE TABLE namings (
    id INTEGER PRIMARY KEY, map INTEGER, time TEXT, undoes INTEGER, sheet INTEGER, types TEXT
);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT)
"""
# What each later format added.
_UPGRADES = {
    2: """CREATE TABLE snippets (
        recording INTEGER, start REAL, end REAL, label TEXT, score REAL, channel INTEGER, cells BLOB,
        search INTEGER
    )""",
    3: """DELETE FROM snippets;
    CREATE INDEX snippets_by_label ON snippets (label);
    CREATE TABLE sketches (label TEXT, cells BLOB, search INTEGER);
    CREATE TABLE stretches (
        recording INTEGER, start REAL, end REAL, length REAL, label TEXT, change INTEGER, is_finished INTEGER
    )""",
    4: "DELETE FROM snippets;\nDELETE FROM sketches",  # The next search makes them anew.
}


class Database:
    """With no folder it is in memory. So is a copy, which leaves the file as it is."""

    def __init__(self, folder: Path | None, *, is_copy: bool = False) -> None:
        self.path = folder and folder / FILE_NAME
        self.is_stored = bool(folder) and not is_copy
        self.n_failures = 0  # Of transactions that had written something.
        self._lock, self._connection = threading.RLock(), None if self.is_stored else _connect(None)
        with self._naming_failures():
            if self.path and self.is_stored and not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                sqlite3.connect(self.path).close()
            elif self.path and self._connection and self.path.is_file():
                with closing(_connect(self.path)) as stored:
                    stored.backup(self._connection)
        self._revision = 0
        if self._format() < FORMAT_VERSION:
            with self.transaction():
                self._upgrade()
        self._revision = self._stored_revision()

    def __del__(self) -> None:
        if connection := getattr(self, "_connection", None):
            connection.close()

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        """Several statements inside one such block share a connection."""
        with self._lock:
            if self._connection:
                yield self._connection
                return
            with self._naming_failures():
                self._connection = connection = _connect(self.path)
            try:
                yield connection
            finally:
                self._connection = None
                connection.close()

    def rows(self, statement: str, *values: object) -> list[Any]:
        with self.opened() as connection, self._naming_failures():
            return connection.execute(statement, values).fetchall()

    def blob(self, table: str, column: str, row: int) -> bytes:
        """With one copy fewer than a query makes."""
        with (
            self.opened() as connection,
            self._naming_failures(),
            connection.blobopen(table, column, row, readonly=True) as blob,
        ):
            return blob.read()

    def put(self, table: str, rows: Iterable[Sequence[object]], *, replace: bool = False) -> None:
        if rows := list(rows):
            verb, places = "REPLACE" if replace else "INSERT", ", ".join("?" * len(rows[0]))
            with self.opened() as connection, self._naming_failures():
                connection.executemany(f"{verb} INTO {table} VALUES ({places})", rows)

    @contextmanager
    def transaction(self) -> Iterator[bool]:
        """All of it is on disk when the block ends, or none of it. No other program writes meanwhile.

        It gives whether one has written since the last transaction.
        """
        with self.opened() as connection:
            self.rows("BEGIN IMMEDIATE")
            written, revision = connection.total_changes, self._stored_revision()
            try:
                yield revision != self._revision
                if has_written := connection.total_changes != written:
                    self.set(revision=revision + 1)
                self.rows("COMMIT")
                self._revision = revision + has_written
            except BaseException:
                self.n_failures += connection.total_changes != written
                connection.rollback()
                raise

    @property
    def is_in_transaction(self) -> bool:
        return bool(self._connection and self._connection.in_transaction)

    @property
    def has_changed(self) -> bool:
        """Whether another program has written since the last transaction."""
        return self._stored_revision() != self._revision

    def setting(self, name: str, default: Any = None) -> Any:
        found = self.rows("SELECT value FROM settings WHERE name = ?", name)
        return json.loads(found[0][0]) if found else default

    def set(self, **settings: object) -> None:
        changed = {name: value for name, value in settings.items() if value != self.setting(name)}
        self.put("settings", [(name, json.dumps(value)) for name, value in changed.items()], replace=True)

    def _stored_revision(self) -> int:
        return self.setting("revision", 0) if self.rows("SELECT 1 FROM sqlite_master LIMIT 1") else 0

    def _format(self) -> int:
        """0 if it has no tables yet."""
        if not self.rows("SELECT 1 FROM sqlite_master LIMIT 1"):
            return 0
        if self.rows("PRAGMA application_id")[0][0] != _APPLICATION:
            raise InputError(f"{self.path}: is another program's database: move it away")
        if (version := self.rows("PRAGMA user_version")[0][0]) > FORMAT_VERSION:
            raise InputError(f"{self.path}: was saved by a later arcwise: upgrade to open it")
        return version

    def _upgrade(self) -> None:
        if not (version := self._format()):  # Another program may have been quicker.
            self._run(_SCHEMA)
            self.rows(f"PRAGMA application_id = {_APPLICATION}")
            self.set(name=secrets.token_hex(3))
        for later in range(max(version, 1) + 1, FORMAT_VERSION + 1):
            self._run(_UPGRADES[later])
        self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _run(self, script: str) -> None:
        """Statement by statement, since ``executescript`` would end the transaction."""
        for statement in script.split(";\n"):
            self.rows(statement)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, sqlite3.DataError, OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{self.path or 'the study'}: cannot be written ({cause})") from error
        except sqlite3.DatabaseError as error:
            raise InputError(
                f"{self.path}: is damaged ({error}): move it away, to rebuild the study from its tables"
            ) from error


def _connect(path: Path | None) -> sqlite3.Connection:
    """A file that has gone is not made anew."""
    address = f"file:{quote(os.fsencode(path))}?mode=rw" if path else ":memory:"
    return sqlite3.connect(address, _PATIENCE, isolation_level=None, check_same_thread=False, uri=True)
