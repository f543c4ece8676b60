"""`hooktrail hook`: reads a payload and beats."""

import os
import sys
import time

from hooktrail.ledger.file import open_for_writing
from hooktrail.ledger.statements import BEAT
from hooktrail.recorder.payload import BUSY_SECONDS, Payload, split_options


def _has_other_dispatcher(payload: Payload) -> bool:
    suspects = [hook.command for hook in payload.wired() if "capt" in hook.command]
    if not suspects:
        return False
    from hooktrail.claude.commands import is_other_dispatcher

    return any(map(is_other_dispatcher, suspects))


def run(arguments: list[str]) -> None:
    """Prints nothing and exits 0, whatever happens.

    Beside another dispatcher it must not beat: that would hide its silence.
    """
    try:
        now_ms = int(time.time() * 1000)
        payload = Payload(sys.stdin.buffer.read(), split_options(arguments)[0])
        if not _has_other_dispatcher(payload):
            db = open_for_writing(payload.ledger, BUSY_SECONDS)
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute(BEAT, (payload.session_id, payload.event, now_ms))
            db.close()
    finally:
        os._exit(0)
