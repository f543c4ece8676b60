"""Groups entries, for findings and figures."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from hooktrail.claude.hook_names import distinct_names
from hooktrail.model.entry import OURS, Entry
from hooktrail.model.hooks import HookId

T = TypeVar("T")

KNOWN_BY_KIND = "kind"  # the type of a HookId whose definition is all that we know: an entry's kind


def groups(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    grouped = defaultdict(list)
    for item in items:
        grouped[key(item)].append(item)
    return list(grouped.values())


def hook_of(entry: Entry) -> HookId:
    """Who spoke. Another writer's ledger row comes from one of its rules, and not from the command that ran them."""
    is_whole_hook = entry.row_id is None or entry.source == OURS
    if is_whole_hook and entry.hook:
        return entry.hook
    return HookId(KNOWN_BY_KIND, entry.kind)


def names_of(hooks: Iterable[HookId]) -> dict[HookId, str]:
    """The shortest names that tell these hooks apart."""
    unique = dict.fromkeys(hooks)
    names = distinct_names(hook for hook in unique if hook.type != KNOWN_BY_KIND)
    return {hook: names.get(hook, hook.definition) for hook in unique}
