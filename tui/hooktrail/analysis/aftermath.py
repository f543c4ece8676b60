"""Infers what the agent did about a blocked call."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hooktrail.model.events import Event
from hooktrail.text import plural

RETRIED, CHANGED, REROUTED, MOVED_ON, STOPPED = "retried", "changed", "another route", "moved on", "stopped"
PATIENCE = 3  # unrelated calls, after which the agent is taken to have moved on


class Step(NamedTuple):
    how: str
    call: Event | None


def _words(call: Event) -> list[str]:
    return re.findall(r"[^\s\"'=<>|;&()]+", call.text)


def _mentions(call: Event, files: tuple[str, ...]) -> bool:
    words = (*call.files, *_words(call))
    return any(
        word == file or word.endswith("/" + file) or file.endswith("/" + word) for word in words for file in files
    )


def _is_similar(blocked: Event, call: Event) -> bool:
    """The same command, as far as its words tell: mostly the same ones, or the same program and subcommand."""
    ours, theirs = ([word for word in _words(one) if not word.startswith("-")] for one in (blocked, call))
    if not ours or (ours[0] not in theirs and ours[1:] != theirs):
        return False
    return ours[:2] == theirs[:2] or len(set(ours) & set(theirs)) / len({*ours, *theirs}) >= 0.5


def relation(blocked: Event, call: Event) -> str | None:
    if call.tool == blocked.tool:
        is_same_command = call.tool == "Bash" and call.text == blocked.text and not call.text.endswith("…")
        if is_same_command or (call.digest and call.digest == blocked.digest):
            return RETRIED
        return CHANGED if (call.files == blocked.files if blocked.files else _is_similar(blocked, call)) else None
    if _mentions(call, blocked.files) or _mentions(blocked, call.files):
        return REROUTED
    return REROUTED if len(blocked.text) > 5 and blocked.text in call.text else None


def aftermath(blocked: Event, later: Iterable[Event]) -> list[Step]:
    """`later` is what followed in the same agent. Empty where nothing has yet."""
    steps: list[Step] = []
    others: list[Event] = []
    has_ended = False
    for event in later:
        if event.kind in ("prompt", "brief") or (event.kind == "reply" and (event.runs or event.subject == "end_turn")):
            has_ended = True
            break
        # A call made before the verdict came is no answer to it.
        if event.kind != "call" or event.ts_ms < (blocked.result.ts_ms if blocked.result else blocked.ts_ms):
            continue
        if how := relation(blocked, event):
            steps.append(Step(how, event))
            others.clear()
            if event.result and event.result.outcome == "ran":
                return steps
        else:
            others.append(event)
            if len(others) == PATIENCE:
                break
    return [*steps, Step(MOVED_ON, others[0])] if others else [*steps, *[Step(STOPPED, None)] * has_ended]


def in_words(steps: list[Step]) -> str:
    retries = sum(step.how == RETRIED for step in steps)
    phrases = [f"retried {'once' if retries == 1 else plural(retries, 'time')}"] if retries else []
    for how, call in steps:
        fate = f" ({call.result.outcome})" if call and call.result else ""
        if call is None:
            phrases.append("stopped")
        elif how == CHANGED:
            phrases.append(f"changed it to `{call.text}`{fate}")
        elif how == REROUTED:
            phrases.append(f"went through {call.tool}: `{call.text}`{fate}")
        elif how == MOVED_ON:
            phrases.append(f"moved on to `{call.text}`")
        elif fate == " (ran)":
            phrases.append("it ran")
    return ", then ".join(phrases)
