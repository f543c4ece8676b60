"""Opens the index, which several processes share, and takes turns at writing to it."""

import fcntl
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, Self

import msgspec

from hooktrail.errors import LedgerError
from hooktrail.index.schema import DDL, TABLES, VERSION
from hooktrail.index.sources import Sources
from hooktrail.ledger.file import failure, is_ready, lenient_text, read_only_uri, result_code
from hooktrail.paths import touch_private
from hooktrail.times import DAY, EARLIEST, now_ms

KEPT_CHANGES = 4096
LEDGER_BUSY_MS = 5000
_SETTINGS = """PRAGMA synchronous = NORMAL; PRAGMA secure_delete = OFF; PRAGMA wal_autocheckpoint = 4000;
    PRAGMA journal_size_limit = 33554432"""


def is_damage(error: BaseException) -> bool:
    """Whether the error means that the index must be rebuilt. The ledger's errors are LedgerErrors by now."""
    return (
        result_code(error) in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
        or isinstance(error, msgspec.DecodeError)
        or (isinstance(error, sqlite3.OperationalError) and str(error).startswith("no such table"))
    )


def as_json(values: object) -> str:
    """A list as one SQL parameter, for `json_each`."""
    return msgspec.json.encode(values).decode()


def _remove(index: str) -> None:
    """The journal goes too: it must not be applied to a new file."""
    for ending in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            os.remove(index + ending)


