"""Starts `hooktrail archive` for a session, away from the hook's own time."""

import os
import sys

from hooktrail.paths import default_claude_dirs

# It is not as nice as can be, or a build that keeps every core busy would starve it. It waits, because the client
# writes a turn's last lines a moment after it has called the hook.
_CODE = """
import os, sys, time
os.nice(10)
os.chdir("/")
time.sleep(0.3)
sys.path += sys.argv.pop(1).split(":")
from hooktrail.__main__ import main
main()
"""


def start_archive(session_id: str, ledger: str, claude_dir: str) -> None:
    """In a session of its own and with none of our streams, so the client neither waits for it nor ends it."""
    arguments = ["archive", f"--session={session_id}", "--quiet", f"--db={ledger}"]
    if claude_dir not in default_claude_dirs():  # naming a usual folder would make a second index of it
        arguments.append(f"--claude-dir={claude_dir}")
    os.posix_spawn(
        sys.executable,
        [sys.executable, "-I", "-c", _CODE, ":".join(filter(None, sys.path)), *arguments],
        os.environ,
        file_actions=[(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)],
        setsid=True,
    )
