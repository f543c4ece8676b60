"""`show`, `attribute` and `chain`."""

from contextlib import suppress

import click

from hooktrail.cli.output import pages, print_json, print_lines, width
from hooktrail.cli.shared import Command, json_option, query
from hooktrail.clock import parse_duration
from hooktrail.errors import InputError
from hooktrail.model.entry import Entry
from hooktrail.model.tree import Node
from hooktrail.service.entries import find_entry
from hooktrail.service.history import History
from hooktrail.service.targets import entry_or_session
from hooktrail.text import well_formed


@click.command("show", cls=Command, example="show d42")
@click.argument("entry_id", metavar="ID")
@json_option
def show_command(entry_id: str, as_json: bool) -> None:
    """Print one entry in full.

    It tells who decided, on which call, and what came next.
    """
    from hooktrail.present.detail import entry_pane
    from hooktrail.present.records import explanation_record
    from hooktrail.service.explain import explain

    def show(history: History) -> None:
        explained = explain(history, find_entry(history, entry_id))
        if as_json:
            print_json([explanation_record(explained)])
        else:
            print_lines(entry_pane(explained).lines(is_expanded=True))

    query(show)


@click.command("attribute", cls=Command, example="attribute toolu_01A2b3 --window 30s")
@click.argument("name", metavar="EVENT_UUID|TOOL_USE_ID")
@click.option(
    "--window", default="5m", show_default=True, metavar="TIME", help="How far a verdict may be from the event."
)
@click.option("--kind", help="Consider only decisions of this kind.")
@json_option
def attribute_command(name: str, window: str, kind: str | None, as_json: bool) -> None:
    """Show which hooks' verdicts belong to a call or another event.

    It also tells which were passed over, and why.
    """
    from hooktrail.present.inquiry import inquiry_pane
    from hooktrail.present.records import inquiry_record
    from hooktrail.service.inquiry import find_event, inquire

    window_ms = parse_duration(window)

    def show(history: History) -> None:
        inquiry = inquire(history, *find_event(history, well_formed(name)), window_ms, kind and well_formed(kind))
        if as_json:
            print_json([inquiry_record(inquiry)])
        else:
            print_lines(inquiry_pane(inquiry, min(width(), 60)).lines(is_expanded=True))

    query(show)


def _tree_for(history: History, typed: str) -> list[Node]:
    from hooktrail.service.trees import SessionTree, branch_at, entity_tree

    if ":" in typed and not typed.lower().startswith(("decision:", "session:")):
        return entity_tree(history, typed)
    try:
        found = entry_or_session(history, typed)
    except InputError:
        with suppress(InputError):  # an entity can have any name
            return entity_tree(history, typed)
        raise
    if isinstance(found, Entry):
        return branch_at(history, found)
    return [SessionTree(history, found).root]


@click.command("chain", cls=Command, example="chain file:src/cart.py")
@click.argument("target", metavar="ENTITY|ID|SESSION")
@json_option
def chain_command(target: str, as_json: bool) -> None:
    """Draw the tree for an entity, an entry or a session."""
    from hooktrail.analysis.chain import parents_first
    from hooktrail.present.tree import row_line, rows

    def show(history: History) -> None:
        roots = _tree_for(history, target)
        if as_json:
            for entries in pages(parents_first(roots)):
                print_json([entry.as_dict() for entry in entries])
        else:
            for page in pages(rows(roots, lambda _: True)):
                print_lines(map(row_line, page))

    query(show)
