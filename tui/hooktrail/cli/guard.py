"""Turns whatever goes wrong into a short message and an exit status. Local variables are never shown."""

import gc
import os
import sys
from collections.abc import Callable

from hooktrail import log
from hooktrail.errors import HooktrailError, InputError
from hooktrail.text import one_line, visible

FINDINGS, BAD_INPUT, BAD_SOURCE, BUG = 1, 2, 3, 70


def warn(message: str) -> None:
    print("hooktrail:", visible(one_line(message, 2000)), file=sys.stderr)


def _where(error: BaseException) -> str:
    from traceback import extract_tb

    frames = extract_tb(error.__traceback__)
    ours = [frame for frame in frames if "/hooktrail/" in frame.filename] or frames
    return f"{ours[-1].filename.rpartition('/hooktrail/')[2]}:{ours[-1].lineno}" if ours else "an unknown place"


def guarded(command: Callable[[], None]) -> None:
    try:
        try:
            command()
        finally:
            sys.stdout.flush()
            gc.freeze()  # or Python would search everything for cycles as it ends
    except BrokenPipeError:  # the reader has seen enough
        os._exit(0)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        log.failure("the command failed", error)
        if os.environ.get("HOOKTRAIL_TRACEBACK"):
            raise
        if isinstance(error, HooktrailError | OSError) or hasattr(error, "sqlite_errorcode"):
            warn(f"cannot use the index: {error}" if hasattr(error, "sqlite_errorcode") else str(error))
            sys.exit(BAD_INPUT if isinstance(error, InputError) else BAD_SOURCE)
        warn(f"a bug stopped it: {type(error).__name__} at {_where(error)}. HOOKTRAIL_TRACEBACK=1 shows the traceback.")
        sys.exit(BUG)
