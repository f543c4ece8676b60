"""The help sheet and the command palette, both made from the bindings."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from textual.app import SystemCommand
from textual.binding import Binding
from textual.dom import DOMNode

from hooktrail.present.lines import Line, section
from hooktrail.service.filter import KEYS
from hooktrail.ui.chrome import key_name
from hooktrail.ui.widgets.pager import Pager
from hooktrail.ui.widgets.view import View

if TYPE_CHECKING:
    from hooktrail.ui.app import Hooktrail

_MARKS = [
    [
        ("✓ allow  ", "green"),
        ("✗ block  ", "bold red"),
        ("! warn  ", "yellow"),
        ("→ nudge  ", "cyan"),
        ("• note  ", "blue"),
    ],
    [
        ("⚠ crash or timeout  ", "bold magenta"),
        ("… pending  ", "cyan"),
        ("◆ trace  ", "blue"),
        ("↳ in a subagent", "dim"),
    ],
]


def _explained(*owners: type[DOMNode]) -> list[Binding]:
    return [
        binding for owner in owners for binding in owner.BINDINGS if isinstance(binding, Binding) and binding.tooltip
    ]


def _row(keys: str, words: str) -> Line:
    return [(f"{keys:<8} ", "bold blue"), (words, "")]


def _keys(bindings: list[Binding]) -> list[Line]:
    return [_row(" ".join(map(key_name, binding.key.split(",")[:2])), binding.tooltip) for binding in bindings]


def help_lines(app: "Hooktrail") -> list[Line]:
    moving = [_row("j k", "Down and up; also the arrows, PgDn and PgUp"), _row("g G", "The first and the last row")]
    moving += [_row("Enter", "Open the row"), _row("Tab", "The next pane"), *_keys(_explained(View, Pager))]
    language = [
        [("Terms are ANDed, a comma is OR, - negates, values take * and ?, and bare words search the text.", "")]
    ]
    language += [
        _row(key, " ".join(values)) for key, values in ((key.name, key.choices) for key in KEYS.values()) if values
    ]
    language += [_row("also", " ".join(f"{key}:" for key in KEYS if not KEYS[key].choices))]
    return (
        section(app.view_name.title(), _keys(_explained(type(app.view))))[1:]
        + section("Everywhere", [*_keys(_explained(type(app))), _row("ctrl+p", "The command palette, with themes")])
        + section("Moving", moving)
        + section("Marks", _MARKS)
        + section("The filter", language)
    )


def commands(app: "Hooktrail") -> Iterator[SystemCommand]:
    for owner in (app.view, app):
        for binding in _explained(type(owner)):
            if owner.check_action(binding.action.partition("(")[0], ()):
                key = key_name(binding.key.split(",")[0])
                yield SystemCommand(
                    binding.tooltip, f"Key: {key}".replace("[", r"\["), partial(app.run_action, binding.action, owner)
                )
    yield SystemCommand("Theme", "Choose a light or dark theme", app.action_change_theme)
