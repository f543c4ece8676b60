"""Gathers the sessions' vitals, heartbeats and settings, for the Heartbeats view and `doctor`."""

import glob
import os
from collections import defaultdict
from contextlib import suppress
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from hooktrail.claude.commands import short_name, unwrapped
from hooktrail.claude.events import Event
from hooktrail.claude.matchers import EVENTS
from hooktrail.claude.settings import Wiring
from hooktrail.errors import InputError, LedgerError
from hooktrail.index.intake import copy_rows
from hooktrail.index.sessions import Session, find_session, session, sessions
from hooktrail.index.store import Index, as_json
from hooktrail.index.vitals import Signs, measure, signs_of, stale
from hooktrail.times import DAY, EARLIEST, LATEST, now_ms
from hooktrail.trail.findings import Finding
from hooktrail.trail.health import GRACE_MS, Cell, Observed, Seen, cell, waiting_since
from hooktrail.trail.lint import lint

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


def with_beats_only(index: Index, limit: int = 0, since: int = EARLIEST) -> list[Session]:
    """The newest sessions, with those that left nothing but heartbeats."""
    query = """SELECT session_id, min(first_ts_ms), CAST(max(last_ts_ms) AS INTEGER) FROM ledger.dispatch_heartbeats
        WHERE last_ts_ms >= ? AND typeof(session_id) = 'text' GROUP BY 1"""
    found = sessions(index, limit, since)
    listed = {one.id for one in found}
    for session_id, first_ms, last_ms in index.from_ledger(
        query, found[-1].last_ms if limit == len(found) > 0 else since
    ):
        if session_id not in listed:
            known = session(index, session_id) or Session(session_id, "", "", "", first_ms, 0, 0, 0, 0, 0, None, 0)
            found.append(replace(known, last_ms=last_ms))
    return sorted(found, key=lambda one: -one.last_ms)[: limit or None]


def chosen_sessions(index: Index, typed: str | None, since: int, limit: int = 0) -> list[Session]:
    """The session that was named, or else the newest, with their ledger rows copied."""
    if typed is None:
        chosen = with_beats_only(index, limit, since)
    else:
        try:
            chosen = [find_session(index, typed)]
        except InputError:
            chosen = [one for one in with_beats_only(index) if one.id.startswith(typed.lower())]
            if len(chosen) != 1:
                raise
    with suppress(LedgerError):  # it has been reported
        copy_rows(index, [one.id for one in chosen])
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


def _health(one: Session, signs: Signs, beats: dict[str, Seen], wiring: Wiring, began: int) -> Health:
    now = now_ms()
    # In a live session, the latest occasions' beats may be on their way.
    period = (began, now - GRACE_MS if now - one.last_ms < GRACE_MS else LATEST)
    hooks = wiring.hooks if one.path else []  # without a transcript, the project and the client's folder are unknown
    events = {*ALWAYS_SHOWN, *beats, *signs.runs, *(hook.event for hook in hooks if hook.event in EVENTS)}
    cells = {}
    for event in _in_order(events):
        occasions = None if signs.occasions is None else signs.occasions.get(event, {})
        seen = Observed(one.id, event, beats.get(event), signs.runs.get(event), occasions, period)
        cells[event] = cell(seen, [hook for hook in hooks if hook.event == event])
    unawaited = {
        (short_name(unwrapped(h.command)), h.event) for h in hooks if h.entry.get("async") or h.entry.get("asyncRewake")
    }
    findings = [each.finding for each in cells.values() if each.finding]
    findings += [f for f in signs.findings if f.finding != "slow-hook" or (f.hook, f.event) not in unawaited]
    waits = (
        (call, waiting_since(call.ts_ms, signs.last_result_ms.get(call.agent or "", 0), beats, now))
        for call in signs.unstarted
    )
    return Health(one, cells, findings, next((Waiting(call, since) for call, since in waits if since), None))


def checkup(index: Index, chosen: list[Session], folder: str | None = None, may_lag: bool = False) -> Checkup:
    """With a `folder`, its settings are checked even if no session is. With `may_lag`, vitals are taken as they are."""
    ids = [one.id for one in chosen]
    if not may_lag:
        measure(index, stale(index, ids))
    signs = signs_of(index, ids)
    try:
        beats, began = beats_of(index, ids), _ledger_began(index)
    except LedgerError:
        beats, began = {}, LATEST
    reported: set[tuple[str, str]] = set()

    @cache
    def wiring_of(project: str) -> tuple[Wiring, list[Finding]]:
        wiring = Wiring(index.sources.claude_dir, project if os.path.isdir(project) else "")
        return wiring, list(lint(wiring))

    def flaws(project: str, session_id: str | None) -> list[Finding]:
        """Each flaw in the settings goes to the newest session that it affects."""
        new = {(f.key, f.message): f for f in wiring_of(project)[1] if (f.key, f.message) not in reported}
        reported.update(new)
        return [replace(finding, session_id=session_id) for finding in new.values()]

    found = []
    for one in chosen:
        health = _health(one, signs.get(one.id) or Signs(), beats.get(one.id, {}), wiring_of(one.project)[0], began)
        health.findings[:0] = flaws(one.project, one.id) if one.path else []
        found.append(health)
    if folder is None:
        return Checkup(found)
    is_project = os.path.isdir(os.path.join(folder, ".claude")) and folder != os.path.expanduser("~")
    return Checkup(found, flaws(folder if is_project else "", None))
