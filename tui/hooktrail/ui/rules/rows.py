"""The Rules view's list: suggestions and rules under headings, or the calls of one of them."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.binding import Binding

from hooktrail.model.call import Call
from hooktrail.model.permission import Rule
from hooktrail.model.rules import RuleUse, Suggestion
from hooktrail.present.lines import Line
from hooktrail.present.rules import call_line, file_heading, rule_column_width, suggestion_line, use_head, use_line
from hooktrail.ui.widgets.rows import Rows

FIRST_ROW = 2  # under the columns' titles and a heading


@dataclass(frozen=True)
class Heading:
    line: Line | None = None  # None stands for the columns' titles


Row = Heading | Suggestion | RuleUse | Call


def listing(suggestions: Sequence[Suggestion], uses: Sequence[RuleUse], scope: str) -> list[Row]:
    rows: list[Row] = [Heading()] if suggestions or uses else []
    if suggestions:
        rows += [Heading([("Suggested", "bold"), (f"  for the {scope} settings", "dim")]), *suggestions]
    file = None
    for use in uses:
        if use.rule.file != file:
            file = use.rule.file
            rows.append(Heading(file_heading(use.rule)))
        rows.append(use)
    return rows


def rules_of(row: Row | None) -> tuple[Rule, ...]:
    if isinstance(row, Suggestion):
        return row.rules
    return (row.rule,) if isinstance(row, RuleUse) else ()


def calls_of(row: Row | None) -> Sequence[Call]:
    if isinstance(row, Suggestion):
        return sorted((*row.saved, *row.also_allowed), key=lambda call: call.ts_ms)
    return row.calls if isinstance(row, RuleUse) else ()


class RuleRows(Rows):
    BINDINGS = [Binding("enter", "choose", "open", tooltip="List a rule's calls, or show a call in the stream")]

    def __init__(self) -> None:
        super().__init__(id="rules")
        self.rows: Sequence[Row] = ()
        self._longest_rule = 0

    @property
    def count(self) -> int:
        return len(self.rows)

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def show(self, rows: Sequence[Row], selected: tuple[Rule, ...] = ()) -> None:
        """The cursor goes to the row of those rules, or else stays about where it was."""
        self.rows = rows
        self._longest_rule = max((len(" + ".join(rule.text for rule in rules_of(row))) for row in rows), default=0)
        found = (at for at, row in enumerate(rows) if selected and rules_of(row)[:1] == selected[:1])
        self.place(next(found, self.cursor), is_centred=True)
        self.redraw()

    def row(self, at: int, width: int) -> list[Line]:
        row = self.rows[at]
        rule_width = rule_column_width(self._longest_rule, width)
        if isinstance(row, Heading):
            return [row.line or use_head(rule_width)]
        if isinstance(row, Suggestion):
            return [suggestion_line(row, rule_width)]
        if isinstance(row, RuleUse):
            return [use_line(row, rule_width)]
        return [call_line(row)]

    def place(self, at: int, is_centred: bool = False) -> None:
        """The cursor steps over a heading. Each has a row after it."""
        at = max(min(at, self.count - 1), 0)
        is_going_up = FIRST_ROW < at < self.cursor
        while self.rows and isinstance(self.rows[at], Heading):
            at += -1 if is_going_up else 1
        if at <= FIRST_ROW:
            self.top = 0
        super().place(at, is_centred)
