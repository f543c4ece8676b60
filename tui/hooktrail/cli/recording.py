"""The commands that write: `record`, and the recorder's `install`, `uninstall`, `hook` and `wrap`."""

import json
import os
import sys

import click

from hooktrail.cli.output import print_json, print_lines
from hooktrail.cli.shared import Command, json_option, sources
from hooktrail.errors import InputError
from hooktrail.model.entry import Entry

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}

scope_option = click.option(
    "--scope",
    type=click.Choice(["user", "project", "local"], False),
    default="user",
    show_default=True,
    help="Which settings file.",
)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the diff and change nothing.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask.")


def _parsed(option: str, text: str | None) -> object:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{option} is not valid JSON: {error}") from None


@click.command(
    "record", cls=Command, example="record --tool issue_create --entity issue:TRL-5 --rationale 'Found a bug'"
)
@click.option("--tool", required=True, metavar="NAME", help="What was done.")
@click.option("--input", "input_text", metavar="JSON")
@click.option("--output", "output_text", metavar="JSON")
@click.option("--rationale", help="Why.")
@click.option("--entity", "entities", multiple=True, metavar="REF", help="What it concerns. Can be repeated.")
@click.option("--parent", metavar="ID", help="The entry that led to it.")
@click.option("--agent", metavar="ID", help="Who decided.  [default: your login name]")
@click.option("--session", metavar="ID", help="[default: traces]")
@json_option
def record_command(
    tool: str,
    input_text: str | None,
    output_text: str | None,
    rationale: str | None,
    entities: tuple[str, ...],
    parent: str | None,
    agent: str | None,
    session: str | None,
    as_json: bool,
) -> None:
    """Store a trace in the ledger, and print its id."""
    import asyncio

    from hooktrail.ledger.log import DecisionLog
    from hooktrail.service.traces import record_decision

    given, returned, where = _parsed("--input", input_text), _parsed("--output", output_text), sources()

    async def record() -> Entry:
        async with await DecisionLog.open(where.ledger) as log:
            return await record_decision(
                log,
                tool_name=tool,
                input=given,
                output=returned,
                rationale=rationale,
                entity_refs=entities,
                parent_id=parent,
                agent_id=agent,
                session_id=session,
                sources=where,
            )

    made = asyncio.run(record())
    if as_json:
        print_json([made.as_dict()])
    else:
        print_lines([[(made.id, "")]])


def _change(scope: str, is_installing: bool, dry_run: bool, yes: bool) -> None:
    from hooktrail.recorder.install import plan, write_launcher

    change = plan(scope, sources().claude_dir, os.getcwd(), is_installing)
    print_lines(
        [[(line, _DIFF_STYLES.get(line[:1], ""))] for line in change.diff()]
        + [[(note, "yellow")] for note in change.notes]
    )
    if dry_run:
        print_lines([[("Nothing was changed.", "")]])
        return
    if change.is_needed and not yes and sys.stdin.isatty() and not click.confirm("Make this change?"):
        return
    if is_installing:
        write_launcher(click.get_current_context().meta.get("db") and sources().ledger)
    change.apply()
    done = "Changed {}. Running sessions may need a restart." if change.is_needed else "{} needs no change."
    print_lines([[(done.format(change.path), "")]])


@click.command("install", cls=Command, example="install --scope project --dry-run")
@scope_option
@dry_run_option
@yes_option
def install_command(scope: str, dry_run: bool, yes: bool) -> None:
    """Add the recorder to a settings file.

    It adds heartbeats, and wraps the file's command hooks so that their verdicts are recorded.
    """
    _change(scope, True, dry_run, yes)


@click.command("uninstall", cls=Command, example="uninstall --scope project")
@scope_option
@dry_run_option
@yes_option
def uninstall_command(scope: str, dry_run: bool, yes: bool) -> None:
    """Undo `install`. The ledger stays."""
    _change(scope, False, dry_run, yes)


# These two are usually run without the parser; they come here for their help, or after an option.
@click.command(
    "hook",
    cls=Command,
    example="hook < payload.json",
    context_settings={"ignore_unknown_options": True, "allow_extra_args": True},
)
def hook_command() -> None:
    """Read a hook's payload and beat. Prints nothing and always exits 0."""
    from hooktrail.recorder.beat import run

    run(["--db", sources().ledger, "--claude-dir", sources().claude_dir])


@click.command("wrap", cls=Command, example="wrap -- ./guard.sh")
@click.argument("command", nargs=-1, type=click.UNPROCESSED, metavar="-- COMMAND...")
def wrap_command(command: tuple[str, ...]) -> None:
    """Run a hook unchanged, and record its verdict. A command in one word is run by the shell."""
    from hooktrail.recorder.wrap import run

    run(["--db", sources().ledger, "--claude-dir", sources().claude_dir, "--", *command])
