"""A study's database with its log in memory, kept in step with other programs and with ``verdicts.csv``."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from arcwise.errors import notify, warn
from arcwise.files import digest_of, is_file, version_of
from arcwise.io.options import ReadOptions
from arcwise.progress import counted
from arcwise.study import sheet
from arcwise.study.actions import SHEET, Action, ActionLog, Judgement
from arcwise.study.database import Database
from arcwise.study.edited import back_up, export, exporting
from arcwise.study.folder import VERDICTS_NAME
from arcwise.study.hits import Hits
from arcwise.study.intake import distinct, numbered
from arcwise.study.recordings import Recordings

LISTENER = "reviewer"


class Store:
    """With no folder, or as a copy, it writes nothing to disk."""

    def __init__(
        self, folder: Path | None, options: ReadOptions, listener: str = LISTENER, *, is_copy: bool = False
    ) -> None:
        self.folder, self.options, self.listener = folder, options, listener
        self.lock = threading.RLock()  # Held by whoever reads or writes.
        self.database = Database(folder, is_copy=is_copy)
        self.recordings = Recordings(self.database, folder.parent if folder else Path.cwd())
        self.log = ActionLog()
        self._sheet = (folder or Path()) / VERDICTS_NAME
        self._writer, self._seen = sheet.Writer(self._sheet, options), object()
        self._read_actions()

    def is_behind(self) -> bool:
        """Whether another program has written to the database or to the table."""
        return self.database.has_changed or self._is_sheet_new()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One transaction, which starts with what others have written. If it fails, memory is put back."""
        with self.lock:
            if self.database.is_in_transaction:
                yield
                return
            failures = self.database.n_failures
            try:
                with self.database.transaction() as has_changed:
                    if has_changed:
                        self.recordings.catch_up()
                        self._read_actions()
                    yield
            except BaseException:
                if self.database.n_failures != failures:
                    self.log, self._seen = ActionLog(), object()
                    self.recordings.load()
                    self._read_actions()
                raise

    def add(
        self,
        kind: str,
        said: Sequence[Judgement],
        *,
        source: str | None = None,
        listener: str | None = None,
        undoes: int | None = None,
        old_label: str | None = None,
    ) -> int:
        """Log some judgements as one change, and give its number. An undo or a renaming comes last."""
        change, time = self.log.last_change + 1, datetime.now(UTC).isoformat(timespec="seconds")
        head = change, time, listener or self.listener, kind, source
        rows = [
            (
                len(self.log.actions) + at,
                *head,
                *((undoes, old_label) if at == len(said) else (None, None)),
                *each,
            )
            for at, each in enumerate(said, 1)
        ]
        self.database.put("actions", rows)
        self._read_actions()
        return change

    def read_sheet(self, hits: Callable[[], Hits]) -> None:
        """Take in any edits to the table. One that this study did not write is kept as a backup."""
        if not self._is_sheet_new():
            return
        seen, digest = version_of(self._sheet), digest_of(self._sheet)
        if digest != self.database.setting("sheet"):
            rows = sheet.read_rows(self._sheet, self.options, self.recordings)
            is_own = rows.study == self.database.setting("name") and rows.version <= len(self.log.actions)
            source = f"{VERDICTS_NAME} {rows.version if is_own else digest[:12]}"
            edits = sheet.edits_in(rows if is_own else rows._replace(version=0), self.log, source)
            self._take_edits(edits, source, hits())
            added = rows.added if is_own else [*self.database.setting("columns", []), *rows.added]
            self.database.set(sheet=digest, columns=list(dict.fromkeys(added)))
            if (edits.clashing or not is_own) and self.database.is_stored:
                back_up(self._sheet)
        self._seen = seen

    def write_sheet(self, paths: Sequence[str]) -> None:
        if self.database.is_stored and self.log.actions:
            with exporting(), self.writing():
                name, added = self.database.setting("name"), self.database.setting("columns", [])
                export(self._sheet, self._writer.text(self.log, paths, added, name), self.database, "sheet")

    def _take_edits(self, edits: sheet.Edits, source: str, hits: Hits) -> None:
        new = [
            row._replace(verdict=row.verdict or "POS")
            for row in edits.new
            if row.verdict or row.score is None
        ]
        if blank := len(edits.new) - len(new):
            warn(f"{self._sheet}: {counted(blank, 'hit')} with no verdict left out")
        for row in edits.clashing:
            where = row.event(self.recordings.path(row.recording)).name
            warn(f"{self._sheet}: {where} was also changed in the review, which stands: see the backup")
        if cleared := sum(not each.verdict for each in edits.changed):
            notify(self._sheet, f"{counted(cleared, 'verdict')} removed from it, and so from the study")
        self.add(SHEET, edits.changed, source=source)
        fresh = numbered(self.log, distinct(new)[0], hits)
        self.add(SHEET, [row for row in fresh if row != self.log.standing.get(row.call)], source=source)

    def _is_sheet_new(self) -> bool:
        """Whether the table is not known to be as it was last read or written."""
        if not (self.folder and is_file(self._sheet)) or (seen := version_of(self._sheet)) == self._seen:
            return False
        if is_known := digest_of(self._sheet) == self.database.setting("sheet"):
            self._seen = seen
        return not is_known

    def _read_actions(self) -> None:
        rows = self.database.rows("SELECT * FROM actions WHERE id > ? ORDER BY id", len(self.log.actions))
        self.log.extend(map(Action.of_row, rows))
