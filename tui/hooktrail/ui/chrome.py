"""What the bars at the top and bottom say."""

from functools import partial
from typing import TYPE_CHECKING

from textual.binding import Binding

from hooktrail.clock import now_ms
from hooktrail.present.lines import flat
from hooktrail.times import span
from hooktrail.ui.widgets.bar import Item

if TYPE_CHECKING:
    from hooktrail.ui.app import Hooktrail

VIEWS = ("stream", "transcript", "chain", "heartbeats", "hooks")
_HINT_RANKS = {
    "back": -1,
    "allows": 1,
    "follow": 1,
    "copy": 2,
    "report": 3,
    "edit hook": 3,
    "quit": 3,
}  # the last give way first
_KEY_NAMES = {"slash": "/", "question_mark": "?", "right_square_bracket": "]", "left_square_bracket": "[", "plus": "+"}
_KEY_NAMES |= {
    "minus": "-",
    "equals_sign": "=",
    "exclamation_mark": "!",
    "down": "↓",
    "up": "↑",
    "left": "←",
    "right": "→",
}
_KEY_NAMES |= {"escape": "Esc", "enter": "Enter", "tab": "Tab", "space": "Space", "pagedown": "PgDn", "pageup": "PgUp"}


def key_name(key: str) -> str:
    return _KEY_NAMES.get(key, key)


def _press(app: "Hooktrail", key: str) -> "partial[None]":
    return partial(app.simulate_key, key)


def tabs(app: "Hooktrail") -> list[Item]:
    brand: list[Item] = [([(" hooktrail ", "bold")], None)] if app.size.width >= 100 else []
    return brand + [
        (
            [(f" {number} {name.title()} ", "bold reverse blue" if name == app.view_name else "")],
            partial(app.call_later, app.action_view, name),
        )
        for number, name in enumerate(VIEWS, 1)
    ]


def signs(app: "Hooktrail") -> list[Item]:
    monitor, status, one = app.monitor, app.monitor.status, app.monitor.session(app.session_id)
    items: list[Item] = []
    if findings := sum(monitor.badges.values()):
        items.append(([(f"⚠ {findings}  ", "magenta")], partial(app.call_later, app.action_view, "heartbeats")))
    if status.total:
        return [*items, ([(f"indexing {status.done * 100 // status.total}% ", "cyan")], None)]
    is_live = one.is_live if one else any(other.is_live for other in monitor.sessions[:20])
    return [*items, ([("● live ", "green") if is_live else ("○ idle ", "dim")], None)]


def banner(app: "Hooktrail") -> tuple[list[Item], list[Item]]:
    """Who waits, or else what is wrong with the sources."""
    monitor, troubles = app.monitor, app.monitor.status.troubles
    more: list[Item] = [([(" ! ", "bold"), (f"{len(troubles)} to read ", "")], _press(app, "exclamation_mark"))] * bool(
        troubles
    )
    for session_id, waiting in monitor.waiting.items():
        one, others = monitor.session(session_id), len(monitor.waiting) - 1
        who = f" ◆ {one.name if one else session_id}{f' (and {others} more)' * bool(others)} waits for you, "
        said = [(flat(who) + f"{span(now_ms() - waiting.since_ms)}: ", "bold yellow"), (flat(waiting.call.text), "")]
        return [(said, _press(app, "w"))], [([(" w ", "bold"), ("jump ", "")], _press(app, "w")), *more]
    return [
        ([(" ⚠ " + flat(app.tilde(trouble)), "yellow")], _press(app, "exclamation_mark")) for trouble in troubles[:1]
    ], more


def hints(app: "Hooktrail") -> list[Item]:
    """The keys that apply where the focus is, from the same bindings as the help and the palette."""
    shown: dict[str, Binding] = {}
    for active in app.screen.active_bindings.values():
        if active.binding.show and active.enabled:
            shown.setdefault(active.binding.action, active.binding)
    is_typing = hasattr(app.focused, "insert_text_at_cursor")
    usable = (binding for binding in shown.values() if not is_typing or binding.key in ("escape", "tab"))
    ordered = sorted(usable, key=lambda binding: _HINT_RANKS.get(binding.description, 0))
    return [([(f" {key_name(b.key)} ", "bold blue"), (b.description + " ", "")], _press(app, b.key)) for b in ordered]
