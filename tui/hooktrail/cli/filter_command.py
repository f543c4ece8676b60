"""A command whose argument `words` is a filter."""

import click

from hooktrail.cli.shared import Command
from hooktrail.service.filter import KEYS


class FilterCommand(Command):
    """`-tool:Read` is a term, not an option. A mistyped `--option` must not become a search."""

    ignore_unknown_options = True

    def format_help_text(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        super().format_help_text(context, formatter)
        formatter.write_paragraph()
        with formatter.indentation():
            formatter.write_text(f"The filter's keys are {', '.join(KEYS)}.")

    def parse_args(self, context: click.Context, words: list[str]) -> list[str]:
        literal = words[words.index("--") :] if "--" in words else []
        rest = super().parse_args(context, words)
        for word in context.params.get("words") or ():
            if word.startswith("--") and word not in literal and not context.resilient_parsing:
                context.fail(f"No such option {word!r}. To search for it, put `--` before it.")
        return rest
