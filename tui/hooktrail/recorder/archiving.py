"""Starts `hooktrail archive` for a session, away from the hook's own time."""

import subprocess
import sys

from hooktrail.paths import default_claude_dirs

# It is not as nice as can be, or a build that keeps every core busy would starve it. It waits, because the client
# writes a turn's last lines a moment after it has called the hook. A scratch home may be removed meanwhile, and must
# not be made again, so it looks for the client's folder at the last moment, after the slow imports.
_CODE = """
import os, sys, time
os.nice(10)
os.chdir("/")
sys.path += sys.argv.pop(1).split(":")
claude_dir = sys.argv.pop(1)
import hooktrail.__main__, hooktrail.cli.main, hooktrail.cli.archive, hooktrail.service.archive
time.sleep(0.3)
if os.path.exists(claude_dir):
    hooktrail.__main__.main()
"""


def start_archive(session_id: str, ledger: str, claude_dir: str) -> None:
    """In a session of its own and with none of our streams, so the client neither waits for it nor ends it."""
    arguments = ["archive", f"--session={session_id}", "--quiet", f"--db={ledger}"]
    if claude_dir not in default_claude_dirs():  # naming a usual folder would make a second index of it
        arguments.append(f"--claude-dir={claude_dir}")
    command = [sys.executable, "-I", "-c", _CODE, ":".join(filter(None, sys.path)), claude_dir, *arguments]
    nowhere = subprocess.DEVNULL
    subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
