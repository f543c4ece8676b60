"""The UI's way to the index: quick reads at once, slow ones on threads, and news from the keeper."""

import asyncio
import select
import sqlite3
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from subprocess import Popen
from threading import Thread
from typing import Any, TypeVar

import msgspec

from hooktrail.errors import HooktrailError
from hooktrail.index.changes import Status
from hooktrail.index.sources import Sources
from hooktrail.index.store import Index, is_damage

T = TypeVar("T")
BURST, BURST_SECONDS = 6, 0.1  # at most so many statuses in so long
Post = Callable[..., object]  # runs a function with arguments on the UI's thread


def _open(sources: Sources) -> Index:
    index = Index(sources)
    index.ledger_busy_ms = 50
    return index


def _attempt(index: Index, query: Callable[[Index], T]) -> T:
    """A damaged index is replaced by an empty one, which the keeper fills."""
    index.reopen_if_replaced()
    try:
        return query(index)
    except (sqlite3.Error, msgspec.DecodeError) as error:
        if not is_damage(error):
            raise
    index.start_over()
    return query(index)


class Lane:
    """A thread with its own connection. Only the latest question counts, and it interrupts the one before."""

    def __init__(self, data: "Data") -> None:
        self._data, self._index = data, _open(data.sources)
        self._questions: SimpleQueue[tuple[int, Callable[[Index], Any], Callable[[Any], object]] | None] = SimpleQueue()
        self._asked = self._answered = self._running = 0
        self._index.db.set_progress_handler(lambda: self._running != self._asked, 20_000)
        Thread(target=self._work, daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self._answered != self._asked

    def ask(self, query: Callable[[Index], T], then: Callable[[T], object]) -> None:
        self._asked += 1
        self._questions.put((self._asked, query, then))

    def cancel(self) -> None:
        self._answered = self._asked = self._asked + 1

    def close(self) -> None:
        self.cancel()
        self._questions.put(None)

    def tell(self, then: Callable[[T], object], part: T) -> None:
        """From inside a query: hands on a part of its answer."""
        self._data.post(self._deliver, self._running, then, part, False)

    def _work(self) -> None:
        while question := self._questions.get():
            self._running, query, then = question
            if self._running == self._asked:
                try:
                    self._data.post(self._deliver, self._running, then, _attempt(self._index, query), True)
                except Exception as error:  # it is raised again on the UI's thread
                    self._data.post(self._deliver, self._running, self._data.fail, error, True)
        self._index.close()

    def _deliver(self, number: int, then: Callable[[Any], object], answer: object, is_last: bool) -> None:
        if number == self._asked:
            self._answered = number if is_last else self._answered
            then(answer)


class Data:
    def __init__(
        self, sources: Sources, keeper: "Popen[bytes]", call_later: Post, complain: Callable[[str], None]
    ) -> None:
        self.sources, self._keeper, self._call_later, self._complain = sources, keeper, call_later, complain
        self._loop = asyncio.get_running_loop()
        self._index = _open(sources)
        self._lanes: dict[str, Lane] = {}
        self._unread = b""

    def read(self, query: Callable[[Index], T]) -> T:
        return _attempt(self._index, query)

    def lane(self, name: str) -> Lane:
        if name not in self._lanes:
            self._lanes[name] = Lane(self)
        return self._lanes[name]

    @property
    def is_busy(self) -> bool:
        return any(lane.is_busy for lane in self._lanes.values())

    def post(self, function: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # the app has ended
            self._loop.call_soon_threadsafe(self._call_later, function, *arguments)

    def fail(self, error: Exception) -> None:
        if not isinstance(error, HooktrailError | OSError):
            raise error
        self._complain(str(error))

    def prefer(self, session_id: str) -> None:
        """Has the keeper read this session before the rest of its backlog."""
        assert self._keeper.stdin
        with suppress(OSError):
            self._keeper.stdin.write(msgspec.json.encode(session_id) + b"\n")

    def news(self, wait_seconds: float = 0.0) -> Status | None:
        """The keeper's latest status, if it has sent one."""
        pipe = self._keeper.stdout
        assert pipe
        if not select.select([pipe], [], [], wait_seconds)[0]:
            return None
        if not (data := pipe.read(1 << 20)):
            self._loop.remove_reader(pipe)
            return Status(troubles=["the process that follows the sources has stopped; restart hooktrail"])
        *lines, self._unread = (self._unread + data).split(b"\n")
        return msgspec.json.decode(lines[-1], type=Status) if lines else None

    def listen(self, then: Callable[[Status], None]) -> None:
        """A status replaces one that is waiting. In a burst they are spaced out, which leaves time for keys."""
        waiting: list[Status] = []
        handled = deque([0.0] * BURST, maxlen=BURST)

        def handle() -> None:
            handled.append(self._loop.time())
            then(waiting.pop())

        def read() -> None:
            if status := self.news():
                if not waiting:
                    self._loop.call_at(handled[0] + BURST_SECONDS, self._call_later, handle)
                waiting[:] = [status]

        assert self._keeper.stdout
        self._loop.add_reader(self._keeper.stdout, read)

    def close(self) -> None:
        assert self._keeper.stdout
        self._loop.remove_reader(self._keeper.stdout)
        for lane in self._lanes.values():
            lane.close()
        self._index.close()