class Database:
    """A connection that can look into the ledger. By itself it is empty, and the library queries through it."""

    def __init__(self, ledger: str) -> None:
        self.ledger_path = ledger
        self.ledger_busy_ms = LEDGER_BUSY_MS
        self._is_attached = self._is_sound = False
        self._connect(":memory:")

    def _connect(self, path: str) -> None:
        self.db = sqlite3.connect(path, timeout=60, isolation_level=None, uri=True, check_same_thread=False)
        self.db.text_factory = lenient_text

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def all(self, sql: str, *values: object) -> list[Any]:
        """Reads to the end, so that no read transaction stays open."""
        return self.db.execute(sql, values).fetchall()

    def one(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.all(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def ledger(self) -> Iterator[bool]:
        """Attaches the ledger, read-only, for one piece of work: it can be replaced at any time.

        False if it is absent.
        """
        if self._is_attached or not os.path.exists(self.ledger_path):
            yield self._is_attached
            return
        try:
            self.db.execute(f"PRAGMA busy_timeout = {self.ledger_busy_ms}")
            self.db.execute("ATTACH ? AS ledger", (read_only_uri(self.ledger_path),))
        except sqlite3.Error as error:
            self.db.execute("PRAGMA busy_timeout = 60000")
            raise failure(self.ledger_path, error) from error
        try:
            self._is_attached = is_ready(self.db, self.ledger_path, "ledger")
            yield self._is_attached
        except sqlite3.Error as error:
            if self._is_own_fault(error):
                raise
            raise failure(self.ledger_path, error) from error
        finally:
            self._is_attached = False
            self.db.execute("DETACH ledger")
            self.db.execute("PRAGMA busy_timeout = 60000")

    def _is_own_fault(self, error: sqlite3.Error) -> bool:
        """SQLite does not say which of the two files is damaged."""
        if not is_damage(error):
            return result_code(error) in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_INTERRUPT)
        with suppress(sqlite3.Error):  # the check is slow, and a broken ledger is tried again and again
            self._is_sound = self._is_sound or self.one("PRAGMA main.quick_check(1)") == "ok"
        return not self._is_sound or "no such table" in str(error)

    def from_ledger(self, sql: str, *values: object) -> list[Any]:
        """Rows from the ledger, for what can do without them: none where it is absent or cannot be read."""
        with suppress(LedgerError), self.ledger() as is_there:
            return self.all(sql, *values) if is_there else []
        return []


class Index(Database):
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        super().__init__(sources.ledger)
        self._open()

    def _open(self) -> None:
        if self._try(may_create=False):  # the usual case waits for no writer
            return
        with self._turn():
            if not self._try(may_create=False):
                _remove(self.sources.index)
                touch_private(self.sources.index)
                self._try(may_create=True)

    def _try(self, may_create: bool) -> bool:
        """Connects, and returns whether the file is a sound index of this version."""
        self.db.close()
        try:
            self._inode = os.stat(self.sources.index).st_ino
            self._connect(self.sources.index)
            if may_create:
                # Revisions start above any of the index that this one replaces, so its viewers see a gap and read anew.
                first = f"INSERT INTO changes VALUES ({now_ms() * 1000}, NULL, 0); PRAGMA user_version = {VERSION}"
                self.db.executescript(
                    f"PRAGMA page_size = 8192; PRAGMA journal_mode = WAL; BEGIN; {DDL}; {first}; COMMIT"
                )
            self.db.executescript(_SETTINGS)
            return bool(self.one("PRAGMA user_version") == VERSION)
        except (FileNotFoundError, sqlite3.Error) as error:
            if may_create or not (isinstance(error, FileNotFoundError) or is_damage(error)):
                raise
            return False

    def _is_current(self) -> bool:
        try:
            return os.stat(self.sources.index).st_ino == self._inode
        except FileNotFoundError:
            return False

    def reopen_if_replaced(self) -> bool:
        if self._is_current():
            return False
        self._open()
        return True

    def start_over(self) -> None:
        """Replaces a damaged index with an empty one, unless another process just has."""
        with self._turn():
            if self._is_current():
                _remove(self.sources.index)
        self._open()

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """A file lock wakes the next writer at once, where SQLite's busy handler sleeps and polls."""
        touch_private(path := self.sources.index + ".lock")
        with open(path, "rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._turn(), self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Several reads of one state."""
        with self.db:
            self.db.execute("BEGIN")
            yield

    def insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self.db.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def note_change(self, session_id: str | None, ts_ms: int) -> None:
        """Logs that a session's entries, or with None all entries, differ from this time on."""
        rev: int = self.one("INSERT INTO changes VALUES (NULL, ?, ?) RETURNING rev", session_id, ts_ms)
        self.all("UPDATE sessions SET rev = ? WHERE id = ?", rev, session_id)
        self.all("DELETE FROM zones WHERE end_ms >= ?", ts_ms)
        if rev % 256 == 0:
            self.all("DELETE FROM changes WHERE rev < ?", rev - KEPT_CHANGES)

    def clear(self) -> None:
        for table in TABLES:
            self.all(f"DELETE FROM {table}")
        self.note_change(None, EARLIEST)
        self.owe_scrub()

    def remove_stale_siblings(self, gone: list[str]) -> None:
        """Indexes of other sources may never be opened again.

        Those that hold a deleted transcript, or are a month old, go.
        """
        folder = os.path.dirname(self.sources.index)
        for path in (os.path.join(folder, name) for name in os.listdir(folder) if name.startswith("index-")):
            if path.endswith(".db") and path != self.sources.index:
                with suppress(OSError, sqlite3.Error), closing(sqlite3.connect(read_only_uri(path), uri=True)) as db:
                    held = "SELECT 1 FROM files WHERE path IN (SELECT value FROM json_each(?))"
                    is_old = os.stat(path).st_mtime * 1000 < now_ms() - 30 * DAY
                    if is_old or (gone and db.execute(held, (as_json(gone),)).fetchall()):
                        _remove(path)

    def owe_scrub(self) -> None:
        """Noted in the file's header, so that the debt outlives a crash."""
        self.all("PRAGMA application_id = 1")

    def scrub(self) -> None:
        """Leaves no text of a deleted transcript in free space or in the journal."""
        if self.one("PRAGMA application_id"):
            with self._turn():
                self.db.executescript("VACUUM; PRAGMA application_id = 0; PRAGMA wal_checkpoint(TRUNCATE)")
