"""Starts the terminal UI."""

import os
import shutil
import signal
import sys
from contextlib import ExitStack, closing, suppress

from hooktrail.errors import InputError
from hooktrail.model.sources import Sources
from hooktrail.service.indexing import LiveIndexer
from hooktrail.service.sources import single_file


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
        # The indexer reads the newest session on another core while Textual is imported on this one.
        indexer = LiveIndexer(sources, target)
        stack.callback(indexer.close)
        if scratch:
            _remove_when_ended(scratch, indexer)
        if target:
            target = _session_id(sources, target)
        from hooktrail.ui.run import run

        run(sources, indexer, target)


def _remove_when_ended(scratch: str, indexer: LiveIndexer) -> None:
    """On a closed terminal or a `kill`. An exception raised inside the event loop would not surely end the program."""

    def end(number: int, _: object) -> None:
        indexer.close()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(128 + number)

    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, end)


def _session_id(sources: Sources, typed: str) -> str:
    from hooktrail.service.history import History, ask
    from hooktrail.service.sessions import find_session

    def find(history: History) -> str:
        return find_session(history, typed).id

    with suppress(InputError), closing(History(sources, is_followed=True)) as known:
        return known.ask(find)
    try:
        return ask(sources, find)
    except InputError as error:
        raise InputError(f"{error}, and `hooktrail --help` the commands") from None
