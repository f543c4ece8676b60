"""Gathers all that explains one entry."""

import os

from msgspec import Struct

from hooktrail.analysis.aftermath import Step, aftermath
from hooktrail.analysis.inquiry import reason_for
from hooktrail.claude.commands import script_of
from hooktrail.claude.installed import is_other_dispatcher, is_our_beat, unwrapped
from hooktrail.claude.matchers import matches, rule_matches
from hooktrail.claude.settings import Hook, Wiring
from hooktrail.model.entry import PERMISSION, TRACE, Entry
from hooktrail.model.events import Body, Event
from hooktrail.model.session import Session
from hooktrail.service.events import read_body
from hooktrail.service.history import History
from hooktrail.store import events as stored
from hooktrail.store.entries import Entries
from hooktrail.store.sessions import session

FOLLOWING = 200  # events, in which to look for the aftermath


class Explanation(Struct, frozen=True):
    entry: Entry
    session: Session | None
    event: Event | None
    body: Body
    others: list[Entry]  # on the same event
    hooks: list[Hook]  # in today's settings: the one that spoke if it is known, else those that match
    rules: list[tuple[str, str]]  # that match, each with its file
    file: str  # of the hook that spoke
    prompt: str
    aftermath: list[Step]
    reason: str


def _hooks(entry: Entry, wiring: Wiring) -> list[Hook]:
    if entry.event == TRACE or entry.is_permission:
        return []
    wired = [hook for hook in wiring.hooks if hook.event == entry.event and not is_our_beat(hook.command)]
    wired = [hook for hook in wired if not entry.tool_name or matches(hook.matcher, hook.event, entry.tool_name)]
    if entry.command:
        spellings = ((hook, unwrapped(hook.command)) for hook in wired)
        return [h for h, c in spellings if entry.command in (c, h.entry.get("command"), h.entry.get("statusMessage"))][
            :1
        ]
    return [hook for hook in wired if is_other_dispatcher(hook.command)] if entry.source == "captain-hook" else wired


def _rules(entry: Entry, body: Body, wiring: Wiring, project: str) -> list[tuple[str, str]]:
    verdict = {"rule": "deny", "user": "ask", "approval": "ask"}.get(entry.blocked_by or "", "")
    if entry.kind == PERMISSION and entry.outcome != "blocked" and entry.allowed_by in (None, "rule"):
        verdict = "allow"
    rules = wiring.rules(verdict)
    return [(rule, file.path) for rule, file in rules if rule_matches(rule, entry.tool_name or "", body.input, project)]


def _file(entry: Entry, hooks: list[Hook], project: str) -> str:
    own = os.path.join(project, entry.source_file) if entry.row_id is not None and entry.source_file else ""
    command = unwrapped(hooks[0].command) if len(hooks) == 1 else entry.command or ""
    return (
        own
        if own.startswith("/") and ("$" not in own and (os.path.exists(own) or not entry.command))
        else script_of(command, project)
    )


def explain(history: History, entry: Entry) -> Explanation:
    index = history.index
    one = session(index, entry.session_id)
    project = one.project if one else ""
    event = stored.by_anchor(index, entry.session_id, entry.anchor)
    body, others, prompt, steps = Body(), [], "", []
    if event and entry.anchor is not None:
        body = read_body(history, entry.session_id, event)
        others = [e for e in Entries(index).on_events(entry.session_id, [entry.anchor]) if e.id != entry.id]
        thread = "WHERE session_id = ? AND agent = ? AND (ts_ms, offset)"
        at = (entry.session_id, event.agent or "", event.ts_ms, event.place.offset)
        if event.kind != "hook":
            asked = f"{thread} <= (?, ?) AND kind IN ('prompt', 'brief') ORDER BY ts_ms DESC, offset DESC LIMIT 1"
            prompt = next((found.text for found in stored.select(index, asked, *at).values()), "")
        if entry.outcome == "blocked":
            later = stored.select(index, f"{thread} > (?, ?) {stored.IN_ORDER} LIMIT {FOLLOWING}", *at)
            steps = aftermath(event, later.values())
    wiring = Wiring(index.sources.claude_dir, project)
    hooks = _hooks(entry, wiring) if project else []
    rules, file = _rules(entry, body, wiring, project), _file(entry, hooks, project)
    return Explanation(entry, one, event, body, others, hooks, rules, file, prompt, steps, reason_for(entry, event))
