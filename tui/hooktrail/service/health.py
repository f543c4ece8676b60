"""Gathers the sessions' vitals, heartbeats and settings, for the Heartbeats view and `doctor`."""

import glob
import os
from collections import defaultdict
from functools import cache, partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from hooktrail.analysis.health import GRACE_MS, Cell, Observed, Seen, cell, dispatchers, waiting_since
from hooktrail.analysis.lint import lint
from hooktrail.claude.commands import short_name
from hooktrail.claude.installed import unwrapped
from hooktrail.claude.matchers import EVENTS
from hooktrail.claude.settings import Hook, Wiring
from hooktrail.clock import now_ms
from hooktrail.errors import InputError, LedgerError
from hooktrail.model.events import Event
from hooktrail.model.finding import Finding
from hooktrail.model.session import Session
from hooktrail.service.history import History
from hooktrail.store.index import Index
from hooktrail.store.sessions import find_session, session, sessions
from hooktrail.store.sql import as_json
from hooktrail.store.summaries import Signs, signs_of
from hooktrail.times import DAY, EARLIEST, LATEST

RECENT_MS = 7 * DAY
ALWAYS_SHOWN = ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop")
_ORDER = (*ALWAYS_SHOWN, "SessionStart", "PermissionRequest", "Notification", "SubagentStop")


class Waiting(Struct, frozen=True):
    call: Event
    since_ms: int


class Health(Struct, frozen=True):
    session: Session
    cells: dict[str, Cell]
    findings: list[Finding]
    waiting: Waiting | None


class Checkup(Struct, frozen=True):
    sessions: list[Health] = []
    unplaced: list[Finding] = []  # in settings that none of the sessions uses

    @property
    def findings(self) -> list[Finding]:
        return [*self.unplaced, *(finding for health in self.sessions for finding in health.findings)]

    @property
    def events(self) -> list[str]:
        return _in_order({*ALWAYS_SHOWN, *(event for health in self.sessions for event in health.cells)})


def _in_order(events: set[str]) -> list[str]:
    return sorted(events, key=lambda event: (_ORDER.index(event) if event in _ORDER else len(_ORDER), event))


def with_beats_only(history: History, limit: int = 0, since: int = EARLIEST) -> list[Session]:
    """The newest sessions, with those that left nothing but heartbeats."""
    index = history.index
    query = """SELECT session_id, min(first_ts_ms), CAST(max(last_ts_ms) AS INTEGER) FROM ledger.dispatch_heartbeats
        WHERE last_ts_ms >= ? AND typeof(session_id) = 'text' GROUP BY 1"""
    found = sessions(index, limit, since)
    listed = {one.id for one in found}
    for session_id, first_ms, last_ms in index.from_ledger(
        query, found[-1].last_ms if limit == len(found) > 0 else since
    ):
        if session_id not in listed:
            known = session(index, session_id) or Session(session_id, "", "", "", first_ms, 0, 0, 0, 0, 0, None)
            found.append(replace(known, last_ms=last_ms))
    return sorted(found, key=lambda one: -one.last_ms)[: limit or None]


def chosen_sessions(history: History, typed: str | None, since: int, limit: int = 0) -> list[Session]:
    """The session that was named, or else the newest, with their ledger rows copied."""
    index = history.index
    if typed is None:
        chosen = with_beats_only(history, limit, since)
    else:
        try:
            chosen = [find_session(index, typed)]
        except InputError:
            chosen = [one for one in with_beats_only(history) if one.id.startswith(typed.lower())]
            if len(chosen) != 1:
                raise
    history.complete_sessions([one.id for one in chosen])
    return chosen


def beats_of(index: Index, session_ids: list[str]) -> dict[str, dict[str, Seen]]:
    """Raises LedgerError where the ledger is there but cannot be read: then a missing beat proves nothing."""
    query = """SELECT session_id, CAST(event AS TEXT), CAST(count AS INTEGER), CAST(first_ts_ms AS INTEGER),
        CAST(last_ts_ms AS INTEGER) FROM ledger.dispatch_heartbeats WHERE session_id IN (SELECT value FROM
        json_each(?))"""
    beats: dict[str, dict[str, Seen]] = defaultdict(dict)
    with index.ledger() as is_there:
        for session_id, event, count, *times in index.all(query, as_json(session_ids)) if is_there else ():
            beats[session_id][event] = Seen(count, times)
    return beats


