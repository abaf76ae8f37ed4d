"""What arcwise remembers of its own files: one small database in the user's state folder.

A ledger that is lost, or cannot be written, costs no data. Outputs are then backed up and not replaced.
"""

import os
import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from arcwise.files import FilePath, real_path

_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS written (path BLOB PRIMARY KEY, digest BLOB);
CREATE TABLE IF NOT EXISTS folders (path BLOB PRIMARY KEY, id TEXT);
"""


def note_output(path: FilePath, stamp: bytes) -> None:
    """Remember what was written to a file."""
    _execute("REPLACE INTO written VALUES (?, ?)", _key(path), stamp)


def noted_output(path: FilePath) -> bytes | None:
    """What `note_output` was last told of a file."""
    return _execute("SELECT digest FROM written WHERE path = ?", _key(path))


def folder_id(folder: FilePath) -> str | None:
    """A random name for a folder, which tells nothing to another computer."""
    _execute("INSERT OR IGNORE INTO folders VALUES (?, ?)", _key(folder), f"f{secrets.token_hex(6)}")
    return _execute("SELECT id FROM folders WHERE path = ?", _key(folder))


def folder_with_id(name: str) -> Path | None:
    """The folder that `folder_id` named so on this computer."""
    found = _execute("SELECT path FROM folders WHERE id = ?", name)
    return found and Path(os.fsdecode(found))


def _key(path: FilePath) -> bytes:
    return os.fsencode(real_path(path))


def _execute(statement: str, *values: object) -> Any:
    """The first cell that a statement gives, or None."""
    from platformdirs import user_state_path

    with suppress(OSError, sqlite3.Error):
        file = user_state_path("arcwise", appauthor=False, ensure_exists=True) / "outputs.sqlite"
        with closing(sqlite3.connect(file, isolation_level=None)) as ledger:
            ledger.executescript(_SCHEMA)
            row = ledger.execute(statement, values).fetchone()
            return row[0] if row else None
    return None
