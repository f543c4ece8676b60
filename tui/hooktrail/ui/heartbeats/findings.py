"""The list of findings."""

from typing import NamedTuple

from textual.binding import Binding

from hooktrail.model.finding import Finding
from hooktrail.model.finding_names import FindingName
from hooktrail.model.health import Checkup
from hooktrail.present.health import finding_head
from hooktrail.present.lines import Line, fit
from hooktrail.ui.widgets.rows import ListRows

_NAME_WIDTH = 10
_LESS_URGENT = (FindingName.SLOW_HOOK, FindingName.RULE_NEVER_CONSULTED, FindingName.RULE_HOLDS_SECRET)


class Listed(NamedTuple):
    finding: Finding
    session_name: str
    is_dismissed: bool


class FindingList(ListRows[Listed]):
    BINDINGS = [Binding("enter", "choose", "evidence", tooltip="Read the finding's evidence and its fix")]

    def __init__(self) -> None:
        super().__init__("Findings", "findings")

    @property
    def finding(self) -> Finding | None:
        return self.current.finding if self.current else None

    def show(self, checkup: Checkup, dismissed: set[str], keeps_cursor: bool) -> None:
        """Guards that do not guard come first, and what was dismissed comes last."""
        current = self.finding if keeps_cursor else None
        names = {health.session.id: health.session.name for health in checkup.sessions}
        listed = [
            Listed(finding, names.get(finding.session_id or "", "settings"), finding.key in dismissed)
            for finding in checkup.findings
        ]
        self.rows = sorted(listed, key=lambda row: (row.is_dismissed, row.finding.finding in _LESS_URGENT))
        self.shift(self._position_of(current) if current else 0)

    def _position_of(self, finding: Finding) -> int:
        """Findings can share a key, and a message changes as its count grows."""
        same_key = [at for at, row in enumerate(self.rows) if row.finding.key == finding.key]
        same_message = [at for at in same_key if self.rows[at].finding.message == finding.message]
        return next(iter(same_message or same_key), 0)

    def row(self, at: int, width: int) -> list[Line]:
        finding, session_name, is_dismissed = self.rows[at]
        (head, style), (message, _) = finding_head(finding)
        if is_dismissed:
            head = f"dismissed: {finding.finding} "
        name = fit(session_name, _NAME_WIDTH) + " "
        line = [(name, "blue"), (head, style), (fit(message, width - _NAME_WIDTH - 1 - len(head)), "")]
        if is_dismissed:
            line = [(text, "dim") for text, _ in line]
        return [line]
