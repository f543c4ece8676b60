"""Gathers all that explains one entry."""

from msgspec.structs import replace

from hooktrail.analysis.aftermath import FOLLOWING, aftermath, said_next
from hooktrail.analysis.inquiry import reason_for
from hooktrail.claude.hook_events import PRE_TOOL_USE
from hooktrail.claude.running import has_ended
from hooktrail.claude.settings import Wiring
from hooktrail.model.activity import Activity
from hooktrail.model.archive import is_archived
from hooktrail.model.call import Call
from hooktrail.model.entry import Entry
from hooktrail.model.enums import Action, Decider, Outcome
from hooktrail.model.events import Event
from hooktrail.model.explanation import Explanation
from hooktrail.model.session import Session
from hooktrail.service.entries import entries_on
from hooktrail.service.events import read_body
from hooktrail.service.history import History
from hooktrail.service.subagents import inherited_mode
from hooktrail.service.wired import hook_file, possible_hooks, silent_hooks
from hooktrail.store import events, threads
from hooktrail.store.sessions import session


def _activity(history: History, entry: Entry, one: Session | None) -> Activity:
    if entry.outcome == Outcome.PENDING and one and one.is_live and not has_ended(history.sources.claude_dir, one):
        return Activity.LIVE
    return Activity.QUIET


def _row_of(history: History, entry: Entry) -> list[Entry]:
    """The entries about the same call, or from the same hook event."""
    row = [entry]
    if entry.anchor is not None:
        for other in entries_on(history, entry.session_id, [entry.anchor]):
            is_alike = other.tool_use_id == entry.tool_use_id and (entry.tool_use_id or other.event == entry.event)
            if is_alike and other.id != entry.id:
                row.append(other)
    return sorted(row, key=lambda one: one.position)


def _with_transcript(history: History, it: Explanation, event: Event) -> Explanation:
    index, entry = history.index, it.entry
    it = replace(it, event=event, body=read_body(history, entry.session_id, event))
    if event.kind == "hook":
        return it
    if prompt := threads.prompt_before(index, entry.session_id, event):
        it = replace(it, prompt=prompt.text)
    if entry.outcome == Outcome.BLOCKED:
        it = replace(it, aftermath=aftermath(event, events.following(index, entry.session_id, event, FOLLOWING)))
    if it.call or entry.action == Action.BLOCK:
        it = replace(it, said_next=said_next(event, events.following(index, entry.session_id, event, FOLLOWING)))
    return it


def _with_inherited_mode(history: History, it: Explanation) -> Explanation:
    if it.call is None or it.call.mode or not it.call.agent:
        return it
    mode = inherited_mode(history, Call(it.entry.session_id, it.project, it.call))
    if not mode:
        return it
    row = [replace(entry, mode=mode) for entry in it.row]
    return replace(it, entry=replace(it.entry, mode=mode), row=row, event=replace(it.call, mode=mode))


def _with_hooks(history: History, it: Explanation) -> Explanation:
    if not it.project:
        return replace(it, hook_file=hook_file(it.entry, [], ""))
    wiring = Wiring(history.sources.claude_dir, it.project)
    hooks = possible_hooks(it, wiring)
    silent = silent_hooks(it, wiring)
    return replace(it, hooks=hooks, hook_file=hook_file(it.entry, hooks, it.project), silent_hooks=silent)


def _reached_the_rules(row: list[Entry]) -> bool:
    if row[0].is_skipped:
        return False
    blocks = [entry for entry in row if entry.action == Action.BLOCK and entry.event == PRE_TOOL_USE]
    return not (blocks and row[0].blocked_by == Decider.HOOK)


def explain(history: History, entry: Entry) -> Explanation:
    one = session(history.index, entry.session_id)
    event = events.by_anchor(history.index, entry.session_id, entry.anchor)
    it = Explanation(
        entry=entry,
        reason=reason_for(entry, event),
        session=one,
        activity=_activity(history, entry, one),
        row=_row_of(history, entry),
    )
    if event and is_archived(event):
        from hooktrail.service.archived import archived_rule

        return replace(it, event=event, archived_rule=archived_rule(history, event))
    if event:
        it = _with_transcript(history, it, event)
    it = _with_hooks(history, _with_inherited_mode(history, it))
    if it.call and _reached_the_rules(it.row):
        from hooktrail.service.past_rulings import past_ruling  # it brings the shell parser

        it = replace(it, past=past_ruling(history, Call(entry.session_id, it.project, it.call)))
    return it
