"""The folder in which a monitor keeps what it hears: one SQLite file, and a sound file for each alarm."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.audio.clock import timestamp_of
from arcwise.audio.formats import write_audio
from arcwise.errors import InputError
from arcwise.files import FilePath, is_file
from arcwise.models.monitor import Alarm, Score
from arcwise.signals.event import Event
from arcwise.workflows.monitoring._trend import Logged, Trend

FILE_NAME, FORMAT_VERSION = "log.sqlite", 1
_PATIENCE = 60  # Seconds to wait for another program's transaction.
_SOUNDS_SHARE = 0.75  # Of the log's size. The scores have the rest.
_FORGOTTEN = 10  # When the scores fill their share, the oldest one in so many goes.
# Times are seconds since 1970, and a zone is seconds east of UTC or else unknown.
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS scores (
    time REAL, sensor TEXT, zone REAL, path TEXT, start REAL, seconds REAL, surprise REAL, peak REAL,
    threshold REAL, level REAL, spectrum BLOB, bands INTEGER, PRIMARY KEY (time, sensor)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS bands (id INTEGER PRIMARY KEY, frequencies BLOB UNIQUE);
CREATE TABLE IF NOT EXISTS alarms (
    number INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, sensor TEXT, zone REAL, seconds REAL, reason TEXT,
    low REAL, high REAL, score REAL, is_open INTEGER, lead REAL, kept REAL, bytes INTEGER,
    is_dismissed INTEGER DEFAULT 0
);
CREATE TABLE IF NOT EXISTS forgotten (until REAL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Logbook:
    """Each change is on disk when its call returns. Any number may read it while one program writes."""

    def __init__(self, folder: FilePath, megabytes: float = np.inf) -> None:
        self.folder, self._most_bytes = Path(folder), 1e6 * megabytes
        self._lock: sqlite3.Connection | None = None
        self._earlier: int | None = None  # The last alarm of earlier runs.
        self._last_score: tuple[object, float] = None, 0

    def claim(self) -> None:
        """Become its one writer, until `release` or the end of the program, however that comes."""
        with self._naming_failures():
            (self.folder / "sounds").mkdir(parents=True, exist_ok=True)
            lock = sqlite3.connect(self.folder / ".lock", timeout=1, check_same_thread=False)
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                lock.close()
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise InputError(f"{self.folder}: another watch is writing to it") from None
                raise
            self._lock = lock
            with closing(sqlite3.connect(self.folder / FILE_NAME, _PATIENCE)) as database:
                if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                    database.executescript(_SCHEMA)
            for scratch in self.folder.glob("sounds/.arcwise-*"):  # Left by a kill.
                scratch.unlink()
        with self._transaction() as database:
            database.execute("UPDATE alarms SET is_open = 0")
            (self._earlier,) = database.execute("SELECT max(number) FROM alarms").fetchone()

    def release(self) -> None:
        if self._lock:
            self._lock.close()

    def sound_path(self, number: int) -> Path:
        return self.folder / "sounds" / f"{number}.wav"

    def add_score(self, score: Score) -> None:
        """It replaces the last if that is the same minute. An open alarm has lasted until its end."""
        assert score.clock
        time, zone = _stored(score.clock)
        # A live clock is corrected as it goes, so a minute keeps the time at which it was first told.
        if is_new := self._last_score[0] != (key := (score.sensor, score.path, score.start)):
            self._last_score = key, time
        time, frequencies = self._last_score[1], score.frequencies.astype("<f4").tobytes()
        with self._transaction() as database:
            database.execute("INSERT OR IGNORE INTO bands VALUES (NULL, ?)", [frequencies])
            database.execute(
                f"REPLACE INTO scores SELECT {'?, ' * 11} id FROM bands WHERE frequencies = ?",
                [
                    time,
                    score.sensor,
                    zone,
                    _text(score.path),
                    *score[:6],
                    score.spectrum.astype("<f2").tobytes(),
                    frequencies,
                ],
            )
            database.execute(
                "UPDATE alarms SET seconds = max(seconds, ? - time) WHERE is_open AND sensor = ?",
                [time + score.seconds, score.sensor],
            )
            if is_new:
                self._forget_scores(database)

    def add_alarm(self, alarm: Alarm, sensor: str, number: int | None) -> int:
        """Gives its number. With one, that alarm is brought up to date."""
        event, sound = alarm.event, alarm.around
        assert event.clock
        time, zone = _stored(event.clock)
        kept = min(event.duration, sound.duration - alarm.lead) if sound else 0
        with self._transaction() as database:
            number = number or database.execute("INSERT INTO alarms DEFAULT VALUES").lastrowid
            database.execute(
                "UPDATE alarms SET (time, sensor, zone, seconds, reason, low, high, score, is_open, lead, "
                "kept, bytes) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE number = ?",
                [time, sensor, zone, event.duration, event.label, event.low, event.high, event.score,
                 alarm.ongoing, alarm.lead, kept, sound.channels.nbytes if sound else 0, number],
            )  # fmt: skip
        assert number
        if sound:
            write_audio(self.sound_path(number), sound.channels.T, sound.rate, None)
            with self._transaction() as database:
                size = self.sound_path(number).stat().st_size
                database.execute("UPDATE alarms SET bytes = ? WHERE number = ?", [size, number])
                self._forget_sounds(database)
        return number

    def number_of(self, event: Event, sensor: str) -> int | None:
        """Of an earlier run's alarm that began with this one, as when a file is watched again."""
        assert event.clock
        query = "SELECT min(number) FROM alarms WHERE sensor = ? AND abs(time - ?) < 1 AND number <= ?"
        return self._rows(query, sensor, timestamp_of(event.clock), self._earlier)[0][0]

    def has_heard(self, clock: datetime, sensor: str) -> bool:
        """Whether that moment has a score, or once had."""
        query = (
            "SELECT 1 FROM scores WHERE time BETWEEN ?1 - 120 AND ?1 AND time + seconds >= ?1 "
            "AND sensor = ?2 UNION SELECT 1 FROM forgotten WHERE ?1 < until"
        )
        return bool(self._rows(query, timestamp_of(clock), sensor))

    def is_silent_since_a_loss(self) -> bool:
        """Whether the last alarm was a lost stream, and nothing has been heard since."""
        query = (
            "SELECT reason LIKE 'stream %' AND NOT EXISTS (SELECT 1 FROM scores WHERE time > alarms.time) "
            "FROM alarms ORDER BY number DESC LIMIT 1"
        )
        return any(answer for (answer,) in self._rows(query))

    def mark_dismissed(self, numbers: Sequence[int]) -> None:
        with self._transaction() as database:
            database.executemany("UPDATE alarms SET is_dismissed = 1 WHERE number = ?", zip(numbers))

    def alarms(self) -> list[Logged]:
        found = []
        for row in self._rows("SELECT * FROM alarms ORDER BY time"):
            number, time, sensor, zone, seconds, *about, is_open, lead, kept, _, is_dismissed = row
            event = Event(
                self.sound_path(number),
                round(lead, 3),
                round(lead + kept, 3),
                *about,
                clock=_clock(time, zone),
            )
            state = "dismissed" if is_dismissed else "raised" if is_open else "ended"
            found.append(Logged(number, event, sensor, seconds, state))
        return found

    def trend(self) -> Trend:
        rows, scores = self._rows("SELECT * FROM scores ORDER BY time"), []
        bands = {key: np.frombuffer(blob, "<f4") for key, blob in self._rows("SELECT * FROM bands")}
        for time, sensor, zone, path, *numbers, level, spectrum, key in rows:
            changes = np.nan if level is None else level, np.frombuffer(spectrum, "<f2"), bands[key]
            scores.append(Score._make([*numbers, *changes, path, _clock(time, zone), sensor]))
        return Trend(scores, self.alarms())

    def _forget_sounds(self, database: sqlite3.Connection) -> None:
        """The oldest go first."""
        query = (
            "SELECT number FROM (SELECT number, sum(bytes) OVER (ORDER BY number DESC) AS total FROM alarms "
            "WHERE bytes) WHERE total > ?"
        )
        for (number,) in database.execute(query, [_SOUNDS_SHARE * self._most_bytes]).fetchall():
            self.sound_path(number).unlink(missing_ok=True)
            database.execute("UPDATE alarms SET bytes = 0 WHERE number = ?", [number])

    def _forget_scores(self, database: sqlite3.Connection) -> None:
        """The oldest, with the alarms of their time. SQLite uses their pages again."""
        pages, free, size = (
            database.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        if (pages - free) * size > (1 - _SOUNDS_SHARE) * self._most_bytes:
            query = "SELECT time FROM scores ORDER BY time LIMIT 1 OFFSET (SELECT count(*) FROM scores) / ?"
            until = database.execute(query, [_FORGOTTEN]).fetchone()
            old = "FROM alarms WHERE time + seconds < ? AND NOT is_open"
            for (number,) in database.execute(f"SELECT number {old}", until).fetchall():
                self.sound_path(number).unlink(missing_ok=True)
            for statement in f"DELETE {old}", "DELETE FROM scores WHERE time < ?":
                database.execute(statement, until)
            database.execute("REPLACE INTO forgotten (rowid, until) VALUES (1, ?)", until)

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._transaction() as database:
            return database.execute(query, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        if not (path := self.folder / FILE_NAME).is_file():
            raise InputError(f"{self.folder}: is not the folder of a log, which holds {FILE_NAME}")
        with self._naming_failures(), closing(sqlite3.connect(path, _PATIENCE)) as database, database:
            if database.execute("PRAGMA user_version").fetchone()[0] != FORMAT_VERSION:
                raise InputError(f"{path}: is from a later arcwise, or from another program")
            yield database

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise InputError(f"{self.folder}: cannot be used as a log ({cause})") from error


def is_log(folder: FilePath) -> bool:
    """Or the folder of its sounds."""
    return any(is_file(own / FILE_NAME) for own in (Path(folder), Path(folder) / ".."))


def _stored(clock: datetime) -> tuple[float, float | None]:
    offset = clock.utcoffset()
    return timestamp_of(clock), None if offset is None else offset.total_seconds()


def _clock(time: float, zone: float | None) -> datetime:
    if zone is None:
        return datetime.fromtimestamp(time, UTC).replace(tzinfo=None)
    return datetime.fromtimestamp(time, timezone(timedelta(seconds=zone)))


def _text(path: FilePath) -> str:
    """A file's name may hold bytes that are no text."""
    return str(path).encode(errors="replace").decode()
