"""`archive`."""

import click

from hooktrail.cli.output import print_json, print_lines
from hooktrail.cli.shared import Command, json_option, query
from hooktrail.service.history import History
from hooktrail.text import plural


@click.command("archive", cls=Command, example="archive")
@click.option("--session", "session_id", metavar="ID", help="Only this session.")
@click.option("--quiet", is_flag=True, help="Print nothing but errors.")
@json_option
def archive_command(session_id: str | None, quiet: bool, as_json: bool) -> None:
    """Keep every block and approval in the ledger, so that they outlive the transcripts.

    They are masked, and hold no prompt and no file's body. Running it again stores only what is new.
    """
    from hooktrail.service.archive import archive

    def run(history: History) -> None:
        count = archive(history, session_id)
        if as_json:
            print_json([{"archived": count}])
        elif not quiet:
            kept = f"Archived {plural(count, 'block or approval', 'blocks and approvals')} in {history.sources.ledger}."
            print_lines([[(kept if count else "There was nothing new to archive.", "")]])

    query(run)
