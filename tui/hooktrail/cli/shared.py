"""What the commands share: where the sources are, and running a query on a current index."""

import gc
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from hooktrail.cli.guard import BAD_SOURCE, warn
from hooktrail.index.sources import Sources, locate
from hooktrail.times import EARLIEST

if TYPE_CHECKING:
    from hooktrail.index.store import Index

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def _keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
    if value:
        context.meta[option.name or ""] = value


def source_options() -> list[click.Parameter]:
    """They are taken before or after the command's name."""
    common: dict[str, Any] = {"expose_value": False, "callback": _keep, "type": click.Path(readable=False)}
    return [
        click.Option(["--db"], help="The ledger.  [default: ~/.cc-transcript/decisions.db]", **common),
        click.Option(["--claude-dir"], help="Claude Code's folder.  [default: ~/.claude]", **common),
    ]


class Command(click.Command):
    def __init__(self, name: str, example: str, **options: Any) -> None:
        super().__init__(name, epilog=f"\b\nExample:\n  hooktrail {example}", **options)
        self.params += source_options()

    def invoke(self, context: click.Context) -> None:
        try:
            super().invoke(context)
        except BrokenPipeError:  # click would exit 1, which means findings
            os._exit(0)
        except KeyboardInterrupt:
            sys.exit(130)


def sources() -> Sources:
    given = click.get_current_context().meta
    return locate(given.get("db"), given.get("claude_dir"))


def query(work: Callable[["Index"], T], since: int = EARLIEST) -> T:
    """Refreshes the index and does the work. If a source could not be read, it says so and exits 3 afterwards."""
    from hooktrail.cli.output import progress
    from hooktrail.index.build.refresh import refresh, with_index
    from hooktrail.index.sessions import skipped_lines

    gc.disable()  # what a query makes has no cycles, and there can be a million of them

    def run(index: "Index") -> tuple[T, list[str]]:
        troubles = refresh(index, since, progress)
        given, skipped = click.get_current_context().meta, skipped_lines(index)
        absent = [
            f"there is nothing at {path} yet"
            for path in map(given.get, ("db", "claude_dir"))
            if path and not os.path.exists(os.path.expanduser(path))
        ]
        more = [f"{len(skipped) - 10} more files have damaged lines"] * (len(skipped) > 10)
        for message in (*troubles, *absent, *skipped[:10], *more):
            warn(message)
        return work(index), troubles

    result, troubles = with_index(sources(), run)
    if troubles:
        sys.exit(BAD_SOURCE)
    return result
