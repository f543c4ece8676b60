"""A view whose side pane explains a call."""

from hooktrail.model.entry import Entry
from hooktrail.present.lines import Line, plain
from hooktrail.service.history import History
from hooktrail.ui.widgets.view import View


class ExplainingView(View):
    _copied: list[Line] = []

    def copied_text(self) -> str:
        return plain(self._copied)

    def explain_in_side(self, entry: Entry | None) -> None:
        def make(history: History) -> tuple[list[Line], list[Line]]:
            from hooktrail.present.detail import detail
            from hooktrail.service.explain import explain

            if entry is None:
                return [], []
            it = explain(history, entry)
            return detail(it, with_raw=True), detail(it, with_raw=False)

        def show(both: tuple[list[Line], list[Line]]) -> None:
            self.side.show(both[0], entry.id if entry else "")
            self._copied = both[1]

        self.side.set_title(entry.id if entry else "Detail")
        self.ask_for_side(make, show)
