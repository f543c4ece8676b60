"""The UI's way to the index: quick reads at once, slow ones on threads, and news from the indexer."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

from hooktrail.errors import HooktrailError
from hooktrail.model.sources import Sources
from hooktrail.model.status import Status
from hooktrail.service.history import History
from hooktrail.service.indexing import LiveIndexer

T = TypeVar("T")
BURST, BURST_SECONDS = 6, 0.1  # at most so many statuses in so long
Post = Callable[..., object]  # runs a function with arguments on the UI's thread


class Lane:
    """A thread with its own connection. Only the latest question counts, and it interrupts the one before."""

    def __init__(self, data: "Data") -> None:
        self._data, self._history = data, History(data.sources, is_followed=True)
        self._questions: SimpleQueue[tuple[int, Callable[[History], Any], Callable[[Any], object]] | None] = (
            SimpleQueue()
        )
        self._asked = self._answered = self._running = 0
        self._history.interrupt_when(lambda: self._running != self._asked)
        Thread(target=self._work, daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self._answered != self._asked

    def ask(self, query: Callable[[History], T], then: Callable[[T], object]) -> None:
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
                    self._data.post(self._deliver, self._running, then, self._history.ask(query), True)
                except Exception as error:  # it is raised again on the UI's thread
                    self._data.post(self._deliver, self._running, self._data.fail, error, True)
        self._history.close()

    def _deliver(self, number: int, then: Callable[[Any], object], answer: object, is_last: bool) -> None:
        if number == self._asked:
            self._answered = number if is_last else self._answered
            then(answer)


class Data:
    def __init__(
        self, sources: Sources, indexer: LiveIndexer, call_later: Post, complain: Callable[[str], None]
    ) -> None:
        self.sources, self._indexer, self._call_later, self._complain = sources, indexer, call_later, complain
        self._loop = asyncio.get_running_loop()
        self._history = History(sources, is_followed=True)
        self._lanes: dict[str, Lane] = {}
        self._unread = b""

    def read(self, query: Callable[[History], T]) -> T:
        return self._history.ask(query)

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
        self._indexer.prefer(session_id)

    def news(self, wait_seconds: float = 0.0) -> Status | None:
        status = self._indexer.news(wait_seconds)
        if self._indexer.has_stopped:
            self._loop.remove_reader(self._indexer)
        return status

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

        self._loop.add_reader(self._indexer, read)

    def close(self) -> None:
        self._loop.remove_reader(self._indexer)
        for lane in self._lanes.values():
            lane.close()
        self._history.close()