def _ledger_began(index: Index) -> int:
    """A ledger that took the place of an older one lacks the beats from before."""
    backups = glob.glob(glob.escape(index.ledger_path) + ".v*.bak")
    return max((int(os.lstat(backup).st_ctime * 1000) for backup in backups), default=0)


class _Project(NamedTuple):
    hooks: dict[str, list[Hook]]  # by event
    beating: set[str]  # the events that have a dispatcher
    unawaited: set[tuple[str | None, str | None]]  # the name and event of each async hook
    flaws: list[Finding]


def _project(claude_dir: str, folder: str) -> _Project:
    wiring, hooks = Wiring(claude_dir, folder if os.path.isdir(folder) else ""), defaultdict(list)
    for hook in wiring.hooks:
        if hook.event in EVENTS:
            hooks[hook.event].append(hook)
    is_async = (hook for hook in wiring.hooks if hook.entry.get("async") or hook.entry.get("asyncRewake"))
    unawaited = {(short_name(unwrapped(hook.command)), hook.event) for hook in is_async}
    return _Project(dict(hooks), {event for event in hooks if dispatchers(hooks[event])}, set(unawaited), lint(wiring))


def _health(
    one: Session, signs: Signs, beats: dict[str, Seen], project: _Project, began: int, with_cells: bool
) -> Health:
    now = now_ms()
    # In a live session, the latest occasions' beats may be on their way.
    period = (began, now - GRACE_MS if now - one.last_ms < GRACE_MS else LATEST)
    cells = {}
    for event in (
        _in_order({*ALWAYS_SHOWN, *beats, *signs.runs, *project.hooks}) if with_cells else sorted(project.beating)
    ):
        occasions = None if signs.occasions is None else signs.occasions.get(event, {})
        seen = Observed(one.id, event, beats.get(event), signs.runs.get(event), occasions, period)
        cells[event] = cell(seen, project.hooks.get(event, []))
    findings = [each.finding for each in cells.values() if each.finding]
    findings += [f for f in signs.findings if f.finding != "slow-hook" or (f.hook, f.event) not in project.unawaited]
    for call in signs.unstarted:
        if since := waiting_since(call.ts_ms, signs.last_result_ms.get(call.agent or "", 0), beats, now):
            return Health(one, cells, findings, Waiting(call, since))
    return Health(one, cells, findings, None)


def checkup(history: History, chosen: list[Session], folder: str | None = None, with_cells: bool = True) -> Checkup:
    """With a `folder`, its settings are checked even if no session is."""
    index = history.index
    ids = [one.id for one in chosen]
    history.complete_summaries(ids)
    signs = signs_of(index, ids)
    try:
        beats, began = beats_of(index, ids), _ledger_began(index)
    except LedgerError:
        beats, began = {}, LATEST
    project_at = cache(partial(_project, index.sources.claude_dir))
    reported: set[tuple[str, str]] = set()

    def flaws(folder: str, session_id: str | None) -> list[Finding]:
        """Each flaw in the settings goes to the newest session that it affects."""
        new = {(f.key, f.message): f for f in project_at(folder).flaws if (f.key, f.message) not in reported}
        reported.update(new)
        return [replace(finding, session_id=session_id) for finding in new.values()]

    found, unknown = [], _Project({}, set(), set(), [])  # without a transcript, nothing says which settings applied
    for one in chosen:
        project = project_at(one.project) if one.path else unknown
        health = _health(one, signs.get(one.id) or Signs(), beats.get(one.id, {}), project, began, with_cells)
        health.findings[:0] = flaws(one.project, one.id) if project.flaws else []
        found.append(health)
    if folder is None:
        return Checkup(found)
    is_project = os.path.isdir(os.path.join(folder, ".claude")) and folder != os.path.expanduser("~")
    return Checkup(found, flaws(folder if is_project else "", None))
