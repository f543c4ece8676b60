"""Worker processes for a long backlog. Each writes to the index itself, and ends when its parent does."""

import gc
import os
import sqlite3
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

import msgspec
from msgspec import Struct

from hooktrail.indexer.jobs import Job
from hooktrail.indexer.process import answer, obey, spawn
from hooktrail.indexer.steps import catch_up
from hooktrail.model.sources import Sources
from hooktrail.store.index import Index

MAX_WORKERS = 4


class Done(Struct):
    jobs: list[Job]
    troubles: list[str] | None  # None where the worker failed, and the parent must do the jobs itself


class Pool:
    def __init__(self, sources: Sources, report: Callable[[Done], None], niceness: int = 0) -> None:
        self._waiting: SimpleQueue[list[Job] | None] = SimpleQueue()
        self._report = report
        self._workers = [spawn(__name__, (sources, niceness)) for _ in range(min(os.cpu_count() or 1, MAX_WORKERS))]
        for worker in self._workers:
            Thread(target=self._feed, args=(worker,), daemon=True).start()

    def submit(self, batch: list[Job]) -> None:
        self._waiting.put(batch)

    def close(self) -> None:
        for worker in self._workers:
            self._waiting.put(None)
            worker.kill()
        for worker in self._workers:
            worker.wait()

    def _feed(self, worker: "subprocess.Popen[bytes]") -> None:
        assert worker.stdin and worker.stdout
        with worker.stdin, worker.stdout:
            while batch := self._waiting.get():
                troubles = None
                with suppress(OSError, msgspec.DecodeError):
                    worker.stdin.write(msgspec.json.encode(batch) + b"\n")
                    troubles = msgspec.json.decode(worker.stdout.readline())
                self._report(Done(batch, troubles))


def _work() -> None:
    sources, niceness = msgspec.json.decode(sys.argv[1], type=tuple[Sources, int])
    os.nice(niceness)
    gc.disable()  # events and entries hold no cycles
    # Without an adapter, sqlite3 searches for one at each NULL that it binds, which doubles the cost of an insert.
    sqlite3.register_adapter(type(None), {}.get)  # type: ignore[arg-type]
    orders: SimpleQueue[bytes] = SimpleQueue()
    obey(orders.put)
    index = Index(sources)
    index.all("PRAGMA cache_size = -48000")
    while True:
        jobs = msgspec.json.decode(orders.get(), type=list[Job])
        index.reopen_if_replaced()
        answer(catch_up(index, jobs))


if __name__ == "__main__":
    _work()
