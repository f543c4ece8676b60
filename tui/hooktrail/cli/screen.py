"""Starts the terminal UI."""

import os
import signal
import sys
from contextlib import ExitStack, suppress

from hooktrail.errors import InputError
from hooktrail.index.process import start_keeper
from hooktrail.index.sources import Sources, single_file


def watch(sources: Sources, target: str | None = None) -> None:
    """`target` is a session's id or a transcript's path."""
    for ending in (signal.SIGTERM, signal.SIGHUP):  # so that temporary folders are removed
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    with ExitStack() as stack:
        if target and (target.endswith(".jsonl") or os.path.isfile(target)):
            from tempfile import TemporaryDirectory

            if not os.path.isfile(os.path.expanduser(target)):
                raise InputError(f"there is no file {target}")
            sources, target = single_file(sources, target, stack.enter_context(TemporaryDirectory())), None
        if not sys.stdout.isatty() and not target:
            raise InputError("the UI needs a terminal; `hooktrail list` prints to a pipe")
        # The keeper reads the newest session on another core while Textual is imported on this one.
        keeper = start_keeper(sources, target)
        stack.callback(keeper.wait)
        stack.callback(keeper.kill)
        if target:
            target = _session_id(sources, target)
        from hooktrail.ui.run import run

        run(sources, keeper, target)


def _session_id(sources: Sources, typed: str) -> str:
    from hooktrail.index.build.refresh import refresh, with_index
    from hooktrail.index.sessions import find_session
    from hooktrail.index.store import Index
    from hooktrail.times import LATEST

    def find(index: Index) -> str:
        with suppress(InputError):
            return find_session(index, typed).id
        refresh(index, LATEST)
        return find_session(index, typed).id

    try:
        return with_index(sources, find)
    except InputError as error:
        raise InputError(f"{error}, and `hooktrail --help` the commands") from None
