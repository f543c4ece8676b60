"""A process that follows the sources for the UI, so that reading never competes with drawing."""

import sqlite3
import sys
import time
from queue import SimpleQueue

import msgspec

from hooktrail.indexer.follow import Focus, Follower
from hooktrail.indexer.process import answer, obey
from hooktrail.indexer.workers import Done
from hooktrail.model.sources import Sources
from hooktrail.model.status import Status
from hooktrail.store.database import is_damage
from hooktrail.store.index import Index

FIRST_FRAME_SECONDS = 0.1  # the backlog waits this long, which leaves the cores to the UI as it starts


def _keep() -> None:
    sources, folder, session_id = msgspec.json.decode(sys.argv[1], type=tuple[Sources, str, str | None])
    inbox: SimpleQueue[str | Done | Focus] = SimpleQueue()
    obey(lambda line: inbox.put(Focus(msgspec.json.decode(line))))
    while True:
        index = None
        try:
            index = Index(sources)
            follower = Follower(index, inbox, does_chores=True)
            answer(follower.first(folder, session_id))
            time.sleep(FIRST_FRAME_SECONDS)
            for status in follower.run():
                answer(status)
        except (sqlite3.Error, OSError, msgspec.DecodeError) as error:
            if index and is_damage(error):
                index.start_over()
            else:  # a full disk, say, which may pass
                answer(Status(troubles=[f"cannot update the index {sources.index}: {error}"]))
                time.sleep(2)
        finally:
            if index:
                index.close()


if __name__ == "__main__":
    _keep()
