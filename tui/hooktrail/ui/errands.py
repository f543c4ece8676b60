"""What the keys do with the selected entry or session, outside the views."""

import shlex
import subprocess
from typing import TYPE_CHECKING

from textual.app import SuspendNotSupported

from hooktrail.errors import HooktrailError
from hooktrail.model.session import Session
from hooktrail.present.lines import flat, paragraph
from hooktrail.service.explain import explain
from hooktrail.service.history import History
from hooktrail.text import visible
from hooktrail.ui import desktop
from hooktrail.ui.widgets.sheet import Sheet

if TYPE_CHECKING:
    from hooktrail.ui.app import Hooktrail

ALERTS = ("off", "bell", "desktop")


def copy(app: "Hooktrail", text: str, what: str) -> None:
    app.copy_to_clipboard(visible(text))
    desktop.copy(visible(text))
    app.say(f"Copied {what}.")


def _session(app: "Hooktrail") -> Session:
    one = app.monitor.session(app.view.entry.session_id if app.view.entry else app.session_id)
    if one is None:
        raise HooktrailError("Select an entry or a session first.")
    return one


def copy_resume(app: "Hooktrail") -> None:
    one = _session(app)
    if not one.path or one.id.startswith("-"):
        raise HooktrailError("This session has no transcript to resume.")
    command = f"cd {shlex.quote(one.project)} && " * bool(one.project) + f"claude --resume {shlex.quote(one.id)}"
    copy(app, command, command)


def show_report(app: "Hooktrail") -> None:
    entry, one = app.view.entry, _session(app)

    def write(history: History) -> str:
        from hooktrail.present.report import report

        return report(history, one, entry)

    def show(text: str) -> None:
        copy(app, text, "the report, with secrets masked")
        app.push_screen(Sheet("Report", paragraph(text, max_lines=5000, max_chars=500_000)))

    app.data.lane("errand").ask(write, show)


def open_editor(app: "Hooktrail") -> None:
    """On the deciding hook's file; for a rule or a hook with no file of its own, on its settings."""
    path = app.view.settings_file
    if not path and (entry := app.view.entry):
        it = app.data.read(lambda history: explain(history, entry))
        path = next(
            filter(None, (it.file, *(hook.file.path for hook in it.hooks), *(file for _, file in it.rules))), ""
        )
    command = desktop.editor_command(path)
    failure = None
    try:
        with app.suspend():
            try:
                subprocess.run(command, check=False)
            except OSError as error:  # the screen comes back only if the block ends normally
                failure = error.strerror
    except SuspendNotSupported:
        failure = "this terminal cannot be handed over"
    if failure:
        raise HooktrailError(f"Cannot run {command[0]}: {failure}")


def cycle_alerts(app: "Hooktrail") -> None:
    current = app.preferences.text("alerts", "off")
    chosen = ALERTS[(ALERTS.index(current) + 1) % len(ALERTS) if current in ALERTS else 1]
    how = {"off": "nothing", "bell": "the bell", "desktop": "the bell and a desktop notification"}[chosen]
    app.say(f"When a live session waits for you or gets a finding: {how}.")
    app.preferences.set("alerts", chosen)


def alert(app: "Hooktrail", text: str) -> None:
    how = app.preferences.text("alerts", "off")
    if how in ALERTS[1:]:
        app.bell()
    if how == "desktop":
        desktop.notify(flat(text))
