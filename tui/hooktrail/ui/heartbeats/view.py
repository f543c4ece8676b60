"""The Heartbeats view."""

from contextlib import suppress

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from hooktrail.errors import InputError
from hooktrail.model.entry import Entry
from hooktrail.model.finding import Finding
from hooktrail.present.health import cell_lines, finding_head, finding_lines
from hooktrail.present.lines import Line, fit, flat
from hooktrail.service.entries import find_entry
from hooktrail.text import plural
from hooktrail.ui.heartbeats.matrix import Matrix
from hooktrail.ui.places import StreamPlace
from hooktrail.ui.widgets.bar import Bar
from hooktrail.ui.widgets.pager import Pager
from hooktrail.ui.widgets.rows import Rows
from hooktrail.ui.widgets.view import View


class FindingList(Rows):
    BINDINGS = [Binding("enter", "choose", "evidence")]

    def __init__(self) -> None:
        super().__init__("Findings", "findings")
        self.findings: list[tuple[Finding, str, bool]] = []  # each with its session's name, and whether it is dismissed

    @property
    def count(self) -> int:
        return len(self.findings)

    @property
    def finding(self) -> Finding | None:
        return self.findings[self.cursor][0] if self.findings else None

    def row(self, at: int, width: int) -> list[Line]:
        finding, name, is_dismissed = self.findings[at]
        (head, style), (message, _) = finding_head(finding)
        head = f"dismissed: {finding.finding} " if is_dismissed else head
        line = [(fit(name, 10) + " ", "blue"), (head, style), (fit(message, width - 11 - len(head)), "")]
        return [[(text, "dim") for text, _ in line] if is_dismissed else line]


class HeartbeatsView(View):
    BINDINGS = [
        Binding("f", "findings", "findings", tooltip="Go to the findings"),
        Binding("d", "dismiss", "dismiss", tooltip="Dismiss the finding's badge, or bring it back"),
        Binding("s", "stream", "stream", tooltip="Open this session's stream"),
    ]
    CHECKUP_SECONDS = 3
    main: Matrix

    def compose(self) -> ComposeResult:
        head = Bar()
        self.main, self.findings, self.side = Matrix(head), FindingList(), Pager("Evidence")
        self._is_on_findings = False
        yield head
        yield self.main
        yield Container(self.findings, self.side, classes="panes")

    @property
    def _finding(self) -> Finding | None:
        return self.findings.finding if self._is_on_findings else self.main.cell.finding if self.main.cell else None

    @property
    def entry(self) -> Entry | None:
        with suppress(InputError):
            for name in self._finding.decision_ids[-1:] if self._finding else ():
                return self.shell.data.read(lambda history: find_entry(history, name))  # noqa: B023
        return None

    @property
    def settings_file(self) -> str:
        return self._finding.file if self._finding else ""

    def enter(self) -> None:
        self.shell.monitor.needs_checkup = True
        self.shell.monitor.catch_up(self.shell.session_id)
        self._fill(self.shell.session_id)

    def health_changed(self) -> None:
        self._fill(self.main.health.session.id if self.main.health else self.shell.session_id)

    def _fill(self, session_id: str | None) -> None:
        monitor, dismissed = self.shell.monitor, set(self.shell.preferences.dismissed)
        self.main.why_empty = self.findings.why_empty = "Checking…"
        if monitor.checkup is None:
            return
        self.main.why_empty = "No sessions yet. `hooktrail install` adds heartbeats to the next one that you start."
        self.findings.why_empty = f"No findings in {plural(len(monitor.checkup.sessions), 'session')}."
        names = {health.session.id: health.session.name for health in monitor.checkup.sessions}
        shown = self.findings.finding
        listed = [(f, names.get(f.session_id or "", "settings"), f.key in dismissed) for f in monitor.checkup.findings]
        self.findings.findings = sorted(listed, key=lambda row: (row[2], row[0].finding == "slow-hook"))
        keys = [finding.key for finding, _, _ in self.findings.findings]
        self.findings.shift(keys.index(shown.key) if shown and shown.key in keys and self._is_on_findings else 0)
        self.findings.set_title(f"Findings: {sum(monitor.badges.values())}")
        self.main.show(monitor.checkup, session_id)
        self.on_rows_moved()

    def on_descendant_focus(self) -> None:
        if not self.side.is_current:
            self._is_on_findings = self.findings.is_current
            self.on_rows_moved()

    def on_rows_moved(self) -> None:
        finding, health, cell = self.findings.finding, self.main.health, self.main.cell
        if self._is_on_findings and finding:
            self.side.show(finding_lines(finding), finding.key)
        elif health and cell:
            about: Line = [(flat(f"{health.session.heading} · {health.session.id}"), "dim")]
            self.side.show([*cell_lines(cell), [], about], f"{health.session.id} {cell.event}")

    async def action_escape(self) -> None:
        if self.side.is_current and self._is_on_findings:
            self.action_findings()
        else:
            await super().action_escape()

    def action_findings(self) -> None:
        self.remove_class("-zoomed")
        self._is_on_findings = True
        self.findings.take_focus()

    def action_dismiss(self) -> None:
        if (finding := self._finding) is None:
            self.shell.say("Select a finding first: f goes to them.")
            return
        self.shell.attempt(lambda: self.shell.preferences.toggle_dismissed(finding.key))
        self.shell.monitor.count_badges()
        self.health_changed()
        self.shell.update_bars()

    async def action_stream(self) -> None:
        if self._is_on_findings and self._finding:
            await self.shell.visit("stream", self.entry or StreamPlace(self._finding.session_id))
        elif self.main.health:
            await self.shell.visit("stream", StreamPlace(self.main.health.session.id))
