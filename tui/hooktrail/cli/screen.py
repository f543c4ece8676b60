"""Starts the terminal UI."""

import os
import shutil
import signal
import sys
from contextlib import ExitStack, suppress
from subprocess import Popen

from hooktrail.errors import InputError
from hooktrail.index.process import start_keeper
from hooktrail.index.sources import Sources, single_file


def watch(sources: Sources, target: str | None = None, scratch: str | None = None) -> None:
    """`target` is a session's id or a transcript's path. `scratch` is a folder that must not be left behind."""
    with ExitStack() as stack:
        if target and (target.endswith(".jsonl") or os.path.isfile(target)):
            from tempfile import TemporaryDirectory

            if not os.path.isfile(os.path.expanduser(target)):
                raise InputError(f"there is no file {target}")
            scratch = stack.enter_context(TemporaryDirectory())
            sources, target = single_file(sources, target, scratch), None
        if not sys.stdout.isatty() and not target:
            raise InputError("the UI needs a terminal; `hooktrail list` prints to a pipe")
        # The keeper reads the newest session on another core while Textual is imported on this one.
        keeper = start_keeper(sources, target)
        stack.callback(keeper.wait)
        stack.callback(keeper.kill)
        if scratch:
            _remove_when_ended(scratch, keeper)
        if target:
            target = _session_id(sources, target)
        from hooktrail.ui.run import run

        run(sources, keeper, target)


def _remove_when_ended(scratch: str, keeper: "Popen[bytes]") -> None:
    """On a closed terminal or a `kill`. An exception raised inside the event loop would not surely end the program."""

    def end(number: int, _: object) -> None:
        keeper.kill()
        keeper.wait()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(128 + number)

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, end)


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
