"""`hooktrail hook`: reads a payload and beats."""

import os
import sys
import time

from hooktrail.ledger.statements import BEAT
from hooktrail.recorder.payload import Payload, split_options
from hooktrail.recorder.writing import write


def _has_other_dispatcher(payload: Payload) -> bool:
    suspects = [hook.command for hook in payload.wired() if "capt" in hook.command]
    if not suspects:
        return False
    from hooktrail.claude.installed import is_other_dispatcher

    return any(map(is_other_dispatcher, suspects))


def run(arguments: list[str]) -> None:
    """Prints nothing and exits 0, whatever happens.

    Beside another dispatcher it must not beat: that would hide its silence.
    """
    try:
        now_ms = int(time.time() * 1000)
        payload = Payload(sys.stdin.buffer.read(), split_options(arguments)[0])
        if not _has_other_dispatcher(payload):
            write(payload.ledger, lambda db: db.execute(BEAT, (payload.session_id, payload.event, now_ms)))
    finally:
        os._exit(0)
