"""Builds a small index that can answer one question: which calls were blocked.

It is often the first question, and storing every other call takes longer than reading the transcripts does. So each
session is read and attributed as usual, and only the calls that did not run are stored. With so little stored, a
session cannot be continued: one that has changed is read again.
"""

from collections import defaultdict

from hooktrail.analysis.attribution import Attributor
from hooktrail.analysis.kinds import stops_call
from hooktrail.claude.call_events import Written, add_digests, describe_call
from hooktrail.claude.discover import is_subagent_file
from hooktrail.claude.tail import Cursor
from hooktrail.errors import LedgerError
from hooktrail.indexer.jobs import Job, one_for_each_session
from hooktrail.indexer.linking import Relinked, entries_on
from hooktrail.indexer.restore import restore_archived
from hooktrail.indexer.steps import Step, read_on, store
from hooktrail.model.entry import Entry
from hooktrail.model.enums import Outcome
from hooktrail.model.events import Event, key_of
from hooktrail.store.attributed import rows_in_ledger
from hooktrail.store.files import cursors
from hooktrail.store.index import Index
from hooktrail.store.ledger_rows import take_archive_rows_alone, take_in_rows
from hooktrail.store.sessions import empty_session
from hooktrail.times import LATEST


def skim(index: Index, jobs: list[Job]) -> list[str]:
    """Does the jobs, and returns what went wrong with their sources."""
    troubles: list[str] = []
    session_ids = [job.session_id for job in jobs]
    try:
        with index.ledger() as has_ledger:
            while jobs:
                jobs = _skim_once(index, jobs, has_ledger, troubles)
            take_in_rows(index, session_ids)  # of the sessions that have no transcript
            restore_archived(index, session_ids)
    except LedgerError as error:
        troubles.append(str(error))
        while jobs:
            jobs = _skim_once(index, jobs, False, troubles)
    return troubles


def _skim_once(index: Index, jobs: list[Job], has_ledger: bool, troubles: list[str]) -> list[Job]:
    """Returns a job for each other session that has lines in these files."""
    steps = []
    for job in jobs:
        files = {path: Cursor() for path in job.paths}
        files |= {path: Cursor(is_guest=old.is_guest) for path, old in cursors(index, job.session_id).items()}
        if not files:
            continue
        try:
            steps.append(_step(job, files, rows_in_ledger(index, job.session_id) if has_ledger else []))
        except OSError as error:
            troubles.append(f"cannot read {error.filename}: {error.strerror}")
    guests = []
    with index.writing():
        for step in steps:
            empty_session(index, step.job.session_id)
            if has_ledger:
                take_archive_rows_alone(index, step.job.session_id)
            guests += store(index, step)
    return one_for_each_session(guests)


def _read(session_id: str, files: dict[str, Cursor], needs_digests: bool) -> dict[str, Event]:
    """Whether a call ran is known only from a later line, so calls are described at the end."""
    parts: dict[str, Event] = {}
    written: list[tuple[Event, Written]] = []
    for path in sorted(files, key=is_subagent_file):
        read_on(session_id, path, files[path], parts, LATEST // 2, lambda *pair: written.append(pair))
    for call, source in written:
        if _may_be_blocked(call):
            describe_call(call, source)
        elif needs_digests:
            add_digests(call, source)
    return parts


def _step(job: Job, files: dict[str, Cursor], rows: list[Entry]) -> Step:
    parts = _read(job.session_id, files, needs_digests=bool(rows))
    entries: list[Entry] = []
    attached: dict[str, list[Entry]] = defaultdict(list)
    attributor = Attributor(parts.values() if rows else ())
    for row in rows:
        link = attributor.link(row)
        if link:
            row.attribution = link.grade
            attached[link.event.id].append(row)
        elif stops_call(row):
            entries.append(row)

    names = [name for name, event in parts.items() if _may_be_blocked(event)]
    # A row can also name an event that is no call. Nothing then overrules what the row says.
    names += [name for name in attached if parts[name].kind != "call" and any(map(stops_call, attached[name]))]
    kept = {key_of(name): parts[name] for name in names}
    for anchor, event in kept.items():
        entries += entries_on(job.session_id, event, anchor, attached[event.id])
    change = Relinked(list(kept), entries, None)
    return Step(job, None, is_first=True, files=files, read=list(files), touched=kept, change=change, is_last=True)


def _may_be_blocked(event: Event) -> bool:
    if event.result:
        return event.result.outcome is not Outcome.RAN
    return event.kind == "call"
