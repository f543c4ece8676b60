"""The `hooktrail` command. Each command's module is imported only when it is needed."""

from importlib import import_module

import click

from hooktrail import __version__
from hooktrail.cli.shared import Command, source_options, sources

_MODULES = {
    "listing": ("list", "sessions"),
    "explaining": ("show", "attribute", "chain"),
    "reporting": ("report",),
    "health": ("heartbeats", "hooks", "doctor"),
    "check": ("check",),
    "rules": ("rules",),
    "replay": ("replay",),
    "payload": ("payload",),
    "archive": ("archive",),
    "export": ("export",),
    "recording": ("record", "install", "uninstall", "hook", "wrap"),
    "serving": ("demo", "mcp", "completion"),
}


@click.command(cls=Command, example="3f2a")
@click.argument("target", metavar="SESSION|FILE.jsonl")
def _open(target: str) -> None:
    """Open the UI on a session or a transcript."""
    from hooktrail.cli.screen import watch

    watch(sources(), target)


class _Commands(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        module = next((module for module, names in _MODULES.items() if name in names), None)
        return getattr(import_module(f"hooktrail.cli.{module}"), f"{name}_command") if module else None

    def resolve_command(
        self, context: click.Context, words: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if words[0] in self.list_commands(context) or words[0].startswith("-"):
            return super().resolve_command(context, words)
        from difflib import get_close_matches

        if words[0].isalpha() and (close := get_close_matches(words[0].lower(), self.list_commands(context), 1, 0.75)):
            context.fail(f"No such command {words[0]!r}. Did you mean {close[0]!r}?")
        return "", _open, words


@click.group(
    cls=_Commands,
    invoke_without_command=True,
    params=source_options(),
    subcommand_metavar="[SESSION | FILE.jsonl | COMMAND ...]",
    epilog="\b\nExamples:\n  hooktrail demo\n  hooktrail list outcome:blocked since:7d",
)
@click.version_option(__version__)
@click.pass_context
def cli(context: click.Context) -> None:
    """See what your agent's guardrails did, and why.

    With no command it opens the UI, following the newest session, this folder's project first.
    """
    if context.invoked_subcommand is None:
        from hooktrail.cli.screen import watch

        watch(sources())
