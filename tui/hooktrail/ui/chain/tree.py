"""A chain as a virtual list of its open branches."""

from textual import events
from textual.binding import Binding

from hooktrail.analysis.chain import Node
from hooktrail.present.lines import Line
from hooktrail.present.tree import Row, row_line, rows
from hooktrail.ui.data import Data
from hooktrail.ui.widgets.rows import Rows


def _opens_by_itself(node: Node) -> bool:
    """What led from a block is shown; repeats, a call's own decisions and whatever must be loaded are folded."""
    if node.kind in ("session", "decision"):
        return True
    return (
        node.kind == "call"
        and node.repeats == 1
        and any(child.inferred or child.kind == "agent" for child in node.children)
    )


class ChainTree(Rows):
    BINDINGS = [Binding("enter", "choose", "explain")]

    def __init__(self, data: Data) -> None:
        super().__init__()
        self._data = data
        self.roots: list[Node] = []
        self.rows: list[Row] = []
        self.chosen: dict[str, bool] = {}  # whether each node that was opened or folded by hand is open

    @property
    def count(self) -> int:
        return len(self.rows)

    @property
    def node(self) -> Node | None:
        return self.rows[self.cursor].node if self.rows else None

    def is_open(self, node: Node) -> bool:
        return self.chosen[node.key] if node.key in self.chosen else _opens_by_itself(node)

    def lay_out(self, key: str | None, is_jump: bool = False) -> None:
        """Lists the open branches, loading them if need be, with the cursor on this node, or else on the last."""
        self.rows = self._data.read(lambda _: list(rows(self.roots, self.is_open)))
        at = next((at for at, row in enumerate(self.rows) if row.node.key == key), None)
        if at is None or is_jump:
            self.place((self.cursor if key else self.count) if at is None else at, is_centred=True)
        else:
            self.shift(at)
        self.post_message(self.Moved(self))

    def set_open(self, is_open: bool | None) -> None:
        """None toggles. Folding what is folded goes up to its parent."""
        if node := self.node:
            has_branch = bool(node.children or node.load)
            parent = self.rows[self.cursor].parent
            if is_open is False and not (has_branch and self.is_open(node)) and parent:
                self.lay_out(parent.key, is_jump=True)
            elif has_branch:
                self.chosen[node.key] = not self.is_open(node) if is_open is None else is_open
                self.lay_out(node.key)

    def clicked(self, y: int, event: events.Click) -> None:
        super().clicked(y, event)
        if y < self.count and event.chain == 1 and event.x <= len(self.rows[y].guide) + 2:
            self.set_open(None)

    def row(self, at: int, width: int) -> list[Line]:
        node = self.rows[at].node
        return [
            row_line(self.rows[at], "" if not (node.children or node.load) else "▾ " if self.is_open(node) else "▸ ")
        ]
