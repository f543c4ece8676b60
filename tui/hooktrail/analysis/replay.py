"""What a hook said of a past call, and which calls make a small and varied set of tests."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import TypeVar

from hooktrail.analysis.kinds import effect_of
from hooktrail.model.entry import Entry
from hooktrail.model.enums import Action, Decider
from hooktrail.model.replay import Payload
from hooktrail.model.verdict import Effect

T = TypeVar("T")

# A dispatcher gives several answers to one call. The first of these is the one that counts.
_PRECEDENCE = (
    Effect.BLOCK,
    Effect.TIMEOUT,
    Effect.CRASH,
    Effect.IGNORED,
    Effect.ASK,
    Effect.REWRITE,
    Effect.ALLOW,
)


def past_effect(entries: Sequence[Entry], event: str, is_own: Callable[[Entry], bool]) -> Effect | None:
    """What one hook said, from the call's entries. None where a hook may have blocked it and nothing says which."""
    own = {effect_of(entry) for entry in entries if is_own(entry)}
    if said := next((effect for effect in _PRECEDENCE if effect in own), None):
        return said
    blocks = hook_blocks(entries, event)
    is_unnamed = bool(blocks) and not any(entry.command or entry.row_id for entry in blocks)
    if Effect.PASS not in own and (is_unnamed or any(entry.is_unclear for entry in entries)):
        return None
    return Effect.PASS


def hook_blocks(entries: Sequence[Entry], event: str) -> list[Entry]:
    """The entries in which a hook blocked on this event."""
    return [
        entry
        for entry in entries
        if entry.action == Action.BLOCK and entry.event == event and entry.blocked_by in (Decider.HOOK, None)
    ]


def _shape(payload: Payload) -> tuple[str, ...]:
    """Calls of one shape test much the same thing: `git push`, or an edit of a `.py` file."""
    command = payload.tool_input.get("command", payload.prompt)
    path = payload.tool_input.get("file_path", "")
    return (payload.tool, *str(command).split()[:2], str(path).rpartition(".")[2])


def _in_turns(groups: Sequence[Sequence[T]]) -> list[T]:
    return [item for turn in zip_longest(*groups) for item in turn if item is not None]


def varied(answered: Sequence[tuple[Payload, Effect, str]], limit: int) -> list[Payload]:
    """Of payloads with their effects and messages: each effect in turn, and within it each reason, tool and shape."""
    tree: dict[Effect, dict[tuple[str, str], dict[tuple[str, ...], list[Payload]]]] = defaultdict(dict)
    for payload, effect, message in sorted(answered, key=lambda one: len(str(one[0].tool_input) + one[0].prompt)):
        shapes = tree[effect].setdefault((message[:40], payload.tool), {})
        shapes.setdefault(_shape(payload), []).append(payload)
    by_effect = [
        _in_turns([_in_turns([alike[:2] for alike in shapes.values()]) for shapes in reasons.values()])
        for reasons in tree.values()
    ]
    return _in_turns(by_effect)[:limit]
