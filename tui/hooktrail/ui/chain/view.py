"""The Chain view."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from hooktrail.analysis.chain import Node
from hooktrail.errors import InputError
from hooktrail.model.entry import TRACE, Entry
from hooktrail.present.lines import paragraph
from hooktrail.service.history import History
from hooktrail.service.sessions import session
from hooktrail.service.trees import SessionTree, entity_tree, linked_tree, tree_at
from hooktrail.ui.chain.tree import ChainTree
from hooktrail.ui.places import EntityPlace
from hooktrail.ui.widgets.explaining import ExplainingView
from hooktrail.ui.widgets.pager import Pager
from hooktrail.ui.widgets.rows import Rows
from hooktrail.ui.widgets.view import Changes

REFRESH_SECONDS = 0.3


class _Place(NamedTuple):
    title: str
    session_id: str | None  # None for a chain that spans sessions
    grow: Callable[[History], list[Node]]
    key: str | None = None


def _session_place(session_id: str) -> _Place:
    def grow(history: History) -> list[Node]:
        return [SessionTree(history, one).root] if (one := session(history, session_id)) else []

    return _Place("Chain", session_id, grow)


def _entity_place(entity: str) -> _Place:
    def grow(history: History) -> list[Node]:
        with suppress(InputError):
            return entity_tree(history, entity)
        return []

    return _Place(entity, None, grow)


class ChainView(ExplainingView):
    BINDINGS = [
        Binding("space", "open(None)", "fold", tooltip="Open or fold the branch"),
        Binding("l,right", "open(True)", show=False, tooltip="Open the branch"),
        Binding("h,left", "open(False)", show=False, tooltip="Fold the branch, or go up"),
    ]
    main: ChainTree

    def __init__(self) -> None:
        super().__init__()
        self._place = _Place("Chain", None, lambda _: [])
        self._is_refresh_due = False

    def compose(self) -> ComposeResult:
        self.main, self.side = ChainTree(self.shell.data), Pager("Detail")
        self.main.why_empty = "There is no chain here. Press 1, select an entry, and press c."
        yield Container(self.main, self.side, classes="panes")

    @property
    def entry(self) -> Entry | None:
        return self.main.node.entry if self.main.node else None

    @property
    def is_busy(self) -> bool:
        return super().is_busy or self._is_refresh_due

    def _show(self, place: _Place, roots: list[Node] | None = None) -> None:
        self._place = place
        self.main.roots = self.shell.data.read(place.grow) if roots is None else roots
        self.main.set_title(place.title)
        if place.key is None and place.session_id and self.main.roots:
            for last in self.shell.data.read(lambda _: self.main.roots[0].opened())[-1:]:
                self.main.chosen[last.key] = True
        self.main.lay_out(
            place.key or (None if place.session_id or not self.main.roots else self.main.roots[0].key), is_jump=True
        )

    def enter(self) -> None:
        session_id = self.shell.session_id
        is_same = session_id is None or session_id == self._place.session_id
        self._show(self.bookmark() if is_same else _session_place(session_id or ""))

    async def go_to(self, target: object) -> None:
        roots = None
        if isinstance(target, Entry):
            entry = target
            roots, path = self.shell.data.read(lambda history: tree_at(history, entry))
            self.main.chosen |= {node.key: True for node in path}
            is_linked = entry.event == TRACE or entry.parent_id
            place = (
                _Place(entry.id, None, lambda history: linked_tree(history, [entry]))
                if is_linked
                else _session_place(entry.session_id)
            )
            target = place._replace(key=path[-1].key if path else None)
        elif isinstance(target, EntityPlace):
            target = _entity_place(target.entity)
        assert isinstance(target, _Place)
        if target.session_id:
            self.shell.choose_session(target.session_id)
        self._show(target, roots)

    def bookmark(self) -> _Place:
        return self._place._replace(key=self.main.node.key if self.main.node else None)

    def changed(self, changes: Changes) -> None:
        if not self._is_refresh_due and (
            self._place.session_id is None or {None, self._place.session_id} & changes.keys()
        ):
            self._is_refresh_due = True
            self.set_timer(REFRESH_SECONDS + self.main.count / 2000, self._regrow)

    def _regrow(self) -> None:
        self._is_refresh_due = False
        if self.display:
            self.main.roots = self.shell.data.read(self._place.grow)
            self.main.lay_out(self.bookmark().key)

    def on_rows_moved(self) -> None:
        node = self.main.node
        if node is None or node.entry:
            self.explain_in_side(self.entry)
            return
        about = "This was inferred from what the agent did next." if node.inferred else "Space opens and folds it."
        self.side.set_title(node.kind.title())
        self.fill_side(node.key, lambda _: [*paragraph(f"{node.inferred} {node.text}".strip()), [], [(about, "dim")]])

    async def chosen(self, rows: Rows) -> None:
        if self.entry:
            self.open_side()
        else:
            self.main.set_open(None)

    def action_open(self, is_open: bool | None) -> None:
        self.main.set_open(is_open)
