"""A session's transcript as a list that can be read at any place, with subagents folded under their calls."""

from array import array

import msgspec

from hooktrail.claude.bodies import holds
from hooktrail.model.events import key_of
from hooktrail.service.history import History
from hooktrail.service.trees import lineage, subagent_starters
from hooktrail.store import events as stored
from hooktrail.store.index import Index
from hooktrail.store.sql import as_json


class Outline:
    def __init__(self, history: History, session_id: str, opened: set[str]) -> None:
        """`opened` are the subagents whose events are listed. One that no known call started is listed as it comes."""
        index = history.index
        self.session_id = session_id
        self.starters = {agent: key_of(call) for agent, call in subagent_starters(index, session_id).items()}
        self.started = {anchor: agent for agent, anchor in self.starters.items()}
        self.depths: dict[str, int] = {"": 0}
        self.anchors = self._thread(index, "agent NOT IN (SELECT value FROM json_each(?))", list(self.starters))
        waiting = [agent for agent in self.starters if agent in opened]
        while shown := [agent for agent in waiting if self.starters[agent] in self.anchors]:
            for agent in shown:
                waiting.remove(agent)
                starter = stored.by_anchor(index, session_id, self.starters[agent])
                self.depths[agent] = self.depths.get((starter and starter.agent) or "", 0) + 1
                at = self.anchors.index(self.starters[agent]) + 1
                self.anchors[at:at] = self._thread(index, "agent IN (SELECT value FROM json_each(?))", [agent])

    def _thread(self, index: Index, condition: str, agents: list[str]) -> "array[int]":
        ordered = f"SELECT anchor FROM events WHERE session_id = ? AND {condition} {stored.IN_ORDER} LIMIT -1"
        text = index.one(f"SELECT json_group_array(anchor) FROM ({ordered})", self.session_id, as_json(agents))
        return array("q", msgspec.json.decode(text))

    @staticmethod
    def agents_above(history: History, session_id: str, anchor: int | None) -> set[str]:
        """The subagents that must be open for the event to be listed."""
        index = history.index
        return {event.agent for event in lineage(index, session_id, anchor) if event.agent}


def search(history: History, session_id: str, word: str, start: int | None, is_forward: bool) -> int | None:
    """The next event whose text, input or output holds the word, folded subagents included. It wraps round."""
    index = history.index
    everything = Outline(history, session_id, set(subagent_starters(index, session_id))).anchors
    order = everything if is_forward else everything[::-1]
    at = order.index(start) + 1 if start is not None and start in order else 0
    order, paths, word = order[at:] + order[:at], stored.file_paths(index, session_id), word.casefold()
    for first in range(0, len(order), 200):
        events = stored.by_anchors(index, session_id, order[first : first + 200])
        for anchor in order[first : first + 200]:
            if (event := events.get(anchor)) and holds(event, paths, word):
                return anchor
    return None
