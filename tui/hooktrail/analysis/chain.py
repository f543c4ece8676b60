"""Trees of entries: a turn's calls with their decisions and aftermath, and entries linked by their parents.

Chains can be very deep, so nothing here recurses.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice

from msgspec import Struct

from hooktrail.analysis.aftermath import MOVED_ON, RETRIED, aftermath
from hooktrail.analysis.kinds import is_problem
from hooktrail.claude.hook_events import STOP_EVENTS
from hooktrail.model.entry import Entry
from hooktrail.model.events import Event, key_of

_SEVERITY = {"block": 0, "warn": 2, "nudge": 3, "note": 4, "allow": 5}


class Node(Struct, eq=False):
    """A `session`, `prompt`, `part`, `agent`, `call`, `decision` or `remark`.

    A branch with `load` is read when opened.
    """

    kind: str
    key: str  # the same after the tree is rebuilt
    text: str = ""
    ts_ms: int = 0
    entry: Entry | None = None
    inferred: str = ""  # how it follows from its parent, where that is a guess
    flaw: str = ""
    repeats: int = 1
    children: list["Node"] = []
    load: Callable[[], list["Node"]] | None = None
    until_ms: int = 0

    def opened(self) -> list["Node"]:
        if self.load:
            self.children, self.load = self.children + self.load(), None
        return self.children


def lead_of(entries: Iterable[Entry]) -> Entry:
    """The entry that says most about an event."""
    return min(
        entries, key=lambda entry: 1 if is_problem(entry) and entry.action != "block" else _SEVERITY[entry.action]
    )


def decision_node(entry: Entry) -> Node:
    return Node("decision", entry.id, ts_ms=entry.ts_ms, entry=entry)


def call_node(entries: list[Entry]) -> Node:
    lead = lead_of(entries)
    spoken = [decision_node(entry) for entry in entries if entry.says_something]
    return Node("call", f"call:{lead.tool_use_id}", ts_ms=entries[0].ts_ms, entry=lead, children=spoken)


def turn(events: list[Event], entries: Iterable[Entry], subagents: Mapping[str, list[Node]]) -> list[Node]:
    """The nodes for a run of one agent's events. `subagents` are by the id of the call that started them."""
    on: dict[int | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        on[entry.anchor].append(entry)
    top: list[Node] = []
    here = top
    answers: dict[str, tuple[Node, str]] = {}
    previous: tuple[Node, Event] | None = None
    for at, event in enumerate(events):
        attached = on.get(key_of(event.id), [])
        about = [entry for entry in attached if entry.tool_use_id]
        if about:
            node = call_node(about)
            node.children += subagents.get(event.id, [])
            if event.id in answers:
                block, node.inferred = answers[event.id]
                block.repeats += node.inferred == RETRIED and about[0].outcome == "blocked"
                block.children.insert(len(block.children) - (block.children[-1].kind == "remark"), node)
            elif previous and _repeats(*previous, node, event):
                previous[0].repeats += 1
                previous[0].children.append(node)
            else:
                here.append(node)
                previous = None if node.children else (node, event)
                if about[0].outcome == "blocked":
                    _claim(node, event, islice(events, at + 1, None), answers)
        others = [decision_node(entry) for entry in attached if not entry.tool_use_id]
        if stops := [node for node in others if node.entry and node.entry.event in STOP_EVENTS]:
            here, previous = top, None
        here += others
        here = next((node.children for node in stops if node.entry and node.entry.action == "block"), here)
    return sorted([*top, *map(decision_node, on[None])], key=lambda node: node.ts_ms) if None in on else top


def _repeats(first: Node, first_call: Event, node: Node, call: Event) -> bool:
    is_same_fate = bool(first.entry and node.entry and first.entry.outcome == node.entry.outcome)
    return is_same_fate and not node.children and bool(call.digest) and call.digest == first_call.digest


def _claim(block: Node, call: Event, later: Iterable[Event], answers: dict[str, tuple[Node, str]]) -> None:
    for how, answer in aftermath(call, later):
        if answer and how != MOVED_ON:
            answers.setdefault(answer.id, (block, how))
        else:
            said = f"to `{answer.text}`" if answer else "the turn ended"
            block.children.append(Node("remark", f"after:{block.key}", said, inferred=how))


def forest(entries: list[Entry]) -> list[Node]:
    """The entries under their parents. One whose parent is missing, or that is its own ancestor, is marked."""
    nodes = {entry.id: decision_node(entry) for entry in entries}
    parents = {entry.id: entry.parent_id for entry in entries if entry.parent_id}
    done: set[str] = set()
    for start in nodes:
        path, at = set(), start
        while at in parents and at not in done and at not in path:
            path.add(at)
            at = parents[at]
        if at in path:
            nodes[at].flaw = f"a cycle: its parent {parents.pop(at)} descends from it"
        done |= path
    roots = []
    for name, node in nodes.items():
        if parents.get(name) in nodes:
            nodes[parents[name]].children.append(node)
        else:
            node.flaw = f"its parent {parents[name]} is missing" if name in parents else node.flaw
            roots.append(node)
    return roots


def walk(roots: list[Node], is_open: Callable[[Node], bool]) -> Iterator[tuple[Node, int, bool]]:
    """Parents first: each node, its depth, and whether it is the last of its siblings."""
    waiting = [(node, 0, at == 0) for at, node in enumerate(reversed(roots))]
    while waiting:
        node, depth, is_last = waiting.pop()
        yield node, depth, is_last
        if (node.children or node.load) and is_open(node):
            waiting += [(child, depth + 1, at == 0) for at, child in enumerate(reversed(node.opened()))]


def path_to(roots: list[Node], is_goal: Callable[[Node], bool], may_hold: Callable[[Node], bool]) -> list[Node]:
    """From a root to the first goal, loading only the branches that may hold it."""
    path: list[Node] = []
    for node, depth, _ in walk(roots, lambda node: not node.load or may_hold(node)):
        path[depth:] = [node]
        if is_goal(node):
            return path
    return []


def parents_first(roots: list[Node]) -> Iterator[Entry]:
    """Every entry in the tree, once. One with no parent of its own is given the nearest above it."""
    above: list[str | None] = []
    seen = set()
    for node, depth, _ in walk(roots, lambda _: True):
        parent = above[depth - 1] if depth else None
        above[depth:] = [node.entry.id if node.entry else parent]
        if node.entry and node.entry.id not in seen:
            seen.add(node.entry.id)
            node.entry.parent_id = node.entry.parent_id or parent
            yield node.entry


def starters(linking: list[Event], declared: Mapping[str, str]) -> dict[str, str]:
    """The id of the call that started each subagent. Where no client said, it is the call that gave it its brief."""
    calls = [event for event in linking if event.kind == "call"]
    found = {call.result.agent: call.id for call in reversed(calls) if call.result and call.result.agent}
    found |= {agent: call_id for agent, call_id in declared.items() if call_id}
    taken = set(found.values())
    for brief in linking:
        if brief.kind == "brief" and brief.agent and brief.agent not in found:
            free = (call.id for call in reversed(calls) if call.brief == brief.brief and call.ts_ms <= brief.ts_ms)
            if call_id := next((call_id for call_id in free if call_id not in taken), None):
                found[brief.agent] = call_id
                taken.add(call_id)
    return found
